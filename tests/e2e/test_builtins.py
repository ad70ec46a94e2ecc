"""Every built-in workload generates its data, runs on it, and verifies it."""

import json

import pytest

from beds import memory_cgroup
from product import BUILTINS, feedbench, generate, manifest, result, run

BASE_BYTES = 30e6  # of the process, which a prediction for so small a run may miss


def small(name):
    """Records keep their own size, except that unet3d's are a tenth of it."""
    if name.startswith("mlperf-unet3d"):
        return "--records", 4, "--record-size", "15MB", "--record-deviation", "7MB"
    return "--records", 6


@pytest.mark.parametrize("name", BUILTINS)
def test_a_builtin_runs_on_what_it_generates(name, tmp_path):
    written = manifest(generate(tmp_path, "-w", name, *small(name)))
    workload = json.loads(feedbench("workloads", name).stdout)
    assert workload["description"] and workload["source"]
    outcome = run(tmp_path, "-w", name)
    summary = outcome["summary"]
    # A sample of tokens is its sequence and the token that follows, of four bytes each.
    read = (written["records"] * (workload["sequence_length"] + 1) * 4
            if workload["format"] == "tokens" else written["bytes"])
    assert (summary["images"], summary["bytes"]) == (written["records"], read)
    if name.startswith("mlperf"):
        assert "Unofficial" in workload["description"]
        assert (outcome["mlperf"]["unofficial"], outcome["mlperf"]["size_met"]) == (True, False)
    assert result("verify", tmp_path, "-w", name)["intact"]


@pytest.mark.parametrize("flags, records", [
    (("-w", "mlperf-resnet50", "--records", 2600), [1251, 1251, 98]),
    (("-w", "mlperf-resnet50", "--records", 2600, "--shards", 2), [1300, 1300]),
    (("-w", "mlperf-cosmoflow", "--records", 3, "--record-deviation", 0), [1, 1, 1])])
def test_mlperf_shapes_fix_the_samples_in_a_file(tmp_path, flags, records):
    written = manifest(generate(tmp_path, *flags, "--record-size", 100))
    assert [shard["records"] for shard in written["shards"]] == records


@pytest.mark.measured
def test_mlperfs_size_rule_counts_the_hosts_memory_in_a_container(tmp_path):
    generate(tmp_path, "-w", "mlperf-cosmoflow", "--records", 2)
    with memory_cgroup(1 << 30) as cgroup:
        outcome = run(tmp_path, "-w", "mlperf-cosmoflow", prefix=cgroup.prefix)
    assert outcome["mlperf"]["least_dataset_bytes"] == 5 * outcome["hosts"][0]["memory_bytes"]


def test_segmentation_keeps_its_sides_and_sizes_batches_to_the_budget(tmp_path):
    workload = ("-w", "segmentation-small")
    generate(tmp_path, *workload, "--records", 40)
    pictures = result("verify", tmp_path)["description"]["pictures"]
    assert 256 <= pictures["short_side"]["min"] and pictures["long_side"]["max"] <= 2048
    assert pictures["long_side"]["max"] > 3 * pictures["long_side"]["min"]
    roomy, tight = (run(tmp_path, *workload, "--batch-memory", budget)["summary"]
                    for budget in ("128MiB", "32MiB"))
    assert roomy["images"] == tight["images"] == 40
    assert 2 * roomy["batches"] < tight["batches"] < 40


@pytest.mark.heavy
@pytest.mark.measured
@pytest.mark.parametrize("name, size", [
    ("mlperf-unet3d", "1.5GB"), ("mlperf-cosmoflow", "300MB"), ("mlperf-retinanet", "200MB"),
    ("segmentation-small", "60MB"), ("torchvision-webdataset", "150MB")])
def test_a_builtin_stays_within_its_predicted_memory(name, size, tmp_path):
    outcome = run(generate(tmp_path, "-w", name, "--size", size), "-w", name)
    predicted = outcome["pipeline"]["predicted_memory_bytes"]
    assert outcome["summary"]["peak_rss_bytes"] < 1.2 * predicted + BASE_BYTES
