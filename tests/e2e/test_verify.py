"""`verify` finds all damage, holds data against its manifest, and describes it."""

import json
import random
import shutil
import signal
import subprocess
import tarfile

import pytest
from pytest import approx

from beds import fuse_bed, wait_until
from mpi_bed import mpirun
from packing import PNG, SAMPLES, TALL, WIDE, example, members, record, tar, tfrecord, write
from product import DATA, PROGRAM, feedbench, generate, manifest, result, run

SMALL = ("--records", 60, "--shards", 4, "--record-size", "3kB", "--classes", 6)
CONTAINERS = pytest.mark.parametrize("container", ["tfrecord", "webdataset", "files"])


def verify(*arguments, **options):
    return result("verify", *arguments, **options)


def places(outcome):
    return [(each["file"], each["record"], each["offset"]) for each in outcome["damage"]]


def differences(folder, *flags):
    outcome = verify(".", *flags, cwd=folder, status=1)
    assert not outcome["intact"] and not outcome["manifest"]["matches"]
    return [(each["kind"], each["file"].removeprefix("./"))
            for each in outcome["manifest"]["differences"]]


@pytest.fixture
def copy(thumbnails, tmp_path):
    return shutil.copytree(thumbnails, tmp_path / "copy")


def shard(index):
    return f"train-{index:05}-of-00024"


@CONTAINERS
@pytest.mark.parametrize("flags", [(), ("--content", "random", "--classes", 0)])
def test_what_was_generated_is_intact(container, flags, tmp_path):
    written = manifest(generate(tmp_path, *SMALL, "--format", container, *flags))
    outcome = verify(tmp_path)
    assert (outcome["kind"], outcome["intact"], outcome["damage"]) == ("verify", True, [])
    assert outcome["manifest"]["matches"]
    assert outcome["manifest"]["checksummed_shards"] == len(written["shards"])
    assert [outcome["summary"][key] for key in ("images", "skipped", "bytes", "label_sum")] == [
        60, 0, written["bytes"], -60 if flags else written["label_sum"]]
    assert feedbench("verify", tmp_path).stdout.startswith("The dataset is intact")


def test_a_workload_says_how_to_read_but_not_how_much(thumbnails):
    flags = ("-w", "isilon-c4140-resnet50", "--engine", "threads")
    summary = verify(thumbnails, *flags)["summary"]
    assert (summary["images"], summary["engine"]) == (601, "threads")


def test_every_damaged_record_is_listed_in_order(tmp_path):
    rng = random.Random(4)
    expected = []
    for name in "abcdef":
        content = b""
        for index in range(80):
            framed = bytearray(tfrecord([(PNG[:-20] if index % 7 == 3 else PNG, index)]))
            flipped = rng.random() < 0.3
            framed[40] ^= flipped
            if flipped or index % 7 == 3:
                expected.append((f"{tmp_path}/{name}.tfrecord", index, len(content)))
            content += framed
        write(tmp_path, {f"{name}.tfrecord": content})
    outcome = verify(tmp_path, "--workers", 5, status=1)
    assert len(expected) > 150 and places(outcome) == expected
    assert (outcome["summary"]["images"], outcome["summary"]["skipped"]) == (
        480 - len(expected), len(expected))
    shown = feedbench("verify", tmp_path, status=1).stdout
    assert all("%s: record %d at offset %d: " % place in shown for place in expected)


def test_a_damaged_sample_of_a_tar_is_found_at_its_first_header(tmp_path):
    samples = [*SAMPLES[:5], (WIDE[:4000], 1), *SAMPLES[5:]]
    path = write(tmp_path, {"a.tar": tar(members(samples))}) / "a.tar"
    with tarfile.open(path) as archive:
        offset = archive.getmember("0005.cls").offset
    assert places(verify(path, status=1)) == [(str(path), 5, offset)]


def test_damage_that_a_crop_would_miss_is_found_and_padding_is_not_damage(tmp_path):
    body, end = TALL[:-2], TALL[-2:]
    write(tmp_path, {
        "few.jpg": body + bytes(range(1, 15)) + end, "zeros.jpg": body + bytes(4000) + end,
        "fill.jpg": body + b"\xff" * 99 + end, "after.jpg": TALL + b"trailer",
        "short-scan.jpg": body[:-30] + end, "long-scan.jpg": body + body[-300:] + end})
    assert [file for file, _, _ in places(verify(".", cwd=tmp_path, status=1))] == [
        "./long-scan.jpg", "./short-scan.jpg"]


def test_a_hopeless_dataset_lists_its_first_damage_and_counts_the_rest(tmp_path):
    bad = record(example({"image": b"no"}))
    write(tmp_path / "data", {"a.tfrecord": bad * 110_000, "b.tfrecord": bad * 30_000})
    done = feedbench("verify", "data", "--json", "out.json", cwd=tmp_path, status=1)
    outcome = json.loads((tmp_path / "out.json").read_text())
    assert places(outcome) == [("data/a.tfrecord", at, at * len(bad)) for at in range(100_000)]
    assert (outcome["unlisted_damage"], outcome["status"]) == (40_000, "complete")
    assert "The result lists 100,000 of the 140,000" in done.stdout
    assert "--until parse" in done.stderr and len(done.stdout.splitlines()) < 30


def test_missing_extra_and_changed_shards_are_each_named(copy):
    (copy / shard(2)).unlink()
    (copy / shard(23)).unlink()
    shutil.copy(copy / shard(0), copy / shard(24))
    with (copy / shard(5)).open("ab") as grown:
        grown.write(tfrecord(SAMPLES[:1]))
    assert sorted(differences(copy)) == [
        ("bytes", shard(5)), ("extra", shard(24)), ("missing", shard(2)), ("missing", shard(23))]


def test_shards_that_were_named_are_checked_without_the_others(copy):
    outcome = verify(copy / shard(1), copy / "train-0001*")["manifest"]
    assert [outcome[key] for key in ("matches", "whole", "checksummed_shards")] == [True, False, 11]


@pytest.mark.parametrize("flags", [(), ("--until", "read", "--cache", "direct")])
def test_a_sound_shard_of_the_same_size_and_labels_is_told_by_its_checksum(flags, tmp_path):
    shape = (*SMALL, "--content", "random", "--classes", 0)
    ours, other = (generate(tmp_path / str(seed), *shape, "--seed", seed) for seed in (1, 2))
    name = "train-00002-of-00004"
    assert (ours / name).stat().st_size == (other / name).stat().st_size
    shutil.copy(other / name, ours / name)
    assert differences(ours, *flags) == [("content", name)]


def test_a_flipped_bit_that_tar_cannot_see_is_told_by_the_checksum(tmp_path):
    generate(tmp_path, *SMALL, "--format", "webdataset", "--content", "random")
    content = bytearray((tmp_path / "train-000001.tar").read_bytes())
    content[2000] ^= 1
    write(tmp_path, {"train-000001.tar": content})
    assert differences(tmp_path) == [("content", "train-000001.tar")]


def test_only_damage_that_changed_a_shard_is_a_difference(copy):
    refused = verify(copy, "--max-pixels", 10, status=1)
    assert refused["summary"]["skipped"] == 601 and refused["manifest"]["matches"]
    content = bytearray((copy / shard(3)).read_bytes())
    content[2000] ^= 1
    write(copy, {shard(3): content})
    with fuse_bed(copy) as bed:
        bed.fault("eio", shard(7), 50_000)
        assert differences(bed.path) == [("content", shard(3)), ("unreadable", shard(7))]


@pytest.mark.heavy
def test_ranks_give_the_result_of_one_process(copy):
    (copy / shard(9)).unlink()
    for index in 0, 1, 14:
        content = (copy / shard(index)).read_bytes()
        write(copy, {shard(index): content[:3000] + bytes(10) + content[3010:]})
    alone, together = (verify(copy, prefix=prefix, status=1) for prefix in ((), mpirun(3)))
    assert (len(alone["damage"]), alone["manifest"]["difference_count"]) == (3, 4)
    for key in "damage", "manifest", "description":
        assert together[key] == alone[key]


def test_files_that_were_moved_changed_or_lost_are_noticed(tmp_path):
    generate(tmp_path, *SMALL, "--format", "files")
    image = min((tmp_path / "n00000001").iterdir())
    image = image.rename(tmp_path / "n00000002" / image.name)
    assert differences(tmp_path) == [("labels", "")]
    image.write_bytes(TALL)
    assert differences(tmp_path) == [("bytes", "")]
    image.unlink()
    assert differences(tmp_path) == [("files", "")]


def test_an_unfinished_dataset_is_read_and_reported(copy):
    (copy / "feedbench-manifest.json").write_text(json.dumps(manifest(copy) | {"complete": False}))
    assert differences(copy) == [("unfinished", "")]


def test_an_interrupted_check_never_says_intact(thumbnails, tmp_path):
    with fuse_bed(thumbnails, bandwidth=1_000_000) as bed:
        process = subprocess.Popen([PROGRAM, "verify", bed.path, "--json", "-", "--write-workload",
                                    "like.json"], cwd=tmp_path, stdout=subprocess.PIPE)
        wait_until(lambda: bed.counts().read_bytes > 600_000, "reading to begin")
        process.send_signal(signal.SIGINT)
        outcome = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 128 + signal.SIGINT
    assert (outcome["partial"], outcome["intact"], outcome["manifest"]) == (True, False, None)
    assert not (tmp_path / "like.json").exists()


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.heavy)])
def test_a_read_for_a_checksum_that_never_returns_ends_the_check(thumbnails, no_leak_check, ranks):
    victim, offset = "train-00003-of-00024", 70_000
    prefix = mpirun(ranks) if ranks > 1 else ()
    with fuse_bed(thumbnails, keep_cache=False, log=True) as bed:
        verify(bed.path, "--until", "read", prefix=prefix)
        reads = sum(read.file.endswith(victim) and 0 <= offset - read.offset < read.size
                    for read in bed.events())
        bed.fault("hang", victim, offset, after=reads - 1)
        outcome = verify(bed.path, "--until", "read", "--stall-timeout", "3s", prefix=prefix,
                         status=1, timeout=30)
    assert (outcome["status"], outcome["intact"], outcome["manifest"]) == ("stalled", False, None)
    assert outcome["summary"]["images"] == 601
    assert f"{victim}: the read at byte" in outcome["error"]


def test_the_description_counts_codings_classes_and_shards(tmp_path):
    variants = verify(DATA / "tfrecord" / "variants-00000-of-00001")["description"]["pictures"]
    assert variants["chroma"] == {"4:4:4": 2, "4:2:2": 1, "4:2:0": 7, "other": 2, "grey": 1,
                                  "cmyk": 2, "png": 1, "webp": 0}
    assert variants["progressive"] == 1
    large, small = tfrecord([(WIDE, 7)] * 6 + [(TALL, 9)]), record(example({"image": TALL}))
    described = verify(write(tmp_path, {"0.tfrecord": large, "1.tfrecord": small}))["description"]
    classes, shards = described["classes"], described["shards"]
    assert [described["pictures"]["quality"][at] for at in ("p75", "p95")] == [60, 85]
    assert [classes[key] for key in ("count", "least_label", "greatest_label", "unlabelled")] == [
        2, 7, 9, 1]
    assert [(each["records"]["min"], each["records"]["max"]) for each in (classes, shards)] == [
        (1, 6), (1, 7)]
    assert shards["imbalance"] == approx(2 * len(large) / len(large + small), rel=1e-5)
    unparsed = verify(tmp_path, "--until", "read")["description"]
    assert (unparsed["records"], unparsed["pictures"], unparsed["classes"]) == (8, None, None)


def look_alike(original, tmp_path, *flags):
    """The descriptions of a dataset and of its look-alike, which must also run."""
    workload = tmp_path / "like.json"
    before = verify(original, "--write-workload", workload, *flags)
    after = verify(generate(tmp_path / "like", "-w", workload), "-w", workload)
    summary = run(tmp_path / "like", "-w", workload)["summary"]
    assert summary["images"] == before["summary"]["images"]
    for key in "format", "compression", "shards":
        assert after["dataset"][key] == before["dataset"][key]
    return before["description"], after["description"]


@pytest.mark.parametrize("flags", [("--compression", "gzip"), ("--format", "webdataset"),
                                   ("--format", "files")])
def test_a_look_alike_has_the_description_of_its_original(flags, tmp_path):
    original = generate(
        tmp_path / "original", "--records", 400, "--shards", 5, "--record-size", "4kB", "--seed", 9,
        "--classes", 13, "--long-sides", "40,44,50,80,100,130,170,190,200", "--chroma-shares",
        "1,0,2,1", "--qualities", "50,50,55,70,80,85,90,95,95", "--aspects",
        ".5,.5,.6,.8,1,1.2,1.6,2,2", *flags)
    before, after = look_alike(original, tmp_path)
    assert (after["records"], after["classes"]["count"]) == (400, 13)
    assert after["content_bytes"]["mean"] == approx(before["content_bytes"]["mean"], rel=0.01)
    for at in "p5", "p25", "p50", "p75", "p95":
        assert after["content_bytes"][at] == approx(before["content_bytes"][at], rel=0.15)
        for key in "long_side", "aspect", "quality":
            assert after["pictures"][key][at] == approx(before["pictures"][key][at], rel=0.06)
    assert after["pictures"]["chroma"] == approx(before["pictures"]["chroma"], abs=10)


@pytest.mark.parametrize("container, flags", [("tfrecord", ()), ("files", ("--until", "read"))])
def test_records_that_are_not_images_have_a_look_alike(container, flags, tmp_path):
    original = generate(tmp_path / "original", *SMALL, "--records", 400, "--format", container,
                        "--content", "random", "--record-deviation", 500, "--seed", 9)
    before, after = (each["content_bytes"] for each in look_alike(original, tmp_path, *flags))
    assert before["mean"] == after["mean"] == 3000
    assert [before["deviation"], after["deviation"]] == approx([500, 500], rel=0.2)


def test_a_look_alike_holds_nothing_private_and_replaces_nothing_of_the_users(tmp_path):
    write(tmp_path, {"secret/secret-0.tfrecord": tfrecord(SAMPLES, "secret/scan", "secret/ward"),
                     "secret.json": b'{"name": "secret", "image_key": "secret/scan"}'})
    flags = ("secret", "-w", "secret.json", "--label-key", "secret/ward", "--write-workload")
    for _ in range(2):
        assert "PNG" in feedbench("verify", *flags, "like.json", cwd=tmp_path).stderr
    assert "secret" not in (tmp_path / "like.json").read_text()
    assert manifest(generate(tmp_path / "like", "-w", tmp_path / "like.json"))["records"] == 12
    assert "not be overwritten" in feedbench("verify", *flags, "secret.json", cwd=tmp_path,
                                             status=2).stderr


def test_pictures_that_cannot_be_imitated_become_random_bytes(tmp_path):
    write(tmp_path / "data", {"a.png": PNG + bytes(2_000_000), "b.png": PNG + bytes(2_000_000)})
    before, after = look_alike(tmp_path / "data", tmp_path)
    assert after["content_bytes"]["mean"] == approx(before["content_bytes"]["mean"], rel=0.01)
