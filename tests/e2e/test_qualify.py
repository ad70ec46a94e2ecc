"""`qualify`: what it measures, what it leaves behind, its budget and known answers."""

import json
import shutil
import signal
import subprocess
import time

import pytest

from beds import forbid, fuse_bed, hold_at_run, unprivileged_user, wait_until
from clock import by_the_clock
from product import DATA, PROGRAM, feedbench, result, run


def qualify(*arguments, **options):
    return result("qualify", *arguments, **options)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_figure_or_reason(qualified):
    for measurement in qualified["measurements"].values():
        assert (measurement["bytes_per_second"] is None) == bool(measurement["reason"])
    for model in qualified["accelerators"]:
        for scope in (model["pipeline"], model["storage"]):
            assert (scope["count"] is None) == bool(scope["reason"])
    assert (qualified["second_epoch"]["gain"] is None) == bool(qualified["second_epoch"]["reason"])


def test_it_generates_beside_the_users_files_and_removes_only_its_own(tmp_path):
    folder = tmp_path / "share"
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    shutil.copy(next((DATA / "images").rglob("*.jpg")), folder / "holiday.jpg")
    before = contents(folder)
    done = feedbench("qualify", folder, "--duration", "5s", "--json", "q.json",
                     "--min-rate", "1e11", status=3, cwd=tmp_path)
    assert contents(folder) == before
    qualified = json.loads((tmp_path / "q.json").read_text())
    assert qualified["generated"] and not qualified["kept"]
    assert qualified["status"] == "complete" and qualified["run"]["kind"] == "run"
    assert qualified["measurements"]["write"]["bytes_per_second"] > 0
    assert_figure_or_reason(qualified)
    assert (tmp_path / "q.html").exists()
    assert "could not see" in done.stdout and "cache of a server" in done.stdout


@pytest.mark.measured  # under a sanitizer, a step may end before its first image
def test_it_answers_in_accelerators_and_gives_a_result_to_compare(tmp_path):
    shown = feedbench("qualify", "share", "--duration", "5s", "--json", "q.json", cwd=tmp_path)
    assert "V100" in shown.stdout and "Isilon/C4140" not in shown.stdout
    assert result("compare", "q.json", "q.json", cwd=tmp_path)["verdict"] == "same"


def test_a_kept_dataset_can_be_run(tmp_path):
    qualified = qualify(tmp_path / "new", "--duration", "3s", "--size", "4MB", "--keep")
    assert qualified["kept"]
    assert len(list((tmp_path / "new").iterdir())) == 1
    found = run(tmp_path / "new", "--until", "read", "--allow-partial")["dataset"]
    assert found["fingerprint"] == qualified["dataset"]["fingerprint"]


@pytest.mark.measured  # under a sanitizer, the budget ends before the first step
def test_a_read_only_folder_needs_a_dataset(shards, tmp_path):
    with unprivileged_user() as user:
        qualified = qualify(shards, "--duration", "3s", "--min-utilization", "0.1%",
                            prefix=user.prefix)
        refusal = feedbench("qualify", tmp_path, prefix=user.prefix, status=1, timeout=30)
    assert not qualified["generated"]
    assert "not writable" in qualified["measurements"]["write"]["reason"]
    assert qualified["measurements"]["pipeline"]["images_per_second"] > 0
    assert qualified["thresholds"][0]["value"] == qualified["paced"]["utilization"]
    assert_figure_or_reason(qualified)
    assert "not writable" in refusal.stderr


@pytest.mark.parametrize("runs_begun", [0, 2])
def test_an_interrupt_leaves_nothing(tmp_path, runs_begun):
    folder, starts = tmp_path / "share", tmp_path / "starts"
    folder.mkdir()
    command = [PROGRAM, "qualify", folder, "--duration", "8s", "--size", "8MB",
               *hold_at_run(2, starts)]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_until(lambda: any(folder.iterdir()) and starts.stat().st_size >= runs_begun, "work")
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    assert list(folder.iterdir()) == []
    if runs_begun:
        saved, = tmp_path.glob("results/*.json")
        partial = json.loads(saved.read_text())
        assert partial["status"] == "interrupted"
        assert_figure_or_reason(partial)


def test_a_full_disk_is_reported_and_left_clean(tmp_path):
    with fuse_bed(tmp_path, space=1e6) as bed:
        assert "ENOSPC" in feedbench("qualify", bed.path, "--duration", "5s", status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_bad_usage_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert "no folder" in feedbench("qualify", tmp_path / "file", status=2).stderr
    assert "missing" in feedbench("qualify", tmp_path / "a" / "b", status=1).stderr
    assert "its unit" in feedbench("qualify", tmp_path, "--size", "50", status=2).stderr
    assert "itself" in feedbench("qualify", tmp_path, "--cache", "warm", status=2).stderr


CHECKPOINTS = ("--checkpoint-size", "1kB", "--checkpoint-interval", "1s")


@pytest.mark.parametrize("flags, status, cause", [
    (CHECKPOINTS, 2, "give --checkpoint-dir"),
    (("--checkpoint-dir", "."), 2, "needs --checkpoint-size"),
    ((*CHECKPOINTS, "--checkpoint-dir", "absent"), 1, "absent: cannot write checkpoints"),
    (("--content", "random"), 2, "--until parse"),
    (("--engine", "uring"), 1, "use --engine threads"),
])
def test_settings_that_cannot_run_are_refused_before_any_writing(tmp_path, flags, status, cause):
    done = feedbench("qualify", tmp_path / "new", "--duration", "2s", "--keep", *flags,
                     status=status, prefix=forbid("io_uring_setup") if "uring" in flags else ())
    assert cause in done.stderr and "will be generated" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_checkpoints_may_go_in_the_folder_that_it_makes(tmp_path):
    folder = tmp_path / "new"
    qualified = qualify(folder, "--duration", "1s", "--until", "read", *CHECKPOINTS,
                        "--checkpoint-dir", folder)
    assert qualified["status"] == "complete" and not folder.exists()


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_the_accelerator_count_agrees_with_the_bandwidth(tmp_path):
    with fuse_bed(tmp_path, bandwidth=170e6, write_bandwidth=60e6) as bed:
        qualified = qualify(bed.path, "--duration", "20s")
    record_bytes = qualified["dataset"]["bytes"] / qualified["dataset"]["records"]
    for model in qualified["accelerators"]:
        fed = int(170e6 / (0.9 * model["images_per_second"] * record_bytes))
        with by_the_clock():
            assert (model["storage"]["count"], model["storage"]["exact"]) == (fed, True)
            assert model["pipeline"]["count"] <= fed
    speeds = {name: one["bytes_per_second"] for name, one in qualified["measurements"].items()}
    assert None not in speeds.values()
    with by_the_clock():
        assert speeds["read_cold"] == pytest.approx(170e6, rel=0.05)
        assert speeds["read_fetch"] == pytest.approx(170e6, rel=0.1)
        assert speeds["read_direct"] == pytest.approx(170e6, rel=0.05)
        assert speeds["write"] == pytest.approx(60e6, rel=0.1)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.heavy
def test_a_slow_mount_feeds_none_and_keeps_the_budget(tmp_path):
    with fuse_bed(tmp_path, bandwidth=8e6, write_bandwidth=8e6, latency=0.005,
                  open_latency=0.005) as bed:
        start = time.monotonic()
        qualified = qualify(bed.path, "--duration", "15s")
        with by_the_clock():
            assert time.monotonic() - start < 16.5
    with by_the_clock():
        assert [model["pipeline"]["count"] for model in qualified["accelerators"]] == [0, 0, 0]
        assert qualified["summary"]["bottleneck"] == "storage"
    for name in ("read_cold", "pipeline"):
        measurement = qualified["measurements"][name]
        with by_the_clock():
            assert measurement["bytes_per_second"] == pytest.approx(8e6, rel=0.2)
            assert measurement["images_per_second"] == pytest.approx(8e6 / 113.5e3, rel=0.2)
    assert_figure_or_reason(qualified)
    assert list(tmp_path.iterdir()) == []
