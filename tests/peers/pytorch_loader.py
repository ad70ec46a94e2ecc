"""torchvision's ImageNet training input, from one file to an image, in a DataLoader."""

import os

import PIL
import torch
import torchvision
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision import transforms
from torchvision.datasets.folder import pil_loader
from torchvision.transforms import v2

from serve import serve

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def augmentations(library, job):
    steps = [library.RandomResizedCrop(job["image_size"], job["crop_area"], job["crop_aspect"]),
             library.RandomHorizontalFlip()]
    if job["distort_color"]:
        steps.append(library.ColorJitter(32 / 255, 0.5, 0.5, 0.1))
    return steps


def pillow_steps(job):
    """What ImageFolder does in PyTorch's ImageNet example."""
    steps = [pil_loader, *augmentations(transforms, job)]
    if job["dtype"] == "uint8":
        return steps + [transforms.PILToTensor()]
    steps += [transforms.ToTensor(), transforms.Normalize(MEAN, DEVIATION, inplace=job["tuned"])]
    return steps + [torch.Tensor.half] * (job["dtype"] == "float16")


def tensor_steps(job):
    """Without Pillow: torchvision's own decoder, and its vector code for resizing bytes."""
    return [lambda path: torchvision.io.decode_image(path, mode="RGB"), *augmentations(v2, job),
            torch.Tensor.contiguous, v2.ToDtype(getattr(torch, job["dtype"]), scale=True),
            v2.Normalize(MEAN, DEVIATION, inplace=True)]


class Images(Dataset):
    def __init__(self, job):
        self.files = job["files"]
        self.load = transforms.Compose(tensor_steps(job) if job.get("v2") else pillow_steps(job))

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        return self.load(self.files[index]), 0


def batches_of(job):
    torch.set_num_threads(1)
    images = Images(job)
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
