"""Telling a launcher from its absence. These need no MPI."""

import os
import shutil
import subprocess

import pytest

from product import PROGRAM, run


@pytest.fixture
def without_mpi(tmp_path, thumbnails):
    """Runs a copy of feedbench that has no feedbench-mpi beside it."""
    program = shutil.copy(PROGRAM, tmp_path)
    return lambda *words, **variables: subprocess.run(
        [program, *(words or ["verify", thumbnails, "--until=read"])], capture_output=True,
        text=True, stdin=subprocess.DEVNULL, cwd=tmp_path, env={**os.environ, **variables})


def test_feedbench_links_no_mpi_library():
    libraries = subprocess.run(["ldd", PROGRAM], capture_output=True, text=True).stdout
    assert "libc.so" in libraries and "libmpi" not in libraries


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launched_feedbench_without_mpi_refuses(without_mpi, variable):
    done = without_mpi(**{variable: "4"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "started 4 ranks" in done.stderr and "no MPI support" in done.stderr


@pytest.mark.parametrize("variables", [
    {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_PROCID": "0"},
    {"SLURM_STEP_NUM_TASKS": "1"},
    {"OMPI_COMM_WORLD_SIZE": "1", "SLURM_STEP_NUM_TASKS": "4"},
    {"SLURM_STEP_NUM_TASKS": "4", "FEEDBENCH_ALONE": "1"},
    {"SLURM_STEP_NUM_TASKS": "8", "PMI_SIZE": "8", "SLURM_PTY_PORT": "1", "SLURM_TASK_PID": "1"},
], ids=["batch-script", "one-task", "mpirun-inside-slurm", "asked-for", "interactive-shell"])
def test_a_process_alone_needs_no_mpi(without_mpi, variables):
    done = without_mpi(**variables)
    assert done.returncode == 0 and "601" in done.stdout


@pytest.mark.parametrize("words", ["--help", "--version", "run --help", "workloads"])
def test_what_one_rank_does_needs_no_others(without_mpi, words):
    first, second = (without_mpi(*words.split(), SLURM_STEP_NUM_TASKS="8", SLURM_PROCID=rank)
                     for rank in "01")
    assert (first.returncode, second.returncode, second.stdout) == (0, 0, "") and first.stdout


@pytest.mark.parametrize("hosts, cause", [
    ("localhost", "needs MPI support"), ("a,,b", "no host name"), ("-oProxy", "no host name"),
    ("node[1-4]", "list each"), ("a;b", "no host name")])
def test_hosts_that_cannot_be_started_are_refused(without_mpi, hosts, cause):
    done = without_mpi("run", ".", f"--hosts={hosts}")
    assert done.returncode == 2 and cause in done.stderr


def test_a_process_alone_is_a_job_of_one_rank(shards):
    result = run(shards, "--until", "read")
    assert result["cluster"] == {"ranks": 1, "launched_ranks": 1, "hosts": 1, "lost_ranks": [],
                                 "mpi": None}
    [host] = result["hosts"]
    assert host["summary"] == result["summary"]
    assert [rank["images"] for rank in host["ranks"]] == [result["summary"]["images"]]
