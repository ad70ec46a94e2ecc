"""Datasets as people really have them: what a sample is, and that sound is never called damaged."""

import bz2
import gzip
import io
import json
import lzma
import random
import struct
import subprocess
import tarfile
import zlib

import pytest
from PIL import Image

from packing import (PNG, SAMPLES, TALL, WIDE, example, field, members, record, tar, tfrecord,
                     varint, write)
from product import feedbench, result, run

PLAIN = ("--crop", "center", "--no-flip", "--image-size", 16, "--checksum", "--shuffle-buffer", 0)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 10240\n" % (b"5e" * 32)


def encoded(kind, image=TALL, mode="RGB", **options):
    output = io.BytesIO()
    Image.open(io.BytesIO(image)).convert(mode).save(output, kind, **options)
    return output.getvalue()


def verify(folder, *flags, status=0):
    """The result, with all that was printed beside it as `said`."""
    done = feedbench("verify", folder, *flags, "--json", "-", status=status)
    return json.loads(done.stdout) | {"said": " ".join(done.stderr.split())}


def images(outcome):
    return outcome["summary"]["images"]


def notes(outcome):
    return " ".join(outcome["dataset"]["notes"])


def snappy(data, block_bytes=70_000):
    """TensorFlow's framing, in which each block is here one literal."""
    parts = (data[at:at + block_bytes] for at in range(0, len(data), block_bytes))
    blocks = (varint(len(part)) + b"\xfc" + struct.pack("<I", len(part) - 1) + part
              for part in parts)
    return b"".join(struct.pack(">I", len(block)) + block for block in blocks)


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


CODECS = {"xz": lzma.compress, "bzip2": bz2.compress, "zstd": zstd, "snappy": snappy}


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("pack", [tfrecord, lambda part: tar(members(part))], ids=["tfr", "tar"])
def test_a_compressed_shard_gives_what_the_plain_one_does(codec, pack, tmp_path):
    plain = pack([(image + random.Random(label).randbytes(20_000), label)
                  for image, label in SAMPLES])
    packed = CODECS[codec](plain[:150_000]) + CODECS[codec](plain[150_000:])
    write(tmp_path, {"plain/a": plain, "packed/no-telling-name": packed, "cut/a": packed[:-9]})
    want, got = (run(tmp_path / name, *PLAIN, "--read-size", "8KiB")
                 for name in ("plain", "packed"))
    assert (images(got), got["summary"]["checksum"]) == (12, want["summary"]["checksum"])
    assert got["dataset"]["compression"] == codec
    assert got["dataset"]["mean_record_bytes"] == pytest.approx(len(plain) / 12, rel=0.2)
    assert f"cut short inside its {codec} stream" in verify(tmp_path / "cut", status=1)["said"]


@pytest.mark.parametrize("mode, options", [("RGB", {}), ("RGBA", {}), ("RGB", {"lossless": True})])
def test_webp_gives_the_pixels_that_pillow_does(mode, options, tmp_path):
    webp = encoded("WEBP", WIDE, mode, **options)
    write(tmp_path, {"png/a.png": encoded("PNG", webp), "files/a.webp": webp,
                     "cut/a.webp": webp[:-40],
                     "tar/a.tar": tar([("0.json", b"{}"), ("0.npy", b"x"), ("0.webp", webp)])})
    assert len({run(tmp_path / name, *PLAIN)["summary"]["checksum"]
                for name in ("png", "files", "tar")}) == 1
    assert verify(tmp_path / "files")["description"]["pictures"]["chroma"]["webp"] == 1
    assert "the WebP is cut short" in verify(tmp_path / "cut", status=1)["said"]


def test_formats_that_are_not_decoded_are_named_and_not_called_damaged(tmp_path):
    others = {kind: encoded(kind) for kind in ("BMP", "GIF", "PPM", "TIFF")}
    others["animated WebP"] = encoded("WEBP", save_all=True,
                                      append_images=[Image.open(io.BytesIO(TALL)).rotate(90)])
    write(tmp_path / "misnamed", {f"a/{kind}.jpg": data for kind, data in others.items()}
          | {"a/z.jpg": TALL})
    outcome = verify(tmp_path / "misnamed", status=1)
    assert (images(outcome), outcome["unsupported"]) == (1, 5)
    assert all(kind in each["cause"] for kind, each in zip(others, outcome["damage"]))
    assert "No damage was found" in outcome["said"] and "0 damaged" in outcome["said"]
    assert images(verify(tmp_path / "misnamed", "--until", "parse")) == 6

    write(tmp_path / "named", {"a/0.jpg": TALL, "a/1.bmp": others["BMP"],
                               "a/2.tif": others["TIFF"]})
    assert "(TIFF, BMP: a/1.bmp, ...)" in notes(verify(tmp_path / "named"))
    assert images(verify(tmp_path / "named", "--loose-files", "--until", "read")) == 3


@pytest.mark.parametrize("files, cause", [
    ({"train.zip": b"PK\3\4" + TALL}, "ZIP"),
    ({"train.tar": b"PK\3\4" + TALL}, "ZIP"),
    ({"train.h5": b"\x89HDF\r\n\x1a\n" + TALL}, "HDF5"),
    ({"train.tar": b"<!DOCTYPE html>\n<title>403</title>"}, "web page"),
    ({"train-0.tar": POINTER, "train-1.tar": POINTER}, "git lfs pull"),
    ({"train-0.tar": tar(members(SAMPLES)), "train-1.tar": POINTER}, "git lfs pull"),
    ({"a/0.jpg": POINTER}, "git lfs pull"),
    ({"train.zip": POINTER}, "git lfs pull"),
])
def test_what_is_there_in_place_of_a_dataset_is_named(files, cause, tmp_path):
    assert cause in feedbench("run", write(tmp_path, files), status=1).stderr


def test_a_split_that_was_not_fetched_does_not_matter(tmp_path):
    write(tmp_path, {"train-0.tar": tar(members(SAMPLES)), "test-0.tar": POINTER})
    assert images(verify(tmp_path)) == 12


@pytest.mark.parametrize("shard", ["train-0.tar", "00000.tar"])
def test_archives_of_other_things_are_left_out(shard, tmp_path):
    write(tmp_path, {
        shard: tar(members(SAMPLES)), "val-0.tar": tar(members(SAMPLES[:2])),
        "devkit.tar.gz": gzip.compress(tar([("kit/eval.m", b"%"), ("kit/meta.mat", b"\0")])),
        "captions.tar": tar([("all.json", bytes(1_000_000))])})
    outcome = verify(tmp_path)
    assert images(outcome) == 12 and "Ignored 2 archives" in notes(outcome)


def test_what_tfds_downloaded_is_not_its_dataset(tmp_path):
    write(tmp_path, {"cats/1.0.0/cats-train.tfrecord-00000-of-00001": tfrecord(SAMPLES[:2]),
                     "cats/incomplete.AB_2.0.0/cats-train.tfrecord-00000-of-00001":
                         tfrecord(SAMPLES),
                     "downloads/all.tar": tar(members(SAMPLES))})
    assert images(verify(tmp_path)) == 2


def test_a_linked_split_goes_by_the_name_of_its_link(tmp_path):
    write(tmp_path, {"raw/a/x/0.jpg": TALL, "raw/a/y/0.jpg": TALL, "raw/b/x/0.jpg": TALL,
                     "test/x/0.jpg": TALL})
    (tmp_path / "train").symlink_to("raw/a")
    (tmp_path / "val").symlink_to("raw/b")
    (tmp_path / "eval").symlink_to("test")
    outcome = verify(tmp_path)
    assert (images(outcome), outcome["description"]["classes"]["count"]) == (2, 2)
    assert images(verify(tmp_path, "--split", "test")) == 1


@pytest.mark.parametrize("fields, taken", [
    (("png", "jpg"), "jpg"), (("jpg", "png"), "jpg"), (("depth.png", "rgb.png"), "rgb.png"),
    (("a.mask.png", "jpg"), "jpg"), (("left.jpg", "right.jpg"), "left.jpg")])
def test_of_several_images_the_photograph_is_decoded_and_named(fields, taken, tmp_path):
    write(tmp_path, {"a.tar": tar((f"{key}.{name}", WIDE if name == taken else PNG)
                                  for key in range(6) for name in fields)})
    outcome = verify(tmp_path)
    assert (images(outcome), outcome["description"]["content_bytes"]["mean"]) == (6, len(WIDE))
    assert f"Its {taken} is decoded" in notes(outcome) and "--image-key" in notes(outcome)
    [other] = set(fields) - {taken}
    named = verify(tmp_path, "--image-key", other)
    assert (named["description"]["content_bytes"]["mean"], notes(named)) == (len(PNG), "")


def test_samples_may_each_have_another_kind_of_image(tmp_path):
    outcome = verify(write(tmp_path, {"a.tar": tar([("0.jpg", TALL), ("1.png", PNG)])}))
    assert (images(outcome), notes(outcome)) == (2, "")


@pytest.mark.parametrize("lead", [0, 100], ids=["at-once", "past-the-first-reads"])
@pytest.mark.parametrize("rest, count, remark", [
    (lambda lead: tar(lead + [(f"{name}.{i}.jpg", TALL) for name in "ab" for i in range(5)]), 2,
     "a name ends at its first dot"),
    (lambda lead: tar(lead + [("a.jpg", TALL)]) + tar([("b.jpg", TALL)]), 2,
     "webdataset, stops after"),
    (lambda lead: tar(lead + [("a.jpg", TALL), ("b.jpg", TALL), ("a.cls", b"1")]), 3,
     "tar --sort=name"),
    (lambda lead: tar(lead + [("d/train/a.jpg", TALL), ("d/val/a.jpg", TALL)]), 2,
     "folders of several splits"),
], ids=["dotted", "joined", "unsorted", "splits"])
def test_a_tar_that_webdataset_reads_otherwise_than_expected_is_said(lead, rest, count, remark,
                                                                     tmp_path):
    write(tmp_path, {"a.tar": rest([(f"{i}.jpg", WIDE) for i in range(lead)])})
    outcome = verify(tmp_path, "--until", "parse")
    assert images(outcome) == lead + count
    assert notes(outcome).count(remark) == outcome["said"].count(remark) == 1


def test_a_label_of_text_matters_only_to_a_stage_that_needs_labels(tmp_path):
    write(tmp_path, {"a.tar": tar([("0.cls", b"ant"), ("0.jpg", TALL)])})
    assert images(verify(tmp_path, "--until", "read")) == 1
    assert "--label-key none" in verify(tmp_path, status=1)["said"]
    assert images(verify(tmp_path, "--label-key", "none")) == 1


def entry(key, body):
    return field(1, field(1, key.encode()) + field(2, body))


def clip(frames):
    steps = b"".join(field(1, field(1, field(1, frame))) for frame in frames)
    return example({"label": 3}) + field(2, entry("image/encoded", steps))


def test_a_clip_is_one_sample_of_which_the_first_frame_is_decoded(tmp_path):
    outcome = verify(write(tmp_path, {"a.tfrecord": record(clip([WIDE, TALL, TALL])) * 4}))
    assert (images(outcome), outcome["summary"]["label_sum"]) == (4, 12)
    assert outcome["description"]["content_bytes"]["mean"] == len(WIDE)
    assert "SequenceExample" in notes(outcome)


def test_the_limit_on_expansion_names_the_flag_that_lifts_it(tmp_path):
    write(tmp_path, {"a.tar.zst": zstd(tar((f"{i}.npy", bytes(1 << 20)) for i in range(80)))})
    refused = verify(tmp_path, "--until", "read", status=1)
    assert refused["unsupported"] == 1 and "--max-expansion" in refused["said"]
    assert images(verify(tmp_path, "--until", "read", "--max-expansion", 100_000)) == 80


def test_an_empty_tar_is_not_intact_since_tarfile_refuses_it(tmp_path):
    write(tmp_path, {"0.tar": tar(members(SAMPLES)), "1.tar": b""})
    with pytest.raises(tarfile.ReadError):
        tarfile.open(tmp_path / "1.tar", "r|*")
    outcome = verify(tmp_path, status=1)
    assert (images(outcome), [each["file"] for each in outcome["damage"]]) == (
        12, [str(tmp_path / "1.tar")])
    assert "1 file has no bytes (1.tar)" in notes(run(tmp_path))


def padded_png(after_rows, after_stream):
    def chunk(kind, body):
        content = kind + body
        return struct.pack(">I", len(body)) + content + struct.pack(">I", zlib.crc32(content))
    return (PNG[:8] + chunk(b"IHDR", struct.pack(">IIBBBBB", 9, 9, 8, 0, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes(90) + after_rows) + after_stream)
            + chunk(b"IEND", b""))


def pillow_reads(image):
    try:
        Image.open(io.BytesIO(image)).convert("RGB")
    except (OSError, SyntaxError, ValueError):
        return False
    return True


def boxed(image, box):
    edges = b"".join(entry(f"image/object/bbox/{edge}", field(2, field(1, struct.pack("<f", at))))
                     for edge, at in zip(("ymin", "xmin", "ymax", "xmax"), box))
    return record(example({"image/encoded": image}) + field(1, edges))


@pytest.mark.parametrize("seed", range(3))
def test_verify_lists_all_that_stops_a_run_and_blames_nothing_that_pillow_reads(seed, tmp_path):
    rng = random.Random(seed)
    sound = [TALL, PNG, encoded("JPEG", progressive=True), encoded("JPEG", mode="CMYK"),
             encoded("PNG", mode="P"), encoded("WEBP"), encoded("WEBP", lossless=True),
             encoded("GIF"), encoded("BMP"), encoded("TIFF"), padded_png(bytes(16), b""),
             padded_png(b"", bytes(16)), TALL + b"trailer", PNG + bytes(64)]
    boxes = [(0.1, 0.1, 0.9, 0.9)] * 6 + [(0.1, -0.01, 0.9, 0.9), (4, 6, 40, 60),
                                          (0.1, 0.1, float("nan"), 0.9)]
    records, harmless, boxless = [], set(), set()
    for index in range(150):
        image, box, harm = bytearray(rng.choice(sound)), rng.choice(boxes), rng.randrange(4)
        if harm == 0:
            del image[rng.randrange(len(image)):]
        elif harm == 1:
            image[rng.randrange(len(image))] ^= 1 << rng.randrange(8)
        else:
            assert pillow_reads(image)
            (harmless if box == boxes[0] else boxless).add(index)
        records.append(boxed(bytes(image), box))
    write(tmp_path, {"a.tfrecord": b"".join(records)})
    for crop in "distorted-box", "random-resized", "center", "none":
        flags = ("--crop", crop, "--max-pixels", 1_000_000)
        listed = {each["record"]: each for each in verify(tmp_path, *flags, status=1)["damage"]}
        blamed = {index for index, each in listed.items() if not each["unsupported"]}
        assert not blamed & (harmless if crop == "distorted-box" else harmless | boxless)
        assert boxless <= set(listed) or crop != "distorted-box"
        passed = [each for index, each in enumerate(records) if index not in listed]
        write(tmp_path.with_name(tmp_path.name + crop), {"a.tfrecord": b"".join(passed)})
        outcome = result("run", tmp_path.with_name(tmp_path.name + crop), *flags, "--epochs", 2,
                         "--image-size", 8, "--seed", seed)
        assert images(outcome) == 2 * len(passed) > 60
