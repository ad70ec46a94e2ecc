#!/usr/bin/python3
"""Measures `feedbench generate` against fio, zstd and real photographs, and prints ratios.

Exits with 3 when a target is missed.
"""

import json
import re
import shutil
import statistics
import sys
import time
from pathlib import Path

from targets import Scoreboard, output_of, parser_for, scratch_folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from product import BUILD, feedbench, generate  # noqa: E402


def shards_of(folder):
    return sorted(folder.glob("train-*"))


def generate_timed(folder, size_mb, shards):
    """Bytes a second by this script's clock, less the start-up that generate reports; and that."""
    begin = time.monotonic()
    summary = feedbench("generate", folder, "--size", f"{size_mb}MB", "--shards", shards,
                        timeout=None).stdout
    seconds = time.monotonic() - begin
    number, unit = re.search(r"after ([\d.]+) (us|ms|s) of start-up", summary).groups()
    startup = float(number) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit]
    return sum(path.stat().st_size for path in shards_of(folder)) / (seconds - startup), startup


def fio_rate(folder, size_mb):
    """The better of a deep direct write and a buffered one, each with its final sync."""
    rates = []
    for mode in (["--direct=1", "--ioengine=libaio", "--iodepth=16"], ["--ioengine=psync"]):
        folder.mkdir(parents=True)
        report = output_of("fio", "--name=write", "--rw=write", "--bs=1M", f"--size={size_mb}M",
                           "--end_fsync=1", "--output-format=json", f"--directory={folder}", *mode)
        rates.append(json.loads(report)["jobs"][0]["write"]["bw_bytes"])
        shutil.rmtree(folder)
    return max(rates)


def measure_writing(scratch, options, board):
    ratios, startups = [], []
    for _ in range(options.rounds):
        reference = fio_rate(scratch / "fio", options.size_mb)
        rate, startup = generate_timed(scratch / "timed", options.size_mb, options.shards)
        shutil.rmtree(scratch / "timed")
        print(f"  fio {reference / 1e6:.0f} MB/s, generate {rate / 1e6:.0f} MB/s")
        ratios.append(rate / reference)
        startups.append(startup)
    board.at_least("write speed / fio's", statistics.median(ratios), 0.8)
    board.at_most("start-up seconds", max(startups), 5)


def measure_compression(scratch, _options, board):
    [shard] = shards_of(generate(scratch / "one", "--size", "300MB", "--shards", 1))
    packed = output_of("zstd", "-3", "--long=27", "-c", shard)
    saved = 1 - len(packed) / shard.stat().st_size
    board.at_most("share that zstd saves", saved, 0.03)
    board.at_least("share that zstd saves", saved, -1)


def decode_cost(files, *flags):
    program = BUILD / "tests/benchmarks/bare_loop"
    loop = json.loads(output_of(program, "--seconds", 1, *flags, *files))
    return loop["cpu_seconds"] / loop["bytes"]


def measure_decoding(scratch, options, board):
    if not options.photos:
        print("  decoding skipped: name a folder of ImageNet's JPEGs with --photos")
        return
    photos = [path for path in sorted(options.photos.rglob("*"))
              if path.suffix.lower() in (".jpg", ".jpeg")][:1000]
    if not photos:
        sys.exit(f"{options.photos}: holds no JPEGs")
    ours = shards_of(generate(scratch / "decode", "--size", "100MB", "--shards", 1))
    for name, flags in (("cropped", []), ("whole", ["--whole"])):
        ratios = [decode_cost(ours, *flags) / decode_cost(photos, *flags)
                  for _ in range(options.rounds)]
        what = f"{name} decode per byte / photographs'"
        board.at_least(what, statistics.median(ratios), 0.9)
        board.at_most(what, statistics.median(ratios), 1.1)


def main():
    measures = {"writing": measure_writing, "compression": measure_compression,
                "decoding": measure_decoding}
    parser = parser_for(__doc__)
    parser.add_argument("--photos", type=Path, help="a folder of ImageNet's JPEGs")
    parser.add_argument("--size-mb", type=int, default=4000)
    parser.add_argument("--shards", type=int, default=1024)
    parser.add_argument("--only", choices=measures)
    options = parser.parse_args()
    board = Scoreboard()
    with scratch_folder(options) as scratch:
        for name in [options.only] if options.only else measures:
            measures[name](scratch, options, board)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
