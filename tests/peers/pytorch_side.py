"""The samples of `--using pytorch`, and faster variants of them, in an endless DataLoader."""

import os

import PIL
import torch
import torchvision
from torch.utils.data import DataLoader, RandomSampler
from torchvision import transforms
from torchvision.transforms import v2

from pytorch_loader import Folder, augmentations
from serve import serve


def tensor_steps(job):
    """Without Pillow: torchvision's own decoder, and its vector code for resizing bytes."""
    def decode(encoded):
        return torchvision.io.decode_image(torch.frombuffer(encoded, dtype=torch.uint8), mode="RGB")

    return [decode, *augmentations(job, v2), torch.Tensor.contiguous,
            v2.ToDtype(getattr(torch, job["dtype"]), scale=True),
            v2.Normalize(job["mean"], job["deviation"], inplace=True)]


def images_of(job):
    images = Folder([(path, 0) for path in job["files"]], job)
    if job.get("v2"):
        images.prepare = transforms.Compose(tensor_steps(job))
    for step in images.prepare.transforms:
        if isinstance(step, transforms.Normalize):
            step.inplace = job["tuned"]
    return images


def batches_of(job):
    torch.set_num_threads(1)
    images = images_of(job)
    # On one core the fastest way is to have no worker, and so no shared memory.
    workers = 0 if job["tuned"] and len(job["cpus"]) == 1 else len(job["cpus"])
    # LLVM's OpenMP gives a forked process every CPU again.
    return DataLoader(images, job["batch_size"], num_workers=workers,
                      worker_init_fn=lambda _: os.sched_setaffinity(0, job["cpus"]),
                      sampler=RandomSampler(images, num_samples=10**9),
                      multiprocessing_context="fork" if workers else None)


def versions(_job):
    return {"PyTorch": torch.__version__, "torchvision": torchvision.__version__,
            "Pillow": PIL.__version__}


if __name__ == "__main__":
    serve(batches_of, versions=versions)
