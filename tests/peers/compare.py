"""Runs feedbench and the tuned peers in turn, on the same data and cores."""

import statistics
from functools import partial

from sides import AS_TORCHVISION

COLOR = {"distort_color": True}
# What is divided by what, and the least that it should be. None has no target.
RATES = [
    ("feedbench", "tuned tf.data", 1.4),
    ("feedbench", "tuned PyTorch with Pillow", 2.7),
    ("feedbench", "tuned PyTorch without Pillow", None),
    ("feedbench as torchvision", "tuned PyTorch with Pillow", None),
    ("feedbench as torchvision", "tuned PyTorch without Pillow", None),
    ("feedbench with colour", "tuned tf.data with colour", 2),
    ("feedbench on two cores", "feedbench", 1.9),
    ("feedbench on two cores", "tuned tf.data on two cores", None),
    ("feedbench on two cores", "tuned PyTorch with Pillow on two cores", None),
]
MEMORY_TARGET = 0.5


def contestants(sides, data):
    """In an order that keeps the two sides of a target close in time."""
    ours = partial(sides.feedbench, data)
    tensorflow = partial(sides.peer, "tensorflow", data, tuned=True)
    pytorch = partial(sides.peer, "pytorch", data, {}, tuned=True)
    on_two_cores = {
        "tuned PyTorch with Pillow on two cores": partial(pytorch, cores=2),
        "tuned tf.data on two cores": partial(tensorflow, {}, cores=2),
        "feedbench on two cores": partial(ours, {}, cores=2),
    }
    return (on_two_cores if len(sides.cpus) > 1 else {}) | {
        "feedbench": partial(ours, {}),
        "tuned tf.data": partial(tensorflow, {}),
        "tuned PyTorch with Pillow": pytorch,
        "feedbench as torchvision": partial(ours, AS_TORCHVISION),
        "tuned PyTorch without Pillow": partial(pytorch, v2=True),
        "feedbench with colour": partial(ours, COLOR),
        "tuned tf.data with colour": partial(tensorflow, COLOR),
    }


def side_figures(results):
    rates = [result["images_per_second"] for result in results]
    return {"images_per_second": statistics.median(rates),
            "cpu_ms_per_image": statistics.median(result["cpu_ms_per_image"] for result in results),
            "images_per_second_by_round": rates}


def show_rates(board, name, sides):
    """A shared host's speed wanders, so each ratio is the median of those within a round."""
    print(f"{name}: images a second, and ms of CPU an image")
    for side, figures in sides.items():
        print(f"  {side:<42}{figures['images_per_second']:8.0f}{figures['cpu_ms_per_image']:8.2f}")
    ratios = []
    for ours, theirs, target in RATES:
        if ours in sides:
            by_round = [one / other for one, other in zip(
                *(sides[side]["images_per_second_by_round"] for side in (ours, theirs)))]
            ratio = statistics.median(by_round)
            ratios.append({"of": ours, "over": theirs, "ratio": ratio, "least": min(by_round),
                           "greatest": max(by_round), "target": target})
            if target:
                board.at_least(f"{ours} over {theirs}", ratio, target)
            else:
                print(f"       {ratio:8.3f}  {ours} over {theirs}")
    return ratios


def compare(bench):
    entries = {name: contestants(bench.sides, bench.data(name))
               for name in ("imagenet-like", *bench.photographs)}
    taken = bench.rounds.take({("compare", name, side): measure
                               for name in entries for side, measure in entries[name].items()})
    figures = {}
    for name in entries:
        sides = {side: side_figures(taken["compare", name, side]) for side in entries[name]}
        figures[name] = {"sides": sides, "ratios": show_rates(bench.board, name, sides)}
    return {"data": figures}


def memory(bench):
    data = bench.data("imagenet-like")
    tensorflow = partial(bench.sides.peer, "tensorflow", data, {}, last=True)
    sides = {"feedbench": partial(bench.sides.feedbench, data, {}),
             "tuned tf.data": partial(tensorflow, tuned=True), "stock tf.data": tensorflow}
    cores = min(2, len(bench.sides.cpus))
    taken = bench.rounds.take({("memory", side): partial(measure, cores=cores)
                               for side, measure in sides.items()})
    peaks = {side: max(result["peak_rss_bytes"] for result in results)
             for (_, side), results in taken.items()}
    for side in ("tuned tf.data", "stock tf.data"):
        bench.board.at_most(f"feedbench's {peaks['feedbench'] / 1e6:.0f} MB over {side}'s "
                            f"{peaks[side] / 1e6:.0f} MB", peaks["feedbench"] / peaks[side],
                            MEMORY_TARGET)
    return {"cores": cores, "peak_rss_bytes": peaks}
