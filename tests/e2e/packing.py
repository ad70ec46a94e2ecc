"""Packs samples as users' tools do, with none of feedbench's code."""

import io
import struct
import tarfile

from product import DATA

TALL, WIDE, PNG = ((DATA / "images" / name).read_bytes()
                   for name in ("tall.jpg", "wide.jpg", "rgb-8.png"))

# Each is an image and its label. Bytes after the end of an image make every one different.
SAMPLES = [((TALL, WIDE, PNG)[index % 3] + bytes(index), index % 4) for index in range(12)]

CRC_TABLE = list(range(256))
for _ in range(8):
    CRC_TABLE = [entry >> 1 ^ (0x82F63B78 if entry & 1 else 0) for entry in CRC_TABLE]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def masked_crc(data):
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def example(features):
    """A tf.train.Example of bytes and whole numbers."""
    def feature(value):
        return field(3, field(1, varint(value))) if isinstance(value, int) else field(
            1, field(1, value))
    return field(1, b"".join(field(1, field(1, key.encode()) + field(2, feature(value)))
                             for key, value in features.items()))


def record_header(size):
    length = struct.pack("<Q", size)
    return length + masked_crc(length)


def record(payload):
    return record_header(len(payload)) + payload + masked_crc(payload)


def tfrecord(samples, image_key="image/encoded", label_key="image/class/label"):
    return b"".join(record(example({label_key: label, image_key: image}))
                    for image, label in samples)


def members(samples, extension="jpg"):
    for index, (image, label) in enumerate(samples):
        yield f"{index:04}.cls", b"%d" % label
        yield f"{index:04}.{extension}", image


def tar_header(name, size):
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf()


def tar(named, **pax_headers):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in named:
            member = tarfile.TarInfo(name)
            member.size, member.pax_headers = len(content), pax_headers
            archive.addfile(member, io.BytesIO(content))
    return output.getvalue()


def write(folder, files):
    """Makes the files of a dictionary, and the folders that lead to them."""
    for name, content in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def sharded(pack, name="train-{:05}-of-00003"):
    return {name.format(shard): pack(SAMPLES[shard::3]) for shard in range(3)}


def by_class(name="{label}/{index}.jpg"):
    return {name.format(index=index, label=label): image
            for index, (image, label) in enumerate(SAMPLES)}
