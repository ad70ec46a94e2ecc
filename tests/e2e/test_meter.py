"""What the meter counts: samples used and wanted, pauses, and the end of a run."""

import json
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from beds import fuse_bed, wait_until
from product import PROGRAM, generate, run

READ = ("--until", "read", "--shuffle-buffer", 0)


def pace(accelerators, batch, step):
    return "--accelerators", accelerators, "--batch-size", batch, "--step-time", step


def used_over_wanted(result):
    summary, accelerators = result["summary"], result["accelerators"]
    seconds = summary["seconds"] - accelerators["startup_seconds"]
    return summary["images"] / seconds / accelerators["demand_images_per_second"]


@contextmanager
def under_way(bed, tmp_path, *arguments):
    """A run that has begun to read. Calling what this gives waits for its status and result."""
    command = [PROGRAM, "run", bed.path, *arguments, "--json", "run.json"]
    with subprocess.Popen(list(map(str, command)), cwd=tmp_path,
                          stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: bed.counts().read_bytes > 1e6, "reading")
            yield process, lambda: (process.wait(60),
                                    json.loads((tmp_path / "run.json").read_text()))
        finally:
            process.kill()


def test_one_late_batch_each_is_no_fed_accelerator(shards):
    with fuse_bed(shards, bandwidth=20e6) as bed:
        result = run(bed.path, *READ, *pace(16, 8, "20ms"), "--loaders", "each", "--duration",
                     "1s", "--min-utilization", "90%", status=3)
    assert result["summary"]["accelerator_utilization"] < 0.1
    assert result["summary"]["accelerator_utilization"] == pytest.approx(
        used_over_wanted(result), abs=0.02)


def test_accelerators_without_a_batch_are_idle(thumbnails):
    result = run(thumbnails, *READ, *pace(8, 151, "200ms"))
    assert result["accelerators"]["steps"] == {"least": 0, "mean": 0.5, "most": 1}
    assert result["summary"]["accelerator_utilization"] <= 0.5


def test_only_batches_that_were_taken_count(shards, tmp_path):
    with fuse_bed(shards) as bed, under_way(bed, tmp_path, *READ, *pace(1, 4, "100ms"),
                                            "--prefetch-batches", 64) as (process, finish):
        time.sleep(0.7)
        process.send_signal(signal.SIGINT)
        status, result = finish()
    summary = result["summary"]
    assert status == 130 and summary["images"] == 4 * summary["batches"]
    assert summary["images"] == sum(epoch["images"] for epoch in result["epochs"])
    rates = [summary["images_per_second"], summary["steady"]["images_per_second"]]
    assert all(rate <= 40.5 for rate in rates if rate is not None)


def test_no_epoch_is_faster_than_its_accelerator(thumbnails):
    result = run(thumbnails, *READ, *pace(1, 200, "50ms"), "--prefetch-batches", 64, "--epochs", 3)
    assert [epoch["images"] for epoch in result["epochs"]] == [601] * 3
    assert all(epoch["images_per_second"] <= 4040 for epoch in result["epochs"])


def test_finished_batches_are_not_used_up_after_the_time(thumbnails):
    result = run(thumbnails, *READ, *pace(1, 4, "200ms"), "--prefetch-batches", 64, "--duration",
                 "300ms")
    assert result["summary"]["batches"] < 10


def test_a_pause_is_neither_a_stall_nor_a_bottleneck(shards, tmp_path):
    with fuse_bed(shards) as bed, under_way(
            bed, tmp_path, *READ, *pace(2, 4, "50ms"), "--prefetch-batches", 8, "--duration", "3s",
            "--stall-timeout", "1500ms") as (process, finish):
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
        status, result = finish()
    assert status == 0 and result["summary"]["bottleneck"] == "inconclusive"
    assert 1.8 < result["summary"]["paused_seconds"] < result["summary"]["seconds"]
    assert result["accelerators"]["stall_seconds"] < 2
    assert "paused" in [finding["id"] for finding in result["findings"]]


@pytest.mark.parametrize("opens", [2, 1500], ids=["listed", "past-the-list"])
def test_an_epoch_that_delivers_nothing_fails_the_run(tmp_path, opens):
    data = generate(tmp_path / "data", "--records", 8, "--record-size", "200kB", "--shards", 1,
                    "--content", "random")
    with fuse_bed(data) as bed, under_way(bed, tmp_path, *READ, "--on-error", "skip", "--cache",
                                          "keep", "--duration", "50s") as (_, finish):
        wait_until(lambda: bed.counts().opens > opens + 8, "some epochs")
        shutil.rmtree(data)
        status, result = finish()
    assert status == 1 and "delivered nothing" in result["error"]


@pytest.mark.measured  # sanitizers need more of both
@pytest.mark.parametrize("limit", ["-s 64", "-v 6000000"])
def test_a_thousand_accelerators_start_under_tight_limits(thumbnails, limit):
    result = run(thumbnails, *pace(1024, 1, "1ms"), "--workers", 2,
                 prefix=("sh", "-c", f'ulimit {limit}; exec "$@"', "sh"))
    assert result["summary"]["images"] == 601
