#!/usr/bin/python3
"""Measures `feedbench checkpoint` against fio and a bed of a set speed, and prints ratios.

Exits with 3 when a target is missed.
"""

import json
import shutil
import statistics
import sys
from pathlib import Path

from targets import Scoreboard, output_of, parser_for, scratch_folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from beds import fuse_bed  # noqa: E402
from product import result  # noqa: E402

WRITERS = 8
WRITE_BYTES = 16 << 20
BED_SPEED = 50e6


def fio_rates(folder, size):
    """Of the same writes, with their fsync, and then of cold reads."""
    folder.mkdir(parents=True)
    rates = {}
    for name, side, block in ("save", "write", WRITE_BYTES), ("restore", "read", WRITE_BYTES // 2):
        report = json.loads(output_of(
            "fio", "--name=rank", f"--directory={folder}", f"--numjobs={WRITERS}", f"--rw={side}",
            f"--size={size // WRITERS}", f"--bs={block}", "--ioengine=psync", "--fallocate=none",
            "--end_fsync=1", "--invalidate=1", "--group_reporting", "--output-format=json"))
        rates[name] = report["jobs"][0][side]["bw_bytes"]
    shutil.rmtree(folder)
    return rates


def checkpoint(folder, size):
    return result("checkpoint", folder, "--size", size, "--writers", WRITERS, "--saves", 1,
                  timeout=None)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--size-mib", type=int, default=1024)
    options = parser.parse_args()
    size = options.size_mib << 20
    board = Scoreboard()
    with scratch_folder(options) as folder:
        rounds = [(fio_rates(folder / "fio", size), checkpoint(folder, size))
                  for _ in range(options.rounds)]
        with fuse_bed(folder, write_bandwidth=BED_SPEED, bandwidth=BED_SPEED,
                      write_back=True) as bed:
            on_bed = checkpoint(bed.path, round(2 * BED_SPEED))
    for name in "save", "restore":
        ratios = [ours["summary"][name]["bytes_per_second"] / fio[name] for fio, ours in rounds]
        board.at_least(f"{name} over fio; rounds {min(ratios):.2f} to {max(ratios):.2f}",
                       statistics.median(ratios), 0.95)
        board.at_most(f"error of a {name} on the bed",
                      abs(on_bed["summary"][name]["bytes_per_second"] / BED_SPEED - 1), 0.03)
    making = statistics.median(
        ours["saves"][0]["making_share"] * ours["saves"][0]["seconds"] for _, ours in rounds)
    board.at_most("making bytes, as a share of a save at 10 GB/s", making / (size / 10e9), 0.02)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
