"""A `run` that ends early keeps what it had measured."""

import json
import shutil
import signal
import subprocess

from beds import hold_at_run, wait_until
from product import PROGRAM, feedbench


def test_a_signal_between_repeats_keeps_the_finished_ones(shards, tmp_path):
    starts, saved = tmp_path / "starts", tmp_path / "run.json"
    with subprocess.Popen([PROGRAM, "run", shards, "--until", "read", "--repeat", "3",
                           *hold_at_run(2, starts), "--json", saved]) as process:
        wait_until(lambda: starts.stat().st_size == 2, "the second repeat")
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    kept = json.loads(saved.read_text())
    assert (kept["status"], kept["repeats"]["count"]) == ("interrupted", 1)


def test_a_failed_run_shows_and_saves_the_images_it_delivered(shards, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    for shard in sorted(shards.glob("train-*"))[:4]:
        last = shutil.copy(shard, data / f"{shard.name[:11]}.tfrecord")
    with open(last, "r+b") as file:
        file.seek(-100, 2)
        file.write(bytes(50))
    done = feedbench("run", data, "--until", "read", "--interleave", 1, "--no-shuffle-shards",
                     "--batch-size", 1, "--workers", 1, status=1, cwd=tmp_path)
    assert "Partial result (failed)" in done.stdout
    assert len(list(tmp_path.glob("results/run-*.json"))) == 1


def test_two_epochs_warn_that_the_cache_served_a_part(shards):
    shown = feedbench("run", shards, "--until", "read", "--epochs", 2).stdout
    assert "only in part the storage's figures" in shown
