#!/usr/bin/env python3
"""Measures `feedbench advise` on traces that it makes: many logs, long texts, and memory."""

import json
import os
import statistics
import struct
import subprocess
import sys
import time
from pathlib import Path

from targets import Scoreboard, parser_for, scratch_folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from product import DATA, PROGRAM  # noqa: E402

BLOCK = 262144
FILES = 1000
HEADER = "# darshan log version: 3.41\n# jobid: 1\n# start_time: 1700000000\n# nprocs: 1\n"


def advise(path):
    """The summary, the seconds and the peak memory in bytes."""
    began = time.monotonic()
    with subprocess.Popen([PROGRAM, "advise", path, "--json", "-"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.monotonic() - began
    assert status == 0, f"advise {path} failed"
    return json.loads(output)["summary"], seconds, usage.ru_maxrss * 1024


def strace_lines(reads):
    for i in range(reads):
        yield (f"{100 + i % 8} {1.7e9 + i / 1e4:.6f} pread64(7</data/train-{i % FILES:05}>, "
               f'""..., {BLOCK}, {i // FILES * BLOCK}) = {BLOCK} <0.000050>\n')


def dftracer_lines(reads):
    for i in range(FILES):
        yield ('{"name":"FH","cat":"dftracer","pid":1,"tid":1,"ph":"M",'
               f'"args":{{"name":"/data/train-{i:05}","value":{2**63 + i}}}}}\n')
    for i in range(reads):
        yield (f'{{"id":{i},"name":"pread","cat":"POSIX","pid":1,"tid":1,'
               f'"ts":{1700000000000000 + i * 100},"dur":50,"ph":"X","args":{{"hhash":{2**63 - 1},'
               f'"fhash":{2**63 + i % FILES},"ret":{BLOCK},"offset":{i // FILES * BLOCK}}}}}\n')


def dxt_lines(reads):
    yield HEADER + "# DXT_POSIX module data\n"
    for file in range(FILES):
        yield (f"# DXT, file_id: {file}, file_name: /data/train-{file:05}\n"
               "# DXT, rank: 0, hostname: node0\n"
               f"# DXT, write_count: 0, read_count: {reads // FILES}\n")
        for i in range(reads // FILES):
            yield f" X_POSIX {0:7}   read {i:8} {i * BLOCK:15} {BLOCK:15} {i:11.4f} {i:11.4f}\n"


def parser_lines(reads):
    """The sample's records, repeated under other names."""
    rows = [line for line in (DATA / "traces/text/tf-healthy.parser.txt").open()
            if line.startswith("POSIX\t")]
    yield HEADER
    for copy in range(reads // len(rows)):
        yield "".join(rows).replace("/shards/", f"/shards{copy}/")


def advise_repeated(path, rounds):
    """The summary, the median of the seconds and the greatest peak."""
    summaries, seconds, peaks = zip(*(advise(path) for _ in range(rounds)))
    return summaries[0], statistics.median(seconds), max(peaks)


def text_measure(path, lines, rounds, board):
    peaks = []
    for reads in (250_000, 1_000_000):
        with path.open("w") as file:
            file.writelines(lines(reads))
        summary, seconds, peak = advise_repeated(path, rounds)
        assert lines is parser_lines or summary["bytes"] == reads * BLOCK, summary
        peaks.append(peak)
    board.at_least(f"MB/s of {path.name} text", path.stat().st_size / seconds / 1e6, 100)
    path.unlink()
    print(f"    peak memory {peaks[0] / 1e6:.0f} MB, then {peaks[1] / 1e6:.0f} MB")
    if lines is not parser_lines:  # whose further lines are further files
        board.under("growth of memory with four times the lines", peaks[1] / peaks[0], 1.5)


def logs_measure(folder, rounds, board):
    """Copies of a worker's log of 200 files, made distinct by a number after its last region."""
    log = max((DATA / "traces/torch-files").iterdir(), key=lambda path: path.stat().st_size)
    for i in range(1000):
        (folder / f"{i}.darshan").write_bytes(log.read_bytes() + struct.pack("<I", i))
    summary, seconds, _ = advise_repeated(folder, rounds)
    assert summary["bytes"] == 1000 * advise(log)[0]["bytes"], summary
    board.under("seconds for 1,000 Darshan logs", seconds, 5)


class StrictScoreboard(Scoreboard):
    def under(self, what, value, target):
        self._show(what, value, value < target, f"under {target}")


def main():
    options = parser_for(__doc__).parse_args()
    board = StrictScoreboard()
    with scratch_folder(options) as scratch:
        (scratch / "darshan-logs").mkdir(parents=True, exist_ok=True)
        for name, lines in (("strace", strace_lines), ("dftracer", dftracer_lines),
                            ("dxt", dxt_lines), ("parser", parser_lines)):
            text_measure(scratch / name, lines, options.rounds, board)
        logs_measure(scratch / "darshan-logs", options.rounds, board)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
