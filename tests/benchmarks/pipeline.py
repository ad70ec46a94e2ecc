#!/usr/bin/python3
"""Measures `feedbench run` against a bare libjpeg-turbo loop and itself, and prints ratios.

The median ratio of the rounds counts. Exits with 3 when a target is missed.
"""

import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from product import BUILD, PROGRAM, generate, run  # noqa: E402
from targets import Scoreboard, on_cores, output_of, parser_for, scratch_folder  # noqa: E402


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch, self.board = options, scratch, Scoreboard()

    def dataset(self, name, *flags):
        """Generating is skipped where --folder has the dataset from an earlier time."""
        return generate(self.scratch / name, *flags, timeout=None)

    def images(self, megabytes=200, shards=64):
        return self.dataset(f"images-{megabytes}", "--size", f"{megabytes}MB", "--shards", shards)

    def timed(self, data, cores, *flags, seconds=None):
        return run(data, "--shuffle-buffer", 0, "--duration", seconds or self.options.seconds,
                   *flags, prefix=on_cores(cores))["summary"]

    def rate(self, data, cores, *flags):
        return self.timed(data, cores, "--cache", "warm", *flags)["images_per_second"]

    def ratio(self, ours, theirs):
        pairs = [(ours(), theirs()) for _ in range(self.options.rounds)]
        print("   ", ", ".join(f"{one:,.0f} / {other:,.0f}" for one, other in pairs))
        return statistics.median(one / other for one, other in pairs)


def bare(bench):
    """A shared host's speed wanders by more than these margins, so the two sides share one core at
    the same time, and their images per CPU-second are compared. The loop ends only after a whole
    pass, so the runs are long enough to overlap for most of their time."""
    data, seconds = bench.images(), max(bench.options.seconds, 12)

    def loop(*flags):
        report = json.loads(output_of(*on_cores(1), BUILD / "tests/benchmarks/bare_loop", *flags,
                                      "--seconds", seconds, *data.glob("train-*")))
        return report["images"] / report["cpu_seconds"]

    def ratio(our_flags, loop_flags):
        with ThreadPoolExecutor(1) as pool:
            ratios = []
            for _ in range(bench.options.rounds):
                theirs = pool.submit(loop, *loop_flags)
                ours = bench.timed(data, 1, "--cache", "warm", *our_flags, seconds=seconds)
                ratios.append(1e3 / ours["cpu_ms_per_image"] / theirs.result())
        print("   ", ", ".join(f"{each:.3f}" for each in ratios))
        return statistics.median(ratios)

    bench.board.at_least("one core over a bare decode-and-crop loop", ratio([], []), 0.9)
    bench.board.at_least("one core, float32, over that loop with the resize",
                         ratio(["--dtype", "float32"], ["--resize"]), 0.97)
    summary = bench.timed(data, 1, "--cache", "warm")
    share = summary["cpu_ms_per_image_by_stage"]["other"] / summary["cpu_ms_per_image"]
    bench.board.at_most("share of the CPU time spent measuring and queueing", share, 0.02)


def scaling(bench):
    data = bench.images()
    bench.board.at_least("two workers on two cores over one on one", bench.ratio(
        lambda: bench.rate(data, 2), lambda: bench.rate(data, 1)), 1.9)
    bench.board.at_least("64 workers over two, on two cores", bench.ratio(
        lambda: bench.rate(data, 2, "--workers", 64), lambda: bench.rate(data, 2)), 0.9)


def harness(bench):
    data = bench.dataset("tiny", "--content", "random", "--records", 2_000_000, "--record-size", 16,
                         "--shards", 64)
    rates = [bench.rate(data, 1, "--until", "parse") for _ in range(bench.options.rounds)]
    bench.board.at_least("millions of tiny records a second, on one core",
                         statistics.median(rates) / 1e6, 2)
    bench.board.at_least("the same with 64 workers over two, on two cores", bench.ratio(
        lambda: bench.rate(data, 2, "--until", "parse", "--workers", 64),
        lambda: bench.rate(data, 2, "--until", "parse")), 0.9)


def startup(bench):
    data = bench.images(500, 1024)
    for name, flags in (("of 256 records, parsed", ("--until", "parse")),
                        ("of 32 images", ("--batch-size", 32)), ("of 256 images", ())):
        inside, outside = [], []
        for _ in range(bench.options.rounds):
            begin = time.monotonic()
            result = json.loads(output_of(PROGRAM, "run", data, "--shuffle-buffer", 0, "--duration",
                                          "300ms", "--json", "-", *flags))
            summary = result["summary"]
            inside.append(summary["first_batch_seconds"])
            outside.append(time.monotonic() - begin - summary["seconds"]
                           - result["cache"]["prepare_seconds"])
        print(f"    the process spent {statistics.median(outside) * 1e3:.0f} ms off the clock, "
              "besides eviction")
        bench.board.at_most(f"ms to the first batch {name}", statistics.median(inside) * 1e3, 100)


def memory(bench):
    small, large = (run(bench.images(*shape), "--shuffle-buffer", 0, "--workers", 2, "--duration",
                        bench.options.seconds)["summary"]["peak_rss_bytes"]
                    for shape in ((200, 64), (2000, 32)))
    bench.board.at_most("peak MB with two workers and no shuffle buffer", large / 1e6, 400)
    bench.board.at_most("peak memory at ten times the data over that at one", large / small, 1.05)


def endurance(bench):
    resident = run(bench.images(2000, 32), "--duration", "10m", "--workers", 1,
                   timeout=None)["timeline"]["rss_bytes"]
    bench.board.at_most("memory after ten minutes over that after one",
                        resident[-1] / resident[len(resident) // 10], 1.05)


def main():
    usual = [bare, scaling, harness, startup, memory]
    parts = {part.__name__: part for part in (*usual, endurance)}
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=int, default=3, help="the length of each run")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"of {', '.join(parts)}; all but the last by default")
    options = parser.parse_args()
    if set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with scratch_folder(options) as scratch:
        bench = Bench(options, scratch)
        for part in [parts[name] for name in options.parts] or usual:
            part(bench)
    return bench.board.status()


if __name__ == "__main__":
    sys.exit(main())
