#!/usr/bin/env python3
"""Writes tests/data/images: drawn pictures, and what TensorFlow and torchvision make of them.

    python tests/tools/make_reference_tensors.py tensorflow     # also draws the pictures
    python tests/tools/make_reference_tensors.py torchvision    # run it second

Each needs only its own framework, NumPy and Pillow. Tensors are stored as raw little-endian values:
all of a small one, and every 97th of a large one. Pillow's bytes are exact, so they get a hash too.
"""

import argparse
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import PIL
from PIL import Image, ImageDraw

DATA = Path(__file__).resolve().parents[1] / "data"
FOLDER = DATA / "images"
DRAWS = 40_000
LARGEST_WHOLE_SIDE = 32


def digest(array):
    """FNV-1a in 32 bits, which a C test computes in three lines."""
    value = 0x811C9DC5
    for byte in np.ascontiguousarray(array).tobytes():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value


def draw_picture(width, height):
    random = np.random.default_rng(width)
    y, x = np.mgrid[:height, :width]
    ramps = np.dstack([x * 255 // width, y * 255 // height, (x + y) * 2 % 256])
    picture = Image.fromarray(ramps.astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for shape in [pen.ellipse, pen.rectangle, pen.line] * 6:
        left, top, across, down = (random.random(4) * [width, height, width / 3, height / 3])
        color = tuple(int(value) for value in random.choice([0, 90, 255], 3))
        shape([left, top, left + across, top + down], fill=color)
    return picture


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def noise_png(color_type, depth, interlaced):
    """Pillow writes neither every depth nor interlacing."""
    width, height = 11, 7
    random = np.random.default_rng([color_type, depth])
    channels = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[color_type]
    samples = random.integers(0, 1 << depth, (height, width, channels))
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2),
             (1, 0, 2, 1)]
    rows = b""
    for top, left, down, across in adam7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += b"\0" + np.packbits(bits).tobytes()
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"gAMA", struct.pack(">I", 100_000))]
    if color_type == 3:
        chunks += [(b"PLTE", random.bytes(3 << depth)), (b"tRNS", b"\0\x80")]
    chunks += [(b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def draw_pictures():
    draw_picture(331, 250).save(FOLDER / "wide.jpg", quality=60, subsampling="4:2:0")
    draw_picture(75, 118).save(FOLDER / "tall.jpg", quality=85, subsampling="4:4:4")
    depths = {0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}
    names = {0: "grey", 2: "rgb", 3: "palette", 4: "grey-alpha", 6: "rgb-alpha"}
    for color_type, name in names.items():
        for index, depth in enumerate(depths[color_type]):
            suffix = "-interlaced" if index % 2 else ""
            path = FOLDER / f"{name}-{depth}{suffix}.png"
            path.write_bytes(noise_png(color_type, depth, index % 2))


def describe_tensor(case, tensor):
    step = 1 if case["size"] <= LARGEST_WHOLE_SIDE else 97
    name = f"{case['name']}.{tensor.dtype}"
    (FOLDER / name).write_bytes(tensor.flatten()[::step].tobytes())
    return case | {"tensor": name, "step": step}


def describe_windows(case, windows):
    """WINDOWS are rows of x, y, width, height."""
    windows = np.asarray(windows, float)
    figures = np.column_stack([windows, windows[:, 2] * windows[:, 3]])
    return case | {"draws": len(windows), "mean": figures.mean(0).round(4).tolist(),
                   "deviation": figures.std(0).round(4).tolist()}


def tensor_case(name, file, size, dtype, window=None, flip=False, **more):
    """Without a window it is evaluation's centre crop."""
    return dict(name=name, file=file, size=size, dtype=dtype, window=window, flip=flip, **more)


def tensorflow_colors(tf, image, change):
    def contrast(image):
        return tf.image.adjust_contrast(image, change["contrast"])

    def saturation_and_hue(image):
        # The op that the benchmarks call left TensorFlow with tf.contrib. This is its matrix.
        to_yiq = np.float32([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322],
                             [0.211, -0.523, 0.312]])
        y, i, q = tf.unstack(tf.linalg.matvec(to_yiq, image), axis=-1)
        turn = change["saturation"] * np.exp(1j * change["hue_radians"])
        chroma = tf.complex(i, q) * np.complex64(turn)
        turned = tf.stack([y, tf.math.real(chroma), tf.math.imag(chroma)], -1)
        return tf.linalg.matvec(np.linalg.inv(to_yiq), turned)

    image = tf.image.adjust_brightness(image / 255, change["brightness"] / 255)
    if change["contrast_first"]:
        image = saturation_and_hue(contrast(image))
    else:
        image = contrast(saturation_and_hue(image))
    return tf.clip_by_value(image, 0, 1) * 255


def tensorflow_tensor(tf, case):
    data = (FOLDER / case["file"]).read_bytes()
    size = case["size"]
    resize = tf.compat.v1.image.resize_bilinear
    if case["window"]:
        x, y, width, height = case["window"]
        image = tf.io.decode_and_crop_jpeg(data, [y, x, height, width], channels=3)
        image = tf.image.flip_left_right(image) if case["flip"] else image
        image = resize([image], [size, size])[0]
    else:
        image = tf.io.decode_jpeg(data, channels=3, dct_method="INTEGER_FAST")
        sides = tf.cast(image.shape[:2], tf.float32)
        scaled = tf.cast(sides * tf.reduce_max(size / sides) * 1.15, tf.int32)
        top, left = (scaled - size) // 2
        image = resize([image], scaled)[0, top:top + size, left:left + size]
    if "color" in case:
        image = tensorflow_colors(tf, image, case["color"])
    image = tf.round(image) if case["dtype"] == "uint8" else image * (1 / 127.5) - 1
    return describe_tensor(case, tf.cast(image, case["dtype"]).numpy())


def tensorflow_windows(tf, width, height, boxes):
    def draw(index):
        begin, size, _ = tf.image.stateless_sample_distorted_bounding_box(
            [height, width, 3], tf.reshape(tf.constant(boxes, tf.float32), [1, -1, 4]),
            seed=[index, 1], min_object_covered=0.1, aspect_ratio_range=[0.75, 1.33],
            area_range=[0.05, 1], max_attempts=100, use_image_if_no_bounding_boxes=True)
        return tf.stack([begin[1], begin[0], size[1], size[0]])

    windows = next(iter(tf.data.Dataset.range(DRAWS).map(draw).batch(DRAWS)))
    return describe_windows({"width": width, "height": height, "boxes": boxes}, windows)


def tensorflow_decodes(tf, shard):
    """For each record, the pixels of several windows; a hash of null where TensorFlow fails."""
    def outcome(decode, *arguments, **options):
        try:
            return digest(decode(*arguments, channels=3, **options).numpy())
        except tf.errors.InvalidArgumentError:
            return None

    images = []
    for record in tf.data.TFRecordDataset(str(DATA / "tfrecord" / shard)):
        features = tf.train.Example.FromString(record.numpy()).features.feature
        data = features["image/encoded"].bytes_list.value[0]
        name = features["image/filename"].bytes_list.value[0].decode()
        windows = [[24, 15, 48, 30], [33, 17, 64, 44], [16, 0, 3, 5]]
        if name.startswith(("1x1", "png")):
            windows = []
        images.append({
            "name": name,
            "fast": outcome(tf.io.decode_jpeg, data),
            "accurate": outcome(tf.io.decode_jpeg, data, dct_method="INTEGER_ACCURATE"),
            "crops": [{"window": [x, y, width, height],
                       "hash": outcome(tf.io.decode_and_crop_jpeg, data, [y, x, height, width])}
                      for x, y, width, height in windows],
        })
    return images


def from_tensorflow():
    import tensorflow as tf

    draw_pictures()
    dull = dict(brightness=-20, contrast=0.6, saturation=0.7, hue_radians=0.5, contrast_first=True)
    vivid = dict(brightness=25, contrast=1.4, saturation=1.4, hue_radians=-0.4,
                 contrast_first=False)
    tensors = [
        tensor_case("tf-reduced", "wide.jpg", 24, "float32", [37, 21, 201, 173]),
        tensor_case("tf-enlarged", "tall.jpg", 27, "float16", [9, 40, 13, 22], True),
        tensor_case("tf-bytes", "tall.jpg", 32, "uint8", [0, 0, 75, 118], True),
        tensor_case("tf-center", "tall.jpg", 24, "float16"),
        tensor_case("tf-dull", "wide.jpg", 19, "float32", [100, 50, 150, 170], color=dull),
        tensor_case("tf-vivid", "tall.jpg", 24, "float32", [5, 9, 60, 70], True, color=vivid),
        tensor_case("tf-224", "wide.jpg", 224, "float16", [19, 3, 290, 219], True),
        tensor_case("tf-227", "wide.jpg", 227, "float32", [200, 130, 131, 120]),
        tensor_case("tf-one-pixel", "wide.jpg", 33, "float32", [77, 99, 1, 1], True),
        tensor_case("tf-center-224", "wide.jpg", 224, "float32"),
    ]
    samplers = [
        (500, 375, []), (333, 500, []), (7, 5, []), (900, 60, []), (1, 1, []),
        (500, 375, [[0.7, 0.75, 0.95, 1]]),
        (400, 400, [[0, 0, 0.1, 0.1], [0.5, 0.5, 0.5, 0.9], [0.8, 0.1, 0.9, 0.3]]),
        (200, 100, [[0.5, 0.5, 0.5, 0.5]]),
    ]
    return {
        "versions": {"tensorflow": tf.__version__},
        "tensors": [tensorflow_tensor(tf, case) for case in tensors],
        "windows": [tensorflow_windows(tf, *sampler) for sampler in samplers],
        "variants": tensorflow_decodes(tf, "variants-00000-of-00001"),
        "badimages": tensorflow_decodes(tf, "badimages-00000-of-00001"),
        "pngs": [{"file": path.name, "hash": digest(tf.io.decode_png(path.read_bytes(), 3))}
                 for path in sorted(FOLDER.glob("*.png"))],
    }


def torchvision_tensor(functional, case):
    image = Image.open(FOLDER / case["file"]).convert("RGB")
    size = case["size"]
    if case["window"]:
        x, y, width, height = case["window"]
        image = functional.resized_crop(image, y, x, height, width, [size, size])
        image = functional.hflip(image) if case["flip"] else image
    else:
        image = functional.center_crop(functional.resize(image, round(size * 256 / 224)), size)
    if case["dtype"] == "uint8":
        return describe_tensor(case | {"hash": digest(image)}, np.asarray(image))
    tensor = functional.normalize(functional.to_tensor(image), [0.485, 0.456, 0.406],
                                  [0.229, 0.224, 0.225])
    return describe_tensor(case, tensor.permute(1, 2, 0).numpy())


def from_torchvision():
    import torch
    import torchvision
    from torchvision.transforms import RandomResizedCrop, functional

    def windows(width, height):
        image = Image.new("L", (width, height))
        draws = (RandomResizedCrop.get_params(image, (0.08, 1), (3 / 4, 4 / 3))
                 for _ in range(DRAWS))
        return describe_windows({"width": width, "height": height},
                                [(x, y, across, down) for y, x, down, across in draws])

    torch.manual_seed(1)
    tensors = [
        tensor_case("torch-reduced", "wide.jpg", 24, "float32", [37, 21, 201, 173], True),
        tensor_case("torch-enlarged", "tall.jpg", 27, "uint8", [9, 40, 13, 22]),
        tensor_case("torch-center", "tall.jpg", 21, "uint8"),
        tensor_case("torch-one-value", "wide.jpg", 1, "uint8", [0, 0, 331, 250]),
        tensor_case("torch-224", "wide.jpg", 224, "uint8", [19, 3, 290, 219], True),
        tensor_case("torch-299", "wide.jpg", 299, "uint8", [0, 0, 331, 250]),
        tensor_case("torch-one-pixel", "wide.jpg", 33, "uint8", [77, 99, 1, 1], True),
        tensor_case("torch-center-224", "wide.jpg", 224, "uint8"),
    ]
    sizes = [(500, 375), (333, 500), (7, 5), (900, 60), (60, 900), (1, 1)]
    return {
        "versions": {"torchvision": torchvision.__version__, "pillow": PIL.__version__},
        "tensors": [torchvision_tensor(functional, case) for case in tensors],
        "windows": [windows(*size) for size in sizes],
    }


def format_document(document):
    """One case to a line."""
    def section(value):
        if isinstance(value, dict):
            return json.dumps(value)
        return "[\n" + ",\n".join("  " + json.dumps(case) for case in value) + "\n ]"

    return "{\n" + ",\n".join(f' "{key}": {section(document[key])}' for key in document) + "\n}\n"


def main():
    makers = {"tensorflow": from_tensorflow, "torchvision": from_torchvision}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=makers)
    framework = parser.parse_args().framework
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{framework}.json").write_text(format_document(makers[framework]()))


if __name__ == "__main__":
    main()
