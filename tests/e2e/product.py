"""Runs the built program as a user would."""

import json
import os
import pty
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
STORED, TRACES = DATA / "stored", DATA / "traces"
BUILTINS = sorted(path.stem for path in ROOT.glob("workloads/*.json"))
BUILD = Path(os.environ.get("FEEDBENCH_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "feedbench"


def feedbench(*arguments, status=0, prefix=(), timeout=300, cwd=None, **options):
    """Runs one command, in an empty folder unless given one, and checks its exit status."""
    command = [str(word) for word in (*prefix, PROGRAM, *arguments)]
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                              timeout=timeout, cwd=cwd or empty, **options)
    if done.returncode != status:
        raise RuntimeError(f"{command} gave {done.returncode}:\n{done.stderr}")
    return done


def on_terminal(*arguments, cwd, **variables):
    """What a command that succeeds writes to a terminal."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=theirs, stderr=theirs, cwd=cwd,
                          env={**os.environ, "TERM": "xterm", **variables}) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):  # EIO is its end
            while chunk := screen.read(4096):
                shown += chunk
    assert process.returncode == 0, shown
    return shown.decode()


def result(*arguments, **options):
    """The JSON result of a command."""
    return json.loads(feedbench(*arguments, "--json", "-", **options).stdout)


def run(*arguments, **options):
    return result("run", *arguments, **options)


def generate(folder, *arguments, **options):
    feedbench("generate", folder, *arguments, **options)
    return Path(folder)


def manifest(folder):
    return json.loads((Path(folder) / "feedbench-manifest.json").read_text())


def help_section(title, *command):
    return feedbench(*command, "--help").stdout.split(f"{title}:\n")[1].split("\n\n")[0]


def command_names():
    names = re.findall(r"^  (\w+)", help_section("Commands"), re.MULTILINE)
    assert "workloads" in names
    return names
