"""On storage with a known fault, the right finding appears, and following it helps."""

import pytest

from beds import fuse_bed
from clock import by_the_clock
from product import feedbench, generate, result

pytestmark = [pytest.mark.measured, pytest.mark.retaken]

READ = ("--until", "read", "--shuffle-buffer", 0, "--batch-size", 16)
TIMED = (*READ, "--epochs", 1, "--duration", "1s")


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("advise") / "shards", "--size", "64MB", "--shards", 8,
                    "--content", "random", "--record-size", "32kB")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("advise") / "files", "--format", "files", "--records",
                    600, "--classes", 4, "--record-size", "8kB")


@pytest.fixture
def measure(tmp_path):
    """Runs, and gives the bytes per second and the findings by id."""
    def measure(*arguments):
        feedbench("run", *arguments, "--json", tmp_path / "run.json")
        advice = result("advise", tmp_path / "run.json")
        return advice["summary"]["bytes_per_second"], {f["id"]: f for f in advice["findings"]}
    return measure


def follow(measure, name, *arguments):
    """The finding, the gain from its flags, and the findings with them."""
    before, findings = measure(*arguments)
    with by_the_clock():
        assert name in findings, list(findings)
    after, remaining = measure(*arguments, *findings[name]["try"].split())
    return findings[name], after / before, remaining


def test_a_deeper_queue_hides_latency(measure, shards):
    with fuse_bed(shards, latency=0.02, direct_io=True) as bed:
        finding, gain, remaining = follow(measure, "shallow-queue", bed.path, *TIMED,
                                          "--interleave", 1, "--queue-depth", 1)
    with by_the_clock():
        assert finding["level"] == "warn"
        assert 4 < gain <= 1.1 * finding["gain"]["ratio"]
        assert "shallow-queue" not in remaining


@pytest.mark.parametrize("limit, cause, least, most", [
    ({"latency": 0.15}, "latency", 1.8, 4.5),
    ({"bandwidth": 40e6}, "bandwidth", 0.8, 1.2),
])
def test_latency_is_told_from_bandwidth(measure, shards, limit, cause, least, most):
    with fuse_bed(shards, **limit) as bed:
        finding, gain, _ = follow(measure, "storage-bound", bed.path, *TIMED)
    with by_the_clock():
        assert finding["cause"] == cause
        assert least < gain < most


def test_larger_reads_help(measure, shards):
    with fuse_bed(shards, latency=0.01, direct_io=True) as bed:
        _, gain, remaining = follow(measure, "small-reads", bed.path, *TIMED, "--read-size", "4KiB")
    with by_the_clock():
        assert gain > 4
        assert "small-reads" not in remaining


def test_opening_ahead_helps_small_files_and_packing_helps_more(measure, files, shards):
    narrow = (*TIMED, "--interleave", 2, "--open-ahead", 0)
    with fuse_bed(files, open_latency=0.02) as bed:
        loose, findings = measure(bed.path, *narrow)
        _, gain, _ = follow(measure, "slow-opens", bed.path, *narrow)
    with fuse_bed(shards, open_latency=0.02) as bed:
        packed, remaining = measure(bed.path, *narrow)
    with by_the_clock():
        assert findings["small-files"]["level"] == "warn"
        assert gain > 3
        assert packed > 10 * loose
        assert "small-files" not in remaining


def test_eviction_brings_back_the_storages_own_speed(measure, shards):
    with fuse_bed(shards, bandwidth=100e6) as bed:
        finding, gain, remaining = follow(measure, "served-from-cache", bed.path, *READ,
                                          "--epochs", 3)
    with by_the_clock():
        assert finding["level"] == "high"
        assert gain < 0.6
        assert "served-from-cache" not in remaining


def test_a_slow_shard_is_named_and_need_not_hold_up_the_others(measure, shards):
    slow = sorted(shards.glob("train-*"))[3].name
    with fuse_bed(shards, direct_io=True) as bed:
        bed.fault("slow", slow, delay=0.4)
        finding, gain, _ = follow(measure, "slow-shards", bed.path, *TIMED, "--queue-depth", 1,
                                  "--readers", 1)
    with by_the_clock():
        assert slow in finding["message"]
        assert gain > 3


def test_a_well_fed_run_gets_no_alarm(measure, shards):
    with fuse_bed(shards, bandwidth=100e6) as bed:
        _, findings = measure(bed.path, *TIMED, "--accelerators", 1, "--step-time", "50ms")
    with by_the_clock():
        assert "accelerators-fed" in findings
        assert {finding["level"] for finding in findings.values()} <= {"info", "ok"}


@pytest.mark.parametrize("bandwidth, busy, limit", [(8e6, 0.5, "storage"),
                                                    (32e6, 1, "accelerator")])
def test_cached_epochs_in_the_shuffle_buffer_do_not_hide_a_starved_first(bandwidth, busy, limit,
                                                                         tmp_path):
    """The accelerator takes 16 MB/s, and the buffer holds all three epochs."""
    data = generate(tmp_path, "--size", "16MB", "--shards", 8, "--record-size", "20kB")
    with fuse_bed(data, bandwidth=bandwidth) as bed:
        first, *later = result("run", bed.path, "--until", "parse", "--epochs", 3, "--batch-size",
                               16, "--accelerators", 1, "--step-time", "20ms")["epochs"]
    with by_the_clock():
        assert first["accelerator_utilization"] == pytest.approx(busy, abs=0.15)
        assert [epoch["bottleneck"] for epoch in (first, *later)] == [limit, *["accelerator"] * 2]
