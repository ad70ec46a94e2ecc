"""The hit ratio is right on every filesystem and for every user, or it is unknown."""

import json
import math
import os
import shutil
from contextlib import ExitStack

import pytest

from beds import forbid, fuse_bed, memory_cgroup, tmpfs, unprivileged_user, xfs
from nfs_bed import as_user, nfs_run
from product import feedbench, generate, manifest, run

READ = ("--until", "read")
TOLERANCE = 0.03


def cache_share(folder, share):
    """Leaves about that share of the shards cached, and returns the share of the bytes."""
    paths = sorted(folder.glob("train-*"))
    cached = paths[:round(share * len(paths))]
    for path in paths:
        with open(path, "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            if path in cached:
                file.read()
    return sum(path.stat().st_size for path in cached) / sum(path.stat().st_size for path in paths)


def lru_hit_ratio(share):
    """For whole shards, reshuffled each epoch."""
    return share + (1 - share) * math.log(1 - share)


def hit_ratios(result):
    return [epoch["cache_hit_ratio"] for epoch in result["epochs"]]


@pytest.fixture(scope="module")
def many_shards(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("many"), "--content", "random", "--size", "64MB",
                    "--record-size", "20kB", "--shards", 512)


@pytest.mark.measured
@pytest.mark.parametrize("filesystem, who", [
    ("disk", "owner"), ("disk", "old kernel"), ("disk", "stranger"), ("disk", "no io_uring"),
    ("fuse", "owner"), ("fuse", "old kernel"),
    pytest.param("xfs", "owner", marks=pytest.mark.heavy),
    pytest.param("xfs", "stranger", marks=pytest.mark.heavy),
])
def test_the_hit_ratio_is_the_share_that_was_cached(shards, filesystem, who):
    with ExitStack() as beds:
        folder = shards
        if filesystem == "fuse":
            folder = beds.enter_context(fuse_bed(shards)).path
        if filesystem == "xfs":
            folder = shutil.copytree(shards, beds.enter_context(xfs()) / "data")
        missing_call = {"old kernel": "cachestat", "no io_uring": "io_uring_setup"}.get(who)
        prefix = forbid(missing_call) if missing_call else ()
        if who == "stranger":
            prefix = beds.enter_context(unprivileged_user()).prefix
        for share in 0, 0.5, 1:
            cached = cache_share(folder, share)
            summary = run(folder, *READ, "--cache", "keep", prefix=prefix)["summary"]
            assert summary["cache_hit_ratio"] == pytest.approx(cached, abs=TOLERANCE)
        cold = run(folder, *READ, "--epochs", 2, prefix=prefix)
        assert cold["cache"]["resident_share_at_start"] == pytest.approx(0, abs=0.01)
        assert hit_ratios(cold) == pytest.approx([0, 1], abs=TOLERANCE)


@pytest.mark.heavy
def test_the_hit_ratio_is_right_on_nfs_for_root_and_for_a_stranger(tmp_path):
    data = generate(tmp_path, "--size", "8MB", "--shards", 8, "--content", "random")
    command = "feedbench run /mnt --until parse --shuffle-buffer 0 --json - --cache "
    evict_half = "feedbench run '/mnt/train-0000[0-3]*' --until read --cache-limit 1 >/dev/null"
    commands = [command + "cold --epochs 2", f"{evict_half}; {command} keep", command + "direct"]
    outcomes = nfs_run(data, commands + [as_user(each) for each in commands])
    assert [outcome.status for outcome in outcomes] == [0] * 6, outcomes
    results = [json.loads(outcome.stdout) for outcome in outcomes]
    made = manifest(data)
    half = sum(shard["bytes"] for shard in made["shards"][4:]) / made["bytes"]
    for cold, halved, direct in results[:3], results[3:]:
        assert hit_ratios(cold) + hit_ratios(halved) + hit_ratios(direct) == pytest.approx(
            [0, 1, half, 0], abs=TOLERANCE)
        assert direct["summary"]["label_sum"] == made["label_sum"]
        assert cold["storage"]["nfs"]["bytes"] == pytest.approx(made["bytes"], rel=TOLERANCE)
        assert cold["storage"]["nfs"]["mean_round_trip_seconds"] > 0
        assert cold["hosts"][0]["mounts"][0]["nfs"]["rsize"] > 0


def test_a_stranger_on_fuse_gets_null_and_the_reason(thumbnails):
    with fuse_bed(thumbnails) as bed, unprivileged_user() as user:
        result = run(bed.path, *READ, prefix=user.prefix)
    assert result["summary"]["cache_hit_ratio"] is None
    assert result["epochs"][0]["fetched_bytes"] is None
    assert result["cache"]["reason"]


@pytest.mark.measured
@pytest.mark.parametrize("flags, epochs", [
    ("--cache cold", [0, 1, 1]), ("--cache warm", [1, 1, 1]), ("--cache direct", [0, 0, 0]),
    ("--evict-each-epoch", [0, 0, 0])])
def test_the_bed_serves_what_is_reported_as_fetched(shards, flags, epochs):
    with fuse_bed(shards) as bed:
        result = run(bed.path, *READ, "--epochs", 3, *flags.split())
        served = bed.counts().read_bytes - ("warm" in flags) * manifest(shards)["bytes"]
    assert hit_ratios(result) == pytest.approx(epochs, abs=TOLERANCE)
    assert result["summary"]["fetched_bytes"] == pytest.approx(
        served, abs=TOLERANCE * manifest(shards)["bytes"])


@pytest.mark.measured
def test_loaders_that_share_shards_fetch_them_once(shards):
    with fuse_bed(shards, bandwidth=50e6) as bed:
        summary = run(bed.path, *READ, "--accelerators", 4, "--step-time", "1ms", "--loaders",
                      "each", "--sharding", "all")["summary"]
        served = bed.counts().read_bytes
    assert summary["cache_hit_ratio"] == pytest.approx(1 - served / summary["bytes"], abs=TOLERANCE)


def test_a_run_served_from_cache_says_so_at_the_top(thumbnails):
    with tmpfs() as folder:
        shutil.copytree(thumbnails, folder / "data")
        lines = feedbench("run", folder / "data", *READ, "--cache-limit", "1MB").stdout.splitlines()
    assert any("page cache served 100%" in line for line in lines[:3])
    assert any("--cache-limit may have no effect" in line for line in lines)
    direct = feedbench("run", thumbnails, *READ, "--cache", "direct")
    assert "page cache served" not in direct.stdout


@pytest.mark.measured
@pytest.mark.parametrize("share", [0.27, 0.5, 0.75])
def test_a_cache_limit_gives_the_hit_ratio_of_lru(many_shards, share):
    limit = round(share * manifest(many_shards)["bytes"])
    result = run(many_shards, *READ, "--epochs", 6, "--cache-limit", limit)
    first, *later = hit_ratios(result)
    assert first == pytest.approx(0, abs=TOLERANCE)
    assert sum(later) / len(later) == pytest.approx(lru_hit_ratio(share), abs=TOLERANCE)
    derived = result["cache"]["curve"]["hit_ratio"][round(100 * share)]
    assert derived == pytest.approx(sum(later) / len(later), abs=0.015)


def test_one_epoch_projects_the_hit_ratio_for_every_cache_size(many_shards):
    curve = run(many_shards, *READ)["cache"]["curve"]
    assert curve["projected"]
    assert curve["hit_ratio"] == pytest.approx(
        [lru_hit_ratio(percent / 100) for percent in range(100)] + [1], abs=0.05)


@pytest.mark.measured
def test_a_dataset_larger_than_memory_is_fetched_again(tmp_path):
    data = generate(tmp_path, "--content", "random", "--size", "400MB", "--shards", 100)
    with memory_cgroup(80_000_000) as cgroup:
        result = run(data, *READ, "--epochs", 2, prefix=cgroup.prefix)
    assert hit_ratios(result)[1] < 0.1


def test_the_flush_command_runs_before_each_eviction(thumbnails, tmp_path):
    result = run(thumbnails, *READ, "--epochs", 2, "--evict-each-epoch", "--flush-command",
                 "echo flushed | tee -a log", cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "flushed\n" * 2
    assert "flushed" not in json.dumps(result["workload"])


def test_a_flush_command_that_fails_ends_the_run(thumbnails):
    assert "status 3" in feedbench("run", thumbnails, "--flush-command", "exit 3", status=1).stderr
