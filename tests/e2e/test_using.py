"""`--using`: real loaders under the meter."""

import ast
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from beds import fuse_bed, wait_until
from clock import by_the_clock
from conda import conda_environment
from mpi_bed import mpirun
from product import PROGRAM, feedbench, generate, result, run

LOADERS = Path(__file__).with_name("known_loaders.py")
FILES = 240


def using(function, **values):
    sets = [word for name, value in values.items() for word in ("--set", f"{name}={value}")]
    return "--using", f"{LOADERS}:{function}", "--python", sys.executable, *sets


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("using"), "--format", "files", "--records", FILES,
                    "--classes", 4, "--record-size", "80kB")


def finding_ids(document):
    return [finding["id"] for finding in document["findings"]]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("loader", [using("plain"), using("Pool"), using("Pool", start="spawn")],
                         ids=["generator", "forked", "spawned"])
def test_each_pass_is_an_epoch_and_exited_workers_count(files, loader):
    measured = run(files, *loader, "--workers", 2, "--batch-size", 50, "--epochs", 2)
    summary, all_bytes = measured["summary"], measured["dataset"]["bytes"]
    assert (summary["images"], summary["batches"], summary["using"]) == (2 * FILES, 10, loader[1])
    assert [epoch["images"] for epoch in measured["epochs"]] == [FILES] * 2
    assert 1.999 * all_bytes < summary["bytes"] < 2 * all_bytes + 20e6  # a spawned worker imports
    assert summary["cpu_ms_per_image_by_stage"] is None


def test_rows_are_found_through_containers(files):
    assert run(files, *using("nested"))["summary"]["images"] == 7 + 3


def test_the_function_gets_the_keywords_that_it_declares(files, tmp_path):
    record = tmp_path / "record"
    run(files, *using("echo", record=record, n=3, on="true", size="(1, 2)", name="a b"),
        "--workers", 6, "--batch-size", 1, "--prefetch-batches", 4, "--seed", 9, "--accelerators",
        2, "--step-time", "1ms", "--loaders", "each")
    calls = sorted(map(ast.literal_eval, record.read_text().splitlines()), key=lambda c: c["rank"])
    assert calls == [dict(paths=[str(files)], workers=3, batch_size=1, prefetch=4, seed=9,
                          rank=rank, world_size=2, n=3, on=True, size=(1, 2), name="a b")
                     for rank in (0, 1)]


def test_data_that_only_the_loader_understands(tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.wav").write_bytes(os.urandom(5000))
    assert run(tmp_path, *using("plain"))["summary"]["images"] == 4


@pytest.mark.parametrize("flags, words", [
    (("--using", "torch"), "give pytorch, tensorflow or FILE.py:FUNCTION"),
    (("--using", "gone.py:loader"), "cannot read gone.py"),
    (using("lodaer"), "has no function lodaer; it has files_of, plain"),
    (using("faulty"), "needs fault: give --set fault=VALUE"),
    (using("plain", cpu=1), "no such parameter"),
    (using("plain", workers=1), "use --workers"),
    ((*using("plain"), "--set", "1"), "NAME=VALUE"),
    ((*using("plain"), "--python", "/no/python"), "with --python"),
    ((*using("plain"), "--cache", "direct"), "only with feedbench's own loader"),
    (("--set", "a=1"), "needs --using"),
])
def test_a_mistake_is_named_with_its_fix(files, flags, words):
    assert words in feedbench("run", files, *flags, status=2).stderr


def test_a_missing_framework_is_named_with_its_fix(files, tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec {sys.executable} -I -S "$@"\n')
    bare.chmod(0o755)
    told = feedbench("run", files, "--using", "pytorch", "--python", bare, status=2).stderr
    assert "cannot import torch" in told and "--python" in told and "Traceback" not in told


def test_no_file_can_name_code(files, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('the working folder was imported')")
    feedbench("run", files, *using("nested"), "--json", "first.json", cwd=tmp_path)
    again = run(files, "-w", tmp_path / "first.json", "--until", "read")
    assert again["summary"]["using"] == "feedbench" and again["loader"] is None
    (tmp_path / "workload.json").write_text(json.dumps({"using": f"{LOADERS}:plain"}))
    feedbench("run", files, "-w", tmp_path / "workload.json", status=2)
    (tmp_path / "again.json").write_text(json.dumps(again))
    assert "using" in feedbench("compare", "first.json", "again.json", cwd=tmp_path).stdout


@pytest.mark.parametrize("fault, status, words", [
    ("none", 0, []),
    ("raise", 1, ["Traceback", "in faulty", "raised ValueError: a bad sample"]),
    ("exit", 1, ["SystemExit: 7"]),
    ("kill", 1, ["lack of memory"]),
    ("hang", 1, ["in faulty", "--stall-timeout"]),
])
def test_a_failure_gives_its_cause_and_leaves_no_process(files, tmp_path, fault, status, words):
    record = tmp_path / "pids"
    record.touch()
    patience = ("--stall-timeout", "3s") * (fault == "hang")
    done = feedbench("run", files, *using("faulty", fault=fault, record=record), *patience,
                     "--json", "-", status=status)
    assert all(each in done.stderr for each in [*words, "a line on standard output"])
    assert json.loads(done.stdout)["summary"]["images"] == 1
    assert not any(map(is_alive, record.read_text().split()))


@pytest.mark.parametrize("ending, status", [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_no_process_outlives_feedbench(files, tmp_path, ending, status):
    record = tmp_path / "pids"
    record.touch()
    with subprocess.Popen([PROGRAM, "run", files, *using("faulty", fault="hang", record=record)],
                          cwd=tmp_path, start_new_session=True) as process:
        wait_until(lambda: len(record.read_text().split()) == 4, "the loader's processes")
        os.killpg(process.pid, ending)
    assert process.returncode == status
    wait_until(lambda: not any(map(is_alive, record.read_text().split())), "their end", 10)


def test_shared_pages_count_once(files):
    measured = run(files, *using("sharing", megabytes=60), "--workers", 4, "--duration", "1s")
    assert 60e6 < measured["summary"]["peak_rss_bytes"] < 120e6


@pytest.mark.parametrize("cache, hits", [("cold", [0, 1]), ("warm", [1, 1])])
def test_the_hit_ratio_on_a_disk_and_on_fuse(files, cache, hits):
    with fuse_bed(files) as bed:
        for path in files, bed.path:
            measured = run(path, *using("plain"), "--cache", cache, "--epochs", 2)
            assert measured["summary"]["cache_hit_ratio"] == pytest.approx(sum(hits) / 2, abs=0.05)


def test_a_sweep_varies_a_keyword_and_ends_with_what_to_paste(files, tmp_path):
    done = feedbench("sweep", files, *using("Pool", cpu_ms="0,2"), "--workers", 2, "--batch-size",
                     20, "--epochs", 1, "--repeat", 1, "--json", tmp_path / "sweep.json")
    swept = json.loads((tmp_path / "sweep.json").read_text())
    assert [point["label"] for point in swept["points"]] == ["cpu_ms 0", "cpu_ms 2"]
    cheap, costly = (point["summary"]["cpu_seconds"] for point in swept["points"])
    assert costly - cheap == pytest.approx(FILES * 2e-3, rel=0.4)
    for words in "--set cpu_ms=", "num_workers=2", "--cpus-per-task=", "--mem=1G", "--shm-size=1g":
        assert words in done.stdout


def test_a_sweep_of_workers_needs_a_function_that_takes_them(files):
    told = feedbench("sweep", files, *using("plain"), "--epochs", 1, status=2).stderr
    assert "takes no `workers`" in told


@pytest.mark.heavy
def test_ranks_share_the_dataset_and_their_figures_add_up(files):
    job = run(files, *using("plain", cpu_ms=2), "--batch-size", 10, "--accelerators", 1,
              "--step-time", "1ms", prefix=mpirun(2))
    assert job["summary"]["images"] == FILES
    assert job["summary"]["bytes"] == pytest.approx(job["dataset"]["bytes"], rel=0.01)
    assert job["summary"]["cpu_seconds"] == pytest.approx(FILES * 2e-3, rel=0.4)


@pytest.mark.heavy
@pytest.mark.parametrize("container", ["files", "webdataset", "tfrecord"])
def test_pytorch_delivers_every_sample(tmp_path, container):
    prefix = conda_environment("pytorch", "pytorch-cpu=2.10", "torchvision=*=cpu*", "pillow")
    data = generate(tmp_path, "--format", container, "--records", 64,
                    *("--shards", 4) * (container != "files"))
    measured = run(data, "--using", "pytorch", "--python", prefix / "bin" / "python", "--workers",
                   2, "--batch-size", 8, "--epochs", 2, "--dtype", "uint8", "--image-size", 32)
    assert [epoch["images"] for epoch in measured["epochs"]] == [64, 64]
    loader = measured["loader"]
    assert (loader["framework"], loader["batch_bytes"]) == ("pytorch", 8 * (3 * 32 * 32 + 8))


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("values, workers, bottleneck, cpu_ms", [
    ({"cpu_ms": 4}, 1, "cpu", 4), ({"main_ms": 4}, 2, "loader-main", 4)])
def test_a_known_cost_and_its_place_are_found(files, values, workers, bottleneck, cpu_ms):
    summary = run(files, *using("Pool", times=20, **values), "--workers", workers, "--batch-size",
                  20, "--cache", "warm", "--duration", "2s")["summary"]
    with by_the_clock():
        assert summary["cpu_ms_per_image"] == pytest.approx(cpu_ms, rel=0.1)
        assert summary["bottleneck"] == bottleneck


def test_what_spawned_workers_import_is_no_cache_hit(files):
    flags = (*using("Pool", start="spawn"), "--workers", 4, "--batch-size", 10)
    cold = run(files, *flags)
    assert cold["summary"]["bytes"] > 1.1 * cold["dataset"]["bytes"]
    assert cold["summary"]["cache_hit_ratio"] < 0.03
    assert "served-from-cache" not in finding_ids(cold)
    assert run(files, *flags, "--cache", "warm")["summary"]["cache_hit_ratio"] > 0.97


@pytest.mark.measured
@pytest.mark.retaken
def test_a_slow_start_of_the_workers_is_not_the_bottleneck(files):
    summary = run(files, *using("Pool", times=20, cpu_ms=4, hold=4), "--workers", 1, "--batch-size",
                  20, "--cache", "warm", "--duration", "5.3s")["summary"]
    with by_the_clock():
        assert summary["bottleneck"] == "cpu"


@pytest.mark.measured
@pytest.mark.retaken
def test_bursts_of_batches_do_not_bias_the_rate_behind_a_slow_mount(files):
    with fuse_bed(files, open_latency=0.05) as bed:
        measured = run(bed.path, *using("Pool"), "--workers", 4, "--batch-size", 12, "--duration",
                       "2.2s")
    with by_the_clock():
        assert measured["summary"]["steady"]["images_per_second"] == pytest.approx(80, rel=0.07)
        assert measured["summary"]["bottleneck"] == "storage"
        assert measured["loader"]["worker_time"]["storage"] > 0.85


@pytest.mark.measured
@pytest.mark.retaken
def test_the_pause_between_epochs_counts(files):
    measured = run(files, *using("Pool", delay=0.4), "--workers", 2, "--batch-size", 10, "--epochs",
                   3, "--accelerators", 1, "--step-time", "20ms", "--min-utilization", "90%",
                   status=3)
    with by_the_clock():
        assert measured["loader"]["epoch_pause_seconds"] == pytest.approx(0.4, abs=0.1)
        assert measured["summary"]["accelerator_utilization"] == pytest.approx(0.65, abs=0.07)
        assert "workers-restarted" in finding_ids(measured)


@pytest.mark.measured
@pytest.mark.retaken
def test_a_sweep_goes_past_the_cores_only_while_workers_wait(files):
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    flags = ("--batch-size", 4, "--duration", "500ms", "--repeat", 1, "--target-rate")
    with fuse_bed(files, open_latency=0.04) as bed:
        waiting = result("sweep", bed.path, *using("Pool"), *flags, 70, prefix=one_core)
    busy = result("sweep", files, *using("Pool", cpu_ms=10), *flags, 950, "--cache", "warm",
                  prefix=one_core)
    with by_the_clock():
        assert waiting["paste"]["workers"] == 4
        assert {each["level"] for each in waiting["findings"]
                if each["id"] == "storage-bound"} == {"info"}
        assert busy["paste"]["estimated_cores"] == pytest.approx(10, abs=2)
        # On a crowded host, workers that queue for the core do gain by more of them.
        if "crowded-host" not in finding_ids(busy):
            assert [point["settings"]["workers"] for point in busy["points"]] == [1]


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("limit, helps", [({"open_latency": 0.04}, True),
                                          ({"bandwidth": 4e6}, False)],
                         ids=["latency", "bandwidth"])
def test_a_sweep_and_its_findings_agree_on_whether_more_workers_help(files, limit, helps):
    with fuse_bed(files, **limit) as bed:
        swept = result("sweep", bed.path, *using("Pool"), "--batch-size", 2, "--workers", "2,4",
                       "--duration", "2s", "--repeat", 1)
    proposed = [int(finding["try"].split()[1]) for finding in swept["findings"]
                if (finding["try"] or "").startswith("--workers")]
    with by_the_clock():
        assert "storage-bound" in finding_ids(swept)
        assert "--interleave" not in str([finding["try"] for finding in swept["findings"]])
        assert ("will not help" in " ".join(swept["answer"])) != helps
        assert any(count > swept["recommended"]["workers"] for count in proposed) == helps


@pytest.mark.measured
@pytest.mark.parametrize("forgets", [False, True], ids=["hits-known", "hits-unknown"])
def test_what_a_loader_read_before_its_first_batch_cannot_pass_for_fast_storage(thumbnails,
                                                                                tmp_path, forgets):
    (tmp_path / "train.py").write_text(
        "import glob, os\n"
        "def loader(paths):\n"
        "    files = [open(name, 'rb') for name in glob.glob(paths[0] + '/train-*')]\n"
        "    held = [file.read() for file in files]\n"
        f"    for file in files * {forgets}:\n"
        "        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)\n"
        "    yield from ([each] * 8 for each in held)\n")
    with fuse_bed(thumbnails, bandwidth=3e6) as bed:
        done = feedbench("run", bed.path, "--using", f"{tmp_path}/train.py:loader", "--batch-size",
                         8, "--accelerators", 1, "--step-time", "20ms", "--min-utilization", "90%",
                         status=3)
    assert "read ahead before the first step" in " ".join(done.stdout.split())
