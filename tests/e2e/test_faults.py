"""Damaged records and failing storage are named, and what they cost is counted."""

import json
import signal
import subprocess

import pytest

from beds import fuse_bed, wait_until
from product import DATA, PROGRAM, feedbench, generate, manifest, run

SAMPLES = DATA / "tfrecord"
VICTIM = "train-00003-of-00024"
ENGINES = pytest.mark.parametrize("engine", ["uring", "threads"])
PARSE = ("--until", "parse", "--read-size", "16KiB")


@pytest.mark.parametrize("name, sound, cause", [
    ("flipped-payload", 7, "the file is at fault"),
    ("flipped-length", 3, "the file is at fault"),
    ("truncated-payload", 3, "cut short"),
    ("truncated-after-header", 3, "cut short"),
    ("truncated-crc", 3, "cut short"),
])
def test_a_damaged_record_is_named_by_file_index_and_offset(name, sound, cause):
    path = SAMPLES / f"{name}-00000-of-00001"
    error = feedbench("run", path, status=1).stderr
    assert f"{path}: record 3 at offset 10205: " in error
    assert cause in error
    result = run(path, "--on-error", "skip", "--epochs", 2)
    assert (result["summary"]["images"], result["summary"]["skipped"]) == (2 * sound, 2)
    assert [(each["record"], each["offset"]) for each in result["damage"]] == [(3, 10205)]


def test_a_cut_gzip_shard_gives_the_records_before_the_cut():
    path = SAMPLES / "truncated-gzip-00000-of-00001"
    assert "record 4 at offset 11720 of the uncompressed" in feedbench("run", path, status=1).stderr
    assert run(path, "--on-error", "skip")["summary"]["images"] == 4


def test_a_bad_image_loses_only_its_own_record():
    result = run(SAMPLES / "badimages-00000-of-00001", "--on-error", "skip", "--crop", "none")
    assert sorted(each["record"] for each in result["damage"]) == [1, 2, 4, 5]
    assert result["summary"]["label_sum"] == 1 + 4 + 7


def test_records_that_are_not_images_are_sent_to_until_parse(tmp_path):
    data = generate(tmp_path, "--content", "random", "--records", 20, "--record-size", "1kB")
    for flags in (), ("--on-error", "skip"):
        assert "--until parse" in feedbench("run", data, *flags, status=1).stderr
    assert run(data, "--until", "parse")["summary"]["images"] == 20


@ENGINES
@pytest.mark.parametrize("cache", ["keep", "direct"])
@pytest.mark.parametrize("fault, cause", [
    ("eio", "EIO"), ("estale", "ESTALE"), ("shrink", "shrank"), ("vanish", "vanished")])
def test_failing_storage_is_named_and_its_loss_is_counted(thumbnails, engine, cache, fault, cause):
    def attempt(*flags, **options):
        with fuse_bed(thumbnails, direct_io=True) as bed:
            bed.fault(fault, VICTIM, 50_000 if fault != "vanish" else -1)
            return feedbench("run", bed.path, *PARSE, "--engine", engine, "--cache", cache,
                             "--json", "-", *flags, **options)

    error = attempt(status=1).stderr
    assert VICTIM in error
    assert cause in error
    result = json.loads(attempt("--on-error", "skip").stdout)
    summary, (damage,) = result["summary"], result["damage"]
    victim = next(shard for shard in manifest(thumbnails)["shards"] if shard["name"] == VICTIM)
    assert summary["images"] == (
        manifest(thumbnails)["records"] - victim["records"] + (damage["record"] or 0))
    assert (summary["skipped"], summary["lost_shards"]) == (1, 1)
    assert summary["lost_bytes"] == victim["bytes"] - (damage["offset"] or 0)


@ENGINES
def test_short_reads_are_completed_and_counted(thumbnails, engine):
    with fuse_bed(thumbnails, direct_io=True) as bed:
        bed.fault("short", VICTIM, size=5000)
        result = run(bed.path, *PARSE, "--engine", engine)
    assert result["summary"]["label_sum"] == manifest(thumbnails)["label_sum"]
    assert result["storage"]["short_reads"] > 0
    assert any("short reads" in note for note in result["notes"])


def test_a_checksum_error_that_a_second_read_lacks_blames_the_path(thumbnails):
    with fuse_bed(thumbnails, direct_io=True) as bed:
        bed.fault("corrupt", VICTIM, 70_000, times=1)
        error = feedbench("run", bed.path, *PARSE, status=1).stderr
    assert VICTIM in error
    assert "the path to the file" in error


def test_a_slow_shard_heads_the_list(thumbnails):
    with fuse_bed(thumbnails, direct_io=True) as bed:
        bed.fault("slow", VICTIM, 70_000, delay=2)
        slowest = run(bed.path, *PARSE)["storage"]["slowest_shards"][0]
    assert slowest["file"].endswith(VICTIM)
    assert slowest["max_read_seconds"] >= 2


def test_a_read_that_outlasts_a_timed_run_shows_in_its_figures(thumbnails):
    with fuse_bed(thumbnails, direct_io=True) as bed:
        bed.fault("slow", VICTIM, 70_000, delay=5)
        result = run(bed.path, *PARSE, "--duration", "3s", "--shuffle-buffer", 0)
    assert result["latency"]["read"]["max_seconds"] > 1
    assert result["storage"]["slowest_shards"][0]["file"].endswith(VICTIM)
    assert result["summary"]["bottleneck"] == "storage"


@ENGINES
@pytest.mark.usefixtures("no_leak_check")
def test_a_read_that_never_returns_is_reported_and_ends_the_run(thumbnails, engine):
    with fuse_bed(thumbnails) as bed:
        bed.fault("hang", VICTIM, 70_000)
        done = feedbench("run", bed.path, *PARSE, "--engine", engine, "--stall-timeout", "2s",
                         "--json", "-", status=1, timeout=60)
    result = json.loads(done.stdout)
    assert (result["status"], result["partial"]) == ("stalled", True)
    assert result["summary"]["bytes"] > 0
    assert "warning: storage is stalled" in done.stderr
    assert VICTIM in result["error"]


@ENGINES
@pytest.mark.parametrize("cache", ["cold", "direct"])
@pytest.mark.usefixtures("no_leak_check")
def test_ctrl_c_works_while_a_read_hangs(thumbnails, tmp_path, engine, cache):
    path = tmp_path / "result.json"
    with fuse_bed(thumbnails) as bed:
        bed.fault("hang", VICTIM, 70_000)
        process = subprocess.Popen(
            [PROGRAM, "run", bed.path, *PARSE, "--engine", engine, "--cache", cache,
             "--json", path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: bed.counts().hanging > 0, "the read to hang")
        process.send_signal(signal.SIGINT)
        wait_until(path.exists, "the result")
        if (engine, cache) == ("threads", "direct"):
            bed.release()  # no signal, not even SIGKILL, ends a direct pread on FUSE
        assert process.wait(timeout=30) == 130
    result = json.loads(path.read_text())
    assert result["status"] == "interrupted"
    assert any("never returned" in note for note in result["notes"])
