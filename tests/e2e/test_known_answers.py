"""Measurements against beds with a set speed, the kernel's counts and the study's figures.

Run with -s to see each error.
"""

import json
import os
import subprocess

import pytest

from beds import cpu_cgroup, fuse_bed
from clock import by_the_clock
from product import PROGRAM, generate, run

pytestmark = [pytest.mark.measured, pytest.mark.retaken]

ENGINES = pytest.mark.parametrize("engine", ["uring", "threads"])
UNSHUFFLED = ("--shuffle-buffer", 0)


def assert_within(tolerance, measured, known):
    print(f" [{measured:.6g} against {known:.6g}: {measured / known - 1:+.2%}]", end="")
    with by_the_clock():
        assert measured == pytest.approx(known, rel=tolerance)


@ENGINES
@pytest.mark.parametrize("cache", ["cold", "direct"])
def test_throughput_is_the_set_bandwidth_and_storage_is_the_limit(shards, engine, cache):
    with fuse_bed(shards, bandwidth=20e6) as bed:
        summary = run(bed.path, *UNSHUFFLED, "--engine", engine, "--cache", cache)["summary"]
    assert_within(0.03, summary["bytes_per_second"], 20e6)
    with by_the_clock():
        assert summary["bottleneck"] == "storage"


def test_slow_storage_is_named_though_the_shuffle_buffer_holds_the_whole_dataset(shards):
    with fuse_bed(shards, bandwidth=20e6) as bed:
        with by_the_clock():
            assert run(bed.path)["summary"]["bottleneck"] == "storage"


def test_eviction_and_flushing_are_off_the_clock(shards):
    with fuse_bed(shards, bandwidth=40e6) as bed:
        summary = run(bed.path, "--until", "read", "--epochs", 2, "--evict-each-epoch",
                      "--flush-command", "sleep 0.5")["summary"]
    assert_within(0.03, summary["bytes_per_second"], 40e6)


@ENGINES
def test_latency_is_the_set_latency_and_prefetch_hides_it(shards, engine):
    flags = ("--until", "read", "--cache", "direct", "--engine", engine, "--read-size", "64KiB",
             "--duration", "1s")
    with fuse_bed(shards, latency=0.01, open_latency=0.05) as bed:
        one = run(bed.path, *flags, "--interleave", 1, "--queue-depth", 1, "--duration", "2s")
        bed.reset()
        many = run(bed.path, *flags)
        assert bed.counts().most_reads_at_once == many["storage"]["queue_depth"]["max"] == 40
    for result in one, many:
        assert_within(0.1, result["latency"]["read"]["p50_seconds"], 0.01)
    assert_within(0.1, many["latency"]["open"]["p50_seconds"], 0.05)
    assert_within(0.1, one["storage"]["queue_depth"]["mean"], 1)
    gain = many["summary"]["bytes_per_second"] / one["summary"]["bytes_per_second"]
    print(f" [prefetch gains {gain:.1f} times]", end="")
    with by_the_clock():
        assert gain >= 10


@pytest.mark.parametrize("until", ["read", "decode"])
def test_cpu_time_is_the_kernels_count(shards, until):
    """On FUSE, io_uring's kernel workers do the reading.

    The kernel also counts what is off the clock, so a very short run is subtracted on both sides.
    """
    def reported_and_counted(duration):
        process = subprocess.Popen(
            [PROGRAM, "run", bed.path, "--until", until, "--cache", "warm", "--duration", duration,
             "--batch-size", "8", "--shuffle-buffer", "0", "--json", "-"],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with process.stdout:
            summary = json.load(process.stdout)["summary"]
        _, process.returncode, usage = os.wait4(process.pid, 0)
        return summary["cpu_seconds"], usage.ru_utime + usage.ru_stime

    with fuse_bed(shards) as bed:
        _, short, long = map(reported_and_counted, ("100ms", "100ms", "6s"))
    assert_within(0.03, long[0] - short[0], long[1] - short[1])


def test_slow_decoding_is_the_cpu(shards):
    result = run(shards, *UNSHUFFLED, "--workers", 1, "--duration", "2s")
    with by_the_clock():
        assert result["summary"]["bottleneck"] == "cpu"
    stages = result["summary"]["cpu_ms_per_image_by_stage"]
    with by_the_clock():
        assert max(stages, key=stages.get) == "decode"


def test_a_quota_sets_the_workers_and_shows_as_throttling(shards):
    with cpu_cgroup(0.5) as cgroup:
        result = run(shards, *UNSHUFFLED, "--duration", "2s", prefix=cgroup.prefix)
    assert result["workload"]["workers"] == 1
    with by_the_clock():
        assert result["host_load"]["throttled_share"] > 0.5
        assert result["summary"]["bottleneck"] == "cpu"
    assert_within(0.1, result["summary"]["cores_used"], 0.5)


def test_a_slow_accelerator_sets_the_pace(shards):
    summary = run(shards, "--accelerators", 2, "--step-time", "100ms", "--batch-size", 8,
                  *UNSHUFFLED)["summary"]
    with by_the_clock():
        assert summary["bottleneck"] == "accelerator"
        assert summary["accelerator_utilization"] > 0.97
    assert_within(0.05, summary["images_per_second"], 160)


@pytest.mark.parametrize("loaders", ["one", "each"])
def test_storage_at_half_the_demand_halves_utilization(tmp_path, loaders):
    data = generate(tmp_path, "--content", "random", "--size", "40MB", "--record-size", "100kB",
                    "--shards", 40)
    with fuse_bed(data, bandwidth=16e6) as bed:
        result = run(bed.path, "--until", "parse", "--cache", "direct", "--accelerators", 2,
                     "--step-time", "25ms", "--batch-size", 4, "--loaders", loaders, *UNSHUFFLED,
                     "--interleave", 1, "--read-size", "64KiB")
    assert_within(0.06, result["summary"]["accelerator_utilization"], 0.5)
    with by_the_clock():
        assert result["summary"]["bottleneck"] == "storage"
    stalls = result["accelerators"]
    with by_the_clock():
        assert stalls["stall_seconds_by_cause"]["storage"] > 0.8 * stalls["stall_seconds"]


def test_the_shuffle_buffers_stock_does_not_pass_for_storage_that_keeps_up(shards):
    with fuse_bed(shards, bandwidth=20e6) as bed:
        result = run(bed.path, "--until", "parse", "--accelerators", 1, "--step-time", "22.7ms",
                     "--batch-size", 8)
    assert_within(0.06, result["summary"]["accelerator_utilization"], 0.5)
    with by_the_clock():
        assert result["summary"]["bottleneck"] == "storage"
        assert any("using up the shuffle buffer" in note for note in result["notes"])


def test_automatic_workers_settle_at_what_storage_can_feed(shards):
    with fuse_bed(shards, bandwidth=20e6) as bed:
        result = run(bed.path, *UNSHUFFLED, "--workers", "auto", "--cache", "direct", "--duration",
                     "3s")
    with by_the_clock():
        assert result["pipeline"]["workers_settled"] == 1


@pytest.mark.heavy
@pytest.mark.parametrize("model, images_per_second, megabits_per_second", [
    ("resnet50", 2941, 2680), ("alexnet", 7095, 6370), ("vgg16", 1590, 1440)])
def test_the_paced_workloads_draw_the_published_traffic(shards, model, images_per_second,
                                                        megabits_per_second):
    summary = run(shards, "-w", f"isilon-c4140-{model}", "--until", "parse", "--cache", "warm",
                  "--duration", "12s")["summary"]
    with by_the_clock():
        assert summary["bottleneck"] == "accelerator"
    assert_within(0.03, summary["steady"]["images_per_second"], images_per_second)
    assert_within(0.03, summary["steady"]["bytes_per_second"] * 8e-6, megabits_per_second)
