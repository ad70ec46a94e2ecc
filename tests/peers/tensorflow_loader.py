"""The training input of tf_cnn_benchmarks, in today's tf.data."""

import math
from pathlib import Path

import numpy as np
import tensorflow as tf

from serve import serve

CORNERS = [f"image/object/bbox/{corner}" for corner in ("ymin", "xmin", "ymax", "xmax")]
FEATURES = {
    "image/encoded": tf.io.FixedLenFeature([], tf.string),
    "image/class/label": tf.io.FixedLenFeature([], tf.int64, -1),
    **{corner: tf.io.VarLenFeature(tf.float32) for corner in CORNERS},
}
TO_YIQ = np.float32([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])


def turn_in_hsv(image):
    return tf.image.random_hue(tf.image.random_saturation(image, 0.5, 1.5), 0.1)


def turn_in_yiq(image):
    """One matrix, as in feedbench. It is faster than the ops that TensorFlow 2 offers."""
    saturation = tf.random.uniform([], 0.5, 1.5)
    hue = tf.random.uniform([], -0.2 * math.pi, 0.2 * math.pi)
    along, across = saturation * tf.cos(hue), saturation * tf.sin(hue)
    turn = tf.reshape(tf.stack([1., 0., 0., 0., along, across, 0., -across, along]), [3, 3])
    matrix = tf.constant(TO_YIQ.T) @ turn @ tf.constant(np.linalg.inv(TO_YIQ).T)
    return tf.reshape(tf.reshape(image, [-1, 3]) @ matrix, image.shape)


def distort_color(image, job):
    image = tf.image.random_brightness(image, 32)
    image = turn_in_yiq(image) if job["tuned"] else turn_in_hsv(image)
    return tf.clip_by_value(tf.image.random_contrast(image, 0.5, 1.5), 0, 255)


def preprocess(record, job):
    example = tf.io.parse_single_example(record, FEATURES)
    encoded = example["image/encoded"]
    boxes = tf.stack([example[corner].values for corner in CORNERS], axis=1)
    begin, size, _ = tf.image.sample_distorted_bounding_box(
        tf.image.extract_jpeg_shape(encoded), boxes[tf.newaxis], min_object_covered=0.1,
        aspect_ratio_range=job["crop_aspect"], area_range=job["crop_area"], max_attempts=100,
        use_image_if_no_bounding_boxes=True)
    image = tf.io.decode_and_crop_jpeg(encoded, tf.concat([begin[:2], size[:2]], 0), channels=3)
    image = tf.image.random_flip_left_right(image)
    image = tf.compat.v1.image.resize_bilinear(image[tf.newaxis], [job["image_size"]] * 2)
    image = tf.squeeze(image, 0)
    if job["distort_color"]:
        image = distort_color(image, job)
    if job["dtype"] != "uint8":
        image = image * (1 / 127.5) - 1
    return tf.cast(image, job["dtype"]), example["image/class/label"]


def batches_of(job):
    calls = job["batch_size"] if job["tuned"] else tf.data.AUTOTUNE
    shards = tf.data.Dataset.from_tensor_slices(job["shards"]).repeat()
    records = shards.interleave(tf.data.TFRecordDataset, cycle_length=10,
                                num_parallel_calls=None if job["tuned"] else calls)
    images = records.map(tf.autograph.experimental.do_not_convert(
        lambda record: preprocess(record, job)), num_parallel_calls=calls)
    batches = images.batch(job["batch_size"], drop_remainder=True).prefetch(1)
    if job["tuned"]:
        options = tf.data.Options()
        options.deterministic = False
        options.autotune.enabled = False
        options.threading.private_threadpool_size = len(job["cpus"])
        options.threading.max_intra_op_parallelism = 1
        batches = batches.with_options(options)
    return batches


def pack(job):
    """Deals the files into TFRecord shards."""
    for index, shard in enumerate(job["shards"]):
        with tf.io.TFRecordWriter(shard) as writer:
            for path in job["files"][index::len(job["shards"])]:
                example = tf.train.Example()
                features = example.features.feature
                features["image/encoded"].bytes_list.value.append(Path(path).read_bytes())
                features["image/class/label"].int64_list.value.append(1)
                writer.write(example.SerializeToString())
    return {}


if __name__ == "__main__":
    serve(batches_of, pack=pack, versions=lambda job: {"TensorFlow": tf.__version__})
