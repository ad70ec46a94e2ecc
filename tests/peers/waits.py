#!/usr/bin/python3
"""Compares how long a worker waits for storage, in `--reading blocking` and in a real DataLoader.

Each side reads a fresh FUSE bed whose opens and reads take a set time. Exits with 3 on a miss.
"""

import json
import statistics
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent / "e2e"), str(HERE.parent / "benchmarks")]
from beds import fuse_bed  # noqa: E402
from product import generate, run  # noqa: E402
from targets import Scoreboard, output_of, parser_for, scratch_folder  # noqa: E402

WORKERS = 2


def compare(options, data, kind, **settings):
    """The milliseconds for an image: ours, and the real loader's."""
    with fuse_bed(data, **settings) as bed:
        ours = run(bed.path, "-w", f"torchvision-{kind}", "--workers", WORKERS, "--shuffle-buffer",
                   0, "--batch-size", 16)["summary"]["storage_wait_ms_per_image"]
    with fuse_bed(data, **settings) as bed:
        return ours, json.loads(output_of(options.python, HERE / "waiting_loader.py", bed.path,
                                          kind, WORKERS))


def main():
    parser = parser_for(__doc__)
    parser.add_argument("python", help="an interpreter with torchvision and webdataset")
    parser.add_argument("--records", type=int, default=400)
    parser.add_argument("--direct-io", action="store_true", help="a bed without the page cache")
    options, board = parser.parse_args(), Scoreboard()
    with scratch_folder(options) as scratch:
        for kind, shape in (("folders", ()), ("webdataset", ("--shards", WORKERS))):
            data = generate(scratch / f"{kind}-{options.records}", "-w", f"torchvision-{kind}",
                            "--records", options.records, *shape)
            for latency in (0, 0.002, 0.01):
                pairs = [compare(options, data, kind, latency=latency, open_latency=latency,
                                 direct_io=options.direct_io) for _ in range(options.rounds)]
                ours, real = map(statistics.median, zip(*pairs))
                board.at_most(f"error for {kind} at {latency * 1e3:g} ms: waited {ours:.2f} ms "
                              f"against {real:.2f}", abs(ours / real - 1), 0.15)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
