"""`sweep`: the grid, the recommendation against known answers, resuming and bad input."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from beds import fuse_bed, require, wait_until
from clock import by_the_clock
from mpi_bed import mpirun
from product import PROGRAM, feedbench, on_terminal, result, run

# A short --duration would leave a slow machine without an image.
QUICK = ("--epochs", 1, "--repeat", 1)


def sweep(*arguments, **options):
    return result("sweep", *arguments, **options)


def test_every_combination_runs_with_typed_settings(shards):
    swept = sweep(shards, "--until", "parse", "--read-size", "64KiB..128KiB",
                  "--engine", "auto,threads", "--epochs", 1, "--repeat", 2)
    assert [point["settings"] for point in swept["points"]] == [
        {"read_size": size, "engine": engine}
        for size in (65536, 131072) for engine in ("auto", "threads")]
    images = run(shards, "--until", "read")["summary"]["images"]
    for point in swept["points"]:
        assert [sample["summary"]["images"] for sample in point["samples"]] == [images] * 2
        assert point["rate"]["low"] < point["rate"]["mean"] < point["rate"]["high"]
    chosen = swept["points"][swept["recommendation"]["point"]]
    assert swept["recommended"] == chosen["settings"]
    assert swept["run"]["summary"] == chosen["summary"]
    assert swept["run"]["workload"]["read_size"] == chosen["settings"]["read_size"]


@pytest.mark.measured  # under a sanitizer, too few images are decoded for a prediction
def test_without_a_list_the_workers_vary_and_files_are_written(shards, tmp_path):
    cpu = str(min(os.sched_getaffinity(0)))
    done = feedbench("sweep", shards, "--duration", "1s", "--repeat", 1, "--csv", "points.csv",
                     "--cost-per-hour", 3, prefix=("taskset", "-c", cpu), cwd=tmp_path)
    saved, = (tmp_path / "results").glob("sweep-*.json")
    swept = json.loads(saved.read_text())
    assert swept["axes"] == [{"key": "workers", "flag": "--workers", "values": [1, 2]}]
    assert saved.with_suffix(".html").read_text().startswith("<!DOCTYPE html>")
    for shown in ("<- recommended", "Use --workers", "cost/1k", "shuffle buffer", "Predicted"):
        assert shown in done.stdout
    rows = list(csv.DictReader((tmp_path / "points.csv").read_text().splitlines()))
    assert [float(row["images_per_second"]) for row in rows] == pytest.approx(
        [point["rate"]["mean"] for point in swept["points"]])


def test_a_recommended_switch_is_spelled_as_run_takes_it(thumbnails):
    swept = sweep(thumbnails, "--until", "read", "--shuffle-shards=true,false", *QUICK)
    flags = swept["answer"][0].split(":")[0].split()[1:]
    repeated = run(thumbnails, "--until", "read", *flags)["workload"]
    assert repeated["shuffle_shards"] == swept["recommended"]["shuffle_shards"]


def test_a_terminal_of_80_columns_gets_every_column_unbroken(thumbnails, tmp_path):
    shown = on_terminal("sweep", thumbnails, "--workers", "1,2", "--read-size", "64KiB,1MiB",
                        *QUICK, "--image-size", 32, "--batch-size", 16, "-q",
                        "--cost-per-hour", 3, cwd=tmp_path, NO_COLOR="1")
    assert max(map(len, shown.splitlines())) <= 80
    for heading in ("images/s", "noise", "speed-up", "efficiency", "CPU/image", "p95 wait",
                    "memory", "cost/1k", "bottleneck"):
        assert heading in shown


def test_a_closed_pipe_loses_no_file(thumbnails, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["sweep", thumbnails, "--until", "read", "--queue-depth", "1..40", *QUICK,
             "--json", "s.json", "--csv", "s.csv", "-q"]
    done = subprocess.run([PROGRAM, *map(str, words)], stdout=writer, cwd=tmp_path, timeout=120)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE
    assert {path.name for path in tmp_path.iterdir()} == {"s.json", "s.html", "s.csv"}


def test_repeats_go_through_the_grid_forwards_and_backwards(shards):
    with fuse_bed(shards, log=True, direct_io=True) as bed:
        sweep(bed.path, "--until", "read", "--read-size", "60KiB,100KiB", "--epochs", 1,
              "--repeat", 3, "--interleave", 1)
        sizes = [event.size // 1024 for event in bed.events()
                 if event.offset == 0 and event.size in (60 * 1024, 100 * 1024)]
    assert sizes[::32] == [60, 100, 100, 60, 60, 100]


def test_every_epoch_of_a_timed_point_comes_from_storage(thumbnails):
    with fuse_bed(thumbnails) as bed:
        swept = sweep(bed.path, "--until", "read", "--workers", 1, "--duration", "2s",
                      "--repeat", 1)
        summary = swept["points"][0]["summary"]
        assert summary["epochs"] > 1
        assert bed.counts().read_bytes >= 0.95 * summary["bytes"]


def test_a_list_of_accelerators_may_begin_at_none(thumbnails):
    swept = sweep(thumbnails, "--accelerators", "0,1,2", "--step-time", "10ms", "--batch-size", 32,
                  "--until", "parse", *QUICK)
    known = [point["summary"]["accelerator_utilization"] is not None for point in swept["points"]]
    assert known == [False, True, True]
    assert swept["recommendation"]["rule"] == "target-utilization"
    assert swept["recommended"]["accelerators"] > 0


def test_an_interrupted_sweep_keeps_its_points_and_resumes(shards, tmp_path):
    saved, starts = tmp_path / "sweep.json", tmp_path / "starts"
    starts.touch()
    words = ["sweep", str(shards), "--until", "read", "--workers", "1,2,3", "--duration", "1s",
             "--repeat", "1", "--flush-command", f"echo >>{starts}", "--json", str(saved)]
    with subprocess.Popen([PROGRAM, *words], stdout=subprocess.PIPE, text=True) as process:
        wait_until(lambda: starts.stat().st_size >= 2, "the second point")
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    before = json.loads(saved.read_text())
    assert before["status"] == "interrupted" and 1 <= len(before["points"]) < 3

    refusal = feedbench(*words, "--resume", saved, "--batch-size", 7, status=2).stderr
    assert "batch_size" in refusal
    starts.write_text("")
    feedbench(*words, "--resume", saved)
    after = json.loads(saved.read_text())
    assert after["status"] == "complete" and len(after["points"]) == 3
    assert after["points"][0]["samples"] == before["points"][0]["samples"]
    assert starts.stat().st_size == 3 - len(before["points"])


def test_resuming_refuses_other_data_and_notes_another_host(thumbnails, tmp_path):
    flags = ("--until", "read", "--workers", 1, "--epochs", 1)
    earlier = sweep(thumbnails, *flags, "--repeat", 1)
    saved = tmp_path / "sweep.json"
    saved.write_text(json.dumps(earlier))
    more = (*flags, "--repeat", 2, "--resume", saved)
    copy = shutil.copytree(thumbnails, tmp_path / "copy")
    assert "that sweep had paths" in feedbench("sweep", copy, *more, status=2).stderr

    assert "began on" not in str(sweep(thumbnails, *more)["notes"])
    earlier["hosts"][0]["name"] = "node7"
    saved.write_text(json.dumps(earlier))
    assert "began on node7" in str(sweep(thumbnails, *more)["notes"])


CHECKPOINTS = ("--checkpoint-dir", ".", "--checkpoint-size", "1kB,2kB",
               "--checkpoint-interval", "1s")


@pytest.mark.parametrize("shared, change, cause", [
    (("--accelerators", "0,1", "--step-time", "1ms"), ("--step-time", "2ms"), "step_time"),
    (("--workers", 1), ("--shuffle-buffer", 10000), "shuffle_buffer"),
    (("--workers", 1), ("--seed", 1), "varied_seed"),
    (("--workers", 1), ("--flush-command", "true"), "flushed"),
    (CHECKPOINTS, ("--checkpoint-dir", ".."), "checkpoint_dir"),
])
def test_resuming_refuses_a_change_that_the_first_workload_hides(thumbnails, tmp_path, shared,
                                                                 change, cause):
    saved, workload = tmp_path / "sweep.json", tmp_path / "workload.json"
    workload.write_text('{"until": "read", "seed": 1, "shuffle_buffer": 10000}')
    # Only timed points have their shuffle buffer trimmed and their seed varied.
    length = ("--duration", "500ms") if cause in ("shuffle_buffer", "varied_seed") else QUICK[:2]
    words = ("sweep", thumbnails, "-w", workload, *length, "--repeat", 1, "--json", saved)
    feedbench(*words, *shared)
    feedbench(*words, *shared, "--resume", saved)
    changed = dict(zip(shared[::2], shared[1::2])) | dict([change])
    done = feedbench(*words, *sum(changed.items(), ()), "--resume", saved, status=2)
    assert f"that sweep had {cause} " in done.stderr


@pytest.mark.heavy
def test_resuming_refuses_another_number_of_ranks(thumbnails, tmp_path):
    saved = tmp_path / "sweep.json"
    words = ("sweep", thumbnails, "--until", "read", "--workers", 1, *QUICK, "--json", saved,
             "--flush-command", "true")
    feedbench(*words, prefix=mpirun(2))
    feedbench(*words, "--resume", saved, prefix=mpirun(2))
    assert "had ranks 2" in feedbench(*words, "--resume", saved, status=2).stderr


def test_resuming_an_older_result_says_what_was_not_checked(thumbnails, tmp_path):
    flags = ("--until", "read", "--workers", 1, *QUICK)
    earlier = sweep(thumbnails, *flags)
    del earlier["conditions"], earlier["points"][0]["overrides"]
    saved = tmp_path / "sweep.json"
    saved.write_text(json.dumps(earlier))
    assert "not checked" in str(sweep(thumbnails, *flags, "--resume", saved)["notes"])


@pytest.mark.parametrize("words, cause", [
    (("--workers", ","), "--workers"),
    (("--workers", "8..1"), "least value first"),
    (("--workers", "1..100", "--batch-size", "1..100"), "10,000 settings"),
    (("--repeat", "1,2"), "--repeat takes one"),
    (("--ranks", "1,2"), "mpirun"),
    (("--accelerators", "0,1"), "with accelerators 1: --accelerators needs --step-time"),
    (("--batch-size", "1,1000000", "--image-size", "4096"), "with batch-size 1000000"),
    (("--target-utilization", "90%"), "needs emulated GPUs"),
    (("--csv", "-", "--json", "-"), "same place"),
])
def test_a_bad_grid_is_refused_before_any_run(shards, tmp_path, words, cause):
    mark = tmp_path / "ran"
    done = feedbench("sweep", shards, *words, "--flush-command", f"touch {mark}", status=2)
    assert cause in done.stderr
    assert not mark.exists()


def test_the_users_files_are_not_overwritten(shards, tmp_path):
    for name in ("notes.csv", "sweep.html"):
        (tmp_path / name).write_text("mine")
    feedbench("sweep", shards, "--csv", "notes.csv", status=2, cwd=tmp_path)
    done = feedbench("sweep", shards, "--workers", 1, "--until", "read", *QUICK,
                     "--json", "sweep.json", cwd=tmp_path)
    assert "the page was not written" in done.stderr
    assert {(tmp_path / name).read_text() for name in ("notes.csv", "sweep.html")} == {"mine"}


@pytest.mark.measured
@pytest.mark.retaken
def test_storage_that_one_worker_can_keep_up_with_needs_one_worker(shards):
    alone = run(shards, "--workers", 1, "--cache", "warm", "--shuffle-buffer", 0)["summary"]
    bandwidth = 0.4 * alone["bytes_per_second"]
    with fuse_bed(shards, bandwidth=bandwidth) as bed:
        swept = sweep(bed.path, "--workers", "1,2,4", "--duration", "2s", "--repeat", 1,
                      "--batch-size", 16)
    with by_the_clock():
        assert swept["recommended"] == {"workers": 1}
        assert swept["recommendation"]["bottleneck"] == "storage"
        assert swept["extrapolation"] == []
    record_bytes = swept["dataset"]["bytes"] / swept["dataset"]["records"]
    with by_the_clock():
        assert swept["points"][1]["rate"]["mean"] * record_bytes == pytest.approx(
            bandwidth, rel=0.08)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_fast_storage_needs_a_worker_for_each_core(shards):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    require(len(cpus) == 2, "this needs two CPUs")
    swept = sweep(shards, "--cache", "warm", "--duration", "1s",
                  prefix=("taskset", "-c", ",".join(map(str, cpus))))
    with by_the_clock():
        assert swept["recommended"] == {"workers": 2}
        assert swept["recommendation"]["bottleneck"] == "cpu"
    noisy = any(point["rate"]["high"] > 1.5 * point["rate"]["mean"]
                for point in swept["points"][:2])
    with by_the_clock():
        assert [row["workers"] for row in swept["extrapolation"]] == ([] if noisy else [4, 8, 16])
