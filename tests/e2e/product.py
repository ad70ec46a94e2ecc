"""Runs the built program as a user would."""

import json
import os
import pty
import re
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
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


@cache
def shapes():
    """The program's own table of result members, as the definitions of a JSON Schema."""
    return json.loads(feedbench("manual", "result-schema").stdout)["$defs"]


def unlisted_members(value, schema=None, path=""):
    """The paths in a result that have no row."""
    schema = shapes()[value["kind"]] if schema is None else schema
    if isinstance(value, list):
        return set().union(*(unlisted_members(item, schema.get("items", {}), f"{path}[]")
                             for item in value))
    if not isinstance(value, dict) or schema.get("additionalProperties"):
        return set()
    rows, parts = {}, [schema]
    for part in parts:
        rows.update(part.get("properties", {}))
        parts += part.get("allOf", [])
        parts += [shapes()[part["$ref"].split("/")[-1]]] if "$ref" in part else []
    paths = {key: f"{path}.{key}".lstrip(".") for key in value}
    return set().union(*(unlisted_members(member, rows[key], paths[key]) if key in rows
                         else {paths[key]} for key, member in value.items()))


def result(*arguments, **options):
    """The JSON result of a command, all of whose members must have rows."""
    document = json.loads(feedbench(*arguments, "--json", "-", **options).stdout)
    if unlisted := unlisted_members(document):
        raise RuntimeError(f"add rows to bench/model/members/ for {sorted(unlisted)}")
    return document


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
