#!/usr/bin/python3
"""Real loaders under --using, against the same loaders timed alone, for one cold epoch each."""

import json
import statistics
import sys
from contextlib import nullcontext
from pathlib import Path

from targets import Scoreboard, output_of, parser_for, scratch_folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from beds import fuse_bed  # noqa: E402
from product import generate, run  # noqa: E402

LOADERS = Path(__file__).with_name("real_loaders.py")
CASES = {"pytorch": "pytorch", "augmented": "pytorch", "tensorflow": "tensorflow"}
WORKERS, BATCH_SIZE, LATENCY = 2, 16, 0.002


def round_of(case, python, folder):
    """The rate and the CPU time of a sample over those alone, and the meter's own cores."""
    metered = run(folder, "--using", f"{LOADERS}:{case}", "--python", python, "--workers", WORKERS,
                  "--batch-size", BATCH_SIZE)
    workload = metered["workload"] | {"format": "files", "compression": "none"}
    alone = json.loads(output_of(python, LOADERS, case, folder, WORKERS, BATCH_SIZE,
                                 json.dumps(workload)))
    summary = metered["summary"]
    return (summary["steady"]["images_per_second"] / alone["rate"],
            summary["cpu_ms_per_image"] / alone["cpu_ms"], metered["loader"]["meter_cores"])


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--pytorch", default="python3", help="a Python that has it")
    parser.add_argument("--tensorflow", default="python3", help="likewise")
    parser.add_argument("--files", type=int, default=4096)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    board = Scoreboard()
    with scratch_folder(options) as scratch:
        data = generate(scratch / f"loaders-{options.files}", "--format", "files", "--records",
                        options.files, "--classes", 8)
        for case in options.cases:
            for slow in False, True:
                name = f"{case}, {'2 ms of latency' if slow else 'local disk'}"
                with fuse_bed(data, latency=LATENCY, open_latency=LATENCY) if slow \
                        else nullcontext() as bed:
                    python = getattr(options, CASES[case])
                    rounds = [round_of(case, python, bed.path if bed else data)
                              for _ in range(options.rounds)]
                rate, cpu, cores = map(statistics.median, zip(*rounds))
                board.at_most(f"{name}: error of the rate, {rate - 1:+.1%}", abs(rate - 1), 0.05)
                board.at_most(f"{name}: error of the CPU time, {cpu - 1:+.1%}", abs(cpu - 1), 0.05)
                board.at_most(f"{name}: the meter's cores", cores, 0.02)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
