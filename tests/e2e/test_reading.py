"""The ways of reading: blocking, mapped and in a random order, and how requests are issued."""

import json
import os
import random
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from beds import (BEDS, fuse_bed, is_mounted, public_folder, require_program, require_root,
                  wait_until)
from clock import by_the_clock
from nfs_bed import nfs_run
from product import feedbench, generate, result, run

SMALL = ("--image-size", 8, "--checksum", "--epochs", 2)
READ = ("--until", "read")
SAMPLE_BYTES = 2050
TOKENS = ("--sequence-length", 1024)


@pytest.fixture(scope="module", params=["tfrecord", "webdataset", "files"])
def few(request, tmp_path_factory):
    shape = () if request.param == "files" else ("--shards", 5)
    return generate(tmp_path_factory.mktemp("few"), "--format", request.param, "--records", 41,
                    "--record-size", "5kB", *shape)


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    """16,384 samples of 1,024 tokens."""
    folder = tmp_path_factory.mktemp("tokens")
    with open(folder / "train.bin", "wb") as file:
        file.write(random.Random(1).randbytes(1 << 20) * 32 + b"\1\1")
        os.fsync(file.fileno())
    return folder


def outcome(report):
    return [report["summary"][key] for key in ("images", "label_sum", "checksum")]


def finding(report, name):
    return next((each for each in report["findings"] if each["id"] == name), None)


def test_every_way_of_reading_gives_the_same_tensors(few):
    expected = outcome(run(few, *SMALL))
    two = ("--accelerators", 2, "--step-time", "1ms", "--loaders", "each")
    for flags in (("--reading", "blocking", "--workers", 3, *two), ("--engine", "mmap"),
                  ("--access", "random", "--cache", "direct", *two),
                  ("--access", "random", "--reading", "blocking", "--workers", 7)):
        assert outcome(run(few, *SMALL, *flags)) == expected, flags


@pytest.mark.parametrize("container", ["tfrecord", "webdataset"])
def test_a_worker_that_rereads_into_one_buffer_sees_the_same_bytes(tmp_path, container):
    """On one core the worker reads for itself. Records run from far under a read to far over."""
    data = generate(tmp_path, "--format", container, "--records", 300, "--record-size", "9kB",
                    "--shards", 3)
    flags = ("--until", "parse", "--checksum", "--epochs", 2, "--cache", "warm")
    expected = outcome(run(data, *flags, "--readers", 1, "--workers", 3))
    one_core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    for size, more in (("1000", ()), ("8KiB", ()), ("64KiB", ("--interleave", 1)),
                       ("16KiB", ("--interleave-order", "ready", "--engine", "threads"))):
        for buffer in 0, 7:
            report = run(data, *flags, "--read-size", size, "--shuffle-buffer", buffer, *more,
                         prefix=one_core)
            assert outcome(report) == expected, (size, buffer)
            assert [epoch["bytes"] for epoch in report["epochs"]] == 2 * [
                report["dataset"]["bytes"]]


def test_fetching_counts_what_reading_does_and_notices_no_damage(few, tmp_path):
    data = shutil.copytree(few, tmp_path / "data")
    victim = max((path for path in data.rglob("*") if path.is_file() and path.suffix != ".json"),
                 key=lambda path: path.stat().st_size)
    with open(victim, "r+b") as file:
        file.seek(victim.stat().st_size // 2)
        file.write(bytes(2000))
    fetched, read = run(data, "--until", "fetch")["summary"], run(few, *READ)["summary"]
    assert (fetched["images"], fetched["bytes"]) == (41, read["bytes"])
    assert fetched["label_sum"] is None


def test_blocking_reads_are_those_of_pillow(tmp_path):
    """The last one brings nothing."""
    data = generate(tmp_path, "-w", "torchvision-folders", "--records", 6)
    sizes = {f"/{path.relative_to(data)}": path.stat().st_size for path in data.glob("*/*.jpg")}
    with fuse_bed(data, direct_io=True, log=True) as bed:
        report = run(bed.path, "-w", "torchvision-folders", *READ, "--workers", 1)
        reads = bed.events()
    assert (report["pipeline"]["reading"], report["storage"]["opens"]) == ("blocking", 6)
    for name, size in sizes.items():
        starts = [read.offset for read in reads if read.file.lstrip("/") == name.lstrip("/")]
        expected = [0, *(each for each in (4096, *range(65536, size, 65536)) if each < size), size]
        assert starts[-len(expected):] == expected


@pytest.mark.measured
@pytest.mark.retaken
def test_a_worker_that_reads_for_itself_waits_and_the_prediction_has_that_wait(tmp_path):
    """A file of one page is an open and one read."""
    data = generate(tmp_path, "-w", "torchvision-folders", "--records", 120, "--record-size", "2kB")
    with fuse_bed(data, latency=0.01, open_latency=0.01) as bed:
        flags = ("-w", "torchvision-folders", "--batch-size", 4, "--pytorch-cpu-ms", 5)
        report = run(bed.path, *flags, "--workers", 2)
        sweep = result("sweep", bed.path, *flags, "--workers", "2,4", "--duration", "0.5s",
                       "--repeat", 1)
    assert finding(report, "waiting-workers")["try"].startswith("--workers")
    pytorch, rate = sweep["stock_loaders"]["pytorch"], sweep["stock_loaders"]["images_per_second"]
    with by_the_clock():
        assert report["summary"]["storage_wait_ms_per_image"] == pytest.approx(22, abs=2.5)
        assert report["summary"]["bottleneck"] == "storage"
        assert pytorch["workers"] == pytest.approx(rate * 0.027, abs=1.5)


@pytest.mark.parametrize("fault, cause", [("eio", "EIO"), ("shrink", "shrank")])
def test_a_mapping_that_fails_gives_the_cause_and_no_signal(fault, cause, tokens):
    with fuse_bed(tokens) as bed:
        bed.fault(fault, offset=20_000_100)
        done = feedbench("run", bed.path, *TOKENS, "--engine", "mmap", "--access", "stream",
                         status=1)
    assert "train.bin" in done.stderr and cause in done.stderr


def test_a_file_cut_within_its_last_page_is_not_read_as_zeroes(tokens, tmp_path):
    data = shutil.copytree(tokens, tmp_path / "data")
    os.truncate(data / "train.bin", 2 * 1024 * 9 + 2)
    done = feedbench("run", data, *TOKENS, "--engine", "mmap", "--flush-command",
                     f"truncate -s -100 {data}/train.bin", status=1)
    assert "shrank" in done.stderr


def test_a_fault_that_hangs_is_a_stall(tokens, no_leak_check):
    with fuse_bed(tokens) as bed:
        bed.fault("hang", offset=5_000_000)
        done = feedbench("run", bed.path, *TOKENS, "--engine", "mmap", "--access", "stream",
                         "--stall-timeout", "1s", "--json", "-", status=1)
    assert "--stall-timeout" in done.stderr
    assert json.loads(done.stdout)["status"] == "stalled"


def test_a_mount_that_cannot_map_says_so(tokens):
    with fuse_bed(tokens, direct_io=True) as bed:
        done = feedbench("run", bed.path, *TOKENS, "--engine", "mmap", status=1)
    assert "refuses mmap" in done.stderr


def test_random_reads_give_their_rates_and_hits(tokens):
    report = run(tokens, *TOKENS, "--epochs", 2)
    summary = report["summary"]
    assert (summary["images"], summary["bytes"]) == (2 * 16384, 2 * 16384 * SAMPLE_BYTES)
    assert summary["reads_per_second"] == pytest.approx(summary["images_per_second"])
    assert summary["tokens_per_second"] == pytest.approx(1024 * summary["images_per_second"])
    assert [epoch["cache_hit_ratio"] for epoch in report["epochs"]] == pytest.approx(
        [0, 1], abs=0.02)
    assert report["storage"]["opens"] == report["pipeline"]["readers"]


def test_hits_that_overfetching_would_hide_are_unknown(tokens):
    few_steps = ("--accelerators", 1, "--step-time", "100ms", "--batch-size", 8, "--duration",
                 "0.3s", "--reading", "blocking")
    run(tokens, *TOKENS, "--cache", "warm", *few_steps)
    with open(tokens / "train.bin", "rb") as file:
        os.posix_fadvise(file.fileno(), 16 << 20, 0, os.POSIX_FADV_DONTNEED)
    assert run(tokens, *TOKENS, "--cache", "keep", *few_steps)["summary"]["cache_hit_ratio"] is None


def test_what_a_cold_mapping_fetches_is_what_the_server_sent(tokens):
    flags = (*TOKENS, "--engine", "mmap", "--workers", 1, "--accelerators", 1, "--step-time", "1s",
             "--batch-size", 8, "--duration", "0.5s")
    for advice, wasteful in (("normal", True), ("random", False)):
        with fuse_bed(tokens) as bed:
            report = run(bed.path, *flags, "--madvise", advice)
            served = bed.counts().read_bytes
        assert served - (1 << 20) <= report["summary"]["fetched_bytes"] <= served
        assert (report["summary"]["fetched_per_byte_used"] > 20) == wasteful
        assert bool(finding(report, "overfetch")) == wasteful


def test_a_cache_limit_on_random_samples_is_lru_or_refused(shards, tokens):
    """Half of the data gives 0.5 + 0.5 ln 0.5. A sample's shared pages add 3% of the misses."""
    report = run(shards, *READ, "--access", "random", "--epochs", 4, "--cache", "warm",
                 "--cache-limit", "20MB")
    assert report["summary"]["cache_hit_ratio"] == pytest.approx(0.153 + 0.03, abs=0.04)
    refused = feedbench("run", tokens, *TOKENS, "--cache-limit", "9MB", status=2)
    assert "cannot be kept" in refused.stderr
    cold = run(tokens, *TOKENS, "--cache-limit", 1, "--epochs", 2)
    assert cold["summary"]["cache_hit_ratio"] == pytest.approx(0, abs=0.01)


@contextmanager
def overlay(lower):
    require_root()
    with public_folder() as empty, public_folder() as path:
        subprocess.run(["mount", "-t", "overlay", "-o", f"lowerdir={lower}:{empty}", "bed", path],
                       check=True)
        try:
            yield path
        finally:
            subprocess.run(["umount", "--lazy", path], check=True)


def test_opens_through_an_overlay_overlap_as_on_the_mount_below(thumbnails):
    assert not run(thumbnails, *READ)["pipeline"]["mount"]["reads_wait"]
    with fuse_bed(thumbnails, open_latency=0.02, log=True) as bed:
        with overlay(bed.path) as path:
            report = run(path, *READ, "--cache", "keep")
        times = [event.time for event in bed.events("open")][-20:]
    assert report["pipeline"]["mount"] == {
        "opens_wait": True, "reads_wait": False, "needs_order": False}
    assert min(later - earlier for earlier, later in zip(times, times[1:])) < 0.02


def is_listening(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def rclone_over_http(source):
    require_program("rclone")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"127.0.0.1:{port}"
    rclone = ["timeout", "120", "rclone", "--config", "/dev/null"]
    with public_folder() as path, \
            subprocess.Popen([*rclone, "serve", "http", source, "--addr", address]) as server:
        try:
            wait_until(lambda: is_listening(port), "rclone's server")
            with subprocess.Popen([*rclone, "mount", ":http:", path, "--http-url",
                                   f"http://{address}"]) as daemon:
                try:
                    wait_until(lambda: is_mounted(path), "rclone's mount")
                    yield path
                finally:
                    daemon.terminate()
        finally:
            server.terminate()


@pytest.mark.heavy
@pytest.mark.measured
@pytest.mark.retaken
def test_a_mount_that_streams_is_read_in_order_or_not_blamed(tmp_path):
    data = generate(tmp_path, "--size", "128MB", "--shards", 4, "--content", "random")
    with rclone_over_http(data) as path:
        chosen = run(path, *READ)
        forced = run(path, *READ, "--engine", "threads", "--duration", "2s", "--epochs", 1)
    with by_the_clock():
        assert chosen["pipeline"]["mount"]["needs_order"]
        assert chosen["storage"]["queue_depth"]["max"] == 4
        assert forced["summary"]["bottleneck"] != "storage"
    for each in chosen["findings"] + forced["findings"]:
        assert "--queue-depth" not in (each["try"] or "").replace("--queue-depth 1", "")


@pytest.mark.heavy
def test_reads_overlap_on_fuse_without_a_page_cache_under_an_old_kernel(tmp_path):
    """Linux 6.1 and 6.12 would make each read inside io_uring's submit, one after another."""
    script = """
        modprobe fuse; mkdir /m; mkfifo /orders
        feedbench generate /d --size 8MB --shards 10 --content random >&2
        fuse_bed /d /m 200 fsname=bed </orders >/answers &
        exec 3>/orders
        printf 'set latency 300000000\\nset direct_io 1\\n' >&3
        until [ -s /answers ] && [ -e /m/feedbench-manifest.json ]; do sleep 1; done
        feedbench run /m --until read --readers 1 --json -
        echo get most_reads_at_once >&3
        until [ "$(wc -l </answers)" = 3 ]; do sleep 1; done
        tail -n 1 /answers >&2"""
    guest, = nfs_run(tmp_path, [script], programs=[BEDS / "fuse_bed"])
    assert guest.status == 0, guest.stderr
    report = json.loads(guest.stdout)
    assert report["pipeline"]["engine"] == "uring" and report["pipeline"]["mount"]["reads_wait"]
    assert int(guest.stderr.split()[-1]) >= 8


def test_reads_that_the_end_of_a_run_cuts_off_are_no_damage(shards):
    one_core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    for milliseconds in range(20, 32):
        report = run(shards, "--until", "fetch", "--cache", "direct", "--duration",
                     f"{milliseconds}ms", prefix=one_core)
        assert (report["summary"]["skipped"], report["damage"]) == (0, [])
