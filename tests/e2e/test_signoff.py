"""`qualify` with a target: yes or no for a cluster, on beds whose answer is known."""

import bz2
import json
import os
import shlex
import signal
import subprocess

import pytest

from beds import fuse_bed, hold_at_run, require_program, unprivileged_user, wait_until
from clock import by_the_clock
from mpi_bed import HOST_NAMES, hosts_prefix, two_hosts
from product import PROGRAM, ROOT, feedbench, generate, result, run

# A GPU that wants 1,000 samples of 10 kB a second, and so needs 9 MB/s to be 90% busy.
SMALL = ("--record-size", "10kB", "--batch-size", 50, "--step-time", "50ms", "--read-size", "32KiB",
         "--interleave", 2)
NEED = 9e6
JOBS = {path.stem: json.loads(path.read_text()) for path in ROOT.glob("workloads/jobs/*.json")}


def sign_off(folder, *arguments, status, **options):
    """The result, and its checks by id."""
    signed = result("qualify", folder, *arguments, status=status, **options)
    assert (signed["verdict"] == "pass") == (status == 0)
    return signed, {check["id"]: check for check in signed["checks"]}


def fio_rate(check, way):
    output = subprocess.check_output([*shlex.split(check["fio"]), "--output-format=json"])
    return json.loads(output)["jobs"][0][way]["bw_bytes"]


def verdicts(checks):
    return [check["verdict"] for check in checks.values()]


@pytest.mark.parametrize("flags, cause", [
    ("--gpus 8 --gpu b200", "only for V100, A100, H100. Give the time"),
    ("--gpus 8 --gpu h100 --job bert", "is not one of"),
    ("--gpus 8 --gpu h100 -w segmentation-small", "--step-time"),
    ("--gpus 8", "as in --gpu h100"),
    ("--gpu h100 --job llm", "--gpus 32"),
    ("--gpus 2 --nodes 4 --gpu h100", "more --nodes than --gpus"),
    ("--gpus 8 --gpu h100 --job llm -w mlperf-unet3d", "not both"),
    ("--gpus 8 --model 8B --checkpoint-size 1GB", "not both"),
    ("--gpus 8 --gpu h100 --checkpoint-interval 1h", "checkpoint's size"),
    ("--gpus 8 --gpu h100 --min-rate 5", "leave out"),
])
def test_a_target_that_is_unclear_is_refused(tmp_path, flags, cause):
    assert cause in feedbench("qualify", tmp_path / "new", *flags.split(), status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("job", JOBS)
def test_a_jobs_own_workload_has_one_of_its_sourced_paces(job):
    workload = json.loads(feedbench("workloads", JOBS[job]["workloads"][0]).stdout)
    paces = JOBS[job]["gpus"].values()
    assert all(pace["source"] for pace in paces)
    assert workload["batch_size"] / workload["step_time"] in [
        pytest.approx(pace["batch_size"] / pace["step_seconds"], rel=1e-3) for pace in paces]


def test_a_run_takes_its_pace_from_a_gpu(thumbnails):
    quick = (thumbnails, "--until", "read", "--duration", "10ms")
    workload = run(*quick, "--gpu", "H100")["workload"]
    assert [workload[key] for key in ("accelerators", "batch_size", "step_time")] == [1, 400, 0.224]
    workload = run(*quick, "--gpu", "a100", "--accelerators", 2, "--batch-size", 40)["workload"]
    assert [workload[key] for key in ("accelerators", "batch_size", "step_time")] == [2, 40, 0.0435]
    feedbench("run", *quick, "--gpu", "h100", "--step-time", "1s", status=2)
    feedbench("sweep", *quick, "--gpu", "h100", "--batch-size", "8,16", status=2)


def test_what_there_was_no_time_for_is_named_and_not_proven(tmp_path):
    signed, checks = sign_off(tmp_path, "--gpus", 32, "--gpu", "h100", "--nodes", 4, "--job",
                              "resnet50", "--model", "llama3-70b", "--tier", "best",
                              "--duration", "1s", status=3)
    assert signed["verdict"] == "unproven" and not list(tmp_path.iterdir())
    assert all("--duration" in check["reason"] for check in signed["checks"])
    assert {name: check["needed"] for name, check in checks.items()} == pytest.approx({
        "node-read": 1.474e9, "cluster-read": 5.897e9, "checkpoint-save": 978.4e9 / 90,
        "checkpoint-restore": 978.4e9 / 540, "tier-read": 40e9, "tier-write": 20e9}, rel=1e-3)


def test_a_folder_that_cannot_be_written_proves_nothing(tmp_path):
    with unprivileged_user() as user:
        signed, _ = sign_off(tmp_path, "--gpus", 1, "--gpu", "b200", "--job", "retinanet",
                             "--checkpoint-size", "1MB", status=3, prefix=user.prefix)
    assert [check["id"] for check in signed["checks"] if "not writable" in check["reason"]] == [
        "node-read", "cluster-read", "opens", "checkpoint-save", "checkpoint-restore"]


def test_an_interrupt_proves_nothing_and_leaves_nothing(tmp_path):
    starts, saved = tmp_path / "starts", tmp_path / "signed.json"
    command = [PROGRAM, "qualify", tmp_path / "new", "--gpus", 1, *SMALL, "--size", "2MB",
               "--checkpoint-size", "1MB", "--json", saved, *hold_at_run(1, starts)]
    with subprocess.Popen(list(map(str, command))) as process:
        wait_until(lambda: starts.stat().st_size, "the first run")
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    signed = json.loads(saved.read_text())
    assert [check["verdict"] for check in (signed, *signed["checks"])] == ["unproven"] * 5
    assert not (tmp_path / "new").exists()


@pytest.mark.measured
@pytest.mark.retaken
def test_one_client_proves_a_cluster_only_by_meeting_all_of_its_need(tmp_path):
    with fuse_bed(tmp_path, bandwidth=50e6) as bed:
        for gpus, nodes, expected in ((2, 2, ["pass", "pass"]), (16, 8, ["pass", "unproven"]),
                                      (16, 2, ["fail", "fail"])):
            signed, checks = sign_off(bed.path, "--gpus", gpus, "--nodes", nodes, *SMALL,
                                      "--duration", "9s", status=0 if gpus == 2 else 3)
            assert checks["cluster-read"]["needed"] == pytest.approx(gpus * NEED, rel=0.02)
            assert bool(signed["cache_caveat"]) == (expected[0] == "pass")
            with by_the_clock():
                assert verdicts(checks) == expected
                assert checks["node-read"]["measured"] == pytest.approx(50e6, rel=0.15)
    assert signed["answer"][0].startswith("NO: this storage does not carry 16 GPUs on 2 nodes")
    assert "fuse.bed" in signed["answer"][0] and "rw" in signed["mount"]["options"]
    assert not list(tmp_path.iterdir())


@pytest.mark.measured
@pytest.mark.retaken
def test_checkpoints_pass_only_whole_and_within_the_pause(tmp_path):
    with fuse_bed(tmp_path, write_bandwidth=40e6) as bed:
        for size, interval, nodes, expected in (("10MB", "20s", 1, "pass"),
                                                ("1GB", "1m", 1, "fail"),
                                                ("1GB", "4m", 4, "unproven"),
                                                ("1TB", "1000h", 1, "unproven")):
            _, checks = sign_off(bed.path, "--gpus", 8, "--nodes", nodes, "--checkpoint-size", size,
                                 "--checkpoint-interval", interval, "--duration", "4s",
                                 status=0 if expected == "pass" else 3)
            with by_the_clock():
                assert checks["checkpoint-save"]["verdict"] == expected
                assert checks["checkpoint-save"]["measured"] == pytest.approx(40e6, rel=0.2)
    assert not list(tmp_path.iterdir())


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_the_commands_of_a_failed_check_repeat_it(tmp_path):
    require_program("fio")
    with fuse_bed(tmp_path, bandwidth=20e6, write_bandwidth=100e6) as bed:
        _, checks = sign_off(bed.path, "--gpus", 4, *SMALL, "--checkpoint-size", "20MB",
                             "--checkpoint-interval", "1s", "--duration", "10s", status=3)
        generating, running = (shlex.split(line)[1:] for line in checks["node-read"]["commands"])
        feedbench(*generating)
        repeated = result(*running, status=3)["summary"]["bytes_per_second"]
        saving, = (shlex.split(line)[1:] for line in checks["checkpoint-save"]["commands"])
        saved = result(*saving)["summary"]["save"]["bytes_per_second"]
        fio = [fio_rate(checks["node-read"], "read"), fio_rate(checks["checkpoint-save"], "write")]
    with by_the_clock():
        assert [repeated, saved, *fio] == pytest.approx([20e6, 100e6] * 2, rel=0.25)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_slow_opens_fail_a_job_of_small_files(tmp_path):
    with fuse_bed(tmp_path, open_latency=0.02) as bed:
        _, checks = sign_off(bed.path, "--gpus", 1, "--job", "retinanet", *SMALL, "--open-ahead", 0,
                             "--duration", "14s", status=3)
    assert checks["opens"]["needed"] == pytest.approx(850)
    with by_the_clock():
        assert verdicts(checks) == ["fail"] * 3 and checks["opens"]["measured"] < 110


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_hosts_that_miss_their_own_nodes_need_fail_a_larger_cluster(tmp_path):
    with fuse_bed(tmp_path, bandwidth=30e6) as bed, two_hosts() as hosts:
        for gpus, nodes, expected in ((2, 2, "pass"), (8, 8, "unproven"), (12, 4, "fail")):
            signed, checks = sign_off(bed.path, "--gpus", gpus, "--nodes", nodes, *SMALL,
                                      "--duration", "10s", "--hosts", ",".join(HOST_NAMES),
                                      prefix=hosts_prefix(hosts), status=0 if gpus == 2 else 3)
            with by_the_clock():
                assert verdicts(checks) == ["pass", expected]
    assert signed["target"]["clients"] == 2 and "--hosts" in checks["cluster-read"]["commands"][1]


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_a_client_that_is_slower_than_its_storage_does_not_blame_it(tmp_path):
    """One core unpacks bzip2 at some 15 MB/s, and the GPUs want 72."""
    made = generate(tmp_path / "made", "--size", "4MB", "--shards", 1, "--record-size", "10kB")
    packed = bz2.compress(next(made.glob("train-*")).read_bytes())
    data = tmp_path / "data"
    data.mkdir()
    for shard in range(40):
        (data / f"train-{shard:02}.tfrecord.bz2").write_bytes(packed)
    one_core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    signed = result("qualify", data, "--gpus", 8, "--nodes", 1, "-w", "isilon-c4140", *SMALL[2:],
                    "--duration", "25s", status=0, prefix=one_core)
    assert "left it unchecked" in " ".join(signed["notes"])
    assert "--until fetch" in signed["checks"][0]["commands"][1]
    qualified = result("qualify", data, "--duration", "15s", prefix=one_core)
    with by_the_clock():
        assert "with no byte checked, the storage gave" in " ".join(qualified["answer"])
        assert qualified["accelerators"][0]["storage"]["count"] > 0
