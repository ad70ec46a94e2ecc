#!/usr/bin/python3
"""Measures random reads against fio's, and their memory from 1 GB of tokens to a sparse 1 TB.

A sample of 2,049 tokens lies in two pages, so both sides make direct reads of 8 KiB at multiples
of 4 KiB, as many at once, on the same cores. The median ratio counts. Exits with 3 on a miss.
"""

import json
import os
import random
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from beds import fuse_bed  # noqa: E402
from product import run  # noqa: E402
from targets import Scoreboard, output_of, parser_for, scratch_folder  # noqa: E402

TOKENS = ("--sequence-length", 2048, "--token-type", "uint16")
WAYS = (
    ("blocking, 4 at once", ("--reading", "blocking", "--workers", 4, "--pinning", "none"),
     ("--ioengine=psync", "--numjobs=4")),
    ("queued, 32 at once",
     ("--readers", 1, "--workers", 1, "--interleave", 1, "--queue-depth", 32, "--pinning", "none"),
     ("--ioengine=io_uring", "--iodepth=32")),
)


def tokens_write(folder, written_bytes, size=None):
    path = folder / "train.bin"
    if not path.exists():
        folder.mkdir(parents=True)
        with open(path, "wb") as file:
            for _ in range(written_bytes >> 20):
                file.write(random.randbytes(1 << 20))
            file.truncate(size)
            os.fsync(file.fileno())
    return folder


def rates_compare(options, board, place, data):
    def ours(flags):
        return run(data, *TOKENS, "--until", "fetch", "--cache", "direct", "--duration",
                   options.seconds, *flags)["summary"]["reads_per_second"]

    def theirs(flags):
        return json.loads(output_of(
            "fio", "--name=random", f"--filename={data}/train.bin", "--readonly", "--rw=randread",
            "--direct=1", "--bs=8k", "--blockalign=4k", "--norandommap", "--randrepeat=0",
            "--time_based", f"--runtime={options.seconds * 1000:.0f}ms", "--thread",
            "--group_reporting", "--output-format=json", *flags))["jobs"][0]["read"]["iops"]

    for name, our_flags, fio_flags in WAYS:
        pairs = [(ours(our_flags), theirs(fio_flags)) for _ in range(options.rounds)]
        print("   ", ", ".join(f"{one:,.0f} / {other:,.0f}" for one, other in pairs))
        board.at_least(f"reads a second over fio's, {place}, {name}",
                       statistics.median(one / other for one, other in pairs), 0.95)


def memory_compare(options, board, small, huge):
    for engine in ("auto", "mmap"):
        peaks = [run(data, *TOKENS, "--engine", engine, "--duration",
                     options.seconds)["summary"]["peak_rss_bytes"] for data in (small, huge)]
        board.at_most(f"peak memory for 1 TB over that for 1 GB, {peaks[0] / 1e6:.1f} MB, with "
                      f"--engine {engine}", peaks[1] / peaks[0], 1.1)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    options, board = parser.parse_args(), Scoreboard()
    with scratch_folder(options) as scratch:
        data = tokens_write(scratch / "tokens", 10**9)
        rates_compare(options, board, "on the disk", data)
        with fuse_bed(data, latency=0.002) as bed:
            rates_compare(options, board, "on a bed with 2 ms", bed.path)
        memory_compare(options, board, data, tokens_write(scratch / "sparse", 1 << 20, 10**12))
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
