#!/usr/bin/python3
"""Derives the cores that fast links would need, and counts the locks that threads share.

Each way of reading runs on two cores. The cores follow from its CPU time for a byte, as if that
stayed the same on a larger host. Exits with 3 if a lock is taken for every record.
"""

import json
import statistics
import sys

from pipeline import BUILD, Bench, on_cores
from product import feedbench
from targets import parser_for, scratch_folder

LINKS_GBIT = (100, 200, 400)
LARGE_HOST = ("--readers", 2, "--workers", 3)  # with cores to spare, readers have their own threads


def cores_derive(bench):
    data = bench.images(2000, 32)
    for until, cache in (("fetch", "direct"), ("parse", "direct"), ("fetch", "cold"),
                         ("parse", "cold"), ("decode", "cold")):
        flags = ("--until", until, "--cache", cache, "--read-size", "1MiB",
                 *(("--evict-each-epoch",) if cache == "cold" else ()),
                 *(() if until == "decode" else LARGE_HOST))
        runs = [bench.timed(data, 2, *flags) for _ in range(bench.options.rounds)]
        cost = statistics.median(each["cpu_seconds"] / each["bytes"] for each in runs)
        print(f"    {until}, {cache}: {1e-9 / cost:.2f} GB for a second of CPU; cores for",
              ", ".join(f"{link} Gbit/s: {link / 8 * 1e9 * cost:.1f}" for link in LINKS_GBIT))


def locks_count(bench):
    shards = bench.images(2000, 32)
    tiny = bench.dataset("tiny", "--content", "random", "--records", 2_000_000, "--record-size", 16,
                         "--shards", 64)
    files = bench.dataset("files-20000", "--format", "files", "--records", 20_000,
                          "--record-size", "4kB")
    tokens = bench.dataset("token-file", "--format", "tokens", "--size", "200MB")
    counter = ("env", f"LD_PRELOAD={BUILD}/tests/benchmarks/libcount_locks.so")
    for name, data, flags in (
            ("images, checked", shards, ("--until", "parse", *LARGE_HOST)),
            ("tiny records", tiny, ("--until", "parse", *LARGE_HOST)),
            ("small files", files, ("--until", "parse", *LARGE_HOST)),
            ("random samples", tokens, LARGE_HOST),
            ("random samples, blocking", tokens, ("--reading", "blocking")),
            ("images, decoded", shards, ())):
        done = feedbench("run", data, "--cache", "warm", "--shuffle-buffer", 0, "--duration",
                         bench.options.seconds, "--json", "-", *flags,
                         prefix=(*on_cores(2), *counter))
        records = json.loads(done.stdout)["summary"]["images"]
        counts = [int(word) for word in done.stderr.split("shared locks:")[-1].split()]
        bench.board.at_most(f"takings of the busiest shared lock for a record: {name}",
                            max(counts) / records, 0.5)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="the length of each run")
    options = parser.parse_args()
    with scratch_folder(options) as scratch:
        bench = Bench(options, scratch)
        cores_derive(bench)
        locks_count(bench)
    return bench.board.status()


if __name__ == "__main__":
    sys.exit(main())
