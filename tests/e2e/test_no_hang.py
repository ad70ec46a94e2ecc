"""Every command, with its Nth store call hanging or failing, or its Nth allocation failing."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

import beds
from product import BUILD, PROGRAM, feedbench, generate, manifest, result, run

TINY = ("--records", 12, "--record-size", "5kB", "--shards", 2, "--content", "random")
READING = ("--until", "parse", "--engine", "threads", "--json", "result.json")
COMMANDS = {
    "generate": ("generate", "new", *TINY),
    "run": ("run", "DATA", *READING, "--epochs", 2, "--evict-each-epoch"),
    "run-limited": ("run", "DATA", *READING, "--cache", "warm", "--cache-limit", "40kB"),
    "run-saving": ("run", "DATA", *READING, "--accelerators", 1, "--step-time", "40ms",
                   "--batch-size", 2, "--checkpoint-dir", ".", "--checkpoint-size", "100kB",
                   "--checkpoint-interval", "100ms"),
    "run-blocking": ("run", "DATA", "--until", "parse", "--reading", "blocking", "--json",
                     "result.json"),
    "checkpoint": ("checkpoint", ".", "--size", "200kB", "--writers", 2, "--saves", 1, "--json",
                   "result.json"),
    "verify": ("verify", "DATA", *READING),
    "sweep": ("sweep", "DATA", *READING, "--workers", "1,2", "--repeat", 2, "--epochs", 1),
}
RECORDS = {"run": 24, "run-limited": 12, "run-blocking": 12, "verify": 12}
Outcome = namedtuple("Outcome", "number status errors struck folder")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("tiny"), *TINY)


def attempt(words, tiny, folder, kind, number):
    folder = folder / f"{kind}-{number}"
    folder.mkdir()
    timeout = "300ms" if kind == "hang" else "0"
    # Abandoned threads keep their memory on purpose.
    variables = {"FEEDBENCH_FAULT": f"{kind}:{number}"}
    if kind in ("hang", "signal"):
        variables["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        variables["TSAN_OPTIONS"] = os.environ.get("TSAN_OPTIONS", "") + ":report_thread_leaks=0"
    command = [BUILD / "tests/beds/feedbench_faulty", "--stall-timeout", timeout]
    command[1:1] = [tiny if word == "DATA" else str(word) for word in words]
    done = subprocess.run(command, cwd=folder, env={**os.environ, **variables}, timeout=60,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace")
    return Outcome(number, done.returncode, done.stdout, "fault: struck" in done.stdout, folder)


def outcomes(words, tiny, folder, kind, most):
    """With each call spoilt in turn or, where there are over MOST, evenly spaced ones."""
    sound = attempt(words, tiny, folder, "memory" if kind == "memory" else "fail", 0)
    assert sound.status == 0, sound.errors
    calls = int(re.search(r"fault: (\d+) calls", sound.errors)[1])
    numbers = sorted({1 + (2 * i + 1) * calls // (2 * most) for i in range(most)})
    with ThreadPoolExecutor(8 if kind in ("hang", "signal") else 2) as pool:
        all_ = pool.map(lambda number: attempt(words, tiny, folder, kind, number), numbers)
        struck = [outcome for outcome in all_ if outcome.struck]
    assert struck
    return struck


def assert_nothing_false(name, outcome, tiny):
    """What succeeds is right, and what failed to generate can be resumed."""
    if name == "generate":
        if outcome.status != 0:
            generate(outcome.folder / "new", *TINY)
        assert manifest(outcome.folder / "new") == manifest(tiny), outcome
    elif name in RECORDS and outcome.status == 0 and (outcome.folder / "result.json").exists():
        summary = json.loads((outcome.folder / "result.json").read_text()).get("summary", {})
        assert summary.get("images", RECORDS[name]) == RECORDS[name], outcome


def some_and_all(some, every):
    return pytest.mark.parametrize("most", [some, pytest.param(every, marks=pytest.mark.heavy)])


@some_and_all(3, 1000)
@pytest.mark.parametrize("name", COMMANDS)
def test_a_hung_call_ends_as_a_stall(tiny, tmp_path, name, most):
    for outcome in outcomes(COMMANDS[name], tiny, tmp_path, "hang", most):
        assert outcome.status == 1, outcome
        assert "warning: storage is stalled: " in outcome.errors, outcome
        assert re.search("has not returned for .*--stall-timeout", outcome.errors), outcome
        assert_nothing_false(name, outcome, tiny)


@some_and_all(4, 1000)
@pytest.mark.parametrize("name", COMMANDS)
def test_a_failed_call_is_named_or_harmless(tiny, tmp_path, name, most):
    for outcome in outcomes(COMMANDS[name], tiny, tmp_path, "fail", most):
        assert outcome.status in (0, 1), outcome
        assert outcome.status == 0 or "Input/output error" in outcome.errors, outcome
        assert_nothing_false(name, outcome, tiny)


@some_and_all(6, int(os.environ.get("FEEDBENCH_ALLOCATIONS", 100)))
@pytest.mark.parametrize("name", COMMANDS)
def test_a_failed_allocation_is_no_crash(tiny, tmp_path, name, most):
    for outcome in outcomes(COMMANDS[name], tiny, tmp_path, "memory", most):
        assert outcome.status in (0, 1, 2), outcome
        assert_nothing_false(name, outcome, tiny)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["generate", "sweep", "verify"])
def test_one_ctrl_c_ends_a_hung_command(tiny, tmp_path, name):
    for outcome in outcomes(COMMANDS[name], tiny, tmp_path, "signal", 8):
        assert outcome.status == 128 + signal.SIGINT, outcome


def test_a_sweep_keeps_the_points_before_a_stall(tiny, tmp_path):
    last = outcomes(COMMANDS["sweep"], tiny, tmp_path, "hang", 4)[-1]
    kept = json.loads((last.folder / "result.json").read_text())
    assert kept["partial"] and kept["points"]


@pytest.mark.heavy
@pytest.mark.parametrize("kind, status", [("hang", 1), ("signal", 128 + signal.SIGINT)])
def test_qualify_ends_wherever_storage_hangs(tiny, tmp_path, kind, status):
    """Its runs last for a time, so its calls cannot be counted; these spread over its steps."""
    words = ("qualify", "scratch", "--duration", "10s", "--json", "result.json")
    with ThreadPoolExecutor(5) as pool:
        for outcome in pool.map(lambda number: attempt(words, tiny, tmp_path, kind, number),
                                (2, 9, 40, 150, 400)):
            assert outcome.struck and outcome.status == status, outcome


def test_generate_needs_no_rename(tiny, tmp_path):
    outcome = attempt(COMMANDS["generate"], tiny, tmp_path, "norename", 0)
    assert outcome.status == 0, outcome
    made = outcome.folder / "new"
    assert sorted(os.listdir(made)) == sorted(os.listdir(tiny))
    assert manifest(made) == manifest(tiny) and result("verify", made)["intact"]


def test_a_refused_submit_is_no_stall(tiny):
    forbid = (BUILD / "tests/beds/forbid", "io_uring_enter", "--")
    if run(tiny, "--until", "read")["summary"]["engine"] != "uring":
        return  # this kernel has no io_uring to refuse anything
    done = feedbench("run", tiny, "--until", "read", "--engine", "uring", prefix=forbid, status=1,
                     timeout=20)
    assert "refused io_uring_enter" in done.stderr and "--engine threads" in done.stderr


def test_a_pause_is_no_stall(tiny, tmp_path):
    with beds.fuse_bed(shutil.copytree(tiny, tmp_path / "data"), latency=0.05) as bed:
        with subprocess.Popen([PROGRAM, "run", bed.path, "--until", "read", "--cache", "direct",
                               "--duration", "4s", "--stall-timeout", "2s", "--json", "-"],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            while bed.counts().reads < 20 and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGSTOP)
            time.sleep(2.5)
            process.send_signal(signal.SIGCONT)
            output, errors = process.communicate(timeout=60)
    assert json.loads(output)["status"] == "complete" and "stalled" not in errors
