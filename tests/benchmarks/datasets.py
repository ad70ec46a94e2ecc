#!/usr/bin/python3
"""Measures other containers against TFRecord, small files against fio, and how start-up grows.

The two sides of a ratio run in turn, and the median ratio of the rounds counts. Exits with 3 when
a target is missed.
"""

import json
import os
import statistics
import sys
import time

from pipeline import Bench, on_cores, run
from targets import output_of, parser_for, scratch_folder

FILE_BYTES = 4096
FOLDERS = 64


def webdataset(bench):
    tars, tfrecords = (bench.dataset(name, "--format", name, "--records", 4000, "--shards", 32)
                       for name in ("webdataset", "tfrecord"))
    for what, flags in (("decoded", ("--cache", "warm")),
                        ("parsed, warm", ("--cache", "warm", "--until", "parse")),
                        ("parsed, direct", ("--cache", "direct", "--until", "parse"))):
        bench.board.at_least(f"WebDataset's images a second over TFRecord's, {what}", bench.ratio(
            lambda: bench.timed(tars, 2, *flags)["images_per_second"],
            lambda: bench.timed(tfrecords, 2, *flags)["images_per_second"]), 0.9)


def containers(bench):
    tfrecords = bench.dataset("tfrecord", "--format", "tfrecord", "--records", 4000, "--shards", 32)
    for name in "parquet", "lmdb":
        data = bench.dataset(name, "--format", name, "--records", 4000, "--shards", 32)
        bench.board.at_least(f"{name}'s images a second over TFRecord's, decoded", bench.ratio(
            lambda: bench.timed(data, 2, "--cache", "warm")["images_per_second"],
            lambda: bench.timed(tfrecords, 2, "--cache", "warm")["images_per_second"]), 0.9)


def small_files(bench, count):
    """They are of one size, since fio reads whole blocks only."""
    return bench.dataset(f"files-{count}", "--format", "files", "--content", "random", "--records",
                         count, "--record-size", FILE_BYTES, "--classes", FOLDERS)


def read_files(data, *flags):
    return run(data, "--loose-files", "--until", "read", *flags, prefix=on_cores(2), timeout=None)


def fio_files(data, cache, jobs):
    """Files a second, with each of `jobs` threads opening, reading and closing its share."""
    read_files(data, "--cache", cache, "--duration", "1ms")  # evicts or loads them
    folders = sorted(path for path in data.iterdir() if path.is_dir())
    shares = [word for job in range(jobs) for word in (
        f"--name=job{job}", *(f"--opendir={folder}" for folder in folders[job::jobs]))]
    report = output_of(
        *on_cores(2), "fio", "--output-format=json", "--alloc-size=262144", "--readonly",
        "--thread", "--rw=read", "--ioengine=psync", f"--bs={FILE_BYTES}", "--invalidate=0",
        f"--direct={int(cache == 'direct')}", "--fadvise_hint=0", "--openfiles=1",
        "--file_service_type=sequential", "--group_reporting", *shares)
    [job] = json.loads(report[report.index(b"{"):])["jobs"]  # it first says what opendir found
    assert job["read"]["total_ios"] == sum(len(os.listdir(folder)) for folder in folders)
    return job["read"]["iops"]


def files_against_fio(bench, cache, jobs):
    data = small_files(bench, 100_000)
    bench.board.at_least(f"100,000 {cache} files a second over fio's with {jobs} jobs", bench.ratio(
        lambda: read_files(data, "--cache", cache)["summary"]["images_per_second"],
        lambda: fio_files(data, cache, jobs)), 0.8)


def cold(bench):
    files_against_fio(bench, "cold", 32)


def direct(bench):
    files_against_fio(bench, "direct", 32)


def warm(bench):
    files_against_fio(bench, "warm", 2)


def start(bench, data):
    """The seconds of a process that stops as soon as it has begun to read, and its peak memory."""
    seconds = []
    for _ in range(bench.options.rounds):
        begin = time.monotonic()
        result = read_files(data, "--duration", "1ms")
        seconds.append(time.monotonic() - begin)
    print(f"    {result['dataset']['shards']:,}: {statistics.median(seconds):.3f} s, of which "
          f"{result['dataset']['listing_seconds']:.3f} to list and "
          f"{result['cache']['prepare_seconds']:.3f} to evict; "
          f"{result['summary']['peak_rss_bytes'] / 1e6:.1f} MB")
    return statistics.median(seconds), result["summary"]["peak_rss_bytes"]


def growth(bench, noun, count, make):
    (seconds, memory), (more_seconds, more_memory) = (
        start(bench, make(bench, each)) for each in (count, 10 * count))
    bench.board.at_most(f"start-up with {10 * count:,} {noun} over that with {count:,}",
                        more_seconds / seconds, 11)
    bench.board.at_most(f"bytes of memory for each of the further {noun}",
                        (more_memory - memory) / (9 * count), 200)


def tiny_shards(bench, count):
    return bench.dataset(f"shards-{count}", "--content", "random", "--records", 2 * count,
                         "--record-size", 1000, "--shards", count)


def holes(bench, count):
    """Sparse files, named like ImageNet's: start-up does not look inside, and they take no room."""
    data = bench.scratch / f"holes-{count}"
    for label in range(count // 1000):
        folder = data / f"n{label:08}"
        if not folder.exists():
            folder.mkdir(parents=True)
            for index in range(1000):
                with open(f"{folder}/{folder.name}_{index:05}.bin", "wb") as file:
                    file.truncate(FILE_BYTES)
    return data


def milliseconds_of(action):
    begin = time.monotonic()
    action()
    return 1000 * (time.monotonic() - begin)


def start_against_find(bench, count):
    """Plain find reads only the folders. With -size it looks at each file too, as we must."""
    data = holes(bench, count)

    def over_find(*tests):
        return bench.ratio(
            lambda: milliseconds_of(lambda: read_files(data, "--duration", "1ms")),
            lambda: milliseconds_of(lambda: output_of(*on_cores(2), "find", data, *tests)))
    bench.board.at_most(f"start-up with {count:,} files, eviction included, over find's listing",
                        over_find(), 3)
    print(f"    over find with the files' sizes: {over_find('-size', '+0'):.2f}")


def files(bench):
    growth(bench, "files", 10_000, holes)
    start_against_find(bench, 100_000)


def shards(bench):
    growth(bench, "shards", 5_000, tiny_shards)


def million(bench):
    growth(bench, "files", 100_000, holes)
    start_against_find(bench, 1_000_000)


def main():
    parts = {part.__name__: part
             for part in (webdataset, containers, cold, direct, warm, files, shards, million)}
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="of each run on shards")
    parser.add_argument("--part", action="append", choices=parts,
                        help="may be repeated; all but million by default")
    options = parser.parse_args()
    with scratch_folder(options) as scratch:
        bench = Bench(options, scratch)
        for name in options.part or list(parts)[:-1]:
            parts[name](bench)
    return bench.board.status()


if __name__ == "__main__":
    sys.exit(main())
