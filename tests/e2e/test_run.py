"""`run` delivers every record once per epoch, whatever the pipeline's shape."""

import json
import re
import shutil
import signal
import subprocess

import pytest

from beds import forbid, fuse_bed, wait_until
from product import DATA, PROGRAM, feedbench, manifest, on_terminal, run

SAMPLES = DATA / "tfrecord"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())["files"]
SMALL = ("--image-size", 32, "--batch-size", 16)


def counts(summary):
    return summary["images"], summary["label_sum"], summary["bytes"], summary["skipped"]


@pytest.mark.parametrize("name", [
    "plain-00000-of-00001", "gzip-00000-of-00001", "zlib-00000-of-00001",
    "x-train.tfrecord-00000-of-00001", "variants-00000-of-00001", "int64-packed-00000-of-00001"])
@pytest.mark.parametrize("cache", ["cold", "direct"])
def test_shards_of_tensorflow_give_what_it_read(name, cache):
    expected = EXPECTED[name]
    summary = run(SAMPLES / name, "--cache", cache)["summary"]
    assert counts(summary) == (
        expected["record_count"], sum(expected["labels"]), expected["file_bytes"], 0)


@pytest.fixture(scope="module")
def checksum(thumbnails):
    return run(thumbnails, *SMALL, "--epochs", 2, "--checksum")["summary"]["checksum"]


@pytest.mark.parametrize("flags", [
    "--workers 1 --shuffle-buffer 0",
    "--workers 7 --shuffle-buffer 50 --readers 3",
    "--workers auto --engine threads --shuffle-buffer 0",
    "--cache direct --read-size 4KiB --queue-depth 1 --interleave 1 --open-ahead 0",
    "--cache warm --read-size 1000 --shuffle-buffer 0 --interleave-order ready",
    "--cache direct --engine threads --read-size 16MiB --interleave 100",
    "--accelerators 3 --step-time 1ms --prefetch-batches 0 --pinning none",
    "--accelerators 3 --step-time 1ms --loaders each --simd none",
    "--evict-each-epoch --cache-limit 200kB --batch-size 1",
])
def test_every_record_comes_once_per_epoch_with_the_same_pixels(thumbnails, checksum, flags):
    result = run(thumbnails, *SMALL, "--epochs", 2, "--checksum", *flags.split())
    made = manifest(thumbnails)
    once = made["records"], made["label_sum"], made["bytes"], 0
    assert [counts(epoch) for epoch in result["epochs"]] == [once, once]
    assert counts(result["summary"]) == tuple(2 * count for count in once)
    assert result["summary"]["checksum"] == checksum
    assert sum(epoch["seconds"] for epoch in result["epochs"]) == pytest.approx(
        result["summary"]["seconds"])


def test_crops_change_with_the_seed_and_the_epoch(thumbnails, checksum):
    result = run(thumbnails, *SMALL, "--epochs", 2, "--checksum", "--seed", 1)
    assert len({checksum, result["summary"]["checksum"],
                *(epoch["checksum"] for epoch in result["epochs"])}) == 4


def test_each_stage_costs_cpu_only_when_it_runs(thumbnails):
    for until in "read", "parse", "decode":
        idle = set() if until == "decode" else {"decode", "resize"}
        summary = run(thumbnails, *SMALL, "--until", until)["summary"]
        stages = summary["cpu_ms_per_image_by_stage"]
        assert {stage for stage, cost in stages.items() if cost == 0} == idle
        assert sum(stages.values()) == pytest.approx(summary["cpu_ms_per_image"])
        assert summary["images"] == manifest(thumbnails)["records"]
        assert (summary["label_sum"] is None) == (until == "read")


def test_the_workload_of_a_result_repeats_the_run(thumbnails, tmp_path):
    first = run(thumbnails, *SMALL, "--seed", 5, "--dtype", "uint8", "--checksum")
    (tmp_path / "workload.json").write_text(json.dumps(first["workload"]))
    second = run(thumbnails, "-w", tmp_path / "workload.json")
    assert second["workload"] == first["workload"]
    assert second["summary"]["checksum"] == first["summary"]["checksum"]


def test_shards_are_read_once_front_to_back_in_a_new_order_each_epoch(thumbnails):
    def orders(seed):
        with fuse_bed(thumbnails, log=True, direct_io=True) as bed:
            run(bed.path, "--until", "read", "--cache", "keep", "--epochs", 2, "--seed", seed,
                "--interleave", 1, "--open-ahead", 0, "--queue-depth", 1, "--read-size", "20kB")
            reads = [event for event in bed.events() if event.file.startswith("train")]
        shards = {path.name: path.stat().st_size for path in thumbnails.glob("train-*")}
        order = [event.file for event in reads if event.offset == 0][-2 * len(shards):]
        expected = [(name, offset) for name in order for offset in range(0, shards[name], 20_000)]
        assert [(event.file, event.offset) for event in reads][-len(expected):] == expected
        first, second = order[:len(shards)], order[len(shards):]
        assert sorted(first) == sorted(second) == sorted(shards)
        assert sorted(shards) != first != second
        return order

    assert orders(1) == orders(1) != orders(2)


def test_loaders_that_each_shuffle_all_shards_each_deliver_all(thumbnails):
    summary = run(thumbnails, "--until", "parse", "--accelerators", 3, "--step-time", "1ms",
                  "--loaders", "each", "--sharding", "all")["summary"]
    assert summary["images"] == 3 * manifest(thumbnails)["records"]


def test_more_loaders_than_shards_are_refused():
    done = feedbench("run", SAMPLES / "plain-00000-of-00001", "--accelerators", 2, "--step-time",
                     "1ms", "--loaders", "each", status=2)
    assert "2 loaders cannot split 1 shard" in done.stderr


def test_forbidden_io_uring_falls_back_and_says_why(thumbnails, checksum):
    flags = (thumbnails, *SMALL, "--epochs", 2, "--checksum")
    done = feedbench("run", *flags, "--json", "-", prefix=forbid("io_uring_setup"))
    summary = json.loads(done.stdout)["summary"]
    assert (summary["engine"], summary["checksum"]) == ("threads", checksum)
    assert "seccomp" in done.stderr
    refused = feedbench("run", *flags, "--engine", "uring", status=1,
                        prefix=forbid("io_uring_setup"))
    assert "--engine threads" in refused.stderr


def test_a_duration_goes_round_the_dataset_until_it_is_over(thumbnails):
    result = run(thumbnails, "--until", "parse", "--duration", "1s", "--cache", "warm")
    assert result["summary"]["seconds"] >= 1
    assert result["summary"]["epochs"] > 1
    assert not result["partial"]


def test_repeats_are_all_kept(thumbnails):
    result = run(thumbnails, "--until", "parse", "--repeat", 3)
    rates = sorted(summary["images_per_second"] for summary in result["repeats"]["summaries"])
    assert len(rates) == 3
    assert result["summary"]["images_per_second"] == rates[1]


def test_cost_follows_from_the_rate(thumbnails):
    summary = run(thumbnails, "--until", "parse", "--cost-per-hour", 3.6)["summary"]
    assert summary["cost_per_1k_images"] == pytest.approx(1 / summary["images_per_second"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_a_partial_result(thumbnails, tmp_path, number):
    with fuse_bed(thumbnails, bandwidth=4e6, direct_io=True) as bed:
        process = subprocess.Popen(
            [PROGRAM, "run", bed.path, "--until", "read", "--duration", "1h", "--json",
             tmp_path / "result.json"], stdout=subprocess.PIPE, text=True)
        wait_until(lambda: bed.counts().read_bytes > 1.5 * manifest(thumbnails)["bytes"], "reads")
        process.send_signal(number)
        output, _ = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert "Partial result (interrupted)" in output
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["partial"], result["status"]) == (True, "interrupted")
    assert result["summary"]["images"] > 0


def test_a_terminal_gets_a_progress_line_and_a_summary(thumbnails, tmp_path):
    screen = on_terminal("run", thumbnails, "--duration", "1s", cwd=tmp_path)
    assert re.search(r"\rrun +\d+% ", screen)
    for part in "images/s", "MB/s", "Cores used", "Peak memory":
        assert part in screen
    assert len(list(tmp_path.glob("results/run-*.json"))) == 1


def test_a_run_that_cannot_fit_is_refused_with_the_flag_to_lower(thumbnails):
    for flags, flag in (("--batch-size 60000 --image-size 4000", "--batch-size"),
                        ("--batch-memory 900GB --resize none --crop none", "--batch-memory")):
        assert f"lower {flag}" in feedbench("run", thumbnails, *flags.split(), status=2).stderr


def test_a_low_limit_on_open_files_narrows_the_run_and_says_so(thumbnails):
    result = run(thumbnails, "--until", "parse", prefix=["prlimit", "--nofile=26"])
    assert result["summary"]["images"] == manifest(thumbnails)["records"]
    assert any("ulimit -n" in note for note in result["notes"])


def test_shards_without_records_are_an_error_even_with_a_duration(tmp_path):
    shutil.copy(SAMPLES / "empty-gzip-00000-of-00001", tmp_path)
    done = feedbench("run", tmp_path / "empty-gzip-00000-of-00001", "--duration", "1h", status=1)
    assert "empty-gzip-00000-of-00001" in done.stderr
    assert "no records" in done.stderr


def test_checkpoints_are_synced_counted_and_removed(thumbnails, tmp_path):
    (tmp_path / "mine").write_text("keep")
    flags = ("--until", "parse", "--checkpoint-size", "1MB", "--checkpoint-interval", "100ms")
    assert "--checkpoint-dir" in feedbench("run", thumbnails, *flags, status=2).stderr
    with fuse_bed(tmp_path, write_bandwidth=20e6) as bed:
        flags += ("--checkpoint-dir", bed.path)
        written = run(thumbnails, *flags, "--duration", "2s")["checkpoints"]
        assert 1 <= written["count"] <= bed.counts().syncs
        assert written["bytes"] == written["count"] * 1e6 <= bed.counts().written_bytes
        assert written["bytes_per_second"] < 21e6
        bed.set(space=1000)
        full = feedbench("run", thumbnails, *flags, "--duration", "1m", status=1)
        assert "ENOSPC" in full.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
