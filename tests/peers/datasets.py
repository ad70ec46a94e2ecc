"""The data of a comparison: the same JPEGs as loose files and as TFRecord shards."""

import hashlib
import sys
from collections import namedtuple

from product import generate

Data = namedtuple("Data", "files shards")
SHARDS = 10
MOST_IMAGES = 1000
GENERATED_BYTES = 60e6


def pictures(long_side, chroma, quality, kilobytes):
    """Flags of `generate` for pictures whose sides lie within a fifth of LONG_SIDE."""
    sides = [round(long_side * share) for share in (.8, .8, .82, .9, 1, 1.1, 1.18, 1.2, 1.2)]
    return kilobytes * 1000, [
        "--long-sides", ",".join(map(str, sides)),
        "--aspects", "0.67,0.67,0.75,1,1.33,1.33,1.5,1.5,1.5",
        "--image-sizes", "60,60,65,80,100,120,140,150,150",
        "--qualities", ",".join([str(quality)] * 9),
        "--chroma-shares", {"444": "1,0,0,0", "420": "0,0,1,0"}[chroma]]


FOR_FITTING = {
    "100px-444-q95": pictures(100, "444", 95, 6),
    "200px-420-q75": pictures(200, "420", 75, 7),
    "300px-444-q85": pictures(300, "444", 85, 22),
    "400px-444-q98": pictures(400, "444", 98, 130),
    "640px-420-q90": pictures(640, "420", 90, 90),
    "800px-444-q70": pictures(800, "444", 70, 60),
    "1000px-420-q70": pictures(1000, "420", 70, 70),
    "1400px-444-q92": pictures(1400, "444", 92, 550),
    "1800px-420-q80": pictures(1800, "420", 80, 400),
    "3000px-420-q80": pictures(3000, "420", 80, 1000),
}
FOR_VALIDATING = {
    "thumbnails": pictures(64, "420", 85, 2),
    "imagenet-like": (113044, []),
    "one-megapixel": pictures(1200, "444", 82, 220),
    "multi-megapixel": pictures(2400, "420", 90, 1200),
    "camera": pictures(3600, "420", 92, 2800),
    "low-quality-420": pictures(500, "420", 50, 16),
}


def jpegs_in(folder):
    """Evenly chosen, and by content as well as by name: ImageNet has a PNG named .JPEG."""
    named = [path for path in sorted(folder.rglob("*"))
             if path.suffix.lower() in (".jpg", ".jpeg") and path.is_file()]
    chosen = named[::-(-len(named) // MOST_IMAGES) or 1]
    files = [str(path) for path in chosen if path.read_bytes().startswith(b"\xff\xd8")]
    if len(files) < SHARDS:
        sys.exit(f"{folder}: holds {len(files)} JPEGs, and at least {SHARDS} are needed")
    return files


def prepare(name, sides, photos):
    """Makes what is missing."""
    root = sides.folder / "data"
    if name == "photographs":
        files = jpegs_in(photos)
    else:
        record_bytes, flags = (FOR_FITTING | FOR_VALIDATING)[name]
        records = min(MOST_IMAGES, round(GENERATED_BYTES / record_bytes))
        files = jpegs_in(generate(root / name, "--format", "files", "--classes", 10, "--records",
                                  records, "--record-size", record_bytes, *flags))
    packed = root / f"{name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:8]}"
    shards = [f"train-{index:05}-of-{SHARDS:05}" for index in range(SHARDS)]
    if not packed.exists():
        partial = packed.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        sides.ask("tensorflow", "pack", files=files,
                  shards=[str(partial / shard) for shard in shards])
        partial.rename(packed)
    return Data(files, [str(packed / shard) for shard in shards])


def batch_for(name):
    """Large pictures come in smaller batches, which still lie above malloc's mmap threshold."""
    large = ("800px-444-q70", "1000px-420-q70", "1400px-444-q92", "1800px-420-q80",
             "3000px-420-q80", "one-megapixel", "multi-megapixel", "camera")
    return {"batch_size": 64} if name in large else {}
