"""An unknown member silences a rule, so each one that the rules read must exist in real output."""

import json
import re

import pytest

from nfs_bed import nfs_run
from product import ROOT, TRACES, feedbench, generate, result, run

SOURCES = "\n".join(path.read_text() for path in (ROOT / "bench" / "advice").glob("[pr][ru]*.c"))
READS = set(re.findall(
    r'json_(?:get|number|string|equals|is_true)\(\s*(\w+),\s*"([^"]+)"', SOURCES))

# Where, in a document of each kind, the rules' variables point.
VARIABLES = {
    "run": {"run": "", "epoch": "epochs.0", "basis": "summary.prediction_basis.pytorch",
            "host": "hosts.0", "warmest": "hosts.0", "home": "hosts.0",
            "mount": "hosts.0.mounts.0", "rank": "hosts.0.ranks.0", "laggard": "hosts.0.ranks.0",
            "slowest": "storage.slowest_shards.0", "shard": "storage.slowest_shards.0"},
    "checkpoint": {"saving": "", "save": "saves.0"},
    "advice": {"trace": "", "process": "job.processes.0"},
    "sweep": {"sweep": "", "study": "", "axis": "axes.0", "point": "points.0",
              "chosen": "points.0"},
    "qualify": {"qualification": "", "cell": "read_grid.0", "best": "read_grid.0"},
}


def exists(node, path):
    for key in filter(None, path.split(".")):
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        if not isinstance(node, dict) or key not in node:
            return False
        node = node[key]
    return True


def missing(document):
    starts = VARIABLES[document["kind"]]
    paths = [f"{starts[variable]}.{path}" for variable, path in READS if variable in starts]
    assert paths
    return sorted(path for path in paths if not exists(document, path))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("advise") / "data", "--size", "2MB", "--shards", 4,
                    "--record-size", "8kB")


def test_every_variable_is_checked():
    checked = {name for starts in VARIABLES.values() for name in starts}
    assert {variable for variable, _ in READS} - {"finding", "doubt"} == checked


def test_a_run_has_what_the_rules_read(data, tmp_path):
    document = run(data, "--batch-size", 8, "--accelerators", 1, "--step-time", "30ms",
                   "--checkpoint-size", "1MB", "--checkpoint-interval", "50ms",
                   "--checkpoint-dir", tmp_path)
    (tmp_path / "train.py").write_text("def loader():\n    return [[0] * 8] * 20\n")
    real = run(data, "--using", f"{tmp_path}/train.py:loader")
    absent = set(missing(document)) & set(missing(real))
    assert [path for path in absent if not re.search(r"\.(nfs|objects)\b", path)] == []
    stages = set(re.findall(r'\{"(\w+)",\s+"--', SOURCES))
    assert stages == set(document["summary"]["cpu_ms_per_image_by_stage"])


def test_a_checkpoint_has_what_the_rules_read(tmp_path):
    assert missing(result("checkpoint", tmp_path, "--size", "1MB")) == [".hosts.1"]


def test_a_trace_has_what_the_rules_read():
    assert missing(result("advise", TRACES / "tf-healthy")) == []


def test_a_sweep_has_what_the_rules_read(data):
    assert missing(result("sweep", data, "--workers", "1,2", "--epochs", 1, "--repeat", 1,
                          "--batch-size", 8)) == []


@pytest.mark.heavy
def test_a_qualification_has_what_the_rules_read(tmp_path):
    assert missing(result("qualify", tmp_path, "--size", "20MB", "--duration", "15s")) == []


@pytest.mark.heavy
def test_a_run_on_nfs_has_what_the_rules_read_and_gets_their_findings(data):
    outcome, = nfs_run(data, ["feedbench run /mnt --until read --shuffle-buffer 0 --json -"],
                       mount_options="vers=4.1,rsize=32768")
    assert outcome.status == 0, outcome.stderr
    document = json.loads(outcome.stdout)
    assert [path for path in missing(document) if ".nfs." in path] == []
    found = {finding["id"]: finding["evidence"] for finding in document["findings"]}
    assert found["nfs-read-size"]["rsize"] == 32768
    assert found["nfs-read-ahead"]["read_ahead_bytes"] == 131072


def test_the_manual_has_a_row_for_every_rule_and_quotes_every_threshold():
    page = feedbench("manual", "findings").stdout
    rules = re.findall(r'\{"([a-z-]+)", "', (ROOT / "bench" / "advice" / "advice.c").read_text())
    assert sorted(re.findall(r"^\| `([a-z-]+)`:", page, re.MULTILINE)) == sorted(rules)
    thresholds = re.findall(r"^\| `--advise-([a-z-]+)`", page, re.MULTILINE)
    assert thresholds and [name for name in thresholds if f"*{name}*)" not in page] == []
    assert "20% (2 × *lost-time*)" in page and "{" not in page
