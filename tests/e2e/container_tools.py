"""container_tools.py write OUT | read FOLDER: other people's libraries, for test_containers.py.

It runs in an environment that has pyarrow, python-lmdb, msgpack and numpy, and prints JSON.
"""

import hashlib
import json
import pickle
import random
import struct
import sys
from pathlib import Path

import lmdb
import msgpack
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
LENGTH = 64  # of a token sample


def samples(count=60):
    """Some fit in an LMDB leaf and some do not; they share a prefix, and two are the same."""
    draw = random.Random(count)
    images = [b"\xff\xd8\xff" + draw.randbytes(draw.randint(50, 6000)) for _ in range(count)]
    images[7] = images[3]
    return images, [draw.choice([0, 7, 300, 70000]) for _ in images]


def hub_table(images, labels):
    return pa.table({"image": pa.array([{"bytes": image, "path": "x"} for image in images], IMAGE),
                     "label": pa.array(labels, pa.int64())})


def parquet_cases(images, labels):
    hub = hub_table(images, labels)
    flat = pa.table([images, labels], schema=pa.schema(
        [pa.field("jpg", pa.binary(), False), pa.field("cls", pa.int32(), False)]))
    pages = {"data_page_size": 9000, "write_batch_size": 4}
    yield "dictionary", hub, {"row_group_size": 25}
    yield "dictionary-then-plain", hub, {"dictionary_pagesize_limit": 20000, **pages}
    yield "plain", hub, {"compression": "none", "use_dictionary": False, **pages}
    yield "uncounted", hub, {"write_statistics": False, "compression": "zstd"}
    for codec, encoding in (("gzip", "DELTA_LENGTH_BYTE_ARRAY"), ("lz4", "DELTA_BYTE_ARRAY")):
        yield codec, flat, {
            "compression": codec, "data_page_version": "2.0", "write_page_checksum": True,
            "use_dictionary": False,
            "column_encoding": {"jpg": encoding, "cls": "DELTA_BINARY_PACKED"}, **pages}
    rows = [None, {"bytes": None, "path": "elsewhere"}] + hub["image"].to_pylist()
    yield "nulls", pa.table({"boxes": [[[1.0] * 4] * (i % 3) for i in range(len(rows))],
                             "label": [5, None] + labels, "image": pa.array(rows, IMAGE)}), {
        "data_page_version": "2.0", **pages}


def parquet_refusals(images, labels):
    yield "brotli", hub_table(images, labels), {"compression": "brotli"}
    yield "split", hub_table(images, labels), {
        "use_dictionary": False, "column_encoding": {"label": "BYTE_STREAM_SPLIT"}}
    yield "lists", pa.table({"frames": [[image] for image in images]}), {}
    yield "pair", pa.table({"left": images, "right": images[::-1], "label": labels}), {}
    yield "labels", pa.table({"img": images, "fine_label": labels, "coarse_label": labels}), {}
    yield "text", pa.table({"text": ["some words"] * 3}), {}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


class Harmful:
    """Unpickling it would leave a file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def lmdb_cases(images, labels, out):
    def numbered(wrap):
        keys = [b"%d" % i for i in range(len(images))]
        return [*zip(keys, map(wrap, images, labels)), (b"__keys__", pickle.dumps(keys)),
                (b"__len__", pickle.dumps(len(keys)))]

    yield "datum", numbered(lambda image, label: b"\x22" + varint(len(image)) + image
                            + b"\x28" + varint(label) + b"\x38\x01")
    yield "bare", [(hashlib.sha1(b"%d" % i).digest(), image) for i, image in enumerate(images)]
    yield "pickle", numbered(lambda image, label: pickle.dumps((image, label), 3))
    yield "pickled-lists", numbered(lambda image, label: pickle.dumps(([image], [label]), 5))
    yield "pickled-numpy", numbered(lambda image, label: pickle.dumps(
        (np.frombuffer(image, np.uint8), np.int64(label)), 4))
    yield "pickled-array", numbered(lambda image, label: pickle.dumps(
        (np.frombuffer(image, np.uint8), np.array([label])), 5))
    yield "pickled-dict", numbered(lambda image, label: pickle.dumps(
        {"width": 9, "label": label, "image": image, "harm": Harmful(out / "harm")}))
    yield "msgpack", numbered(lambda image, label: msgpack.packb((image, label)))
    yield "paired", [(b"num-samples", b"%d" % len(images))] + [
        pair for i, (image, label) in enumerate(zip(images, labels), 1) for pair in (
            (b"image-%09d" % i, image), (b"label-%09d" % i, b"%d" % label),
            (b"path-%09d" % i, b"a.jpg"))]


def token_cases():
    tokens = np.random.default_rng(1).integers(0, 50257, 100 * LENGTH + 30)
    lengths = np.array([1000, len(tokens) - 1000], "<i4")
    index = (b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 4, 2, 3) + lengths.tobytes()
             + np.array([0, 4000, 0, 1, 2], "<i8").tobytes())
    llmc = np.array([20240520, 1, len(tokens)] + [0] * 253, "<i4").tobytes()
    yield "megatron", tokens.astype("<i4"), b"", index
    yield "llmc", tokens.astype("<u2"), llmc, None
    yield "npy", tokens[:100 * LENGTH].astype("<u2"), None, None
    for dtype in "uint16", "int32", "int64":
        yield dtype, tokens.astype(dtype), b"", None


def write(out):
    images, labels = samples()
    expected = {}

    def folder(name, payloads=(), own_labels=()):
        (out / name).mkdir()
        expected[name] = {"payloads": [payload.hex() for payload in payloads],
                          "label_sum": sum(own_labels) if own_labels else -len(payloads)}
        return out / name

    for name, table, options in parquet_cases(images, labels):
        pq.write_table(table, folder(f"parquet-{name}", images, labels) / "a.parquet", **options)
    for name, table, options in parquet_refusals(images, labels):
        pq.write_table(table, folder(f"refused-{name}") / "a.parquet", **options)
    for name, pairs in lmdb_cases(images, labels, out):
        place = folder(f"lmdb-{name}", images, () if name == "bare" else labels)
        alone = name == "msgpack"
        with lmdb.open(str(place / "a.lmdb" if alone else place), subdir=not alone, lock=False,
                       sync=False) as database:
            for start in range(0, len(pairs), 16):  # this leaves free pages, out of key order
                with database.begin(write=True) as transaction:
                    for key, value in pairs[start:start + 16]:
                        transaction.put(key, value)
    with lmdb.open(str(folder("refused-named")), max_dbs=1) as database:
        with database.begin(write=True, db=database.open_db(b"images")) as transaction:
            transaction.put(b"0", images[0])
    for name, tokens, header, index in token_cases():
        starts = range(0, len(tokens) - LENGTH, LENGTH)
        place = folder(f"tokens-{name}", [tokens[at:at + LENGTH + 1].tobytes() for at in starts])
        if header is None:
            np.save(place / "a.npy", tokens)
        else:
            (place / "a.bin").write_bytes(header + tokens.tobytes())
        if index:
            (place / "a.idx").write_bytes(index)
    return expected


def datum_read(value):
    fields, at = {5: -1}, 0
    while at < len(value):
        tag, number, shift = value[at], 0, 0
        while True:
            at += 1
            number, shift = number | (value[at] & 127) << shift, shift + 7
            if value[at] < 128:
                break
        at += 1
        fields[tag >> 3] = value[at:at + number] if tag & 7 == 2 else number
        at += number if tag & 7 == 2 else 0
    return fields[4], fields[5]


def read(folder):
    """[digest, label] for each sample; for tokens, [type, count, largest] for each file."""
    found = []
    for path in sorted(folder.glob("*.parquet")):
        found += [(row["image"]["bytes"], row.get("label", -1))
                  for row in pq.read_table(path).to_pylist()]
    if (folder / "data.mdb").exists():
        with lmdb.open(str(folder), readonly=True, lock=False) as database:
            with database.begin() as transaction:
                keys = list(transaction.cursor().iternext(values=False))
                assert len(keys) == database.stat()["entries"]
                found += [datum_read(transaction.get(key)) for key in keys]
    arrays = map(np.load, sorted(folder.glob("*.npy")))
    return ([[hashlib.sha1(image).hexdigest(), label] for image, label in found]
            + [[array.dtype.name, len(array), int(array.max())] for array in arrays])


if __name__ == "__main__":
    json.dump({"write": write, "read": read}[sys.argv[1]](Path(sys.argv[2])), sys.stdout)
