"""The stages of tests/run: what each does, which run side by side, and the count at the end."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
LOGS = BUILD / "test-logs"
COMMAND_LIMIT = "40m"
FAILURE_LINES = 300
ROUTINE = re.compile(r"\[\d+/\d+\] |\[ +(RUN|OK) +\] | *\d+/\d+ .* OK ")
PYTEST_NONE_SELECTED = 5
CHECK_SKIPPED = 77

# A sanitizer's default status is 1, which a test of bad input would take for the right answer.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99:allocator_may_return_null=1:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "exitcode=99:halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "exitcode=99:halt_on_error=1:allocator_may_return_null=1:atexit_sleep_ms=0",
}


class Stage:
    """Runs commands into one log, and counts the tests that passed, failed and were skipped."""

    def __init__(self, name):
        self.name, self.log = name, LOGS / f"{name}.log"
        self.log.write_text("")
        self.folder, self.environment, self.prefix = BUILD, {}, []
        self.counts, self.skips, self.failures = Counter(), [], []

    def command(self, *words, good=(0,)):
        environment = {**os.environ, **self.environment, "FEEDBENCH_BUILD": str(self.folder)}
        with self.log.open("a") as log:
            start = log.tell()
            print("$", *words, file=log, flush=True)
            status = subprocess.run(
                ["timeout", "--foreground", "--verbose", "-k", "30", COMMAND_LIMIT, *words],
                cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            ).returncode
        if status not in good:
            lines = self.log.read_bytes()[start:].decode(errors="replace").splitlines()
            self.failures += [line for line in lines if not ROUTINE.match(line)][-FAILURE_LINES:]
        return status

    def check(self, *words):
        """A command that counts as one test."""
        status = self.command(*words)
        self.counts[{0: "passed", CHECK_SKIPPED: "skipped"}.get(status, "failed")] += 1
        if status == CHECK_SKIPPED:
            self.skips += self.log.read_text(errors="replace").splitlines()[-1:]

    def build(self, *options):
        again = ["--reconfigure"] if (self.folder / "build.ninja").exists() else []
        built = (self.command("meson", "setup", *again, self.folder, "-Dwerror=true",
                              "-Dtests=enabled", *options) == 0
                 and self.command("ninja", "-C", self.folder) == 0)
        self.counts["failed"] += not built
        return built

    def _suite(self, report, count, *words, good=(0,)):
        """A failed command is a failure even where its report shows none, or is missing."""
        report.unlink(missing_ok=True)
        failed_before = self.counts["failed"]
        passed = self.command(*self.prefix, *words, good=good) in good
        if report.exists():
            count(report)
        if not passed and self.counts["failed"] == failed_before:
            self.counts["failed"] += 1

    def _count_cmocka(self, report):
        for program in map(json.loads, report.read_text(errors="replace").splitlines()):
            output = program.get("stdout", "") + program.get("stderr", "")
            for mark, outcome in ("OK", "passed"), ("FAILED", "failed"), ("SKIPPED", "skipped"):
                names = set(re.findall(rf"\[ +{mark} +\] (\w+)$", output, re.MULTILINE))
                self.counts[outcome] += len(names)
                if outcome == "skipped":
                    self.skips += [f"{program['name']}: {name}" for name in sorted(names)]
            if program["result"] == "SKIP":
                self.counts["skipped"] += 1
                self.skips.append(program["name"])

    def _count_pytest(self, report):
        for case in ElementTree.parse(report).iter("testcase"):
            skip = case.find("skipped")
            if case.find("failure") is not None or case.find("error") is not None:
                self.counts["failed"] += 1
            elif skip is not None:
                self.counts["skipped"] += 1
                self.skips.append(f"{case.get('name')}: {skip.get('message')}")
            else:
                self.counts["passed"] += 1

    def unit(self):
        self._suite(self.folder / "meson-logs" / "testlog.json", self._count_cmocka,
                    "meson", "test", "-C", self.folder, "--no-rebuild", "--print-errorlogs")

    def pytest(self, markers):
        report = LOGS / f"{self.name}.xml"
        # Most tests wait for a bed or a timeout, so two share a core.
        processes = ["-n", "2"] if "not measured" in markers else []
        self._suite(report, self._count_pytest, sys.executable, "-m", "pytest", "tests/e2e", "-q",
                    "-m", markers, "--tb=short", "--durations=5", f"--junitxml={report}",
                    *processes, good=(0, PYTEST_NONE_SELECTED))

    def clang(self, *options):
        self.folder = ROOT / f"build-{self.name}"
        self.environment["CC"] = "clang"
        built = self.build(*options)
        if built:
            self.unit()
        return built

    def sanitized(self, sanitizers):
        self.environment.update(SANITIZER_OPTIONS)
        # Older sanitizers cannot lay out their memory under a new kernel's address randomisation.
        self.prefix = ["setarch", os.uname().machine, "--addr-no-randomize"]
        if self.clang(f"-Db_sanitize={sanitizers}", "-Db_lundef=false", "-Doptimization=1"):
            self.pytest("not heavy and not measured")

    def report(self, seconds):
        outcome = counts_text(self.counts) if any(self.counts.values()) else "done"
        lines = [f"{self.name:<15}{seconds:5.0f} s  {outcome}"]
        lines += [f"    skipped {skip}" for skip in self.skips]
        if self.counts["failed"]:
            lines += [*self.failures, f"The whole log of {self.name} is {self.log}"]
        print("\n".join(lines), flush=True)


# The longest come first, so that the cores finish together.
SIDE_BY_SIDE = {
    "tsan": lambda stage: stage.sanitized("thread"),
    "asan": lambda stage: stage.sanitized("address,undefined"),
    "lint": lambda stage: stage.check("tests/lint"),
    "e2e": lambda stage: stage.pytest("not heavy and not measured"),
    "heavy": lambda stage: stage.pytest("heavy and not measured"),
    "fuzz": lambda stage: stage.check("tests/fuzz/run", "10"),
    "clang": Stage.clang,
    "unit": Stage.unit,
    "neon": lambda stage: stage.check("tests/unit/image/check-neon", BUILD),
}
ALONE = {
    "measured": lambda stage: stage.pytest("measured and not heavy"),
    "measured-heavy": lambda stage: stage.pytest("measured and heavy"),
}
STAGES = {**SIDE_BY_SIDE, **ALONE}
QUICK = ("unit", "e2e", "measured")


def counts_text(counts):
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def stage_run(name, work):
    start = time.monotonic()
    stage = Stage(name)
    work(stage)
    stage.report(time.monotonic() - start)
    return stage.counts


def stages_run(stages, chosen, at_once):
    pool = ThreadPoolExecutor(at_once)
    try:
        names = [name for name in stages if name in chosen]
        return sum(pool.map(lambda name: stage_run(name, stages[name]), names), Counter())
    finally:
        pool.shutdown(cancel_futures=True)


def stages_choose():
    parser = argparse.ArgumentParser(prog="tests/run", allow_abbrev=False,
                                     description="Installs what is missing, builds and tests.")
    parser.add_argument("--all", action="store_true",
                        help="add the linters, sanitizers, fuzzers and heavy test beds")
    parser.add_argument("stages", nargs="*", metavar="STAGE",
                        help=f"run only these, of: {', '.join(STAGES)}")
    arguments = parser.parse_args()
    for name in set(arguments.stages) - set(STAGES):
        parser.error(f"there is no stage {name}; there are {', '.join(STAGES)}")
    return arguments.stages or (STAGES if arguments.all else QUICK)


def main():
    chosen = stages_choose()
    LOGS.mkdir(parents=True, exist_ok=True)
    print(f"Building, then running {', '.join(chosen)}. Logs are in {LOGS}", flush=True)
    counts = stage_run("build", Stage.build)
    if not counts["failed"]:
        counts += stages_run(SIDE_BY_SIDE, chosen, len(os.sched_getaffinity(0)))
        counts += stages_run(ALONE, chosen, 1)
    if os.environ.get("CI") == "true" and counts["skipped"]:
        print("With CI=true, a skipped test is a failure.")
        counts["failed"] += counts.pop("skipped")
    print(counts_text(counts))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
