"""seed.py TARGET FOLDER: writes a fuzz target's first inputs, made from the tests' data."""

import bz2
import gzip
import io
import json
import lzma
import pathlib
import pickle
import struct
import subprocess
import sys
import tarfile
import zlib

from PIL import Image

ROOT = pathlib.Path(__file__).resolve().parents[2]


def files(*patterns):
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file())
    return [path.read_bytes() for path in paths]


def examples():
    kinds = ["plain", "x-train", "int64", "proto", "variants", "badimages"]
    for shard in files(*(f"tests/data/tfrecord/{kind}*" for kind in kinds)):
        while shard:
            (length,) = struct.unpack_from("<Q", shard)
            yield shard[12:12 + length]
            shard = shard[16 + length:]


def images():
    yield from files("tests/data/images/*.jpg", "tests/data/images/*.png")
    for mode, options in ("RGB", {}), ("RGBA", {}), ("RGB", {"lossless": True}):
        webp = io.BytesIO()
        Image.open(ROOT / "tests/data/images/rgb-8.png").convert(mode).save(webp, "WEBP", **options)
        yield webp.getvalue()
    for example in examples():
        starts = [example.find(mark) for mark in (b"\xff\xd8\xff", b"\x89PNG") if mark in example]
        if starts:
            yield example[min(starts):]


def compressed():
    for shard in files("tests/data/tfrecord/proto*", "tests/data/webdataset/python-ustar.tar"):
        joined = gzip.compress(shard[:700]) + gzip.compress(shard[700:])
        yield from (shard, zlib.compress(shard), joined, lzma.compress(shard), bz2.compress(shard))
        yield subprocess.run(["zstd"], input=shard, capture_output=True, check=True).stdout
        parts = (shard[at:at + 60] for at in range(0, len(shard), 60))  # Snappy: a literal each
        yield b"".join(struct.pack(">IBB", len(part) + 2, len(part), len(part) - 1 << 2) + part
                       for part in parts)
    yield from files("tests/data/tfrecord/*gzip*", "tests/data/webdataset/*.gz")


def indexes():
    def joined(choice, index, shard):
        return struct.pack("<BH", choice, len(index)) + index + shard

    tokens = struct.pack("<300i", *range(300))
    header = b"{'descr': '<i4', 'fortran_order': False, 'shape': (3, 100), }"
    npy = struct.pack("<8sH", b"\x93NUMPY\1", len(header)) + header + tokens
    for choice in 28, 29:
        yield joined(choice, struct.pack("<9sQBQQi3q", b"MMIDIDX", 1, 4, 1, 2, 300, 0, 0, 1),
                     tokens)
        yield joined(choice, b"", npy)
    for shard in files("tests/data/tfrecord/proto*"):
        yield from (joined(2, b"", shard), joined(2, b"0 %d\n" % len(shard), shard))
    shard = tarfile.TarInfo("0.jpg").tobuf() + tarfile.TarInfo("1.jpg").tobuf() + bytes(1024)
    dali = b"v1.2 2\njpg 512 0 0.jpg\njpg 1024 0 1.jpg\n"
    for index in b"", dali, struct.pack("<3Q", 0, 512, 1024):
        yield joined(3, index, shard)


def values():
    yield from (pickle.dumps(({"label": 70000}, b"image", range(3)), version) for version in (2, 5))
    yield from (b"\x92\xc4\x05image\xcd\x01\x00", b"\x22\x05image\x28\x07")


def manifests():
    shard = {"name": "train-00000-of-00001", "bytes": 90, "records": 2, "crc32c": "0123abcd"}
    yield json.dumps({"version": 1, "complete": True, "recipe": {"seed": 1}, "format": "tfrecord",
                      "compression": "none", "records": 2, "bytes": 90, "label_sum": 7,
                      "shards": [shard]}).encode()


def documents():
    for text in files("workloads/*.json"):
        yield from (text, text.decode().encode("utf-16"), b"\xef\xbb\xbf" + text)


def traces():
    """A long text trace is cut at lines into pieces that the fuzzer can hold."""
    for trace in files("tests/data/traces/**/*"):
        yield trace
        text = gzip.decompress(trace) if trace.startswith(b"\x1f\x8b") else trace
        lines = text.splitlines(keepends=True)
        for start in range(0, len(lines), len(lines) // 8 + 1):
            yield b"".join(lines[:20] + lines[start:start + 60])
    event = {"name": "read", "cat": "POSIX", "pid": 7, "tid": 7, "ts": 10, "dur": 5, "ph": "X",
             "args": {"fname": "/data/train-0.npz", "ret": 4096}}
    yield b"[\n" + 3 * (json.dumps(event).encode() + b"\n")


SEEDS = {
    "example": examples,
    "image": images,
    "indexes": indexes,
    "inflate": compressed,
    "json": documents,
    "manifest": manifests,
    "parquet": lambda: files("tests/data/parquet/*"),
    "patterns": lambda: [b"a-{000..012}.tar.gz", b"{a,{b,c}}/train-0000{3..1}-of-00004"],
    "tar": lambda: files("tests/data/webdataset/*.tar"),
    "tfrecord": lambda: files("tests/data/tfrecord/*-of-*"),
    "trace": traces,
    "values": values,
    "workload": lambda: files("workloads/*.json"),
}


def main(target, folder):
    for index, seed in enumerate(SEEDS[target]()):
        pathlib.Path(folder, f"seed-{index}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
