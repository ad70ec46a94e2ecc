#!/usr/bin/python3
"""Measures how fast one client reads, against fio and a bare loop of read and CRC.

Both sides get the same cores and files. Each comparison is made twice: with the same read size and
reads in flight, and with each side at the best of its own shapes. The median ratio of the rounds
counts. Exits with 3 when a target is missed.
"""

import json
import statistics
import sys
from collections import namedtuple
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from product import BUILD, generate, run  # noqa: E402
from random_reads import tokens_write  # noqa: E402
from targets import Scoreboard, on_cores, output_of, parser_for, scratch_folder  # noqa: E402

KIB = 1024
# A read's size, and the reads in flight over all cores.
COMMON = (256 * KIB, 16)
SHAPES = {"warm": [COMMON, (256 * KIB, 1), (64 * KIB, 1)],
          "direct": [COMMON, (1024 * KIB, 16), (4096 * KIB, 8)]}
Reading = namedtuple("Reading", "rate cpu_per_byte")


class Bench:
    def __init__(self, options, scratch):
        self.options, self.board = options, Scoreboard()
        self.data = generate(scratch / "images-2000", "--size", "2000MB", "--shards", 32,
                             timeout=None)
        self.shards = sorted(self.data.glob("train-*"))

    def ours(self, until, cache, cores, shape):
        size, depth = shape
        files = min(depth, cores)  # as fio has one for each job
        summary = run(self.data, "--shuffle-buffer", 0, "--duration", self.options.seconds,
                      "--until", until, "--cache", cache, "--read-size", size, "--interleave",
                      files, "--queue-depth", depth // files, prefix=on_cores(cores))["summary"]
        return Reading(summary["bytes_per_second"], summary["cpu_seconds"] / summary["bytes"])

    def fio(self, cache, cores, shape, way="read", files=None):
        size, depth = shape
        files = files or self.shards
        jobs = [word for job in range(cores) for word in (
            f"--name=job{job}", "--filename=" + ":".join(map(str, files[job::cores])))]
        # Like feedbench, fio gets huge pages for its buffers, which makes direct reads cheaper.
        (job,) = json.loads(output_of(
            *on_cores(cores), "env", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", "fio", "--readonly",
            "--output-format=json", f"--rw={way}", "--invalidate=0", f"--bs={size}",
            "--norandommap",
            f"--ioengine={'io_uring' if depth > 1 else 'psync'}", f"--iodepth={depth // cores}",
            f"--direct={int(cache == 'direct')}", "--file_service_type=sequential",
            "--group_reporting", "--time_based", f"--runtime={self.options.seconds}",
            *jobs))["jobs"]
        cpu_seconds = (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"] / 1e3
        return Reading(job["read"]["bw_bytes"], cpu_seconds / job["read"]["io_bytes"])

    def bare(self, shape):
        rate = json.loads(output_of(*on_cores(1), BUILD / "tests/benchmarks/bare_read", shape[0],
                                    self.options.seconds, *self.shards))["bytes_per_second"]
        return Reading(rate, 1 / rate)

    def rounds(self, ours, theirs):
        """The ratios of the rates, and of the CPU time for a byte."""
        pairs = [(ours(), theirs()) for _ in range(self.options.rounds)]
        print("    GB/s:", ", ".join(f"{a.rate / 1e9:.2f} / {b.rate / 1e9:.2f}" for a, b in pairs),
              "; CPU s/GB:", ", ".join(f"{a.cpu_per_byte * 1e9:.3f} / {b.cpu_per_byte * 1e9:.3f}"
                                       for a, b in pairs))
        return [statistics.median(a[at] / b[at] for a, b in pairs) for at in (0, 1)]

    def compare(self, what, cache, ours, theirs, least_rate, most_cpu=None):
        # Ours goes first, since it loads the page cache, and any cache below this machine.
        best = [max(SHAPES[cache],
                    key=lambda shape: statistics.median(side(shape).rate for _ in range(3)))
                for side in (ours, theirs)]
        for shapes in dict.fromkeys([(COMMON, COMMON), tuple(best)]):
            rate, cpu = self.rounds(partial(ours, shapes[0]), partial(theirs, shapes[1]))
            shown = " against ".join(f"{depth} of {size // KIB} KiB" for size, depth in shapes)
            self.board.at_least(f"{what}, {shown}", rate, least_rate)
            if most_cpu:
                self.board.at_most("its CPU time for a byte, over theirs", cpu, most_cpu)


def fetch_warm(bench):
    bench.compare("fetch from the page cache over fio", "warm",
                  partial(bench.ours, "fetch", "warm", 1), partial(bench.fio, "warm", 1), 0.95, 1.2)


def fetch_direct(bench):
    bench.compare("direct fetch over fio", "direct", partial(bench.ours, "fetch", "direct", 1),
                  partial(bench.fio, "direct", 1), 0.95, 1.2)


def parse_warm(bench):
    bench.compare("checksum and parse from the page cache over the bare loop", "warm",
                  partial(bench.ours, "parse", "warm", 1), bench.bare, 0.9)


def parse_direct(bench):
    bench.compare("direct checksum and parse over fio, on two cores", "direct",
                  partial(bench.ours, "parse", "direct", 2), partial(bench.fio, "direct", 2), 0.95)


def random_direct(bench):
    """Under 1% of samples of 16 tokens lie across two pages; the rest are reads of 4 KiB."""
    data = tokens_write(bench.data.parent / "tokens", 10**9)

    def ours():
        summary = run(data, "--sequence-length", 15, "--token-type", "uint16", "--until", "fetch",
                      "--cache", "direct", "--interleave", 1, "--queue-depth", 32, "--duration",
                      bench.options.seconds, prefix=on_cores(1))["summary"]
        size = 4 * KIB * summary["reads_per_second"]
        return Reading(size, summary["cpu_seconds"] / summary["seconds"] / size)

    rate, _ = bench.rounds(ours, partial(bench.fio, "direct", 1, (4 * KIB, 32), "randread",
                                         [data / "train.bin"]))
    bench.board.at_least("direct random reads of 4 KiB over fio, 32 in flight", rate, 0.9)


def main():
    parts = {part.__name__: part
             for part in (fetch_warm, fetch_direct, parse_warm, parse_direct, random_direct)}
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="the length of each run")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    options = parser.parse_args()
    if set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with scratch_folder(options) as scratch:
        bench = Bench(options, scratch)
        for name in options.parts or parts:
            parts[name](bench)
    return bench.board.status()


if __name__ == "__main__":
    sys.exit(main())
