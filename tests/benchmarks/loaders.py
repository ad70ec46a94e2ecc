#!/usr/bin/python3
"""Real loaders under --using, against the same loaders timed alone, for one cold epoch each.

A shared host's speed wanders by more than the errors that are to be measured. So both run at once,
on the same cores, and each has a copy of the data.
"""

import json
import os
import statistics
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

from targets import Scoreboard, parser_for, scratch_folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from beds import fuse_bed  # noqa: E402
from product import generate, run  # noqa: E402

LOADERS = Path(__file__).with_name("real_loaders.py")
CASES = {"pytorch": "pytorch", "augmented": "pytorch", "tensorflow": "tensorflow"}
WORKERS, BATCH_SIZE, LATENCY = 2, 16, 0.002


def round_of(case, python, folder, workload, gate):
    """The rate and the CPU time of a sample over those alone, and the meter's own cores."""
    command = [python, LOADERS, case, folder / "alone", WORKERS, BATCH_SIZE, workload, gate]
    # The scheduler shares the CPUs out by session, and the metered loader has its own.
    with subprocess.Popen(map(str, command), stdout=subprocess.PIPE,
                          start_new_session=True) as twin:
        try:
            metered = run(folder / "metered", "--using", f"{LOADERS}:Metered", "--python", python,
                          "--set", f"case={case}", "--set", f"gate={gate}", "--workers", WORKERS,
                          "--batch-size", BATCH_SIZE)
            alone = json.loads(twin.stdout.readline())
        except BaseException:
            twin.kill()
            raise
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
        data, gate = scratch / f"twins-{options.files}", scratch / "gate"
        for side in "metered", "alone":
            generate(data / side, "--format", "files", "--records", options.files, "--classes", 8)
        workload = json.dumps(run(data / "alone", "--duration", "100ms")["workload"]
                              | {"format": "files", "compression": "none"})
        if not gate.exists():
            os.mkfifo(gate)
        for case in options.cases:
            for slow in False, True:
                name = f"{case}, {'2 ms of latency' if slow else 'local disk'}"
                with fuse_bed(data, latency=LATENCY, open_latency=LATENCY) if slow \
                        else nullcontext() as bed:
                    python = getattr(options, CASES[case])
                    rounds = [round_of(case, python, bed.path if bed else data, workload, gate)
                              for _ in range(options.rounds)]
                rate, cpu, cores = map(statistics.median, zip(*rounds))
                board.at_most(f"{name}: error of the rate, {rate - 1:+.1%}", abs(rate - 1), 0.05)
                board.at_most(f"{name}: error of the CPU time, {cpu - 1:+.1%}", abs(cpu - 1), 0.05)
                board.at_most(f"{name}: the meter's cores", cores, 0.02)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
