"""A loader of forked workers, to be traced: `traced_job.py FOLDER FAULT` makes that one mistake."""

import os
import random
import sys
import time
from pathlib import Path

BLOCK = 262144


def shard_read(path, fault):
    size = 8192 if fault == "small-reads" else BLOCK
    offsets = list(range(0, path.stat().st_size, size))
    if fault == "random-reads":
        offsets.reverse()
    with open(path, "rb", buffering=0) as file:
        for offset in offsets:
            os.pread(file.fileno(), size, offset)
    time.sleep(0.01)


def share_of(paths, fault, epoch, worker, workers):
    order = paths[:]
    random.Random(0 if fault == "no-reshuffle" else epoch).shuffle(order)
    if fault == "duplicate-reads":
        return order
    if fault == "imbalance":
        return order[3:] if worker == 0 else order[worker - 1:worker]
    return order[worker::workers]


def workers_run(paths, fault, epochs):
    workers = 1 if fault == "single-reader" else 4
    for worker in range(workers):
        if os.fork() == 0:
            for epoch in epochs:
                for path in share_of(paths, fault, epoch, worker, workers):
                    shard_read(path, fault)
            os._exit(0)
    for _ in range(workers):
        os.wait()


def main(folder, fault):
    paths = sorted(Path(folder).glob("*.tar"))
    for epochs in ([0], [1]) if fault == "workers-restarted" else ([0, 1],):
        workers_run(paths, fault, epochs)
        time.sleep(0.1)


if __name__ == "__main__":
    main(*sys.argv[1:])
