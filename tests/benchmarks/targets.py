"""What the benchmarks share: their options, their folder, and how they report on targets."""

import argparse
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def output_of(*command):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True).stdout


def on_cores(count):
    return ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))]


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--folder", type=Path, default="/var/tmp",
                        help="on the disk to measure (default: %(default)s)")
    parser.add_argument("--keep", action="store_true",
                        help="leave the datasets in FOLDER/feedbench-benchmark for the next time")
    parser.add_argument("--rounds", type=int, default=3)
    return parser


@contextmanager
def scratch_folder(options):
    if options.keep:
        yield options.folder.resolve() / "feedbench-benchmark"
        return
    with tempfile.TemporaryDirectory(prefix="feedbench-", dir=options.folder) as name:
        yield Path(name).resolve()


class Scoreboard:
    def __init__(self):
        self.missed = 0

    def _show(self, what, value, met, target):
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {value:8.3f}  {what} ({target})", flush=True)

    def at_least(self, what, value, target):
        self._show(what, value, value >= target, f"at least {target}")

    def at_most(self, what, value, target):
        self._show(what, value, value <= target, f"at most {target}")

    def status(self):
        return 3 if self.missed else 0
