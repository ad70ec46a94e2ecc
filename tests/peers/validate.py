"""Holds the built program's predictions against the stock loaders, on data outside the fit."""

import statistics
from functools import partial

from datasets import FOR_VALIDATING, batch_for
from model import PEERS
from sides import AS_TORCHVISION, HUGE_PAGE_MALLOC

TARGET = 0.15
RECIPES = {
    "torchvision's": AS_TORCHVISION,
    "float16": {"dtype": "float16"},
    "uint8": {"dtype": "uint8"},
    "colour": {"distort_color": True},
    "299 pixels": {"image_size": 299, "batch_size": 128},
}


def judge(peer, pairs):
    def predicted(pair):
        return pair["feedbench"]["predicted_cpu_ms_per_image"][peer]

    if None in map(predicted, pairs):
        return None
    errors = [predicted(pair) / pair["cpu_ms_per_image"] - 1 for pair in pairs]
    return {"measured_cpu_ms": statistics.median(pair["cpu_ms_per_image"] for pair in pairs),
            "predicted_cpu_ms": statistics.median(map(predicted, pairs)),
            "error": statistics.median(errors), "error_by_round": errors}


def measures(bench):
    """By the names of the data, the variant and the peer."""
    together, usual = bench.sides.together, bench.data("imagenet-like")
    cases = {(name, "float32"): partial(together, data=bench.data(name), recipe=batch_for(name))
             for name in (*FOR_VALIDATING, *bench.photographs)}
    variants = {name: partial(together, recipe=recipe) for name, recipe in RECIPES.items()}
    variants["in turn"] = partial(bench.sides.in_turn, recipe={})
    if len(bench.sides.cpus) > 1:
        variants["two cores"] = partial(together, recipe={}, cores=2)
    cases |= {("imagenet-like", name): partial(measure, data=usual)
              for name, measure in variants.items()}
    # For PyTorch this malloc would also change how the heap grows, which the policy does not.
    huge = partial(together, "tensorflow", usual, {}, malloc=HUGE_PAGE_MALLOC)
    return {(*case, peer): partial(measure, peer) for case, measure in cases.items()
            for peer in PEERS} | {("imagenet-like", "huge pages", "tensorflow"): huge}


def validate(bench):
    taken = bench.rounds.take({("validate", *key): measure
                               for key, measure in measures(bench).items()})
    rows = []
    for (_, name, variant, peer), pairs in taken.items():
        what = f"{name}, {variant}, {peer}"
        if verdict := judge(peer, pairs):
            rows.append({"data": name, "variant": variant, "loader": peer} | verdict)
            bench.board.at_most(
                f"error on {what}: {verdict['predicted_cpu_ms']:.2f} ms predicted, "
                f"{verdict['measured_cpu_ms']:.2f} measured", abs(verdict["error"]), TARGET)
        else:
            print(f"skipped {what}: feedbench makes no prediction for these images")
    return {"errors": rows}
