"""`feedbench checkpoint`, and checkpoints in a run."""

import json
import math
import re
import signal
import subprocess
import time
import zlib
from contextlib import contextmanager

import pytest

from beds import fuse_bed, require_program, tmpfs, wait_until
from clock import by_the_clock
from mpi_bed import HOST_NAMES, mpirun, two_hosts
from product import PROGRAM, feedbench, result, run

PAGE = 4096


def checkpoint(*arguments, **options):
    return result("checkpoint", *arguments, **options)


def words(text):
    return " ".join(text.split())


@pytest.fixture
def folder(tmp_path):
    """A folder with a file of the user's, which must be all that it holds afterwards."""
    path = tmp_path / "folder"
    path.mkdir()
    (path / "mine").write_text("keep")
    yield path
    assert [(each.name, each.read_text()) for each in path.iterdir()] == [("mine", "keep")]


@pytest.mark.parametrize("pattern", ["distributed", "torch-save", "direct"])
def test_every_byte_is_saved_synced_and_restored_from_the_storage(folder, pattern):
    size = 3_000_001
    with fuse_bed(folder) as bed:
        done = checkpoint(bed.path, "--size", size, "--writers", 3, "--saves", 2, "--pattern",
                          pattern)
        counts = bed.counts()
    commits = 2 * (pattern != "torch-save")
    assert (done["summary"]["bytes"], done["summary"]["writers"]) == (size, 3)
    assert (counts.written_bytes, counts.syncs) == (2 * size + 1024 * commits, 6 + commits)
    assert 2 * size <= counts.read_bytes <= counts.written_bytes
    assert done["summary"]["restore"]["cache_hit_ratio"] == 0
    assert (len(done["saves"]), len(done["restores"])) == (2, 2)


def test_the_answer_follows_from_the_times(folder, tmp_path):
    shown = feedbench("checkpoint", folder, "--model", "0.2M", "--checkpoint-interval", "2m",
                      "--failure-interval", "3h", "--json", tmp_path / "r.json").stdout
    done = json.loads((tmp_path / "r.json").read_text())
    seconds = done["summary"]["save"]["seconds"]
    assert done["summary"]["bytes"] == 14 * 200_000
    assert done["cost"]["pause_share"] == pytest.approx(seconds / 120, rel=1e-4)
    assert done["cost"]["best_interval_seconds"] == pytest.approx(
        math.sqrt(2 * 10800 * seconds), rel=1e-4)
    assert re.match(r"Saving stops the GPUs for .* of the time at one save every 2 minutes; "
                    r"a restore takes ", shown)
    assert "one failure every 3 hours" in shown


def test_no_page_repeats_and_nothing_compresses(folder, tmp_path):
    copy = tmp_path / "copy"
    checkpoint(folder, "--size", "4MiB", "--writers", 2, "--saves", 2, "--flush-command",
               f"cat {folder}/.feedbench-*/*/*.distcp >{copy}")
    data = copy.read_bytes()
    assert len({data[at:at + PAGE] for at in range(0, len(data), PAGE)}) == 2 * (4 << 20) // PAGE
    assert len(zlib.compress(data, 1)) > len(data)


def test_a_wrong_byte_names_the_file_and_the_offset(folder):
    with fuse_bed(folder) as bed:
        bed.fault("corrupt", "*/__1_0.distcp", offset=700_001)
        failed = feedbench("checkpoint", bed.path, "--size", "2MB", "--writers", 2, status=1)
    assert "__1_0.distcp: the byte at offset 700001 is not what was saved" in words(failed.stderr)
    assert "every byte was right" not in failed.stdout


def test_a_file_that_was_cut_short_is_named(folder):
    failed = feedbench("checkpoint", folder, "--size", "2MB", "--saves", 1, "--flush-command",
                       f"truncate -s 5000 {folder}/.feedbench-*/*/__3_0.distcp", status=1)
    assert "__3_0.distcp: it ends at offset 5000" in words(failed.stderr)


@pytest.mark.parametrize("flags, status, cause", [
    (("--size", "8PB"), 1, "a checkpoint takes 8 PB and"),
    (("--model", "llama3-1t", "--writers", 256), 1, "a checkpoint takes 4.14 TB and"),
    (("--model", "405b", "--writers", 256), 1, "a checkpoint takes 2.84 TB and"),
    (("--model", "llama"), 2, "llama3-70b"), (("--model", "13"), 2, "such as 350M or 13B"),
    (("--model", "1e3B"), 2, "such as 350M or 13B"),
    (("--model", "8B", "--size", "1GB"), 2, "not both")])
def test_what_cannot_be_done_is_refused_at_once(folder, flags, status, cause):
    assert cause in words(feedbench("checkpoint", folder, *flags, status=status).stderr)


def test_a_missing_folder_is_made_and_removed_and_a_file_is_refused(folder):
    checkpoint(folder / "new", "--size", "1MB", "--saves", 1)
    assert "is no folder" in feedbench("checkpoint", folder / "mine", status=2).stderr


def test_a_full_disk_is_a_clear_error(folder):
    with fuse_bed(folder, space=1_500_000) as bed:
        failed = feedbench("checkpoint", bed.path, "--size", "1MB", status=1)
    assert "The storage is full" in words(failed.stderr)


def test_a_size_is_chosen_that_fits_and_a_restore_from_memory_is_doubted():
    with tmpfs(24_000_000) as path:
        done = checkpoint(path)
        assert list(path.iterdir()) == []
        assert len(checkpoint(path, "--size", "15MB")["restores"]) == 3
    assert 1e6 < done["summary"]["bytes"] <= 2.1e6
    assert "size was chosen" in done["answer"][1]
    assert done["summary"]["restore"]["cache_hit_ratio"] == 1
    assert [doubt["id"] for doubt in done["doubts"]] == ["cached"]
    assert done["findings"][0]["id"] == "served-from-cache"


@contextmanager
def saving(bed, *flags):
    """A test that has begun to write."""
    command = [PROGRAM, "checkpoint", bed.path, "--json", "-", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        wait_until(lambda: bed.counts().writes > 0, "the first write")
        yield process


def test_ctrl_c_removes_everything(folder):
    with fuse_bed(folder, write_bandwidth=20e6) as bed:
        with saving(bed, "--size", "2GB") as process:
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert json.loads(output)["status"] == "interrupted"


def test_what_a_killed_test_left_is_named_and_kept(tmp_path):
    with fuse_bed(tmp_path, write_bandwidth=10e6) as bed, saving(bed, "--size", "200MB") as process:
        process.kill()
    left, = tmp_path.iterdir()
    warning = words(feedbench("checkpoint", tmp_path, "--size", "1MB", "--saves", 1).stderr)
    assert f"rm -r -- {left}" in warning
    assert list(tmp_path.iterdir()) == [left]


def test_a_pause_is_not_taken_for_slow_storage(folder):
    with fuse_bed(folder, write_bandwidth=4e6) as bed:
        with saving(bed, "--size", "3MB", "--saves", "1") as process:
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.6)
            process.send_signal(signal.SIGCONT)
            done = json.loads(process.communicate(timeout=60)[0])
    assert [finding["id"] for finding in done["findings"]] == ["paused"]


def test_a_restore_that_hangs_is_a_stall(tmp_path, no_leak_check):
    with fuse_bed(tmp_path) as bed:
        bed.fault("hang", "*/__0_0.distcp")
        failed = feedbench("checkpoint", bed.path, "--size", "1MB", "--saves", 1,
                           "--stall-timeout", "1s", status=1, timeout=30)
    assert "has not returned" in words(failed.stderr)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("pattern", ["distributed", "torch-save"])
def test_a_save_lasts_until_the_bytes_are_safe(folder, pattern):
    with fuse_bed(folder, write_bandwidth=20e6, bandwidth=40e6, write_back=True) as bed:
        summary = checkpoint(bed.path, "--size", "30MB", "--saves", 1, "--pattern",
                             pattern)["summary"]
    with by_the_clock():
        assert summary["save"]["bytes_per_second"] == pytest.approx(20e6, rel=0.03)
        assert summary["restore"]["bytes_per_second"] == pytest.approx(40e6, rel=0.03)
        assert (summary["save"]["returned_seconds"] < 0.75) == (pattern == "torch-save")


@pytest.mark.measured
@pytest.mark.retaken
def test_a_first_save_that_a_write_cache_took_is_left_out(folder):
    with fuse_bed(folder, write_bandwidth=10e6, write_back=True, burst=8e6) as bed:
        done = checkpoint(bed.path, "--size", "8MB")
    with by_the_clock():
        assert [save["flattered"] for save in done["saves"]] == [True, False, False]
        assert done["summary"]["save"]["bytes_per_second"] == pytest.approx(10e6, rel=0.03)
        assert done["findings"][0]["id"] == "write-cache"


@pytest.mark.measured
def test_one_rank_commits_after_every_sync(folder, tmp_path):
    require_program("strace")
    checkpoint(folder, "--size", "1MB", "--writers", 2, "--saves", 1,
               prefix=("strace", "-f", "-y", "-e", "trace=fsync,/rename", "-o", tmp_path / "log"))
    calls = re.findall(r"(fsync|rename)\w*\(.*/([\w.]+)", (tmp_path / "log").read_text())
    assert sorted(calls[:2]) == [("fsync", "__0_0.distcp"), ("fsync", "__1_0.distcp")]
    assert calls[2:] == [("fsync", ".metadata.tmp"), ("rename", ".metadata")]


@pytest.mark.heavy
@pytest.mark.measured
def test_each_host_restores_what_the_other_wrote(folder):
    flags = ("--size", "6MB", "--writers", 3, "--saves", 1)
    with fuse_bed(folder) as bed, two_hosts() as hosts:
        done = checkpoint(bed.path, *flags, prefix=mpirun(4, hosts=hosts))
        assert bed.counts().written_bytes == 6e6 + 1024
        bed.fault("corrupt", "*/__4_0.distcp", offset=9)
        failed = feedbench("checkpoint", bed.path, *flags, prefix=mpirun(2, hosts=hosts), status=1)
    assert done["summary"]["writers"] == 6
    assert tuple(host["name"] for host in done["hosts"]) == HOST_NAMES
    assert "written on birch and read on alder" in words(failed.stderr)


@pytest.mark.heavy
@pytest.mark.measured
def test_hosts_that_share_no_storage_are_refused(folder):
    with two_hosts(f"mount -t tmpfs other {folder}") as hosts:
        failed = feedbench("checkpoint", folder, "--size", "1MB", prefix=mpirun(2, hosts=hosts),
                           status=2)
    assert "same shared storage" in words(failed.stderr)


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("mode, pause_share", [("blocking", 0.38), ("background", 0)])
def test_only_a_blocking_checkpoint_stops_the_accelerators(thumbnails, folder, mode, pause_share):
    with fuse_bed(folder, write_bandwidth=10e6, write_back=True) as bed:
        done = run(thumbnails, "--until", "read", "--shuffle-buffer", 0, "--batch-size", 8,
                   "--accelerators", 2, "--step-time", "20ms", "--duration", "2.6s",
                   "--checkpoint-size", "5MB", "--checkpoint-interval", "1s", "--checkpoint-mode",
                   mode, "--checkpoint-dir", bed.path)
    found = {finding["id"] for finding in done["findings"]}
    with by_the_clock():
        assert done["checkpoints"]["count"] == 2
        assert done["checkpoints"]["pause_share"] == pytest.approx(pause_share, abs=0.03)
        assert 1 - done["summary"]["accelerator_utilization"] == pytest.approx(
            pause_share, abs=0.04)
        assert ("checkpoint-pause" in found) == (mode == "blocking")
        assert "shallow-prefetch" not in found


def test_a_slower_result_is_a_regression(folder, tmp_path):
    for name, bandwidth in ("a.json", 16e6), ("b.json", 4e6):
        with fuse_bed(folder, write_bandwidth=bandwidth) as bed:
            feedbench("checkpoint", bed.path, "--size", "3MB", "--saves", 1, "--json",
                      tmp_path / name)
    compared = result("compare", "a.json", "b.json", "--max-regression", "10%", status=3,
                      cwd=tmp_path)
    saves = compared["comparisons"][0]["metrics"][0]
    assert (saves["name"], saves["verdict"]) == ("Checkpoint saves", "slower")
