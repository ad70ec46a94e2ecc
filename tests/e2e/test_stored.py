"""Files that earlier versions wrote still open. Add to tests/data/stored, and change nothing."""

import json

import pytest

from product import STORED, feedbench, manifest, result
from schemas import schema, violations


def samples(*patterns):
    paths = sorted(path for pattern in patterns for path in STORED.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(STORED)))


def results(*kinds):
    return samples(*(f"results-*/{kind}.json" for kind in kinds))


def load(path):
    return json.loads(path.read_text())


def test_there_is_a_sample_of_each_kind_and_of_the_current_versions():
    members = schema("result")["properties"]
    folder = STORED / f"results-{members['schema']['const']}"
    assert {load(path)["kind"] for path in folder.iterdir()} == set(members["kind"]["enum"])
    assert (STORED / f"dataset-{schema('manifest')['properties']['version']['const']}").is_dir()


@results("*")
def test_a_result_fits_the_schema(path):
    assert violations("result", load(path)) == []


@results("*")
@pytest.mark.parametrize("ending", ["html", "md"])
def test_a_result_is_drawn(path, ending, tmp_path):
    page = tmp_path / f"page.{ending}"
    feedbench("report", path, "-o", page)
    assert load(path)["started"][5:10] in page.read_text()


@results("*")
def test_a_result_is_advised_on(path):
    assert [each["kind"] for each in result("advise", path)["inputs"]] == [load(path)["kind"]]


@results("run", "sweep", "qualify", "checkpoint")
def test_a_result_is_the_same_as_itself(path):
    comparison = result("compare", path, path)
    assert (comparison["verdict"], comparison["ratio"]) == ("same", 1)


@samples("workload-*.json", *(f"results-*/{kind}.json"
                              for kind in ("run", "verify", "sweep", "qualify")))
def test_a_workload_keeps_its_settings(path):
    stored = load(path).get("workload", load(path))
    assert violations("workload", stored) == []
    now = json.loads(feedbench("workloads", path).stdout)
    assert {key for key, value in stored.items() if now[key] != value} <= {"name"}
    again = result("run", STORED / "dataset-1", "-w", path, "--epochs", 1, "--repeat", 1)
    assert again["summary"]["images"] > 0 and again["workload"]["seed"] == stored["seed"]


@samples("dataset-*")
def test_a_dataset_matches_its_manifest(path):
    assert violations("manifest", manifest(path)) == []
    assert result("verify", path)["manifest"]["matches"]
