#!/usr/bin/python3
"""Measures s3:// paths on a real server on loopback: the CPU for a gigabyte against s5cmd, the
rate through a proxy of a set speed, and the memory of a long listing against that of files.

Exits with 3 when a target is missed. It needs micromamba, to install the server and s5cmd.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from targets import Scoreboard, parser_for, scratch_folder

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from conda import conda_environment  # noqa: E402
from product import PROGRAM, feedbench, run  # noqa: E402
from s3_bed import BUCKET, Reply, client_variables, mock_store, real_store  # noqa: E402

SHARDS = f"s3://{BUCKET}/shards"
SET_SPEED = 50e6
PASSES = 5
LISTED = 100_000


# A child's peak memory starts at its parent's, so a small process stands between.
MEASURER = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[
    (os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss)"""


def usage_of(command, variables, status=0):
    """Its CPU seconds, and its peak memory."""
    words = [sys.executable, "-S", "-c", MEASURER, *map(str, command)]
    found, *usage = map(float, subprocess.check_output(words, env=variables).split())
    assert found == status, command
    return usage


def cpu(board, endpoint, rounds):
    """Whole processes, start-up included, that bring the gigabyte PASSES times and discard it."""
    s5cmd = conda_environment("s5cmd", "s5cmd") / "bin" / "s5cmd"
    variables = client_variables(endpoint, AWS_REGION="us-east-1")
    ours = [PROGRAM, "run", SHARDS, "--until", "fetch", "--epochs", PASSES, "--json", os.devnull]
    theirs = [s5cmd, "--endpoint-url", endpoint, "cat", f"{SHARDS}/train-*"]
    seconds = [(usage_of(ours, variables)[0] / PASSES,
                sum(usage_of(theirs, variables)[0] for _ in range(PASSES)) / PASSES)
               for _ in range(rounds)]
    print("CPU seconds for each GB, feedbench and s5cmd:", json.dumps(seconds))
    board.at_most("CPU for a GB over s5cmd's", statistics.median(a / b for a, b in seconds), 1)


async def relay(reader, writer, pace=None):
    try:
        while chunk := await reader.read(1 << 16):
            if pace:
                await pace(len(chunk))
            writer.write(chunk)
            await writer.drain()
    except OSError:
        pass
    writer.close()


def proxy_start(endpoint):
    """All answers together pass at SET_SPEED. It ends with this process."""
    due = 0

    async def pace(size):
        nonlocal due
        due = max(due, time.monotonic() - 0.02) + size / SET_SPEED
        await asyncio.sleep(due - time.monotonic())

    async def serve(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", urlsplit(endpoint).port)
        await asyncio.gather(relay(reader, requests), relay(answers, writer, pace))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def speed(board, endpoint):
    summary = run(f"{SHARDS}/train-0000[0-7]-*", "--until", "read",
                  env=client_variables(proxy_start(endpoint)))["summary"]
    board.at_most("The error against a proxy's set speed",
                  abs(summary["bytes_per_second"] / SET_SPEED - 1), 0.03)


def listing_bytes(path, variables):
    """The peak of a run that lists everything, and then finds that none of it is a shard."""
    return usage_of([PROGRAM, "run", path], variables, status=1)[1]


def memory(board, folder):
    """On the mock, since a real server would take minutes to be filled."""
    names = [f"sample-{number:06}.bin" for number in range(LISTED + 1000)]
    peaks = []
    with mock_store() as store:
        for count in (1000, len(names)):
            files = folder / f"files-{count}"
            files.mkdir(exist_ok=True)
            for name in names[:count]:
                (files / name).write_bytes(b"\0")
            store.objects = {f"many/{name}": b"\0" for name in names[:count]}
            store.fault = lambda request: request.query.get("max-keys") == "1000" and page(
                names[:count], int(request.query.get("continuation-token", 0)))
            peaks.append([listing_bytes(path, store.variables())
                          for path in (f"s3://{BUCKET}/many", files)])
    objects, files = ((many - few) / LISTED for few, many in zip(*peaks))
    print(f"Bytes for each listed object: {objects:.0f}; for each file: {files:.0f}")
    board.at_most("Memory for a listed object over a file's", objects / files, 1.1)


def page(names, first):
    """The mock's own listing sorts all keys for every page."""
    rows = "".join(f"<Contents><Key>many/{name}</Key><Size>1</Size><ETag>"
                   "93b885adfe0da089cdf634904fd59f71</ETag></Contents>"
                   for name in names[first:first + 1000])
    more = "true" if first + 1000 < len(names) else "false"
    return Reply(200, f"<ListBucketResult>{rows}<IsTruncated>{more}</IsTruncated>"
                      f"<NextContinuationToken>{first + 1000}</NextContinuationToken>"
                      "</ListBucketResult>".encode())


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=("server", "memory"))
    options = parser.parse_args()
    board = Scoreboard()
    with scratch_folder(options) as folder:
        folder.mkdir(exist_ok=True)
        if options.only != "memory":
            with real_store(folder / "server") as endpoint:
                feedbench("generate", SHARDS, "--size", "1GB", "--shards", 16, "--content",
                          "random", env=client_variables(endpoint))
                cpu(board, endpoint, options.rounds)
                speed(board, endpoint)
        if options.only != "server":
            memory(board, folder)
    return board.status()


if __name__ == "__main__":
    sys.exit(main())
