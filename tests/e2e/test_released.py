"""What the release offered still works. tests/data/released lists it; only ever add to that."""

import json
import re
import subprocess

import pytest

from product import BUILD, DATA, ROOT, STORED, feedbench, result

RELEASED = DATA / "released"
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
         float: "number", type(None): "null"}
SAMPLES = {"N": "2", "X": "2", "SIZE": "1MiB", "TIME": "10s", "SHARE": "50%"}


def sections(name):
    """The lines under each "$ COMMAND" of a list."""
    parts = (RELEASED / name).read_text().split("$ ")[1:]
    return {head: lines for head, *lines in map(str.splitlines, parts)}


def members(value, path=""):
    """The type at each path; of an array, only its first item's. Evidence is free in form."""
    found = {path: TYPES[type(value)]}
    if isinstance(value, list) and value:
        found |= members(value[0], f"{path}.0")
    elif isinstance(value, dict) and not re.search(r"findings\.0\.evidence$", path):
        for key, member in value.items():
            found |= members(member, f"{path}.{key}")
    return found


def broken_promises(promised, document):
    """What is gone from an object that is there, or has another type. Any member may be null."""
    found = members(document)
    return [path for path, kind in promised.items()
            if (len({kind, found[path]} - {"null"}) > 1 if path in found
                else found.get(path.rpartition(".")[0]) == "object")]


def test_a_broken_promise_would_be_noticed():
    promised = members({"a": {"b": 1, "c": 2, "d": 3}, "e": [{"f": 1}], "g": {"h": 1}})
    assert broken_promises(promised, {"a": {"b": "1", "d": None}, "e": [], "g": None}) == [
        ".a.b", ".a.c"]


@pytest.mark.parametrize("command", sections("flags.txt"))
def test_a_command_takes_its_flags(command):
    offered = dict(re.findall(r"^  (?:-\w, )?(--[\w-]+) (\S+)",
                              feedbench(command, "--help-all").stdout, re.MULTILINE))
    words = []
    for flag, _, value in (line.partition(" ") for line in sections("flags.txt")[command]):
        choices = set(filter(str.islower, value.split("|")))
        assert choices <= set(offered.get(flag, "").split("|")), flag
        words += [flag, min(choices, default=SAMPLES.get(value, "1"))] if value else [flag]
    done = subprocess.run([BUILD / "tests/tools/parse_arguments", command, *words],
                          capture_output=True, text=True)
    assert "--help" in words and (done.returncode, done.stderr) == (0, "")


def test_the_workloads_keep_their_names_and_keys(tmp_path):
    released = json.loads((RELEASED / "workloads.json").read_text())
    for name, workload in released.items():
        assert set(json.loads(feedbench("workloads", name).stdout)) >= set(workload)
        (tmp_path / name).write_text(json.dumps(workload))
        again = json.loads(feedbench("workloads", tmp_path / name).stdout)
        assert {key for key in workload if again[key] != workload[key]} <= {"name"}


@pytest.mark.parametrize("command", [
    pytest.param(command, marks=[pytest.mark.heavy] * command.startswith("qualify"))
    for command in sections("members.txt")])
def test_a_result_keeps_its_members(command, tmp_path):
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    (tmp_path / "data").symlink_to(STORED / "dataset-1")
    (tmp_path / "empty").mkdir()
    promised = dict(map(str.split, sections("members.txt")[command]))
    assert broken_promises(promised, result(*command.split(), cwd=tmp_path)) == []
