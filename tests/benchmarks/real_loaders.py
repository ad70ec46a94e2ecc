"""The loaders that loaders.py measures. As a program, it times one alone, as a user's script would:

    real_loaders.py CASE FOLDER WORKERS BATCH_SIZE WORKLOAD_JSON GATE
"""

import json
import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench" / "python"))


def pytorch(files, workload, workers, batch_size):
    import pytorch_loader
    return pytorch_loader.loader(files, workload, workers, batch_size, 2, 0, 0, 1,
                                 persistent_workers=True)


def augmented(files, workload, workers, batch_size):
    from torchvision import transforms
    loader = pytorch(files, workload, workers, batch_size)
    loader.dataset.prepare.transforms[3:3] = [
        transforms.RandAugment(), transforms.ColorJitter(0.4, 0.4, 0.4, 0.1),
        transforms.GaussianBlur(5)]
    return loader


def tensorflow(files, workload, workers, batch_size):
    import tensorflow_loader
    return tensorflow_loader.loader(files, workload, workers, batch_size, 2, 0, 0, 1)


class Metered:
    """Its epoch begins when the twin that is timed alone opens the other end of GATE, a FIFO."""

    def __init__(self, case, gate, files, workload, workers, batch_size):
        self.loader, self.gate = globals()[case](files, workload, workers, batch_size), gate

    def __iter__(self):
        open(self.gate, "w").close()
        return iter(self.loader)


def cpu_seconds():
    """Of this process and its workers, which outlive the epoch."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    ticks = sum(int(field) for child in children for field in
                Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:13])
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def time_alone(case, folder, workers, batch_size, workload, gate):
    files = [(str(path), 0) for path in sorted(Path(folder).glob("**/*/*")) if path.is_file()]
    loader = globals()[case](files, json.loads(workload), int(workers), int(batch_size))
    for path, _ in files:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    open(gate).close()
    batches = iter(loader)
    for _ in range(int(workers)):
        next(batches)
    samples, start, cpu_start = 0, time.monotonic(), cpu_seconds()
    for images, _ in batches:
        samples += images.shape[0]
    print(json.dumps({"rate": samples / (time.monotonic() - start),
                      "cpu_ms": 1e3 * (cpu_seconds() - cpu_start) / samples}))


if __name__ == "__main__":
    time_alone(*sys.argv[1:])
