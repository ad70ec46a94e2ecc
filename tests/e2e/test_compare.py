"""`compare`, and the thresholds of `run` and `compare`."""

import json

import pytest

from beds import fuse_bed
from clock import by_the_clock
from product import feedbench, result

MIB = 1 << 20


def save(path, *arguments):
    feedbench(*arguments, "--json", path)
    return path


@pytest.fixture(scope="module")
def first(shards, tmp_path_factory):
    return save(tmp_path_factory.mktemp("compare") / "first.json", "run", shards)


def edited(source, path, change):
    document = json.loads(source.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


def scaled(source, path, factor):
    def change(document):
        document["summary"]["images_per_second"] *= factor
    return edited(source, path, change)


def test_the_verdict_is_of_the_last_file_against_the_first(first, tmp_path):
    slow, fast = scaled(first, tmp_path / "slow", 0.25), scaled(first, tmp_path / "fast", 4)
    compared = result("compare", first, slow, first, fast)
    assert [pair["verdict"] for pair in compared["comparisons"]] == ["slower", "same", "faster"]
    assert (compared["verdict"], compared["ratio"]) == ("faster", pytest.approx(4))
    assert compared["comparisons"][1]["differences"] == []


def test_what_differed_is_listed_as_text(first, tmp_path):
    def change(document):
        document["workload"]["until"] = "read"
        document["hosts"][0]["kernel"] = "9.9\x1b[31m"
        document["hosts"][0]["mounts"][0]["options"] = "nconnect=16"
    shown = feedbench("compare", first, edited(first, tmp_path / "other", change)).stdout
    for part in ("until: decode -> read", "-> 9.9\\x1b", "-> nconnect=16", "not comparable"):
        assert part in shown
    assert "\x1b" not in shown


def test_sweeps_are_compared_point_by_point(shards, tmp_path):
    files = [save(tmp_path / workers, "sweep", shards, "--until", "read", "--epochs", 1,
                  "--repeat", 2, "--workers", workers) for workers in ("1,2", "2,3")]
    names = [metric["name"] for metric in result("compare", *files)["comparisons"][0]["metrics"]]
    assert names[:2] == ["Best point", "workers 2"] and "workers 1" not in names


def test_a_run_meets_a_sweeps_best_point(shards, first, tmp_path):
    def second_is_best(document):
        document["points"][1]["rate"].update(mean=1e9, low=1e9, high=1e9)
    swept = save(tmp_path / "sweep", "sweep", shards, "--until", "read", "--epochs", 1,
                 "--repeat", 1, "--queue-depth", "3,5")
    pair, = result("compare", first, edited(swept, swept, second_is_best))["comparisons"]
    assert [item["other"] for item in pair["differences"] if item["key"] == "queue_depth"] == ["5"]
    assert not pair["comparable"] and "best setting (queue-depth 5)" in pair["warnings"][0]


def test_an_operand_of_another_command_is_explained(shards, first, tmp_path):
    for command in ("run", "sweep"):
        assert "is a result, not a dataset" in feedbench(command, first, status=1).stderr
    for command in ("report", "advise"):
        assert "is a dataset, not a result" in feedbench(command, shards, status=1).stderr
    assert "feedbench qualify" in feedbench("compare", shards, tmp_path, status=1).stderr
    assert "put -o before" in feedbench("report", first, tmp_path / "new.html", status=2).stderr


def test_missed_thresholds_give_status_3_and_a_result(shards, first, tmp_path):
    missed = result("run", shards, "--until", "read", "--min-rate", "1e11", status=3)
    assert missed["thresholds"] == [{"flag": "--min-rate", "limit": 1e11, "met": False,
                                     "value": missed["summary"]["images_per_second"]}]
    feedbench("run", shards, "--until", "read", "--min-rate", 1)
    paced = ("run", shards, "--accelerators", 1, "--batch-size", 32, "--step-time", "100us")
    assert "--min-utilization" in feedbench(*paced, "--min-utilization", "90%", status=3).stderr
    feedbench("run", shards, "--min-utilization", "90%", status=2)

    slow = scaled(first, tmp_path / "slow", 0.25)
    feedbench("compare", first, slow, "--max-regression", "10%", status=3)
    feedbench("compare", first, slow, "--max-regression", "80%", "--min-rate", 1)
    feedbench("compare", first, first, "--min-rate", "1e11", status=3)
    feedbench("compare", first, slow, "--max-regression", "lots", status=2)


def test_a_run_without_its_checkpoint_is_warned_of_and_passes_nothing(thumbnails, tmp_path):
    done = feedbench("run", thumbnails, "--until", "read", "--duration", "200ms", "--min-rate", 1,
                     "--checkpoint-size", "1MB", "--checkpoint-interval", "1h",
                     "--checkpoint-dir", tmp_path, status=3)
    assert "before its first checkpoint at" in done.stderr
    assert done.stdout.startswith("NOT PROVEN: --min-rate")
    assert "before its first checkpoint was written" in done.stdout.splitlines()[1]


@pytest.mark.parametrize("damage, cause", [
    (lambda text: text[:len(text) // 2], "line"),
    (lambda text: json.dumps({**json.loads(text), "schema": 2}), "newer feedbench"),
    (lambda text: json.dumps({**json.loads(text), "summary": [7]}), "no rate"),
    (lambda text: json.dumps({**json.loads(text), "kind": "advice"}), "compare takes"),
    (lambda text: "[]", "not a feedbench result"),
])
def test_a_bad_result_is_named_with_the_cause(first, tmp_path, damage, cause):
    bad = tmp_path / "bad.json"
    bad.write_text(damage(first.read_text()))
    message = feedbench("compare", first, bad, status=1).stderr
    assert "bad.json" in message and cause in message


def test_an_input_is_not_overwritten_by_the_comparison(first):
    before = first.read_text()
    feedbench("compare", first, first, "--json", first, status=2)
    assert first.read_text() == before


@pytest.mark.measured
@pytest.mark.retaken
def test_beds_compare_as_their_bandwidths(shards, tmp_path):
    files = []
    for speed in (50, 40):
        with fuse_bed(shards, bandwidth=speed * MIB) as bed:
            files.append(save(tmp_path / f"{speed}.json", "run", bed.path, "--until", "read"))
    compared = result("compare", *files)
    with by_the_clock():
        assert compared["ratio"] == pytest.approx(0.8, abs=0.03)
        assert compared["verdict"] == "slower" and compared["comparisons"][0]["comparable"]


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_identical_settings_are_the_same_nine_times_in_ten(shards, tmp_path):
    with fuse_bed(shards, bandwidth=80 * MIB) as bed:
        files = [save(tmp_path / f"{i}.json", "run", bed.path, "--until", "read")
                 for i in range(11)]
    verdicts = [result("compare", *pair)["verdict"] for pair in zip(files, files[1:])]
    with by_the_clock():
        assert verdicts.count("same") >= 9
