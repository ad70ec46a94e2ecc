"""What the commands write fits the published schemas, and what is wrong does not."""

import json
import signal
import subprocess

import pytest
from jsonschema import Draft202012Validator

from beds import fuse_bed, wait_until
from product import (DATA, PROGRAM, ROOT, STORED, TRACES, feedbench, generate, manifest, result,
                     unlisted_members)
from schemas import schema, violations

DAMAGED = DATA / "tfrecord" / "flipped-payload-00000-of-00001"
PAGES = "results", "flags", "workload-keys", "findings"


def check(document, kind):
    assert document["kind"] == kind
    assert unlisted_members(document) == set()
    assert violations("result", document) == []
    assert violations("workload", document.get("workload") or {}) == []


@pytest.mark.parametrize("name", ["workload", "result", "manifest"])
def test_a_schema_is_valid(name):
    Draft202012Validator.check_schema(schema(name))


@pytest.mark.parametrize("kind, path", [("schema", "docs/schemas/workload.schema.json"),
                                        ("result-schema", "docs/schemas/result.schema.json"),
                                        *((page, f"docs/reference/{page}.md")
                                          for page in PAGES)])
def test_a_written_file_is_that_of_its_table(kind, path):
    assert (ROOT / path).read_text() == feedbench("manual", kind).stdout, \
        f"run: build/feedbench manual {kind} >{path}"


def test_a_member_without_a_row_would_be_noticed():
    sweep = json.loads((STORED / "results-1" / "sweep.json").read_text())
    assert unlisted_members(sweep) == set()
    sweep["run"]["hosts"][0]["cpu"]["colour"] = sweep["points"][1]["rate"]["mode"] = None
    assert unlisted_members(sweep) == {"run.hosts[].cpu.colour", "points[].rate.mode"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("workloads/*.json")), ids=lambda path: path.stem)
def test_a_built_in_workload_fits_as_written_and_as_resolved(path):
    assert violations("workload", json.loads(path.read_text())) == []
    assert violations("workload", json.loads(feedbench("workloads", path.stem).stdout)) == []


@pytest.mark.parametrize("workload, is_valid", [
    ({"extends": "mlperf-unet3d", "workers": "auto", "duration": None}, True),
    ({"read_size": "1.5 MiB", "duration": "1m30s", "least_utilization": "90%"}, True),
    ({"read_size": 512, "duration": 0.25, "crop_area": [0.5, 1]}, True),
    ({"wrokers": 2}, False),
    ({"workers": 0}, False),
    ({"workers": 1.5}, False),
    ({"batch_size": None}, False),
    ({"read_size": "large"}, False),
    ({"duration": "5 parsecs"}, False),
    ({"cache": "tepid"}, False),
    ({"crop_area": [0.5]}, False),
    ({"least_utilization": 90}, False),
    ({"extends": "nothing"}, False),
], ids=str)
def test_the_schema_and_the_program_agree_on_a_workload(workload, is_valid, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(workload))
    feedbench("workloads", tmp_path / "mine.json", status=0 if is_valid else 2)
    assert (violations("workload", workload) == []) == is_valid


@pytest.mark.parametrize("flags", ["--format tfrecord --compression gzip", "--format webdataset",
                                   "--format files"])
def test_a_manifest_fits(flags, tmp_path):
    folder = generate(tmp_path / "data", "--records", 8, "--record-size", "4kB", *flags.split())
    assert violations("manifest", manifest(folder)) == []


@pytest.mark.parametrize("command", [
    "run",
    "run --until read --cache direct --engine threads",
    "run --until parse --epochs 2 --repeat 2 --checksum --cost-per-hour 3 --cache-limit 1MB",
    "run --until parse --accelerators 2 --step-time 5ms --batch-size 16 --min-utilization 1% "
    "--checkpoint-size 100kB --checkpoint-interval 20ms --checkpoint-dir .",
    "run -w mlperf-resnet50 --step-time 1ms --epochs 1",
    "verify",
    "sweep --until parse --workers 1,2 --repeat 2 --epochs 1",
    pytest.param("sweep --workers 1,2 --repeat 1 --duration 1s --target-rate 100",
                 marks=pytest.mark.heavy),
    pytest.param("qualify --duration 10s", marks=pytest.mark.heavy),
])
def test_a_result_fits(command, thumbnails):
    kind, *flags = command.split()
    check(result(kind, thumbnails, *flags), kind)


@pytest.mark.parametrize("command, status", [
    ("run", 1), ("run --on-error skip", 0), ("verify", 1),
    ("sweep --workers 1,2 --epochs 1 --repeat 1 --on-error skip", 0)])
def test_the_result_of_damaged_data_fits(command, status):
    kind, *flags = command.split()
    check(result(kind, DAMAGED, *flags, status=status), kind)


@pytest.mark.parametrize("command, read_bytes", [
    ("run --epochs 100", 1e6),
    ("verify", 1e5),
    ("sweep --until read --workers 1,2 --epochs 1 --repeat 100", 10e6),
    pytest.param("qualify --duration 20s", 20e6, marks=pytest.mark.heavy),
])
def test_an_interrupted_result_fits(command, read_bytes, thumbnails, tmp_path):
    """A study writes nothing before its first measurement, so it is left to read for longer."""
    kind, *flags = command.split()
    with fuse_bed(thumbnails, bandwidth=max(read_bytes / 3, 1e6)) as bed:
        process = subprocess.Popen([PROGRAM, kind, bed.path, *flags, "--json", "-"], cwd=tmp_path,
                                   stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        wait_until(lambda: bed.counts().read_bytes > read_bytes, "the reading to get on")
        process.send_signal(signal.SIGINT)
        document = json.loads(process.communicate(timeout=60)[0])
    assert document["partial"]
    check(document, kind)


@pytest.mark.parametrize("kind", ["run", "sweep", "qualify"])
def test_a_comparison_fits(kind):
    path = STORED / "results-1" / f"{kind}.json"
    check(result("compare", path, path), "compare")


@pytest.mark.parametrize("path", ["stored/results-1/run.json", "traces/torch-files",
                                  "traces/text/torch-files.strace.gz"])
def test_advice_fits(path):
    check(result("advise", DATA / path), "advice")


def test_a_workload_that_a_command_writes_fits(thumbnails, tmp_path):
    for command, path in ("verify", thumbnails), ("advise", TRACES / "torch-files"):
        feedbench(command, path, "--write-workload", tmp_path / command)
        assert violations("workload", json.loads((tmp_path / command).read_text())) == []


@pytest.mark.parametrize("kind, place, value, is_valid", [
    ("run", "summary.something_new", [1], True),
    ("run", "summary.cache_hit_ratio", None, True),
    ("run", "summary.cache_hit_ratio", 50, False),
    ("run", "summary.images", "100", False),
    ("run", "summary.bottleneck", "network", False),
    ("run", "kind", "walk", False),
    ("verify", "intact", "yes", False),
    ("sweep", "run.summary.seconds", "1s", False),
    ("qualify", "measurements.pipeline.images_per_second", "many", False),
    ("compare", "verdict", "better", False),
    ("advice", "summary.reads", 0.5, False),
])
def test_the_result_schema_allows_additions_but_no_wrong_type(kind, place, value, is_valid):
    parent = document = json.loads((STORED / "results-1" / f"{kind}.json").read_text())
    *keys, last = place.split(".")
    for key in keys:
        parent = parent[key]
    parent[last] = value
    assert (violations("result", document) == []) == is_valid
