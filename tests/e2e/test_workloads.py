"""The built-in workloads and users' workload files."""

import json

import pytest

from product import BUILTINS, STORED, feedbench, generate


def resolved(name):
    return json.loads(feedbench("workloads", name).stdout)


def saved(folder, content, encoding="utf-8"):
    path = folder / "mine.json"
    path.write_bytes(content.encode(encoding))
    return path


@pytest.mark.parametrize("name", BUILTINS)
def test_a_builtin_is_listed_and_prints_as_a_file_that_loads(name, tmp_path):
    assert f"  {name} " in feedbench("workloads").stdout
    workload = resolved(name)
    assert resolved(saved(tmp_path, json.dumps(workload))) == workload


@pytest.mark.parametrize("model, rate", [("resnet50", 2941), ("alexnet", 7095), ("vgg16", 1590)])
def test_the_study_is_paced_to_its_published_rate(model, rate):
    workload = resolved(f"isilon-c4140-{model}")
    images_per_step = workload["accelerators"] * workload["batch_size"]
    assert images_per_step / workload["step_time"] == pytest.approx(rate, abs=0.1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("size", ['"512k"', '"512 KiB"', "524288", '"524288"'])
def test_encodings_and_spellings_give_the_same_workload(encoding, size, tmp_path):
    content = '{\r\n"read_size": %s,\r\n"extends": "isilon-c4140-vgg16"\r\n}\r\n' % size
    expected = resolved("isilon-c4140-vgg16") | {"name": "mine.json", "read_size": 524288}
    assert resolved(saved(tmp_path, content, encoding)) == expected


def test_numbers_in_quotes_are_numbers(tmp_path):
    workload = resolved(saved(tmp_path, '{"crop_area": ["0.5", "1"], "batch_size": "8"}'))
    assert (workload["crop_area"], workload["batch_size"]) == ([0.5, 1], 8)


def test_a_result_gives_its_workload(tmp_path):
    workload = resolved(STORED / "workload-1.json")
    result = {"schema": 1, "kind": "run", "workload": workload}
    assert resolved(saved(tmp_path, json.dumps(result))) == workload


@pytest.mark.parametrize("content, cause", [
    ('{"batch_sise": 1}', 'did you mean "batch_size"?'),
    ('{"batchSize": 1}', 'did you mean "batch_size"?'),
    ('{"seed": 1, "seed": 2}', '"seed"'),
    ('{"batch_size": 1, "batch-size": 2}', "repeated"),
    ('{"batch_size": true}', '"batch_size": found true, but expected a whole number'),
    ('{"batch_size": null}', '"batch_size": found null'),
    ('{"batch_size": 1.5}', "not a whole number"),
    ('{"batch_size": [1, 2]}', '"batch_size": found [1,2]'),
    ('{"cache": 1}', "cold, warm"),
    ('{"mean": [0.5, 0.5]}', "not 3 numbers"),
    ('{"seed": 9007199254740993}', "too large"),
    ('{"accelerators": 2}', "--step-time"),
    ('{"extends": "isilon-c4104"}', "did you mean isilon-c4140?"),
    ('{"extends": "mine.json"}', "not a built-in"),
    ('{"flush_command": "true"}', "give --flush-command on the command line"),
    ('{"checkpoint_dir": "/tmp"}', "give --checkpoint-dir on the command line"),
    ('{\n  "seed": 1\n  "epochs": 2\n}', "line 3, column 3"),
    ("[]", "JSON object"),
    ("", "empty"),
    ('{"schema": 1, "kind": "compare"}', "holds no workload"),
    ('{"schema": 2, "kind": "run", "workload": {}}', "newer feedbench"),
])
def test_a_bad_file_is_named_with_the_cause(content, cause, tmp_path):
    message = feedbench("workloads", saved(tmp_path, content), status=2).stderr
    assert "mine.json" in message and cause in message


@pytest.mark.parametrize("name, cause", [
    ("mlperf-unet", "did you mean mlperf-unet3d?"),
    ("missing.json", "neither a built-in workload nor a file"),
    ("folder/missing.json", "No such file"),
    (".", "directory"),
])
def test_a_missing_workload_is_a_usage_error(name, cause):
    assert cause in feedbench("workloads", name, status=2).stderr


@pytest.mark.parametrize("name, pattern", [
    ("torchvision-folders", "*/*.[jJ][pP]*"),
    ("torchvision-webdataset", "*.tar"),
    ("segmentation-large", "*/*.[jJ][pP]*"),
    ("mlperf-cosmoflow", "train*"),
    ("mlperf-retinanet", "**/*.bin"),
])
def test_a_builtin_generates_its_layout_at_any_size(name, pattern, tmp_path):
    generate(tmp_path, "-w", name, "--records", 3)
    assert len(list(tmp_path.glob(pattern))) == 3
