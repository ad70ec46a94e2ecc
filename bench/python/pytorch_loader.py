"""`--using pytorch`: torchvision's training input in a DataLoader. Copy it to begin your own."""

from __future__ import annotations

import gzip
import io
import itertools
import os
import random
import re
import struct
import tarfile
from typing import Any, Callable, Iterator

import torch
from PIL import Image
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset, get_worker_info
from torchvision import transforms

IMAGE_START = re.compile(rb"\xff\xd8\xff[\xc0-\xfe]|\x89PNG\r\n|RIFF....WEBP", re.DOTALL)


def augmentations(workload: dict[str, Any], library: Any = transforms) -> list[Any]:
    size = workload["image_size"]
    if workload["crop"] == "center":
        steps = [library.Resize(round(size * workload["center_scale"])), library.CenterCrop(size)]
    elif workload["crop"] == "none":
        steps = [library.Resize((size, size))]
    else:
        steps = [library.RandomResizedCrop(size, workload["crop_area"], workload["crop_aspect"])]
    if workload["flip"]:
        steps.append(library.RandomHorizontalFlip())
    if workload["distort_color"]:
        steps.append(library.ColorJitter(32 / 255, 0.5, 0.5, 0.1))
    return steps


def decode(record: bytes) -> Any:
    """The image may be wrapped. It is found by its first bytes, so that no pickle is ever run."""
    start = IMAGE_START.search(record)
    return Image.open(io.BytesIO(record[start.start() if start else 0:])).convert("RGB")


def preparation(workload: dict[str, Any]) -> Callable[[bytes], Any]:
    if workload["until"] != "decode":
        return len
    steps = [decode, *augmentations(workload)]
    if workload["dtype"] == "uint8":
        steps.append(transforms.PILToTensor())
    else:
        steps += [transforms.ToTensor(),
                  transforms.Normalize(workload["mean"], workload["deviation"])]
        steps += [torch.Tensor.half] * (workload["dtype"] == "float16")
    prepare: Callable[[bytes], Any] = transforms.Compose(steps)
    return prepare


class Folder:
    """One file for each sample, as ImageFolder reads them."""

    def __init__(self, files: list[tuple[str, int]], workload: dict[str, Any]) -> None:
        self.files, self.prepare = files, preparation(workload)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.files[index]
        with open(path, "rb") as file:
            return self.prepare(file.read()), label


class Database:
    """LMDB files, which each worker opens for itself."""

    def __init__(self, files: list[tuple[str, int]], workload: dict[str, Any]) -> None:
        self.prepare = preparation(workload)
        self.opened: dict[str, Any] = {}
        self.keys: list[tuple[str, bytes]] = []
        for path, _ in files:
            with self.open(path) as database, database.begin() as reading:
                self.keys += [(path, key) for key in reading.cursor().iternext(values=False)
                              if not key.startswith(b"__")]

    @staticmethod
    def open(path: str) -> Any:
        import lmdb
        return lmdb.open(path, subdir=False, readonly=True, lock=False, readahead=False)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, key = self.keys[index]
        if path not in self.opened:
            self.opened[path] = self.open(path).begin()
        return self.prepare(self.opened[path].get(key)), 0


class Tokens:
    """Sequences from mapped files of tokens."""

    def __init__(self, files: list[tuple[str, int]], workload: dict[str, Any]) -> None:
        import numpy
        length = workload["sequence_length"]
        kind = {2: "uint16", 4: "int32", 8: "int64"}[workload["token_bytes"]]
        arrays = [numpy.load(path, "r") if path.endswith(".npy") else numpy.memmap(path, kind, "r")
                  for path, _ in files if os.path.getsize(path) > 0]
        whole = [each.reshape(-1)[:each.size // length * length] for each in arrays]
        self.rows = torch.utils.data.ConcatDataset([each.reshape(-1, length) for each in whole])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Any:
        return torch.tensor(self.rows[index].astype("int64"))


def tar_records(path: str) -> Iterator[bytes]:
    """The largest member of each sample."""
    with tarfile.open(path, "r|*") as tar:
        members = ((re.sub(r"\.[^/]*$", "", each.name), tar.extractfile(each)) for each in tar)
        for _, sample in itertools.groupby(members, lambda member: member[0]):
            contents = [file.read() for _, file in sample if file]
            if contents:
                yield max(contents, key=len)


def tfrecord_records(path: str) -> Iterator[bytes]:
    with open(path, "rb") as raw:
        file = gzip.open(raw) if raw.peek(3).startswith(b"\x1f\x8b\x08") else raw
        while header := file.read(12):
            yield file.read(struct.unpack_from("<Q", header)[0] + 4)[:-4]


def parquet_records(path: str) -> Iterator[bytes]:
    """The longest binary value of each row."""
    import pyarrow.parquet
    for rows in pyarrow.parquet.ParquetFile(path).iter_batches(64, use_threads=False):
        for row in rows.to_pylist():
            cells = (each.get("bytes") if isinstance(each, dict) else each for each in row.values())
            yield max((each for each in cells if isinstance(each, bytes)), key=len)


class Shards(IterableDataset):  # type: ignore[misc]
    """Whole shards are dealt to the workers, and each has a part of the shuffle buffer."""

    def __init__(self, paths: list[str], workload: dict[str, Any]) -> None:
        self.paths, self.workload, self.prepare = paths, workload, preparation(workload)

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        worker = get_worker_info()
        number, count = (worker.id, worker.num_workers) if worker else (0, 1)
        paths = self.paths[number::count]
        if self.workload["shuffle_shards"]:
            random.shuffle(paths)
        buffer: list[bytes] = []
        for record in itertools.chain.from_iterable(map(STREAMS[self.workload["format"]], paths)):
            buffer.insert(random.randint(0, len(buffer)), record)
            if len(buffer) > self.workload["shuffle_buffer"] // count:
                yield self.prepare(buffer.pop()), 0
        for record in buffer:
            yield self.prepare(record), 0


INDEXED = {"files": Folder, "lmdb": Database, "tokens": Tokens}
STREAMS = {"webdataset": tar_records, "tfrecord": tfrecord_records, "parquet": parquet_records}


def loader(files: list[tuple[str, int]], workload: dict[str, Any], workers: int, batch_size: int,
           prefetch: int, seed: int, rank: int, world_size: int, persistent_workers: bool = False,
           pin_memory: bool = False) -> Any:
    if workload["compression"] not in ("none", "gzip"):
        raise NotImplementedError(f"this loader reads no {workload['compression']} shards")
    torch.manual_seed(seed + rank)
    torch.set_num_threads(1)
    if workload["format"] in INDEXED:
        dataset: Any = INDEXED[workload["format"]](files, workload)
        sampler = DistributedSampler(dataset, world_size, rank, workload["shuffle_shards"], seed)
    else:
        dataset, sampler = Shards([path for path, _ in files[rank::world_size]], workload), None
    cpus = os.sched_getaffinity(0)  # LLVM's OpenMP gives a forked process every CPU again
    return DataLoader(dataset, batch_size, sampler=sampler, num_workers=workers,
                      prefetch_factor=prefetch, persistent_workers=persistent_workers,
                      pin_memory=pin_memory, multiprocessing_context="fork",
                      worker_init_fn=lambda _: os.sched_setaffinity(0, cpus))
