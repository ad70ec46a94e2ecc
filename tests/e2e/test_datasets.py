"""The same samples give the same answer in every format and layout, or the cause is named."""

import gzip
import json
import os
import struct
import subprocess
import zlib

import pytest

import beds
from packing import (PNG, SAMPLES, TALL, by_class, example, members, record, record_header, sharded,
                     tar, tar_header, tfrecord, write)
from product import BUILD, DATA, feedbench, result, run

COUNT, LABEL_SUM = len(SAMPLES), sum(label for _, label in SAMPLES)
# Nothing in it is random, so the checksum depends on the images alone.
PLAIN = ("--crop", "center", "--no-flip", "--image-size", 16, "--checksum", "--shuffle-buffer", 0)
TFRECORDS, TARS = sharded(tfrecord), sharded(lambda part: tar(members(part)), "train-{:06}.tar")
CLEAN = {"tfrecord": TFRECORDS, "webdataset": TARS, "files": by_class()}
CONTAINERS = pytest.mark.parametrize("container", CLEAN)
MODES = [("--engine", engine, "--cache", cache) for engine in ("auto", "threads")
         for cache in ("cold", "warm", "direct", "keep")]
# For a process that has refused what it was given. TSan's shadow memory takes as much again.
ENOUGH_BYTES = 200e6 if "tsan" in BUILD.name else 100e6


def answer(outcome):
    return tuple(outcome["summary"][key] for key in ("images", "skipped", "label_sum", "checksum"))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = answer(run(write(tmp_path_factory.mktemp("clean"), TFRECORDS), *PLAIN))
    assert found[:3] == (COUNT, 0, LABEL_SUM)
    return found


def ignored(outcome):
    return {entry["reason"]: entry["count"] for entry in outcome["dataset"]["ignored"]}


def as_macos_does(part):
    named = []
    for name, content in members(part):
        named += [(f"./._{name}", b"\0\5\26\7" + bytes(159)), (f"./{name}", content)]
    return tar(named, **{"SCHILY.xattr.com.apple.provenance": "\1\0\n"})


def with_a_huge_member(part):
    """Far more than the read buffers hold comes between an image and its label."""
    return tar(member for index, (image, label) in enumerate(part) for member in (
        (f"{index}.jpg", image), (f"{index}.npy", bytes(3_000_000 if index == 1 else 10)),
        (f"{index}.cls", b"%d" % label)))


FORMATS = {
    "tfrecord": (lambda: TFRECORDS, ()),
    "gzip": (lambda: sharded(lambda part: gzip.compress(tfrecord(part))), ()),
    "zlib": (lambda: sharded(lambda part: zlib.compress(tfrecord(part))), ()),
    "tfds": (lambda: sharded(lambda part: tfrecord(part, "image", "label"),
                             "cats-train.tfrecord-{:05}-of-00003"), ()),
    "named-keys": (lambda: sharded(lambda part: gzip.compress(tfrecord(part, "photo", "kind"))),
                   ("--image-key", "photo", "--label-key", "kind")),
    "tarfile": (lambda: TARS, ()),
    "tar.gz": (lambda: {f"{name}.gz": gzip.compress(data) for name, data in TARS.items()}, ()),
    "macos": (lambda: sharded(as_macos_does, "{}.tar"), ()),
    "huge-member": (lambda: sharded(with_a_huge_member, "{}.tar"), ("--read-size", "64KiB")),
    "classes": (by_class, ()),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_tensors_in_every_mode(name, clean, tmp_path):
    files, flags = FORMATS[name]
    write(tmp_path, files())
    for mode in MODES:
        assert answer(run(tmp_path, *PLAIN, *flags, *mode)) == clean, mode
    assert answer(run(tmp_path, *PLAIN, *flags, "--shuffle-buffer", 5)) == clean


@pytest.mark.parametrize("style", ["gnu", "posix", "ustar", "v7"])
def test_a_folder_packed_by_gnu_tar_is_a_webdataset(style, clean, tmp_path):
    write(tmp_path / "loose", members(SAMPLES))
    subprocess.run(["tar", "--sort=name", f"--format={style}", "-cf", "all.tar", "loose"],
                   cwd=tmp_path, check=True)
    for mode in MODES if style == "gnu" else MODES[:1]:
        assert answer(run(tmp_path / "all.tar", *PLAIN, *mode)) == clean, mode


def test_a_flat_folder_has_no_labels_and_reports_listing_and_opens(clean, tmp_path):
    write(tmp_path, by_class("{index}.jpg"))
    for mode in MODES:
        outcome = run(tmp_path, *PLAIN, *mode)
        assert answer(outcome) == (COUNT, 0, -COUNT, clean[3]), mode
    assert outcome["dataset"]["listing_seconds"] > 0
    assert outcome["latency"]["open"]["count"] == COUNT


@pytest.mark.parametrize("files, flags", [
    (sharded(lambda part: b"".join(record(example({"image": image[9:]})) for image, _ in part)),
     ("--until", "parse")),
    (sharded(lambda part: b"".join(record(image) for image, _ in part)), ("--until", "read")),
    (sharded(lambda part: tar(members([(image[9:], 0) for image, _ in part], "npy")), "{}.tar"),
     ("--until", "parse")),
    ({f"{index}.npz": b"PK\3\4" + image for index, (image, _) in enumerate(SAMPLES)},
     ("--until", "read", "--loose-files")),
], ids=["dlio", "raw", "tar", "loose"])
def test_records_that_are_not_images_run_once_told_where_to_stop(files, flags, tmp_path):
    write(tmp_path, files)
    assert " ".join(flags[:2]) in feedbench("run", tmp_path, status=1).stderr
    checksums = set()
    for mode in MODES:
        summary = run(tmp_path, "--checksum", *flags, *mode)["summary"]
        assert (summary["images"], summary["bytes"]) == (COUNT, sum(map(len, files.values())))
        checksums.add(summary["checksum"])
    assert len(checksums) == 1
    assert result("verify", tmp_path, *flags)["summary"]["images"] == COUNT


def test_unusual_keys_are_asked_for(tmp_path):
    write(tmp_path, FORMATS["named-keys"][0]())
    assert "--image-key" in feedbench("run", tmp_path, status=1).stderr
    assert '"foto"' in feedbench("run", tmp_path, "--image-key", "foto", status=1).stderr


@CONTAINERS
def test_what_lies_beside_the_data_is_ignored_and_said(container, clean, tmp_path):
    first, content = next(iter(CLEAN[container].items()))
    write(tmp_path, CLEAN[container] | {
        f"{first}.idx": b"0 2908\n2908 3100\n", "SHA256SUMS": b"00ff  x\n", "_SUCCESS": b"",
        "dataset_info.json": b"{}", "README.md": b"# Cats\n", f"{first}.part": content,
        ".DS_Store": b"\0\0\0\1Bud1", f".snapshot/{first}": content})
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "dangling").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    done = feedbench("run", tmp_path, *PLAIN, "--json", "-")
    outcome = json.loads(done.stdout)
    assert answer(outcome) == clean
    assert ignored(outcome) == {"metadata": 5, "unfinished": 1, "hidden": 2, "special": 1,
                                "broken-link": 1, "repeated": 1}
    assert "Ignored 5 index, checksum or metadata files" in done.stderr


@CONTAINERS
def test_symbolic_links_are_followed_and_a_file_is_read_once(container, clean, tmp_path):
    store = write(tmp_path / "store", CLEAN[container])
    for name in CLEAN[container]:
        (tmp_path / "farm" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "farm" / name).symlink_to(store / name)
    (tmp_path / "alias").symlink_to("store")
    for paths in ["farm"], ["alias"], ["alias/"], ["store", "alias"], ["store", "store"]:
        assert answer(run(*paths, *PLAIN, cwd=tmp_path)) == clean, paths


def spread(files, *folders):
    for index, (name, content) in enumerate(files.items()):
        write(folders[index % len(folders)], {name: content})


@CONTAINERS
def test_several_folders_are_one_dataset(container, clean, tmp_path):
    spread(CLEAN[container], tmp_path / "a", tmp_path / "b", tmp_path / "c")
    for paths in ["a", "b", "c"], ["{a,b,c}"]:
        assert answer(run(*paths, *PLAIN, cwd=tmp_path)) == clean, paths
    matched = answer(run("?", *PLAIN, cwd=tmp_path))  # folders that a glob matches are classes
    assert matched == ((COUNT, 0, 12, clean[3]) if container == "files" else clean)
    (tmp_path / "unmounted").mkdir()
    message = feedbench("run", "a", "unmounted", cwd=tmp_path, status=1).stderr
    assert "unmounted: holds no data" in message and "is mounted" in message


@CONTAINERS
def test_several_mounts_of_which_one_is_read_only(container, clean, tmp_path):
    with beds.tmpfs() as mount:
        spread(CLEAN[container], tmp_path, mount)
        subprocess.run(["mount", "-o", "remount,ro", mount], check=True)
        for cache in "cold", "warm":
            outcome = run(tmp_path, mount, *PLAIN, "--cache", cache, cwd=mount)
            assert answer(outcome) == clean
        assert len(outcome["hosts"][0]["mounts"]) == 2
        assert "not saved" in feedbench("verify", ".", cwd=mount).stderr


@CONTAINERS
def test_data_of_another_user_is_read_and_a_forbidden_file_is_named(container, clean, tmp_path):
    write(tmp_path, CLEAN[container])
    with beds.unprivileged_user() as user:
        assert answer(run(tmp_path, *PLAIN, prefix=user.prefix)) == clean
        forbidden = tmp_path / max(CLEAN[container])
        forbidden.chmod(0o600)
        message = feedbench("run", tmp_path, prefix=user.prefix, status=1).stderr
        [damage] = result("verify", tmp_path, prefix=user.prefix, status=1)["damage"]
    assert str(forbidden) in message and "Permission denied" in message
    assert (damage["file"], damage["record"]) == (str(forbidden), None)


@pytest.mark.parametrize("files", [
    TFRECORDS | {"validation-00000-of-00001": tfrecord(SAMPLES[:2])},
    {f"train/{index}.tar": data for index, data in enumerate(TARS.values())}
    | {"val/0.tar": tar(members(SAMPLES[:2]))},
    by_class("train/{label}/{index}.jpg") | {"val/0/a.jpg": TALL, "val/1/b.jpg": TALL},
], ids=list(CLEAN))
def test_the_training_split_is_taken_and_that_is_said(files, clean, tmp_path):
    done = feedbench("run", write(tmp_path, files), *PLAIN, "--json", "-")
    assert answer(json.loads(done.stdout)) == clean
    assert "Took the train split" in done.stderr
    assert answer(run(tmp_path, "-w", "imagenet-evaluation"))[:3] == (2, 0, 1)
    assert answer(run(tmp_path, *PLAIN, "--split", "all"))[:3] == (COUNT + 2, 0, LABEL_SUM + 1)


@pytest.mark.parametrize("files", [
    sharded(tfrecord, "données d'été [{}].TFRecord"),
    sharded(lambda part: tar(members(part, "JPEG")), "-größe {}*.TAR"),
    {name + (".JPG", ".Jpeg", ".png")[index % 3]: image
     for index, (name, image) in enumerate(by_class("猫 {label}/ça {index}").items())},
    {os.fsdecode(b"latin-\xe9\n%d" % index): data for index, data in enumerate(TFRECORDS.values())},
    sharded(tfrecord, "{}.tar"),
], ids=[*CLEAN, "not-utf-8", "wrong-extension"])
def test_names_do_not_matter(files, clean, tmp_path):
    assert answer(run(write(tmp_path / "mes {données}", files), *PLAIN)) == clean


@pytest.mark.parametrize("container, empty", [
    ("tfrecord", {"train-00003-of-00003": b"", "train-00004-of-00003": gzip.compress(b"")}),
    ("webdataset", {"train-000003.tar": b"", "train-000004.tar": tar([])}),
])
def test_empty_shards_hold_no_records(container, empty, clean, tmp_path):
    write(tmp_path, CLEAN[container] | empty)
    for mode in MODES[::2]:
        assert answer(run(tmp_path, *PLAIN, *mode)) == clean, mode
    refused = container == "webdataset"  # by tarfile, where a file has no bytes at all
    assert result("verify", tmp_path, status=int(refused))["description"]["shards"]["empty"] == 2


def test_an_empty_image_file_is_named(tmp_path):
    write(tmp_path, by_class() | {"1/none.jpg": b""})
    assert "1/none.jpg: the file is empty" in feedbench("run", tmp_path, status=1).stderr


@pytest.mark.parametrize("content", [tfrecord(SAMPLES), tar(members(SAMPLES))], ids=["tfr", "tar"])
def test_one_shard_feeds_many_workers(content, clean, tmp_path):
    write(tmp_path, {"all": content})
    assert answer(run(tmp_path, *PLAIN, "--workers", 32, "--readers", 4)) == clean


@pytest.mark.heavy
def test_a_shard_past_4_gib_is_read_to_its_end_in_little_memory(tmp_path):
    with (tmp_path / "huge.tar").open("wb") as shard:
        shard.write(tar_header("0.jpg", 512) + PNG.ljust(512, b"\0") + tar_header("0.npy", 1 << 32))
        offset = shard.seek(1 << 32, os.SEEK_CUR)
        shard.write(tar([("1.jpg", TALL[:-9]), *members(SAMPLES)]))
    outcome = result("verify", tmp_path, "--cache", "direct", status=1)
    assert [(each["record"], each["offset"]) for each in outcome["damage"]] == [(1, offset)]
    assert outcome["summary"]["images"] == COUNT + 1
    assert outcome["summary"]["peak_rss_bytes"] < ENOUGH_BYTES


@pytest.mark.parametrize("engine", ["auto", "threads"])
def test_many_files_are_read_under_a_low_limit_on_open_files(engine, tmp_path):
    write(tmp_path, {f"{index % 50:02}/{index}.png": PNG for index in range(300)})
    summary = run(tmp_path, "-w", "torchvision-folders", "--image-size", 8, "--engine", engine,
                  prefix=("prlimit", "--nofile=40"))["summary"]
    assert (summary["images"], summary["label_sum"]) == (300, 6 * sum(range(50)))


@CONTAINERS
def test_a_record_over_the_limit_loses_only_itself(container, tmp_path):
    write(tmp_path, CLEAN[container])
    limit = ("--max-record-size", len(TALL) + 200)
    assert "--max-record-size" in feedbench("run", tmp_path, *limit, status=1).stderr
    assert answer(run(tmp_path, *PLAIN, *limit, "--on-error", "skip"))[:2] == (8, 4)


def jpeg_that_claims(side):
    at = TALL.index(b"\xff\xc0") + 5
    return TALL[:at] + struct.pack(">HH", side, side) + TALL[at + 4:]


def png_that_claims(side):
    chunk = b"IHDR" + struct.pack(">II", side, side) + PNG[24:29]
    return PNG[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + PNG[33:]


def bomb():
    """A sound beginning, and then a member of 64 GiB of zeros, as far as its first GiB."""
    return (gzip.compress(tar_header("0.jpg", 512) + PNG.ljust(512, b"\0")
                          + tar_header("0.npy", 1 << 36)) + gzip.compress(bytes(1 << 22)) * 256)


@pytest.mark.parametrize("name, content, cause", [
    ("a.tfrecord", lambda: record_header(1 << 60) + bytes(100), "--max-record-size"),
    ("a.tfrecord", lambda: record_header(1 << 30) + bytes(100), "cut short"),
    ("a.tfrecord", lambda: gzip.compress(record_header(1 << 30) + bytes(100)), "cut short"),
    ("a.tfrecord", lambda: record(b"\x7b" * 5000), "not a tf.train.Example"),
    ("a.tar", lambda: tar_header("0.jpg", 1 << 50) + bytes(1024), "cut short"),
    ("a.tar.gz", bomb, "expands past the limit"),
    ("a.jpg", lambda: jpeg_that_claims(65000), "--max-pixels"),
    ("a.png", lambda: png_that_claims(60000), "--max-pixels"),
    ("a.png", lambda: png_that_claims(2_000_000_000), "limit for a side"),
])
def test_what_is_past_a_limit_is_refused_in_little_memory(name, content, cause, tmp_path):
    write(tmp_path, {name: content()})
    for command in ("run", "--batch-size", 1), ("verify",):
        outcome = result(*command, tmp_path, status=1, timeout=60)
        assert cause in outcome["damage"][0]["message"], command
        assert outcome["summary"]["peak_rss_bytes"] < ENOUGH_BYTES


TENSORFLOW = json.loads((DATA / "tfrecord" / "expected.json").read_text())["files"]


@pytest.mark.parametrize("name", [name for name, facts in TENSORFLOW.items()
                                  if facts["record_count"] and "oddities" not in name])
def test_verify_agrees_with_tensorflow(name):
    facts = TENSORFLOW[name]
    sound = [(label, size) for label, size in zip(facts["labels"], facts["dims_wh"]) if size]
    damaged = [index for index, size in enumerate(facts["dims_wh"]) if not size]
    if facts["tf_ends_with"] != "clean EOF":
        damaged = [facts["record_count"]]
    if name.startswith("flipped-payload"):  # TensorFlow gives up the rest of the shard
        plain = TENSORFLOW[facts["records_same_as"]]
        sound += list(zip(plain["labels"], plain["dims_wh"]))[damaged[0] + 1:]
    outcome = result("verify", DATA / "tfrecord" / name, status=1 if damaged else 0)
    assert [each["record"] for each in outcome["damage"]] == damaged
    if "damaged_record_offset" in facts:
        assert outcome["damage"][0]["offset"] == facts["damaged_record_offset"]
    summary, pictures = outcome["summary"], outcome["description"]["pictures"]
    assert (summary["images"], summary["label_sum"]) == (len(sound), sum(each for each, _ in sound))
    for axis, key in enumerate(("width", "height")):
        sides = sorted(size[axis] for _, size in sound)
        assert [pictures[key][at] for at in ("min", "p50", "max")] == [
            sides[0], sides[(len(sides) - 1) // 2], sides[-1]]


@pytest.mark.parametrize("until, images, unlabelled", [("decode", 5, 1), ("parse", 6, 2)])
def test_odd_protobuf_encodings_give_tensorflows_labels(until, images, unlabelled):
    name = "proto-oddities-00000-of-00001"
    outcome = run(DATA / "tfrecord" / name, "--until", until, "--on-error", "skip")
    label_sum = sum(filter(None, TENSORFLOW[name]["labels"])) - unlabelled
    assert answer(outcome)[:3] == (images, 7 - images, label_sum)
    assert run(DATA / "tfrecord" / name, "--until", "read")["summary"]["images"] == 7


def test_tars_of_other_programs_give_what_webdataset_read():
    for name, samples in json.loads((DATA / "webdataset" / "expected.json").read_text()).items():
        outcome = result("verify", DATA / "webdataset" / name)
        assert outcome["summary"]["label_sum"] == sum(each["label"] for each in samples), name
        assert outcome["description"]["content_bytes"]["mean"] * len(samples) == sum(
            each["image_bytes"] for each in samples), name
