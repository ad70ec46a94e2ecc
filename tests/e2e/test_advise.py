"""`feedbench advise` on traces and results: verdicts, bad input, and the files that it writes."""

import json
import shutil
import subprocess
import sys

import pytest

from beds import require_program
from clock import by_the_clock
from product import ROOT, TRACES, feedbench, generate, result, run

STRACE = ("strace", "-f", "-ttt", "-T", "-y", "-s", "0", "--seccomp-bpf", "-e",
          "trace=%file,%desc,%process", "-o")


def alarms(document):
    return [each["id"] for each in document["findings"] if each["level"] in ("high", "warn")]


@pytest.fixture(scope="module")
def cached_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advise")
    data = generate(folder / "data", "--size", "4MB", "--shards", 4, "--content", "random")
    feedbench("run", data, "--until", "read", "--cache", "warm", "--json", folder / "run.json")
    return folder / "run.json"


@pytest.mark.parametrize("path, totals, verdict", [
    ("tf-healthy", (1, 16, 32, 308, 69_662_430), []),
    ("torch-files", (4, 800, 800, 1600, 87_728_373), ["small-files"]),
    ("text/torch-files.strace.gz", (4, 800, 800, 1600, 87_728_373), ["small-files"]),
    ("torch-unsharded", (4, 16, 64, 224, 139_324_860), ["duplicate-reads"]),
])
def test_sample_jobs_get_their_totals_and_verdicts(path, totals, verdict):
    advice = result("advise", TRACES / path)
    assert advice["kind"] == "advice"
    assert advice["summary"] == dict(zip(("processes", "files", "opens", "reads", "bytes"), totals))
    assert alarms(advice) == verdict


def test_the_text_shows_the_job_and_then_the_findings(tmp_path):
    text = feedbench("advise", TRACES / "torch-unsharded", cwd=tmp_path).stdout
    for part in ("16 files in /data/shards", "139 MB in 224 reads and 64 opens", "4 times over",
                 "sorted across", "4 processes", "(duplicate-reads)", "get_worker_info"):
        assert part in text
    assert "unknown" not in text
    assert not list(tmp_path.iterdir())


def test_a_job_that_mostly_computes_hears_that_first():
    first, second = result("advise", TRACES / "torch-files")["findings"]
    assert (first["id"], second["id"]) == ("io-not-the-limit", "small-files")
    assert 1 < second["gain"]["ratio"] < 1.05
    shown = feedbench("advise", TRACES / "torch-files").stdout
    assert f"at most {second['gain']['ratio'] - 1:.0%} faster" in shown


def test_thresholds_and_the_dataset_can_be_set():
    assert alarms(result("advise", TRACES / "torch-files", "--advise-small-file", "50kB")) == []
    assert "small-reads" in alarms(result("advise", TRACES / "tf-healthy",
                                          "--advise-small-read", "1MiB"))
    nothing = result("advise", TRACES / "tf-healthy", "--dataset", "/elsewhere")
    assert nothing["summary"]["files"] == 0
    assert alarms(nothing) == ["incomplete-trace"]


def test_results_and_traces_mix(cached_run):
    advice = result("advise", TRACES / "torch-unsharded", cached_run)
    sources = {each["id"]: each["source"] for each in advice["findings"]}
    assert sources["served-from-cache"] == str(cached_run)
    assert sources["duplicate-reads"] is None
    assert advice["findings"][0]["id"] == "duplicate-reads"
    assert advice["summary"]["files"] == 16


def test_saved_advice_can_be_judged_again(tmp_path):
    feedbench("advise", TRACES / "torch-files", "--json", tmp_path / "advice.json")
    assert alarms(result("advise", tmp_path / "advice.json")) == ["small-files"]
    assert alarms(result("advise", tmp_path / "advice.json", "--advise-small-file", "1kB")) == []


def test_a_page_in_a_folder_of_results_is_passed_over(cached_run, tmp_path):
    shutil.copy(cached_run, tmp_path)
    (tmp_path / "report.html").write_text("<!doctype html>")
    (tmp_path / "notes.txt").write_text("no trace")
    done = feedbench("advise", tmp_path)
    assert "served-from-cache" in done.stdout
    assert "notes.txt" in done.stderr and "report.html" not in done.stderr


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"),
    (b"some notes\n", "not a trace"),
    (b'{"name": "package"}', "not a feedbench result"),
    (b'{"schema": 1, "kind": "run", "summ', "line 1"),
    (b'{"schema": 99, "kind": "run"}', "newer feedbench"),
])
def test_a_bad_file_fails_alone_and_is_skipped_among_good_traces(tmp_path, content, cause):
    bad = tmp_path / "bad-file"
    bad.write_bytes(content)
    message = feedbench("advise", bad, status=1).stderr
    assert "bad-file" in message and cause in message
    done = feedbench("advise", bad, TRACES / "tf-healthy", "--json", "-")
    assert "bad-file" in done.stderr
    assert json.loads(done.stdout)["summary"]["bytes"] == 69_662_430
    assert alarms(json.loads(done.stdout)) == ["incomplete-trace"]


def test_names_in_a_trace_stay_text(tmp_path):
    log = tmp_path / "log"
    log.write_text('7 openat(AT_FDCWD, "/data/\\33[31m%n/a.tar", O_RDONLY) = 3\n'
                   '7 read(3, ""..., 4096) = 4096\n7 +++ exited with 0 +++\n')
    text = feedbench("advise", log).stdout
    assert "[31m%n" in text and "\033" not in text


def test_nothing_of_the_users_is_overwritten(cached_run, tmp_path):
    before = cached_run.read_bytes()
    assert "measurement" in feedbench("advise", cached_run, "--json", cached_run, status=2).stderr
    assert cached_run.read_bytes() == before

    workload = tmp_path / "job.json"
    command = ("advise", TRACES / "tf-healthy", "--write-workload", workload)
    feedbench(*command)
    feedbench(*command)
    edited = workload.read_text().replace("threads", "uring")
    workload.write_text(edited)
    feedbench(*command, status=2)
    assert workload.read_text() == edited


def test_a_workload_needs_traces(cached_run, tmp_path):
    done = feedbench("advise", cached_run, "--write-workload", tmp_path / "job.json", status=2)
    assert "needs traces" in done.stderr


@pytest.mark.parametrize("name", ["tf-healthy", "torch-files", "torch-unsharded"])
def test_a_derived_workload_repeats_the_jobs_opens_and_bytes(tmp_path, name):
    workload = tmp_path / "job.json"
    done = feedbench("advise", TRACES / name, "--write-workload", workload, "--json", "-")
    assert "could not tell" in done.stderr
    job = json.loads(done.stdout)["summary"]
    again = run(generate(tmp_path / "data", "-w", workload), "-w", workload)
    assert again["dataset"]["shards"] == job["files"]
    assert again["storage"]["opens"] == job["opens"]
    assert again["summary"]["bytes"] == pytest.approx(job["bytes"], rel=0.1)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("shuffle", [True, False])
def test_tracing_a_run_gives_its_shape_back(tmp_path, shuffle):
    require_program("strace")
    shape = {"read_size": 131072, "interleave": 3, "queue_depth": 1, "epochs": 2,
             "shuffle_shards": shuffle}
    (tmp_path / "original.json").write_text(json.dumps(shape))
    data = generate(tmp_path / "data", "--size", "48MB", "--shards", 24, "--content", "random",
                    "--record-size", "16kB")
    original = run(data, "-w", tmp_path / "original.json", "--engine", "threads", "--until", "read",
                   "--shuffle-buffer", 0, prefix=(*STRACE, tmp_path / "log"))

    workload = tmp_path / "derived.json"
    traced = result("advise", tmp_path / "log", "--write-workload", workload)
    # The trace also holds the peek at a few shards that tells their format.
    assert 0 <= traced["summary"]["bytes"] - original["summary"]["bytes"] < 100_000
    assert traced["summary"]["opens"] >= original["storage"]["opens"]
    derived = json.loads(workload.read_text())
    assert all(derived[key] == shape[key] for key in shape if key != "interleave"), derived
    with by_the_clock():  # files count as read at once where their times overlap
        assert derived["interleave"] == shape["interleave"]
    assert (derived["format"], derived["shards"]) == ("tfrecord", 24)
    assert derived["size"] == original["dataset"]["bytes"]

    again = run(generate(tmp_path / "again", "-w", workload), "-w", workload)
    assert again["summary"]["bytes"] == pytest.approx(original["summary"]["bytes"], rel=0.02)
    assert again["storage"]["reads"] == pytest.approx(original["storage"]["reads"], rel=0.05)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("fault", [
    "none", "small-reads", "random-reads", "duplicate-reads", "imbalance", "no-reshuffle",
    "single-reader", "workers-restarted"])
def test_a_traced_job_with_one_mistake_gets_that_finding(tmp_path, fault):
    require_program("strace")
    (tmp_path / "data").mkdir()
    for number in range(32):
        with open(tmp_path / "data" / f"shard-{number:02}.tar", "wb") as file:
            file.truncate(1 << 20)
    subprocess.run([*STRACE, tmp_path / "log", sys.executable, ROOT / "tests/e2e/traced_job.py",
                    tmp_path / "data", fault], check=True)
    advice = result("advise", tmp_path / "log", "--advise-slow-open", "1s")
    found = {each["id"] for each in advice["findings"] if each["level"] != "ok"}
    with by_the_clock():
        assert found == {fault} - {"none"}
