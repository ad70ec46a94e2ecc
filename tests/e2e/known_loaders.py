"""Loaders of known cost, for `--using`. They need no framework."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from known_work import batch_make, burn


def files_of(paths):
    return sorted(str(path) for path in Path(paths[0]).rglob("*")
                  if path.is_file() and path.suffix != ".json")


def plain(paths, batch_size, rank, world_size, cpu_ms=0):
    """A generator, which serves one epoch."""
    files = files_of(paths)[rank::world_size]
    for first in range(0, len(files), batch_size):
        yield batch_make(files[first:first + batch_size], cpu_ms)


def worker_main(batches, cpu_ms, queue):
    for files in batches:
        queue.put(batch_make(files, cpu_ms))


class Pool:
    """As a DataLoader: new workers for each epoch, which make whole batches and deliver in turn."""

    def __init__(self, paths, workers, batch_size, cpu_ms=0, main_ms=0, start="fork", delay=0,
                 times=1, hold=0):
        self.hold = hold
        files = files_of(paths) * times
        self.batches = [files[i:i + batch_size] for i in range(0, len(files), batch_size)]
        self.workers, self.cpu_ms, self.main_ms, self.delay = workers, cpu_ms, main_ms, delay
        self.context = multiprocessing.get_context(start)

    def __iter__(self):
        time.sleep(self.delay)
        queues = [self.context.Queue(2) for _ in range(self.workers)]
        workers = [self.context.Process(
            target=worker_main, args=(self.batches[i::self.workers], self.cpu_ms, queue))
            for i, queue in enumerate(queues)]
        for worker in workers:
            worker.start()
        time.sleep(self.hold)
        for number in range(len(self.batches)):
            batch = queues[number % self.workers].get()
            burn(self.main_ms * len(batch))
            yield batch
        for worker in workers:
            worker.join()


class Rows:
    def __init__(self, *shape):
        self.shape = shape


def nested():
    return [("name", {"scalar": Rows(), "image": [Rows(7, 3)]}, Rows(5)), [1, 2, 3]]


def echo(record, paths, workers, batch_size, prefetch, seed, rank, world_size, **others):
    with open(record, "a") as file:
        print(dict(paths=paths, workers=workers, batch_size=batch_size, prefetch=prefetch,
                   seed=seed, rank=rank, world_size=world_size, **others), file=file)
    return [[0]] * 4


def faulty(fault, record=os.devnull):
    """It leaves a child in another session, and a grandchild that ignores SIGTERM."""
    script = f"echo $$ >>{record}; (trap '' TERM; exec sleep 300) & echo $! >>{record}; wait"
    subprocess.Popen(["sh", "-c", script], start_new_session=True)
    while record != os.devnull and len(Path(record).read_text().split()) < 2:
        time.sleep(0.01)
    with open(record, "a") as file:
        print(os.getpid(), os.getppid(), file=file)
    print("a line on standard output")
    yield [0]
    if fault == "raise":
        raise ValueError("a bad sample")
    if fault == "hang":
        time.sleep(300)
    if fault == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "exit":
        sys.exit(7)


def sharing(workers, megabytes):
    """Forked workers that all map the same pages."""
    block = b"x" * (megabytes * 10**6)
    for _ in range(workers):
        multiprocessing.get_context("fork").Process(target=time.sleep, args=(300,)).start()
    while block:
        time.sleep(0.01)
        yield [0]
