"""One job gives the same totals however its tracer was set, and whatever lies beside it."""

import random
import struct
import subprocess
import zlib

import pytest

from beds import require_program
from product import feedbench, generate, result, run

JOB = {"processes": 1, "files": 4, "opens": 4, "reads": 32, "bytes": 32 << 20}
SHARDS = [f"/data/train-{index}.tar" for index in range(4)]
START = 1_700_000_000


def warnings(document):
    return {warning["id"] for warning in document["job"]["warnings"]}


def posix_record(order, version, index):
    counters, times = [0] * 69, [0.0] * 17
    for place, value in {0: 1, 3: 8, 14: 8 << 20, 16: (8 << 20) - 1, 18: 7, 33: 8, 57: 1 << 20,
                         61: 8, 58: 4_580_000_000_000_000_000, 62: 77}.items():
        counters[place] = value
    times[1], times[5], times[8] = index / 10, index / 10 + 0.08, 0.05
    if version < 4:
        del counters[10:13], counters[1:3]
    if version < 3:
        del times[3:5]
    if version < 2:
        counters[6:6] = [0] * 4
    return struct.pack(f"{order}Qq{len(counters)}q{len(times)}d", index, 0, *counters, *times)


def darshan_log(name, order, version, dxt_module):
    job = struct.pack(f"{order}5q1024s", 1000, START, START + 1, 1, 41, b"") + b"train\next4\t/"
    names = posix = dxt = b""
    for index, path in enumerate(map(str.encode, SHARDS), 1):
        names += struct.pack(f"{order}Q", index)
        names += struct.pack(f"{order}I", len(path)) + path if name == "3.00" else path + b"\0"
        posix += posix_record(order, version, index)
        dxt += struct.pack(f"{order}Qqq64s2Q", index, 0, 0, b"node", 0, 8)
        for read in range(8):
            begin = index / 10 + read / 100
            dxt += struct.pack(f"{order}2q2d", read << 20, 1 << 20, begin, begin + 0.05 / 8)
    body, regions, versions = zlib.compress(job), [0] * 34, [0] * 16
    for place, content in (0, names), (2, posix), *([(dxt_module + 1, dxt)] if dxt_module else []):
        regions[2 * place:2 * place + 2] = 360 + len(body), len(zlib.compress(content))
        body += zlib.compress(content)
    versions[dxt_module], versions[1] = 1, version
    return struct.pack(f"{order}8sqB3xI34Q16I", name.encode(), 6567223, 0, 0, *regions,
                       *versions) + body


@pytest.mark.parametrize("name, order, version, dxt_module", [
    ("3.00", "<", 1, 0), ("3.00", ">", 2, 0), ("3.10", "<", 3, 8), ("3.10", ">", 4, 8),
    ("3.20", "<", 4, 0), ("3.21", "<", 4, 9)])
def test_older_darshan_logs(tmp_path, name, order, version, dxt_module):
    (tmp_path / "job.darshan").write_bytes(darshan_log(name, order, version, dxt_module))
    document = result("advise", tmp_path)
    assert document["summary"] == JOB
    assert document["job"]["time"]["read_seconds"] == pytest.approx(0.2)
    assert document["job"]["requests"]["usual_bytes"] == 1 << 20
    assert warnings(document) == (set() if dxt_module else {"no-dxt"})


def test_darshan_text_may_open_with_a_warning_and_hold_junk(tmp_path):
    counters = {"OPENS": 1, "READS": 8, "BYTES_READ": 8 << 20, "MAX_BYTE_READ": (8 << 20) - 1,
                "ACCESS2_ACCESS": 4_580_000_000_000_000_000, "F_META_TIME": 0.001}
    (tmp_path / "job.txt").write_text(
        "# WARNING: wrong counters.\n\n# darshan log version: 3.20\n# nprocs: 1\n"
        + "".join(f"POSIX\t0\t1\tPOSIX_{name}\t{value}\t{path}\t/\text4\n"
                  for path in SHARDS for name, value in counters.items()))
    assert result("advise", tmp_path)["summary"] == JOB


@pytest.mark.measured
@pytest.mark.parametrize("flags", ["-y", "-i -n", "-xx", "-y -xx", "-yy -x -v", "-r", "-tt -r -Y",
                                   "-C -w", "-e read=0 -e write=all", "-X raw -y", "-X verbose",
                                   "--timestamps=unix,ns --syscall-times=ns"])
def test_the_flags_of_strace_do_not_matter(tmp_path, flags):
    require_program("strace")
    for index in range(4):
        (tmp_path / f"é-{index}.tar").write_bytes(bytes(1000))
    subprocess.run(f"strace -f -o job.strace {flags} cat ./é-*.tar", shell=True, cwd=tmp_path,
                   capture_output=True, check=True)
    document = result("advise", tmp_path / "job.strace")
    assert document["summary"] == {**JOB, "reads": 8, "bytes": 4000}
    assert not document["job"]["incomplete"]


def strace_log(path, size=900):
    return (f'7 openat(AT_FDCWD, "{path}", O_RDONLY) = 3\n7 read(3, ""..., {size}) = {size}\n'
            "7 +++ exited with 0 +++\n")


@pytest.mark.parametrize("path, size, files", [
    ("/job/config.yaml", 900, 0), ("/job/args.json", 900, 0), ("/home/u/.netrc", 90, 0),
    ("/data/corpus.txt", 50_000_000, 1)])
def test_configuration_is_no_dataset(tmp_path, path, size, files):
    (tmp_path / "log").write_text(strace_log(path, size))
    document = result("advise", tmp_path)
    assert document["summary"]["files"] == files
    assert ("no-dataset" in warnings(document)) == (not files)


@pytest.mark.parametrize("name, content, incomplete", [
    ("submit.sh", "#!/bin/sh\n", False), ("slurm-7.err", "", False), ("args.json", "{}", False),
    ("worker.pfw", "", True), ("rank1.darshan", "junk", True)])
def test_only_a_lost_trace_makes_a_job_incomplete(tmp_path, name, content, incomplete):
    (tmp_path / "log").write_text(strace_log(SHARDS[0]))
    (tmp_path / name).write_text(content)
    job = result("advise", tmp_path)["job"]
    assert job["incomplete"] == incomplete and job["skipped"][0]["path"].endswith(name)


@pytest.mark.parametrize("content, cause", [
    ("7 futex(0x1, FUTEX_WAKE, 1) = 0\n7 +++ exited with 0 +++\n", "trace=%file"),
    ("% time     seconds  usecs/call     calls    errors syscall\n", "without -c")])
def test_a_log_without_files_is_an_error(tmp_path, content, cause):
    (tmp_path / "log").write_text(content)
    assert cause in feedbench("advise", tmp_path, status=1).stderr


def test_a_random_trace_gives_a_workload_of_the_same_random_reads(tmp_path):
    places = random.Random(1).sample(range(1000), 1000)
    calls = ['openat(AT_FDCWD, "/data/corpus.bin", O_RDONLY) = 3',
             *(f'pread64(3, ""..., 8192, {place * 8192}) = 8192' for place in places)]
    (tmp_path / "log").write_text("".join(f"7 {START + at / 1e4:.6f} {call} <0.00005>\n"
                                          for at, call in enumerate(calls)))
    feedbench("advise", tmp_path / "log", "--write-workload", tmp_path / "job.json")
    data = generate(tmp_path / "data", "-w", tmp_path / "job.json")
    repeated = run(data, "-w", tmp_path / "job.json")
    assert repeated["workload"]["access"] == "random"
    assert repeated["summary"]["images"] == pytest.approx(1000, abs=1)
    assert repeated["summary"]["bytes"] == pytest.approx(1000 * 8192, rel=0.002)
