"""One rank's trouble ends the job, with a message that names it."""

import os
import shutil
import signal

import pytest

from beds import fuse_bed, wait_until
from mpi_bed import HOST_NAMES, mpirun, ranks_of, require_mpi, running_job, two_hosts
from product import PROGRAM, feedbench

pytestmark = pytest.mark.heavy

# The others wait for the rank in trouble at the next step, and would run for ten minutes.
ENDLESS = ("--until", "parse", "--duration", "10m", "--accelerators", 1, "--step-time", "20ms",
           "--batch-size", 2, "--shuffle-buffer", 0, "--cache", "direct")


def errors_of(*arguments, **options):
    return " ".join(feedbench(*arguments, **options).stderr.split())


def wait_for_reading(bed, size=20e6):
    wait_until(lambda: bed.counts().read_bytes > size, "the run to be under way")


def test_ranks_with_different_workloads_do_not_start(shards):
    errors = errors_of("run", shards, ":", "-n", 1, PROGRAM, "run", shards, "--seed", 99,
                       prefix=mpirun(1), status=2)
    assert "rank 1 on" in errors and "seed is 99 here" in errors


def test_ranks_with_different_commands_do_not_hang(shards):
    errors = errors_of("workloads", ":", "-n", 1, PROGRAM, "run", shards, prefix=mpirun(1),
                       status=2)
    assert "give every rank the same command" in errors


def test_ranks_with_different_datasets_do_not_start(shards, tmp_path):
    for shard in sorted(shards.glob("train-*"))[:2]:
        shutil.copy(shard, tmp_path / f"other-{shard.name[6:11]}.tfrecord")
    errors = errors_of("run", shards, tmp_path, "--spread-paths", prefix=mpirun(2), status=1)
    assert "rank 1 on" in errors and "the dataset differs" in errors and "2 files" in errors


def test_generating_needs_one_folder_for_all(tmp_path):
    flags = ("--size", "1MB", "--record-size", "8kB", "--shards", 4)
    (tmp_path / "local").mkdir()
    errors = errors_of("generate", tmp_path / "shared", *flags, ":", "-n", 1, PROGRAM, "generate",
                       tmp_path / "local", *flags, prefix=mpirun(1), status=1)
    assert "rank 1 on" in errors and "same folder on every host" in errors
    assert "Resuming: 2 of 4" in errors_of("generate", tmp_path / "shared", *flags)


def test_a_path_that_one_rank_lacks_is_named(shards):
    errors = errors_of("run", shards, "/absent", "--spread-paths", prefix=mpirun(2), status=1)
    assert "rank 1 on" in errors and "/absent" in errors


def test_an_error_of_every_rank_is_given_once():
    errors = errors_of("run", "data", "--wrokers", 2, prefix=mpirun(4), status=2)
    assert errors.count("wrokers") == 1 and "rank 0" not in errors


def test_a_launcher_that_mpi_does_not_know_is_refused(shards):
    require_mpi()
    errors = errors_of("run", shards, status=2, env={
        **os.environ, "PMI_SIZE": "2", "OMPI_MCA_ess_singleton_isolated": "1",
        "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"})
    assert "the launcher started 2 ranks" in errors and "sees 1" in errors


@pytest.mark.parametrize("fault, status, words", [("eio", "failed", "EIO"),
                                                  ("hang", "stalled", "has not returned")])
def test_bad_storage_on_one_rank_ends_the_job(shards, fault, status, words):
    with two_hosts() as hosts, fuse_bed(shards) as bed:
        with running_job(mpirun(4, hosts=hosts), "run", shards, shards, shards, bed.path,
                         "--spread-paths", *ENDLESS, "--stall-timeout", "5s") as job:
            wait_for_reading(bed)
            bed.fault(fault)
            exit_status, errors, result = job.finish()
    assert exit_status == 1 and f"rank 3 on {HOST_NAMES[1]}: " in errors and words in errors, \
        errors
    assert result["status"] == status and result["partial"] and "rank 3" in result["error"]
    assert [rank["status"] for rank in ranks_of(result)] == ["interrupted"] * 3 + [status]


def test_a_mount_that_is_dead_from_the_start_ends_the_job(shards):
    with fuse_bed(shards) as bed:
        bed.fault("hang")
        errors = errors_of("run", shards, bed.path, "--spread-paths", "--stall-timeout", "5s",
                           prefix=mpirun(2), status=1, timeout=60)
    assert "rank 1 on" in errors and "has not returned" in errors


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_that_hangs_ends_the_job(shards, rank):
    with fuse_bed(shards) as bed:
        with running_job(mpirun(3), "run", bed.path, *ENDLESS, "--rank-timeout", "5s") as job:
            wait_for_reading(bed)
            os.kill(job.pid(rank), signal.SIGSTOP)
            exit_status, errors, result = job.finish()
    assert exit_status == 1 and f"rank {rank} on" in errors and "no heartbeat" in errors
    if rank != 0:
        assert result["partial"] and result["cluster"]["lost_ranks"] == [rank]
        assert [survivor["rank"] for survivor in ranks_of(result)] == [0, 1]


@pytest.mark.measured
@pytest.mark.parametrize("options", [(), ("--enable-recovery",)],
                         ids=["launcher-ends-the-rest", "launcher-lets-them-run"])
def test_a_killed_rank_leaves_a_partial_result(shards, options):
    with fuse_bed(shards) as bed:
        with running_job(mpirun(3, *options), "run", bed.path, *ENDLESS,
                         "--rank-timeout", "2s") as job:
            wait_for_reading(bed, 90e6)  # more than the ranks read ahead, so steps were taken
            os.kill(job.pid(1), signal.SIGKILL)
            _, errors, result = job.finish()
    assert "feedbench: rank 1 on" in errors
    assert result["partial"] and result["cluster"]["lost_ranks"] == [1]
    assert result["summary"]["images"] > 0


def test_a_signal_to_one_rank_interrupts_all(shards):
    with fuse_bed(shards) as bed, running_job(mpirun(2), "run", bed.path, *ENDLESS) as job:
        wait_for_reading(bed)
        os.kill(job.pid(1), signal.SIGINT)
        exit_status, errors, result = job.finish()
    assert exit_status == 128 + signal.SIGINT and "rank 1 on" in errors
    assert result["status"] == "interrupted" and len(ranks_of(result)) == 2
