"""Telling a launcher from its absence. These need no MPI."""

import os
import shutil
import subprocess

import pytest

from product import PROGRAM, run


@pytest.fixture
def without_mpi(tmp_path):
    """Runs a copy of feedbench that has no feedbench-mpi beside it."""
    program = shutil.copy(PROGRAM, tmp_path)
    return lambda **variables: subprocess.run([program, "workloads"], capture_output=True,
                                              text=True, env={**os.environ, **variables})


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
], ids=["batch-script", "one-task", "mpirun-inside-slurm", "asked-for"])
def test_a_process_alone_needs_no_mpi(without_mpi, variables):
    done = without_mpi(**variables)
    assert done.returncode == 0 and "isilon-c4140" in done.stdout


def test_a_process_alone_is_a_job_of_one_rank(shards):
    result = run(shards, "--until", "read")
    assert result["cluster"] == {"ranks": 1, "launched_ranks": 1, "hosts": 1, "lost_ranks": [],
                                 "mpi": None}
    [host] = result["hosts"]
    assert host["summary"] == result["summary"]
    assert [rank["images"] for rank in host["ranks"]] == [result["summary"]["images"]]
