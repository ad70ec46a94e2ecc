#!/usr/bin/python3
"""Measures what several ranks cost: against one process, in meeting at each step, and in merging.

Needs Open MPI and two CPUs. Exits with 3 when a target is missed.
"""

import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from mpi_bed import mpirun  # noqa: E402
from product import BUILD, generate, run  # noqa: E402
from targets import Scoreboard, output_of, parser_for, scratch_folder  # noqa: E402

TWO_CPUS = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]


def ranks_against_threads(data, rounds, board):
    def rate(workers, launcher):
        return run(data, "--cache", "warm", "--shuffle-buffer", 0, "--duration", "2s", "--workers",
                   workers, prefix=TWO_CPUS + launcher)["summary"]["images_per_second"]

    pairs = [(rate(1, mpirun(2)), rate(2, [])) for _ in range(rounds)]
    print("   ", ", ".join(f"{ranks:,.0f} / {threads:,.0f}" for ranks, threads in pairs))
    board.at_least("two ranks of one worker over one process of two",
                   statistics.median(ranks / threads for ranks, threads in pairs), 0.95)


def meeting(data, board):
    for step_ms in (2, 10, 100):
        met, free = (run(data, "--cache", "warm", "--until", "parse", "--shuffle-buffer", 0,
                         "--batch-size", 4, "--prefetch-batches", 4, "--accelerators", 1,
                         "--step-time", f"{step_ms}ms", "--duration", "2s", flag,
                         prefix=TWO_CPUS + mpirun(2))["summary"]
                     for flag in ("--synchronize", "--no-synchronize"))
        print(f"    meeting took {(met['cores_used'] - free['cores_used']) / 2:.2%} of a core on "
              "each rank")
        board.at_least(f"utilization with meeting over without, at steps of {step_ms} ms",
                       met["accelerator_utilization"] / free["accelerator_utilization"], 0.99)


def merging(board):
    seconds, peak_bytes, json_bytes = map(
        float, output_of(BUILD / "tests" / "benchmarks" / "merging").split())
    print(f"    hosts[] takes {json_bytes / 1e6:.1f} MB")
    board.at_most("seconds to merge 1,024 ranks", seconds, 2)
    board.at_most("MB to merge 1,024 ranks", peak_bytes / 1e6, 200)


def main():
    options = parser_for(__doc__).parse_args()
    board = Scoreboard()
    with scratch_folder(options) as scratch:
        data = generate(scratch / "images-200", "--size", "200MB", "--shards", 64)
        ranks_against_threads(data, options.rounds, board)
        meeting(data, board)
    merging(board)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
