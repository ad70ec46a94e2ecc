"""`--using tensorflow`: the training input of tf_cnn_benchmarks, in today's tf.data. Copy it to
begin your own."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow as tf

CORNERS = [f"image/object/bbox/{corner}" for corner in ("ymin", "xmin", "ymax", "xmax")]


def window(encoded: Any, boxes: Any, workload: dict[str, Any]) -> Any:
    if workload["crop"] in ("center", "none"):
        image = tf.io.decode_jpeg(encoded, channels=3)
        if workload["crop"] == "none":
            return image
        short = tf.cast(tf.reduce_min(tf.shape(image)[:2]), tf.float32)
        side = tf.cast(short / workload["center_scale"], tf.int32)
        return tf.image.resize_with_crop_or_pad(image, side, side)
    begin, size, _ = tf.image.sample_distorted_bounding_box(
        tf.image.extract_jpeg_shape(encoded), boxes[tf.newaxis],
        min_object_covered=workload["crop_coverage"], aspect_ratio_range=workload["crop_aspect"],
        area_range=workload["crop_area"], max_attempts=100, use_image_if_no_bounding_boxes=True)
    return tf.io.decode_and_crop_jpeg(encoded, tf.concat([begin[:2], size[:2]], 0), channels=3)


def turn_in_hsv(image: Any) -> Any:
    return tf.image.random_hue(tf.image.random_saturation(image, 0.5, 1.5), 0.1)


def prepare(encoded: Any, boxes: Any, workload: dict[str, Any],
            turn: Callable[[Any], Any] = turn_in_hsv) -> Any:
    if workload["until"] != "decode":
        return tf.strings.length(encoded)
    image = window(encoded, boxes, workload)
    if workload["flip"]:
        image = tf.image.random_flip_left_right(image)
    image = tf.compat.v1.image.resize_bilinear(image[tf.newaxis], [workload["image_size"]] * 2)
    image = tf.squeeze(image, 0)
    if workload["distort_color"]:
        image = turn(tf.image.random_brightness(image, 32))
        image = tf.clip_by_value(tf.image.random_contrast(image, 0.5, 1.5), 0, 255)
    if workload["dtype"] != "uint8":
        image = image * (1 / 127.5) - 1
    return tf.cast(image, workload["dtype"])


def from_record(record: Any, workload: dict[str, Any],
                turn: Callable[[Any], Any] = turn_in_hsv) -> tuple[Any, Any]:
    image, label = workload["image_key"] or "image/encoded", "image/class/label"
    example = tf.io.parse_single_example(record, {
        image: tf.io.FixedLenFeature([], tf.string),
        label: tf.io.FixedLenFeature([], tf.int64, -1),
        **{corner: tf.io.VarLenFeature(tf.float32) for corner in CORNERS}})
    boxes = tf.stack([example[corner].values for corner in CORNERS], axis=1)
    return prepare(example[image], boxes, workload, turn), example[label]


def loader(files: list[tuple[str, int]], workload: dict[str, Any], workers: int, batch_size: int,
           prefetch: int, seed: int, rank: int, world_size: int) -> Any:
    if (workload["format"] not in ("tfrecord", "files")
            or workload["compression"] not in ("none", "gzip", "zlib")):
        raise NotImplementedError("this loader reads TFRecord shards (plain, gzip or zlib) and "
                                  "folders of JPEGs; try --using pytorch, or a loader of your own")
    tf.random.set_seed(seed + rank)
    plain = tf.autograph.experimental.do_not_convert
    paths, labels = map(list, zip(*files[rank::world_size]))
    dataset = tf.data.Dataset.from_tensor_slices((paths, labels))
    if workload["shuffle_shards"]:
        dataset = dataset.shuffle(len(paths))
    if workload["format"] == "files":
        dataset = dataset.map(plain(lambda path, label: (
            prepare(tf.io.read_file(path), tf.zeros([0, 4]), workload), label)), workers)
    else:
        compression = workload["compression"].upper().replace("NONE", "")
        dataset = dataset.interleave(
            plain(lambda path, _: tf.data.TFRecordDataset(path, compression)),
            workload["interleave"], num_parallel_calls=tf.data.AUTOTUNE)
        if workload["shuffle_buffer"] > 0:
            dataset = dataset.shuffle(workload["shuffle_buffer"])
        dataset = dataset.map(plain(lambda record: from_record(record, workload)), workers)
    options = tf.data.Options()  # its threads are otherwise no more than the cores
    options.threading.private_threadpool_size = workers
    return dataset.batch(batch_size).prefetch(prefetch).with_options(options)
