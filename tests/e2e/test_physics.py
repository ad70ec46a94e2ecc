"""Whatever the bed, the demand and the interruptions, no verdict of `run` defies physics.

FEEDBENCH_PHYSICS_CASES=300 draws more cases than CI has time for.
"""

import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from beds import fuse_bed, wait_until
from clock import by_the_clock
from product import PROGRAM, generate

CASES = int(os.environ.get("FEEDBENCH_PHYSICS_CASES", 18))
RECORD_BYTES = 8000
AT_ONCE = 6  # they mostly sleep
LONGEST_RETRY_SECONDS = 8


@dataclass
class Case:
    seed: int
    dataset: str
    bandwidth: float
    latency: float
    load: float  # the demand over the bandwidth
    accelerators: int
    batch: int
    seconds: float
    flags: list
    interruption: str

    @property
    def demand(self):
        return self.load * self.bandwidth / RECORD_BYTES


def draw(seed):
    dice = random.Random(seed)
    bandwidth = dice.uniform(2e6, 6e6)
    load = [dice.uniform(0.2, 0.5), dice.uniform(1.1, 1.3), dice.uniform(1.3, 30)][seed % 3]
    accelerators = dice.choice([1, 2, 4, 8])
    step = dice.choice([0.03, 0.06, 0.1, 0.4])
    flags = ["--loaders", dice.choice(["one", "each"]),
             "--shuffle-buffer", dice.choice([0, 0, 8, 100]),
             "--prefetch-batches", dice.choice([1, 1, 2, 16]),
             # Seconds of reads in flight would leave no run here time enough to be fed.
             "--interleave", dice.choice([1, 2, 10] if load > 1 else [1, 2]),
             "--read-size", dice.choice(["16KiB", "64KiB", "256KiB"] if load > 1 else ["8KiB"]),
             dice.choice(["--synchronize", "--no-synchronize"])]
    flags += dice.choice([[], [], [], ["--evict-each-epoch"], ["--cache", "direct"]])
    return Case(seed, dice.choice(["small", "large", "large"]), bandwidth,
                dice.choice([0, 0.001, 0.003]), load, accelerators,
                max(round(load * bandwidth / RECORD_BYTES * step / accelerators), 1),
                dice.choice([0.5, 1.5, 3]), flags,
                dice.choice(["", "", "", "", "pause", "interrupt"]))


def measure(case, bed, seconds, interruption):
    step = case.accelerators * case.batch / case.demand
    command = [PROGRAM, "run", bed.path, "--until", "read", "--workers", 1, "--seed", case.seed,
               "--accelerators", case.accelerators, "--batch-size", case.batch,
               "--step-time", f"{step:.6f}s", "--duration", f"{seconds}s", *case.flags,
               "--min-utilization", "95%" if case.load > 1 else "90%", "--json", "-", "--quiet"]
    bed.reset()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        if interruption:
            wait_until(lambda: bed.counts().read_bytes > case.bandwidth * min(case.load, 1) * 0.3
                       or process.poll() is not None, "reading")
        if interruption == "interrupt":
            time.sleep(seconds / 2)
            process.send_signal(signal.SIGINT)
        if interruption == "pause":
            process.send_signal(signal.SIGSTOP)
            time.sleep(1)
            process.send_signal(signal.SIGCONT)
        out, err = process.communicate(timeout=120)
    if not out and process.returncode in (130, -signal.SIGINT):
        return 130, None
    assert process.returncode in (0, 3, 130) and out, f"{case}: {err}"
    return process.returncode, json.loads(out)


def impossibilities(case, status, result):
    summary = result["summary"]
    found = {finding["id"] for finding in result["findings"]}
    passed = status == 0 or summary["bottleneck"] == "accelerator" and not result["doubts"]
    if case.load >= 1.1 and passed:
        yield f"passed at {summary['accelerator_utilization']}"
    if result["doubts"] and (status == 0 or "accelerators-fed" in found):
        yield "passed, though unsound"
    if summary["paused_seconds"] and "paused" not in found:
        yield "hid its pause"
    # Several loaders, in different epochs of a tiny dataset, may read one shard at the same time.
    if summary["cache_hit_ratio"] and summary["cache_hit_ratio"] > 0.05 and (
            "each" not in case.flags or not result["doubts"]):
        yield f"did not stay cold: {summary['cache_hit_ratio']}"
    fetched = summary["images"] * RECORD_BYTES * (1 - (summary["cache_hit_ratio"] or 0))
    if fetched > 1.1 * case.bandwidth * summary["seconds"]:
        yield f"outran the bed at {summary['images_per_second']}"
    # A batch counts when it is taken, so each accelerator may be one step ahead.
    if summary["images"] > case.demand * summary["seconds"] * 1.01 + case.accelerators * case.batch:
        yield f"outran the accelerators at {summary['images_per_second']}"


def misses(case, status, result):
    """With twice the supply. Evicting between epochs stops the reading, so it may well starve."""
    if case.load <= 0.5 and status == 3 and "--evict-each-epoch" not in case.flags:
        yield f"failed at {result['summary']['accelerator_utilization']}: {result['doubts']}"


def examine(case, datasets):
    with fuse_bed(datasets / case.dataset, bandwidth=case.bandwidth, latency=case.latency) as bed:
        status, result = measure(case, bed, case.seconds, case.interruption)
        if not result:
            return [], []
        wrong = list(impossibilities(case, status, result))
        needed = max((doubt["seconds_needed"] or 0 for doubt in result["doubts"]), default=0)
        if case.load <= 0.5 and 0 < needed <= LONGEST_RETRY_SECONDS and not case.interruption:
            status, result = measure(case, bed, needed, "")
            wrong += impossibilities(case, status, result)
        elif result["doubts"]:
            return wrong, []
        if {doubt["id"] for doubt in result["doubts"]} == {"cached"}:
            return wrong, []
        return wrong, list(misses(case, status, result))


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("physics")
    for name, size in (("small", "2MB"), ("large", "24MB")):
        generate(folder / name, "--size", size, "--shards", 32, "--content", "random",
                 "--record-size", RECORD_BYTES, "--record-deviation", 0)
    return folder


@pytest.mark.measured
@pytest.mark.retaken
def test_verdicts_agree_with_supply_and_demand(datasets):
    cases = [draw(seed) for seed in range(CASES)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        outcomes = list(pool.map(lambda case: examine(case, datasets), cases))
    wrong, missed = ([f"{case}: {faults[kind]}" for case, faults in zip(cases, outcomes)
                      if faults[kind]] for kind in (0, 1))
    assert not wrong, "\n".join(wrong + missed)
    with by_the_clock():
        assert not missed, "\n".join(missed)
