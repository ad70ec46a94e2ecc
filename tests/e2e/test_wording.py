"""Every command opens with its answer, and speaks the user's words."""

import json
import re
import shlex

import pytest

from product import STORED, TRACES, command_names, feedbench, generate, result
from reports import report, stored

JARGON = re.compile(r"\b(harness|paced|points?|stock|that starved|ramp-up|drain|settled)\b|effic\.|"
                    r"Isilon/C4140|loader-main", re.IGNORECASE)
QUICK = "--until read --epochs 1"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("wording") / "data", "--size", "2MB", "--shards", 4)


def own_words(page):
    """Without the ids of findings and the keys of settings, which are not for people alone."""
    return re.sub(r"^## (Findings|Setup)$.*?(?=^## |\Z)", "", page, flags=re.M | re.S)


def page_answer(folder, document):
    page = report(folder, document, name="out.md").read_text()
    return re.search(r"^\*\*(.*)\*\*$", page, re.MULTILINE)[1].replace("\\", "")


@pytest.mark.parametrize("command, status, answer", [
    ("run DATA --epochs 1", 0, r"This run delivered [\d,.]+ images/s"),
    (f"run DATA {QUICK} --cache warm", 0,
     r"This run delivered [\d,.]+ samples/s, mostly from the page cache, without decoding"),
    (f"run DATA {QUICK} --accelerators 2 --step-time 1ms --batch-size 200", 0, "Do not judge"),
    (f"run DATA {QUICK} --min-rate 1e11", 3, "FAIL: --min-rate"),
    (f"sweep DATA {QUICK} --workers 1,2 --repeat 1", 0,
     r"Use --workers \d: feedbench's own loader gives [\d,.]+ samples/s"),
    ("checkpoint . --size 1MB --saves 1", 0, "Saving stops the GPUs for"),
    ("verify DATA", 0, "The dataset is intact"),
    (f"compare {STORED}/results-1/sweep.json {STORED}/results-1/sweep.json", 0, ".*sweep.json"),
    (f"advise {TRACES}/torch-files", 0, "The first thing to fix: "),
    pytest.param("qualify . --duration 6s", 0, r"\., on .* reads ", marks=pytest.mark.heavy),
    pytest.param("qualify . --gpus 8 --gpu h100 --duration 1s", 3, "NOT PROVEN: this storage",
                 marks=pytest.mark.heavy),
], ids=lambda value: str(value).split()[0])
def test_the_terminal_and_the_page_open_with_one_sentence(tmp_path, data, command, status, answer):
    words = [data if word == "DATA" else word for word in command.split()]
    done = feedbench(*words, "--json", "result.json", status=status, cwd=tmp_path)
    first = done.stdout.splitlines()[0]
    assert re.match(answer, first) and first.endswith(".") and ". " not in first
    assert page_answer(tmp_path, tmp_path / "result.json") == first
    assert feedbench("report", "result.json", cwd=tmp_path).stdout == first + "\n"
    assert not JARGON.search(re.split("^Findings:", done.stdout, flags=re.M)[0] + done.stderr)


def test_the_findings_are_described_without_jargon():
    assert not JARGON.search(re.sub(r"`.*?`", "", feedbench("manual", "findings").stdout))


def test_the_other_commands_open_with_a_sentence(tmp_path):
    made = feedbench("generate", "data", "--size", "1MB", cwd=tmp_path).stdout
    assert re.match(r"Generated a dataset of .*B in data\.\n", made)
    listed = feedbench("workloads").stdout
    assert re.match(r"\d+ workloads are built in, and the default is isilon-c4140\.\n", listed)
    assert not JARGON.search(made + listed)


@pytest.mark.parametrize("busy, limit, words", [
    (0.97, "accelerator", "4 emulated GPUs were kept fed: 97% busy (90% needed), at "),
    (0.62, "storage", "4 emulated GPUs were not kept fed: 62% busy (90% needed), at "),
    (0.62, "harness", ", limited by feedbench's own reader threads."),
])
def test_a_run_with_gpus_says_whether_they_were_fed(tmp_path, busy, limit, words):
    run = stored("run")
    run["summary"] |= {"accelerator_utilization": busy, "bottleneck": limit}
    run["accelerators"] = {"count": 4, "steps": {"mean": 100}, "compute_seconds": 90,
                           "stall_seconds": 30}
    assert words in page_answer(tmp_path, run)
    page = (tmp_path / "out.md").read_text()
    assert "Time waiting for batches: 25%" in page and "Bottleneck, harness" not in page


def test_help_holds_no_jargon():
    for name in command_names():
        assert not JARGON.search(feedbench(name, "--help-all").stdout), name
        assert "\nExamples:\n" in feedbench(name, "--help").stdout


@pytest.mark.parametrize("kind", ["run", "sweep", "compare", "signoff"])
def test_a_page_adds_no_jargon_to_a_results_own_sentences(tmp_path, kind):
    document = {**stored(kind), "notes": [], "answer": ["An answer."], "blind_spots": []}
    page = report(tmp_path, document, name="out.md").read_text()
    assert not JARGON.search(own_words(page))


@pytest.mark.parametrize("command", ["run", "sweep --workers 1,2 --repeat 1"])
def test_what_was_not_decoded_is_not_called_images(tmp_path, data, command):
    done = feedbench(*command.split(), data, *"--until read --epochs 2 --json r.json".split(),
                     cwd=tmp_path)
    page = report(tmp_path, tmp_path / "r.json", name="out.md").read_text()
    compared = feedbench("compare", "r.json", "r.json", cwd=tmp_path).stdout
    for text in done.stdout.split("\nFindings:")[0], compared, own_words(page):
        assert "samples/s" in text and not re.search("image", text, re.IGNORECASE)
    assert json.loads((tmp_path / "r.json").read_text())["summary"]["images_per_second"] > 0


@pytest.mark.parametrize("container, fits", [
    ("tfrecord", None), ("files", "torchvision-folders"), ("webdataset", "torchvision-webdataset"),
    ("parquet", "torchvision-webdataset"), ("lmdb", "torchvision-folders"), ("tokens", "llm")])
def test_another_frameworks_data_names_the_workload_that_fits(tmp_path, container, fits):
    folder = generate(tmp_path / "data", "--format", container, "--size", "2MB", "--shards", 2)
    said = feedbench("run", folder).stderr
    assert re.findall(r"-w (\S+) reads as", said) == [fits] * bool(fits)
    chosen = feedbench("run", folder, "-w", fits or "isilon-c4140", "--duration", "0.5s")
    assert "reads as" not in chosen.stderr


def test_a_checkpoint_test_is_not_called_a_run(tmp_path):
    page = report(tmp_path, stored("run"), STORED / "results-1" / "checkpoint.json", name="out.md")
    assert "the other is of a test of checkpoints" in page.read_text()


@pytest.mark.heavy
@pytest.mark.measured
@pytest.mark.parametrize("size", [["--size", "30MB"], ["--size=30MB"]])
def test_a_sign_off_suggests_one_size(tmp_path, size):
    signed = result("qualify", tmp_path / "a --size b", *size,
                    *"--gpus 1 --step-time 100ms --batch-size 4 --duration 15s".split())
    words = shlex.split(signed["cache_caveat"]["command"])
    assert words[2].endswith("a --size b") and "30MB" not in " ".join(words)
    assert words.count("--size") == 1
