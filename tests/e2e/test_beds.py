"""The beds are the truth for other tests, so they are checked against fio and the kernel."""

import errno
import hashlib
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import beds
from beds import fuse_bed
from nfs_bed import as_user, nfs_run
from clock import by_the_clock
from product import feedbench

MIB = 1 << 20
CONTENT = random.Random(1).randbytes(4 * MIB)


@pytest.fixture
def source(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(CONTENT)
    return tmp_path


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def fio(path, direction, *options):
    beds.require_program("fio")
    report = output("fio", "--name=bed", f"--filename={path}", f"--rw={direction}", "--direct=1",
                    "--size=4M", "--time_based", "--group_reporting", "--thread",
                    "--output-format=json", *options)
    return json.loads(report)["jobs"][0][direction]


def read_at(path, offset, size=4096):
    with open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, offset)


def error_of(function, *arguments):
    with pytest.raises(OSError) as caught:
        function(*arguments)
    return caught.value.errno


@pytest.mark.measured
@pytest.mark.retaken
@pytest.mark.parametrize("direction, setting", [("read", "bandwidth"),
                                                ("write", "write_bandwidth")])
def test_fio_sees_the_set_bandwidth(source, direction, setting):
    with fuse_bed(source, **{setting: 50e6}) as bed:
        seen = fio(bed.path / "a", direction, "--bs=128k", "--numjobs=4", "--runtime=3")
    with by_the_clock():
        assert seen["bw_bytes"] == pytest.approx(50e6, rel=0.01)


@pytest.mark.measured
@pytest.mark.retaken
def test_fio_sees_the_set_latency_on_reads_that_overlap(source):
    with fuse_bed(source, latency=0.02) as bed:
        seen = fio(bed.path / "a", "read", "--bs=4k", "--numjobs=32", "--runtime=1")
        counts = bed.counts()
    with by_the_clock():
        assert seen["clat_ns"]["percentile"]["50.000000"] == pytest.approx(20e6, rel=0.05)
    assert counts.most_reads_at_once == 32
    assert (counts.reads, counts.read_bytes) == (seen["total_ios"], seen["io_bytes"])


def test_slow_opens_and_slow_files_take_their_time(source):
    with fuse_bed(source, open_latency=0.1, direct_io=True) as bed:
        bed.fault("slow", "a", delay=0.2)
        start = time.monotonic()
        read_at(bed.path / "a", 0)
        assert time.monotonic() - start >= 0.3


@pytest.mark.parametrize("keep_cache, fetches", [(True, 1), (False, 2)])
def test_the_page_cache_serves_a_second_read_only_with_keep_cache(source, keep_cache, fetches):
    with fuse_bed(source, keep_cache=keep_cache) as bed:
        for _ in range(2):
            assert (bed.path / "a").read_bytes() == CONTENT
        assert bed.counts().read_bytes == fetches * len(CONTENT)


def test_the_log_holds_each_read(source):
    with fuse_bed(source, log=True, direct_io=True) as bed:
        read_at(bed.path / "a", 0)
        bed.reset()
        start = time.monotonic()
        read_at(bed.path / "b", 7, 100)
        [event] = bed.events()
        assert (event.file, event.offset, event.size) == ("b", 7, 100)
        assert start < event.time < time.monotonic()
        assert bed.counts()[:3] == (1, 1, 100)


@pytest.mark.parametrize("kind, number", [("eio", errno.EIO), ("estale", errno.ESTALE)])
def test_an_error_strikes_only_its_file_and_offset(source, kind, number):
    with fuse_bed(source, direct_io=True) as bed:
        bed.fault(kind, "a", MIB)
        assert error_of(read_at, bed.path / "a", MIB - 4095) == number
        assert read_at(bed.path / "a", MIB - 4096) == CONTENT[MIB - 4096:MIB]
        assert (bed.path / "b").read_bytes() == CONTENT


def test_short_reads_lose_nothing(source):
    with fuse_bed(source, direct_io=True) as bed:
        bed.fault("short", size=3000)
        assert read_at(bed.path / "a", 0) == CONTENT[:3000]
        assert (bed.path / "a").read_bytes() == CONTENT


def test_a_byte_is_wrong_on_the_first_read_only(source):
    with fuse_bed(source, direct_io=True) as bed:
        bed.fault("corrupt", "a", 1234, times=1)
        first = read_at(bed.path / "a", 0)
        assert [at for at, byte in enumerate(first) if byte != CONTENT[at]] == [1234]
        assert read_at(bed.path / "a", 0) == CONTENT[:4096]


@pytest.mark.parametrize("direct_io", [False, True])
def test_listed_files_vanish_and_shrink(source, direct_io):
    with fuse_bed(source, direct_io=direct_io) as bed:
        bed.fault("vanish", "a")
        bed.fault("shrink", "b", MIB + 5)
        assert [path.stat().st_size for path in bed.path.iterdir()] == [len(CONTENT)] * 2
        assert error_of(read_at, bed.path / "a", 0) == errno.ENOENT
        assert (bed.path / "b").read_bytes() == CONTENT[:MIB + 5]


def test_a_read_hangs_until_released(source):
    with ThreadPoolExecutor() as pool, fuse_bed(source) as bed:
        bed.fault("hang", "a", 0)
        reading = pool.submit(read_at, bed.path / "a", 0)
        beds.wait_until(lambda: bed.counts().hanging, "the read to hang")
        assert read_at(bed.path / "b", 0) == CONTENT[:4096]
        assert not reading.done()
        bed.release()
        assert reading.result(30) == CONTENT[:4096]


@pytest.mark.parametrize("direct_io", [False, True])
def test_a_hung_reader_can_be_killed(source, direct_io):
    with fuse_bed(source, direct_io=direct_io) as bed:
        bed.fault("hang")
        reader = subprocess.Popen(["cat", bed.path / "a"])
        beds.wait_until(lambda: bed.counts().hanging, "the read to hang")
        reader.kill()
        assert reader.wait(30) == -9


def test_writes_pass_through_until_the_space_is_used(tmp_path):
    with fuse_bed(tmp_path, space=len(CONTENT) + 10) as bed:
        (bed.path / "folder").mkdir()
        (bed.path / "new").write_bytes(CONTENT)
        (bed.path / "new").rename(bed.path / "folder" / "whole")
        assert error_of((bed.path / "cut").write_bytes, CONTENT) == errno.ENOSPC
        assert bed.counts().written_bytes == len(CONTENT) + 10
    assert (tmp_path / "folder" / "whole").read_bytes() == CONTENT


def test_the_time_limit_ends_a_hung_read_and_the_mount(source):
    with fuse_bed(source, time_limit=2) as bed:
        bed.fault("hang")
        number = error_of(read_at, bed.path / "a", 0)
        assert number in (errno.ENOTCONN, errno.ECONNABORTED, errno.EIO)
        assert bed.process.wait(30) == 0
        assert not beds.is_mounted(bed.path)


def test_no_mount_is_left_when_the_parent_is_killed(source):
    with fuse_bed(source):
        pass  # skips where the child could not mount
    script = ("import beds, os, sys\n"
              "with beds.fuse_bed(sys.argv[1]) as bed:\n"
              "    print(bed.path, flush=True)\n"
              "    os.kill(os.getpid(), 9)")
    done = subprocess.run([sys.executable, "-c", script, source], cwd=Path(beds.__file__).parent,
                          stdout=subprocess.PIPE, text=True)
    assert done.returncode == -9
    path = Path(done.stdout.strip())
    beds.wait_until(lambda: not beds.is_mounted(path), "the mount to go")
    path.rmdir()
    path.parent.rmdir()


def test_an_ordinary_user_reads_the_data_but_cannot_write_it(source):
    with beds.unprivileged_user() as user, fuse_bed(source) as bed:
        script = 'id -u; touch own; for f; do cmp "$1" "$f" && test ! -w "$f" || exit; done'
        files = source / "a", bed.path / "a", user.copy(source) / "a"
        assert output(*user.command_prefix, "sh", "-ec", script, "sh", *files) == "65534\n"
        assert feedbench("workloads", prefix=user.prefix).stdout == feedbench("workloads").stdout


@pytest.mark.parametrize("name, number, error", [("io_uring_setup", 425, errno.EPERM),
                                                 ("cachestat", 451, errno.ENOSYS)])
def test_a_forbidden_call_fails(name, number, error):
    script = (f"import ctypes; ctypes.CDLL(None, use_errno=True).syscall({number}, -1, 0, 0, 0);"
              "print(ctypes.get_errno())")
    assert int(output(*beds.forbid(name), sys.executable, "-c", script)) == error


def test_a_small_tmpfs_fills_up():
    with beds.tmpfs(MIB) as path:
        assert error_of((path / "a").write_bytes, CONTENT) == errno.ENOSPC
    assert not path.exists()


@pytest.mark.heavy
def test_the_loop_mount_is_xfs():
    with beds.xfs() as path:
        assert output("stat", "-f", "-c", "%T", path) == "xfs\n"
    assert not path.exists()


def test_a_memory_cgroup_bounds_the_page_cache(tmp_path):
    beds.require_program("fincore")
    with beds.memory_cgroup(32 * MIB) as cgroup:
        output(*cgroup.prefix, "dd", "if=/dev/zero", f"of={tmp_path}/big", "bs=1M", "count=64",
               "oflag=dsync")
        assert int(output("fincore", "-bno", "RES", tmp_path / "big")) <= 32 * MIB
    assert not cgroup.path.exists()


def test_a_cpu_cgroup_throttles():
    with beds.cpu_cgroup(0.2) as cgroup:
        start = time.monotonic()
        output(*cgroup.prefix, sys.executable, "-c",
               "import time\nwhile time.process_time() < 0.2: pass")
        assert time.monotonic() - start > 0.7


@pytest.mark.heavy
def test_the_guest_reads_and_writes_a_folder_over_nfs(source):
    digest, counters, written, refused, version = nfs_run(source, [
        as_user("md5sum </mnt/a"),
        "awk '$1 == \"bytes:\" { print $6 }' /proc/self/mountstats",
        "cp /mnt/a /mnt/copy",
        as_user("id -u; touch /mnt/new"),
        as_user("feedbench --version"),
    ], mount_options="vers=4.1,nconnect=2")
    assert digest.stdout.split()[0] == hashlib.md5(CONTENT).hexdigest()
    assert int(counters.stdout) == len(CONTENT)
    assert written.status == 0 and (source / "copy").read_bytes() == CONTENT
    assert refused[:2] == (1, "65534\n") and "Permission denied" in refused.stderr
    assert version.stdout.split()[:2] == feedbench("--version").stdout.split()[:2]


@pytest.mark.heavy
def test_the_guest_meets_the_faults_of_an_exported_fuse_bed(source):
    with fuse_bed(source, direct_io=True) as bed:
        bed.fault("eio", "b", 0)
        good, bad = nfs_run(bed.path, ["md5sum </mnt/a", "head -c 1 /mnt/b"])
        assert bed.counts().read_bytes >= len(CONTENT)
    assert good.stdout.split()[0] == hashlib.md5(CONTENT).hexdigest()
    assert bad.status == 1 and "Input/output error" in bad.stderr
