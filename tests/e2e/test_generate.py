"""`generate`, checked with readers that share no code with it."""

import gzip
import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import tarfile
import zlib

import pytest

import beds
from packing import crc32c, masked_crc
from product import PROGRAM, STORED, feedbench, generate, manifest

MANIFEST = "feedbench-manifest.json"
SMALL = ("--records", 60, "--shards", 4, "--record-size", "5kB", "--classes", 7)
SLOW = ("--records", 160, "--shards", 80, "--record-size", "200kB", "--content", "random")


def varint(data, at=0):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(message):
    at = 0
    while at < len(message):
        size, at = varint(message, at + 1)
        assert at + size <= len(message)
        yield message[at:at + size]
        at += size


def examples(data, check=False):
    """Each record's features, as the bytes of their packed values."""
    at = 0
    while at < len(data):
        [size] = struct.unpack_from("<Q", data, at)
        payload = data[at + 12:at + 12 + size]
        if check:
            assert data[at + 8:at + 12] == masked_crc(data[at:at + 8])
            assert data[at + 12 + size:at + 16 + size] == masked_crc(payload)
        at += 16 + size
        [features] = fields(payload)
        yield {key.decode(): b"".join(fields(next(fields(feature))))
               for key, feature in map(fields, fields(features))}


def shard_paths(folder):
    return sorted(folder.glob("train-*"))


def examples_in(folder, **options):
    return [example for path in shard_paths(folder)
            for example in examples(path.read_bytes(), **options)]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def test_shards_have_imagenets_names_and_features(tmp_path):
    generate(tmp_path, *SMALL)
    names = [f"train-0000{index}-of-00004" for index in range(4)]
    assert sorted(os.listdir(tmp_path)) == [MANIFEST, *names]
    records = examples_in(tmp_path, check=True)
    keys = ("encoded height width channels colorspace format filename class/label class/synset "
            "class/text object/bbox/xmin object/bbox/xmax object/bbox/ymin object/bbox/ymax "
            "object/bbox/label")
    assert all(set(record) == {f"image/{key}" for key in keys.split()} for record in records)
    labels = [varint(record["image/class/label"])[0] for record in records]
    assert set(labels) == set(range(1, 8))
    boxed = [record for record in records if record["image/object/bbox/xmin"]]
    assert 10 < len(boxed) < 40
    for record in boxed:
        low, high = (struct.unpack_from("<f", record[f"image/object/bbox/x{edge}"])[0]
                     for edge in ("min", "max"))
        assert 0 <= low < high <= 1
    made = manifest(tmp_path)
    assert (made["complete"], made["records"], made["label_sum"]) == (
        True, 60, sum(labels))
    for shard in made["shards"]:
        data = (tmp_path / shard["name"]).read_bytes()
        assert (shard["bytes"], shard["crc32c"]) == (len(data), f"{crc32c(data):08x}")


def test_djpeg_decodes_images_strictly_to_their_stated_size(shards):
    beds.require_program("djpeg")
    for record in examples_in(shards)[:40]:
        decoded = subprocess.run(["djpeg", "-strict", "-pnm"], input=record["image/encoded"],
                                 capture_output=True, check=True).stdout
        assert [int(word) for word in decoded[:20].split()[1:3]] == [
            varint(record[f"image/{side}"])[0] for side in ("width", "height")]


def test_images_are_unique_and_of_the_studys_mean_size(shards):
    images = [record["image/encoded"] for record in examples_in(shards)]
    pieces = [image[at:at + 64] for image in images for at in range(512, len(image) - 64, 64)]
    assert len(set(pieces)) == len(pieces)
    assert sum(map(len, images)) / len(images) == pytest.approx(113044, abs=1)
    assert manifest(shards)["bytes"] / len(images) == pytest.approx(113044, rel=0.005)


def test_zstd_saves_under_three_percent(shards):
    beds.require_program("zstd")
    data = b"".join(path.read_bytes() for path in shard_paths(shards))
    packed = subprocess.run(["zstd", "-3", "--long=27"], input=data, capture_output=True).stdout
    assert len(packed) > 0.97 * len(data)


def test_every_format_holds_the_same_images_and_classes(tmp_path):
    recipe = ("--size", "5MB", "--shards", 3, "--classes", 5)
    expected = [(record["image/encoded"], varint(record["image/class/label"])[0] - 1)
                for record in examples_in(generate(tmp_path / "tfrecord", *recipe))]
    members = []
    for path in shard_paths(generate(tmp_path / "tar", *recipe, "--format", "webdataset")):
        with tarfile.open(path) as archive:
            members += [archive.extractfile(member).read() for member in archive]
    assert list(zip(members[1::2], map(int, members[::2]))) == expected
    classes = sorted(generate(tmp_path / "files", *recipe, "--format", "files").glob("n*"))
    assert sorted((path.read_bytes(), label) for label, folder in enumerate(classes)
                  for path in folder.iterdir()) == sorted(expected)


@pytest.mark.parametrize("container, compression, expand", [
    ("tfrecord", "gzip", gzip.decompress), ("tfrecord", "zlib", zlib.decompress),
    ("webdataset", "gzip", gzip.decompress)])
def test_compressed_shards_expand_to_the_plain_ones(tmp_path, container, compression, expand):
    recipe = (*SMALL, "--shards", 20, "--format", container)
    plain = generate(tmp_path / "plain", *recipe)
    packed = generate(tmp_path / "packed", *recipe, "--compression", compression)
    assert [expand(path.read_bytes()) for path in shard_paths(packed)] == [
        path.read_bytes() for path in shard_paths(plain)]


def test_the_seed_alone_decides_the_bytes(tmp_path):
    beds.require_program("taskset")
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    first = contents(generate(tmp_path / "first", *SMALL, "--seed", 1))
    assert contents(generate(tmp_path / "again", *SMALL, "--seed", 1, prefix=one_cpu)) == first
    other = contents(generate(tmp_path / "other", *SMALL, "--seed", 2))
    assert not set(other.values()) & set(first.values())


@pytest.mark.parametrize("container", ["tfrecord", "webdataset", "files"])
@pytest.mark.parametrize("size, flags", [
    (30_000_000, ()), (1_000_000, ("--record-size", "5kB")),
    (500_000, ("--record-size", 1000, "--content", "random", "--shards", 1))])
def test_the_total_is_within_a_percent_of_the_size(tmp_path, container, size, flags):
    generate(tmp_path, "--size", size, "--shards", 8, "--classes", 3, "--format", container,
             *flags)
    stored = sum(len(data) for name, data in contents(tmp_path).items() if name != MANIFEST)
    assert stored == manifest(tmp_path)["bytes"] == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize("size, deviation", [(16, 0), (9_000_000, 2_000_000)])
def test_random_records_have_dlios_keys_and_the_mean(tmp_path, size, deviation):
    generate(tmp_path, "--content", "random", "--classes", 0, "--records", 3, "--shards", 1,
             "--record-size", size, "--record-deviation", deviation)
    records = examples_in(tmp_path, check=size < 100)
    assert all(set(record) == {"image", "size"} for record in records)
    sizes = [len(record["image"]) for record in records]
    assert sizes == [varint(record["size"])[0] for record in records]
    assert sum(sizes) == 3 * size and len(set(sizes)) == (3 if deviation else 1)
    assert len(zlib.compress(records[0]["image"], 1)) >= sizes[0]


def test_size_and_records_each_override_the_workloads_other(tmp_path):
    for key, flags, records in (("records", ("--size", "50kB"), 10), ("size", ("--records", 3), 3)):
        workload = tmp_path / f"{key}.json"
        workload.write_text(json.dumps({key: 10**7, "format": "files", "record_size": 5000}))
        assert manifest(generate(tmp_path / key, "-w", workload, *flags))["records"] == records


def test_too_few_records_for_the_shards_is_said(tmp_path):
    done = feedbench("generate", tmp_path, "--size", "1MB")
    assert "Writing 9 shards, not 1,024" in done.stderr
    assert [shard["records"] for shard in manifest(tmp_path)["shards"]] == [1] * 9


@pytest.mark.parametrize("flags, message", [
    (("--size", "1MB", "--records", 5), "not both"),
    (("--format", "files", "--compression", "gzip"), "compression"),
    (("--format", "webdataset", "--compression", "zlib"), "use gzip"),
    (("--records", 5, "--record-size", 16), "--content random"),
    (("--records", 2, "--record-size", "1GB"), "--content random"),
    (("--qualities", "9,8,7,6,5,4,3,2,1"), "must not fall"),
    (("--records", 10**15), "limit")])
def test_an_impossible_shape_is_a_usage_error(tmp_path, flags, message):
    assert message in feedbench("generate", tmp_path / "new", *flags, status=2).stderr
    assert not (tmp_path / "new").exists()


def test_a_finished_dataset_is_left_and_another_recipe_refused(tmp_path):
    generate(tmp_path, *SMALL)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert "already holds" in feedbench("generate", tmp_path, *SMALL).stdout
    refusal = feedbench("generate", tmp_path, *SMALL, "--classes", 8, status=1)
    assert "classes 7 where this one has 8" in refusal.stderr
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("container", ["tfrecord", "files"])
def test_a_lost_file_is_made_again_but_a_changed_one_is_kept(tmp_path, container):
    recipe = (*SMALL, "--format", container)
    whole = contents(generate(tmp_path, *recipe))
    victim = tmp_path / max(whole)
    victim.write_bytes(b"mine")
    assert str(victim) in feedbench("generate", tmp_path, *recipe, status=1).stderr
    assert victim.read_bytes() == b"mine"
    victim.unlink()
    assert contents(generate(tmp_path, *recipe)) == whole


@pytest.mark.parametrize("name, container", [
    ("train-00001-of-00004", "tfrecord"), ("train-00000-of-01024", "tfrecord"),
    ("photos.TAR", "webdataset"), ("cats/1.jpg", "files"), (MANIFEST, "tfrecord")])
def test_other_peoples_data_is_refused_and_untouched(tmp_path, name, container):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"mine")
    refusal = feedbench("generate", tmp_path, *SMALL, "--format", container, status=1)
    assert name.split("/")[0] in refusal.stderr
    assert contents(tmp_path) == {name: b"mine"} and len(os.listdir(tmp_path)) == 1


def test_unrelated_files_may_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert contents(generate(tmp_path, *SMALL))["notes.txt"] == b"mine"


@pytest.mark.parametrize("flags", [(), ("--compression", "gzip"), ("--format", "files")])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_it_resumes_after_a_signal(tmp_path, number, flags):
    recipe = (*SLOW, "--classes", 0, *flags)
    whole = contents(generate(tmp_path / "whole", *recipe))
    source = tmp_path / "source"
    source.mkdir()
    with beds.fuse_bed(source, write_bandwidth=12e6) as bed:
        process = subprocess.Popen([str(word) for word in (PROGRAM, "generate", bed.path, *recipe)])
        beds.wait_until(lambda: list(source.glob("train*")), "the first file")
        process.send_signal(number)
        assert process.wait(timeout=60) == (-number if number == signal.SIGKILL else 128 + number)
        kept = {path: path.stat().st_mtime_ns for path in source.glob("train*")}
        assert all(path.read_bytes() == whole[path.name] for path in kept)
        assert not manifest(source)["complete"]
        bed.set(write_bandwidth=0)
        assert "Resuming" in feedbench("generate", bed.path, *recipe).stderr
    assert contents(source) == whole
    assert all(path.stat().st_mtime_ns == time_ns for path, time_ns in kept.items())


def test_two_at_once_do_no_harm(tmp_path):
    command = [str(word) for word in (PROGRAM, "generate", tmp_path / "both", *SLOW)]
    processes = [subprocess.Popen(command) for _ in range(2)]
    assert sorted(process.wait(timeout=120) for process in processes) in ([0, 0], [0, 1])
    assert contents(tmp_path / "both") == contents(generate(tmp_path / "one", *SLOW))


@pytest.mark.parametrize("calls", ["renameat2", "renameat2,linkat"])
def test_a_filesystem_without_exclusive_renames_gets_the_same_files(tmp_path, calls):
    beds.require_program("strace")
    beds.require(os.uname().machine == "x86_64", "elsewhere a plain rename may be renameat2 too")
    log = tmp_path / "calls"
    prefix = ("env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-f", "-o", log,
              f"-etrace={calls}", f"-einject={calls}:error=EINVAL")
    folder = generate(tmp_path / "nfs", *SMALL, prefix=prefix)
    assert "INJECTED" in log.read_text()
    assert contents(folder) == contents(generate(tmp_path / "local", *SMALL))


def test_free_space_is_checked_first(tmp_path):
    refusal = feedbench("generate", tmp_path / "new", "--size", "8000TB", status=1)
    assert "not enough free space" in refusal.stderr
    assert not os.listdir(tmp_path)


def test_a_disk_that_fills_leaves_only_whole_shards(tmp_path):
    whole = contents(generate(tmp_path / "whole", *SLOW))
    source = tmp_path / "source"
    source.mkdir()
    with beds.fuse_bed(source, space=30e6) as bed:
        failure = feedbench("generate", bed.path, *SLOW, status=1)
    assert "No space left" in failure.stderr and str(bed.path) in failure.stderr
    assert all(path.read_bytes() == whole[path.name] for path in shard_paths(source))
    assert not manifest(source)["complete"] and not list(source.rglob("draft-*"))
    assert contents(generate(source, *SLOW)) == whole


def test_a_limit_on_file_size_is_an_error_with_a_name(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    failure = feedbench("generate", tmp_path, *SMALL, status=1, preexec_fn=limit)
    assert "-of-00004: cannot write: File too large" in failure.stderr
    assert not shard_paths(tmp_path)


def test_the_stored_recipe_of_version_1_gives_the_same_records(tmp_path):
    stored = STORED / "dataset-1"
    recipe = ("--records", 6, "--shards", 2, "--record-size", "2kB", "--seed", 1)

    def structure(folder):
        return [{**record, "image/encoded": len(record["image/encoded"])}
                for record in examples_in(folder, check=True)]

    assert structure(generate(tmp_path / "new", *recipe)) == structure(stored)
    copy = shutil.copytree(stored, tmp_path / "copy")
    assert "already holds" in feedbench("generate", copy, *recipe).stdout


def test_the_next_command_names_the_workload_file_that_was_given(tmp_path):
    (tmp_path / "my copy.json").write_text(feedbench("workloads", "isilon-c4140").stdout)
    done = feedbench("generate", "data", "-w", "my copy.json", "--records", 2, cwd=tmp_path)
    assert "feedbench run data -w 'my copy.json'\n" in done.stdout
