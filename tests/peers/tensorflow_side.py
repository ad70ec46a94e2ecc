"""The samples of `--using tensorflow`, and a faster variant of them, in an endless tf.data."""

import math
from pathlib import Path

import numpy as np
import tensorflow as tf

from serve import serve
from tensorflow_loader import from_record, turn_in_hsv

TO_YIQ = np.float32([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])


def turn_in_yiq(image):
    """One matrix, as in feedbench. It is faster than the ops that TensorFlow 2 offers."""
    saturation = tf.random.uniform([], 0.5, 1.5)
    hue = tf.random.uniform([], -0.2 * math.pi, 0.2 * math.pi)
    along, across = saturation * tf.cos(hue), saturation * tf.sin(hue)
    turn = tf.reshape(tf.stack([1., 0., 0., 0., along, across, 0., -across, along]), [3, 3])
    matrix = tf.constant(TO_YIQ.T) @ turn @ tf.constant(np.linalg.inv(TO_YIQ).T)
    return tf.reshape(tf.reshape(image, [-1, 3]) @ matrix, image.shape)


def batches_of(job):
    calls = job["batch_size"] if job["tuned"] else tf.data.AUTOTUNE
    turn = turn_in_yiq if job["tuned"] else turn_in_hsv
    shards = tf.data.Dataset.from_tensor_slices(job["shards"]).repeat()
    records = shards.interleave(tf.data.TFRecordDataset, cycle_length=10,
                                num_parallel_calls=None if job["tuned"] else calls)
    images = records.map(tf.autograph.experimental.do_not_convert(
        lambda record: from_record(record, job, turn)), num_parallel_calls=calls)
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
