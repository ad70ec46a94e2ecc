"""Holds the built program's predictions against the stock loaders, on data outside the fit."""

import statistics
from functools import partial

from datasets import FOR_VALIDATING, batch_for
from model import PEERS
from sides import AS_TORCHVISION

TARGET = 0.15
RECIPES = {
    "float32": {},
    "torchvision's": AS_TORCHVISION,
    "float16": {"dtype": "float16"},
    "uint8": {"dtype": "uint8"},
    "colour": {"distort_color": True},
    "299 pixels": {"image_size": 299, "batch_size": 128},
    "two cores": {},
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


def validate(bench):
    names = [*FOR_VALIDATING, *bench.photographs]
    cases = [(name, "float32") for name in names] + [
        ("imagenet-like", recipe) for recipe in RECIPES
        if recipe != "float32" and (recipe != "two cores" or len(bench.sides.cpus) > 1)]
    taken = bench.rounds.take({
        ("validate", name, recipe, peer): partial(
            bench.sides.together, peer, bench.data(name), batch_for(name) | RECIPES[recipe],
            cores=2 if recipe == "two cores" else 1)
        for name, recipe in cases for peer in PEERS})
    rows = [{"data": name, "recipe": recipe}
            | {peer: judge(peer, taken["validate", name, recipe, peer]) for peer in PEERS}
            for name, recipe in cases]
    for row in rows:
        for peer in PEERS:
            what = f"{row['data']}, {row['recipe']}, {peer}"
            if verdict := row[peer]:
                bench.board.at_most(
                    f"error on {what}: {verdict['predicted_cpu_ms']:.2f} ms predicted, "
                    f"{verdict['measured_cpu_ms']:.2f} measured", abs(verdict["error"]), TARGET)
            else:
                print(f"skipped {what}: feedbench makes no prediction for these images")
    return {"errors": rows}
