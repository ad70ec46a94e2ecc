"""Commands on several ranks give one result, and the right one."""

import filecmp
import os
import shutil
import time

import pytest

from beds import fuse_bed, require, tmpfs, wait_until
from clock import by_the_clock
from mpi_bed import HOST_NAMES, mpirun, ranks_of, running_job, two_hosts
from product import feedbench, generate, result, run

pytestmark = pytest.mark.heavy

COUNTS = ("images", "skipped", "label_sum", "bytes", "checksum")
SMALL = ("--size", "4MB", "--record-size", "8kB")
LIGHT = ("--batch-size", 16, "--shuffle-buffer", 32)
PACED = ("--until", "parse", "--accelerators", 2, "--step-time", "5ms", *LIGHT)


def counts(summary):
    return {name: summary[name] for name in COUNTS}


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    """Three shards: uneven for two ranks, and too few for four."""
    return generate(tmp_path_factory.mktemp("three"), *SMALL, "--shards", 3)


@pytest.fixture(scope="module")
def hosts():
    with two_hosts() as pair:
        yield pair


@pytest.mark.parametrize("ranks", [2, 4])
def test_split_shards_give_the_counts_and_checksum_of_one_process(three, ranks):
    flags = (three, "--checksum", "--epochs", 2, *LIGHT)
    alone, job = run(*flags), run(*flags, prefix=mpirun(ranks))
    assert counts(job["summary"]) == counts(alone["summary"])
    assert list(map(counts, job["epochs"])) == list(map(counts, alone["epochs"]))
    assert all(epoch["complete"] for epoch in job["epochs"])
    assert job["latency"]["image"]["count"] == alone["latency"]["image"]["count"]
    assert (job["cluster"]["ranks"], job["cluster"]["hosts"]) == (ranks, 1)
    assert sum(rank["images"] for rank in ranks_of(job)) == job["summary"]["images"]
    assert [rank["bytes"] > 0 for rank in ranks_of(job)] == [True, True, True, False][:ranks]


def test_each_rank_can_read_every_shard(three):
    flags = (three, "--until", "parse", "--sharding", "all")
    images = run(*flags)["summary"]["images"]
    assert [rank["images"] for rank in ranks_of(run(*flags, prefix=mpirun(2)))] == [images] * 2


@pytest.mark.parametrize("ranks", [2, 4])
def test_meeting_at_each_step_survives_an_uneven_split(three, ranks):
    flags = (three, *PACED, "--epochs", 2, "--evict-each-epoch", "--checksum")
    job = run(*flags, prefix=mpirun(ranks))
    assert counts(job["summary"]) == counts(run(*flags)["summary"])
    assert job["accelerators"]["count"] == 2 * ranks


@pytest.mark.parametrize("eviction", [(), ("--evict-each-epoch",)], ids=["once", "each-epoch"])
def test_a_time_limit_ends_every_rank(three, eviction):
    job = run(three, *PACED, "--duration", "0.5s", *eviction, prefix=mpirun(4))
    assert job["status"] == "complete" and job["summary"]["seconds"] >= 0.5
    assert job["timeline"]["seconds"] == sorted(set(job["timeline"]["seconds"]))
    assert sum(epoch["images"] for epoch in job["epochs"]) == job["summary"]["images"]


def test_two_hosts_each_evict_and_give_their_own_figures(shards, hosts):
    flags = (shards, "--until", "parse", "--checksum", *LIGHT)
    alone = run(*flags, "--cache", "warm")
    job = run(*flags, prefix=mpirun(4, hosts=hosts))
    assert counts(job["summary"]) == counts(alone["summary"])
    assert [rank["host"] for rank in ranks_of(job)] == [*HOST_NAMES] * 2
    for host in job["hosts"]:
        assert host["cache"]["resident_share_at_start"] == 0
        assert host["summary"]["cache_hit_ratio"] < 0.02
        assert host["summary"]["images"] == sum(rank["images"] for rank in host["ranks"])


def test_a_host_whose_cache_served_it_is_named(shards, hosts):
    with tmpfs(64 << 20) as memory:
        shutil.copytree(shards, memory / "copy")
        job = run(shards, memory / "copy", "--spread-paths", "--until", "read",
                  prefix=mpirun(2, hosts=hosts))
    assert [round(host["summary"]["cache_hit_ratio"]) for host in job["hosts"]] == [0, 1]
    [finding] = [found for found in job["findings"] if found["id"] == "host-served-from-cache"]
    assert HOST_NAMES[1] in finding["message"] and HOST_NAMES[0] not in finding["message"]


def test_ranks_are_dealt_among_the_mounts(shards):
    with fuse_bed(shards) as first, fuse_bed(shards) as second:
        job = run(first.path, second.path, "--spread-paths", "--until", "read", prefix=mpirun(4))
        served = [first.counts().read_bytes, second.counts().read_bytes]
    assert [rank["path"] for rank in ranks_of(job)] == [str(first.path), str(second.path)] * 2
    assert len(job["hosts"][0]["mounts"]) == 2
    assert served == pytest.approx([job["dataset"]["bytes"] / 2] * 2, rel=0.15)


def test_the_server_is_flushed_once(three, tmp_path):
    log = tmp_path / "log"
    run(three, "--until", "read", "--flush-command", f"echo flushed >>{log}", prefix=mpirun(2))
    assert log.read_text() == "flushed\n"


def test_ranks_share_the_cores_and_are_warned_of_too_few(three):
    cpus = run(three, "--until", "read")["pipeline"]["cpus"]
    require(cpus >= 2, "this needs two CPUs")
    job = run(three, "--until", "read", prefix=mpirun(2))
    assert job["pipeline"]["cpus"] == cpus and not job["notes"]
    done = feedbench("run", three, "--until", "read", "--workers", 4,
                     prefix=mpirun(2, "--bind-to", "hwthread"))
    assert done.stderr.count("bound to 1 CPU, fewer than its 4 workers") == 1


def test_only_the_leader_speaks_and_writes(three, tmp_path):
    done = feedbench("run", three, "--until", "read", prefix=mpirun(2), cwd=tmp_path)
    assert done.stdout.count("Throughput") == 1 and "\033" not in done.stdout
    assert done.stderr.count("Result saved") == 1
    assert len(os.listdir(tmp_path / "results")) == 1
    listing = feedbench("workloads", prefix=mpirun(2)).stdout
    assert listing.split() == feedbench("workloads").stdout.split()


def test_a_job_generates_the_same_bytes_as_one_process(three, tmp_path, hosts):
    folder = generate(tmp_path / "data", *SMALL, "--shards", 3, prefix=mpirun(4, hosts=hosts))
    names = sorted(os.listdir(three))
    assert sorted(os.listdir(folder)) == names
    assert filecmp.cmpfiles(three, folder, names, shallow=False)[0] == names


def test_verify_finds_the_damage_that_one_process_finds(three, tmp_path, hosts):
    folder = shutil.copytree(three, tmp_path / "data")
    for shard in sorted(folder.glob("train-*"))[1:]:
        content = bytearray(shard.read_bytes())
        content[len(content) // 2] ^= 1
        shard.write_bytes(content)
    alone = result("verify", folder, status=1)
    job = result("verify", folder, status=1, prefix=mpirun(4, hosts=hosts))
    assert len(alone["damage"]) == 2
    assert (job["damage"], job["manifest"]) == (alone["damage"], alone["manifest"])
    assert job["summary"]["images"] == alone["summary"]["images"]


@pytest.mark.measured  # beside other tests, a step may end before its first image
def test_qualify_gives_one_result_and_leaves_nothing(tmp_path, hosts):
    job = result("qualify", tmp_path, "--duration", "5s", "--record-size", "8kB",
                 prefix=mpirun(2, hosts=hosts))
    assert job["status"] == "complete" and job["summary"]["images"] > 0
    assert tuple(host["name"] for host in job["hosts"]) == HOST_NAMES
    assert not os.listdir(tmp_path)


@pytest.mark.measured
@pytest.mark.retaken
def test_a_sweep_of_ranks_finds_where_the_storage_saturates(shards):
    # A rank has one read of 256 KiB in flight for 20 ms: 13 MB/s, so two take all there is.
    with fuse_bed(shards, bandwidth=22e6, latency=0.02) as bed:
        job = result("sweep", bed.path, "--ranks", "1,2,4", "--until", "read", "--cache", "direct",
                     "--interleave", 1, "--queue-depth", 1, "--read-size", "256KiB",
                     "--duration", "1s", "--repeat", 2, prefix=mpirun(4))
    rates = [point["summary"]["bytes_per_second"] for point in job["points"]]
    with by_the_clock():
        assert rates == pytest.approx([12e6, 22e6, 22e6], rel=0.15)
        assert job["saturation"]["ranks"] == 2


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_the_total_is_the_bandwidth_of_the_shared_storage(shards, ranks):
    with fuse_bed(shards, bandwidth=16e6) as bed:
        job = run(bed.path, "--until", "read", prefix=mpirun(ranks))
    with by_the_clock():
        assert job["summary"]["bytes_per_second"] == pytest.approx(16e6, rel=0.03)
        assert job["summary"]["bottleneck"] == "storage"


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("pacing", [(), ("--accelerators", 1, "--step-time", "10ms")],
                         ids=["free", "meeting"])
def test_a_slow_rank_is_named(shards, hosts, pacing):
    with fuse_bed(shards, bandwidth=5e6) as bed:
        job = run(shards, shards, shards, bed.path, "--spread-paths", "--until", "parse",
                  "--batch-size", 4, "--shuffle-buffer", 0, "--interleave", 1, *pacing,
                  prefix=mpirun(4, hosts=hosts))
    *quick, slow = ranks_of(job)
    if pacing:
        with by_the_clock():
            assert all(rank["meeting_seconds"] > 0.7 * slow["stall_seconds"] > 0.5
                       for rank in quick)
            assert all(rank["stall_seconds"] < 0.1 * slow["stall_seconds"] for rank in quick)
    else:
        with by_the_clock():
            assert all(rank["seconds"] < slow["seconds"] / 2 for rank in quick)
    [finding] = [found for found in job["findings"] if found["id"] == "straggler"]
    assert "ank 3" in finding["message"] and HOST_NAMES[1] in finding["message"]


@pytest.mark.measured
@pytest.mark.retaken
def test_waiting_for_a_rank_until_the_time_is_up_counts(shards):
    with fuse_bed(shards) as bed:
        bed.fault("slow", after=12, delay=3)
        job = run(shards, bed.path, "--spread-paths", "--until", "parse", "--cache", "direct",
                  "--interleave", 1, "--queue-depth", 1, "--read-size", "256KiB",
                  "--shuffle-buffer", 0, "--batch-size", 1, "--accelerators", 1, "--step-time",
                  "5ms", "--duration", "2s", prefix=mpirun(2))
    quick, slow = ranks_of(job)
    with by_the_clock():
        assert slow["stall_seconds"] > 1.5
        assert quick["meeting_seconds"] == pytest.approx(slow["stall_seconds"], abs=0.2)


@pytest.mark.measured
@pytest.mark.retaken
def test_meeting_across_hosts_leaves_the_accelerators_busy(three, hosts):
    job = run(three, *PACED, "--sharding", "all", "--duration", "2s", "--prefetch-batches", 32,
              prefix=mpirun(2, hosts=hosts))
    with by_the_clock():
        assert job["summary"]["accelerator_utilization"] > 0.97


@pytest.mark.measured
def test_waiting_burns_no_cpu(three, tmp_path):
    with running_job(mpirun(2), "run", three, "--until", "read", "--flush-command",
                     f"touch {tmp_path}/flushing; sleep 3") as job:
        wait_until((tmp_path / "flushing").exists, "the flush command")
        before = job.cpu_seconds(1)
        time.sleep(2)
        assert job.cpu_seconds(1) - before < 0.1
        assert job.finish()[0] == 0
