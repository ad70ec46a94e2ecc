"""What the two loaders share. They run under the frameworks' own interpreters.

A loader imports its framework once, then answers each line of JSON on standard input with one on
standard output. Every job runs in a fork, so none inherits another's heap or thread pools.
"""

import ctypes
import json
import multiprocessing
import os
import re
import signal
import sys
import time
import traceback
from pathlib import Path


def cpu_seconds():
    """User and system time of this process and its living workers."""
    total = time.process_time()
    for worker in multiprocessing.active_children():
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(worker.pid, ctypes.byref(clock)) != 0:
            raise OSError(f"cannot read the CPU time of worker {worker.pid}")
        total += time.clock_gettime(clock.value)
    return total


def page_faults():
    """The minor faults of this process and its living workers."""
    return sum(int(Path(f"/proc/{each.pid}/stat").read_text().rpartition(")")[2].split()[7])
               for each in (multiprocessing.current_process(), *multiprocessing.active_children()))


def costs():
    """Every page fault counts as one of a small page."""
    return {"cpu_ms": 1e3 * cpu_seconds(),
            "faulted_bytes": page_faults() * os.sysconf("SC_PAGE_SIZE")}


def peak_rss_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def check_affinity(cpus):
    for process in (multiprocessing.current_process(), *multiprocessing.active_children()):
        for thread in os.listdir(f"/proc/{process.pid}/task"):
            if (allowed := os.sched_getaffinity(int(thread))) != set(cpus):
                raise RuntimeError(f"a thread may run on CPUs {allowed}, and not only on {cpus}")


def measure(stream, job):
    """Times an endless stream of batches. Workers deliver in turn, so it takes whole turns."""
    def turn():
        return sum(next(stream)[0].shape[0] for _ in job["cpus"])

    for _ in range(job["warm_up_turns"]):
        turn()
    check_affinity(job["cpus"])
    images, before, start = 0, costs(), time.monotonic()
    while time.monotonic() - start < job["seconds"]:
        images += turn()
    return {"images_per_second": images / (time.monotonic() - start),
            **{f"{name}_per_image": (cost - before[name]) / images
               for name, cost in costs().items()},
            "peak_rss_bytes": peak_rss_bytes()}


def answer_and_exit(batches_of, others, job, answers):
    try:
        if job["do"] == "load":
            os.sched_setaffinity(0, job["cpus"])
            stream = iter(batches_of(job))  # kept to the end: closing it waits for its prefetch
            answer = measure(stream, job)
        else:
            answer = others[job["do"]](job)
    except Exception:
        answer = {"error": traceback.format_exc()}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # a DataLoader raises when a worker ends
    for worker in multiprocessing.active_children():
        worker.kill()
        worker.join()
    print(json.dumps(answer), file=answers, flush=True)
    os._exit(0)


def serve(batches_of, **others):
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        job = json.loads(line)
        # A fork leaves the libraries' pages out of its resident set, so memory needs the original.
        child = 0 if job.get("last") else os.fork()
        if child == 0:
            answer_and_exit(batches_of, others, job, answers)
        status = os.waitpid(child, 0)[1]
        if status != 0:
            sys.exit(f"the job ended with status {os.waitstatus_to_exitcode(status)}")
