"""waiting_loader.py FOLDER folders|webdataset WORKERS: prints the milliseconds that a worker of a
real DataLoader spent asleep for each image, over one epoch."""

import sys
import time
from pathlib import Path

import torch
import webdataset
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from torchvision import datasets, transforms

TRANSFORM = transforms.Compose([
    transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip(), transforms.ToTensor(),
    transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))])


def asleep_ns():
    """The time so far in which this thread was neither on a CPU nor queued for one."""
    queued = int(Path("/proc/thread-self/schedstat").read_text().split()[1])
    return time.monotonic_ns() - time.thread_time_ns() - queued


class Timed(IterableDataset):
    def __init__(self, folder, kind):
        self.images = datasets.ImageFolder(folder, TRANSFORM) if kind == "folders" else None
        self.shards = sorted(map(str, Path(folder).glob("*.tar")))

    def samples(self):
        if not self.images:
            return iter(webdataset.WebDataset(self.shards, shardshuffle=False).decode("pil")
                        .to_tuple("jpg", "cls").map_tuple(TRANSFORM, int))
        worker = get_worker_info()
        return (self.images[i] for i in range(worker.id, len(self.images), worker.num_workers))

    def __iter__(self):
        samples = self.samples()
        start = asleep_ns()
        for image, _ in samples:
            yield image, asleep_ns() - start
            start = asleep_ns()


if __name__ == "__main__":
    torch.set_num_threads(1)
    loader = DataLoader(Timed(*sys.argv[1:3]), 16, num_workers=int(sys.argv[3]),
                        multiprocessing_context="fork")
    print(torch.cat([waits for _, waits in loader]).double().mean().item() / 1e6)
