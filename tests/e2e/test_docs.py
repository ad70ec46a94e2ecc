"""The examples and links of the manual hold. docs/internals/testing.md gives the convention."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from product import BUILD, DATA, ROOT, command_names, generate, help_section

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^( *)```(\w*) *(\S*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# Anywhere in a line, so that it is found behind mpirun or strace.
COMMAND = re.compile(r"(?:^|[\s/(])feedbench(?:-mpi)? +((?:--)?[a-z]+(?!\S)[^|;&<>)\n]*)")
PLACEHOLDER = re.compile(r".*\$.*|[A-Z][A-Z_]*|\.\.\.")


def blocks(page, *labels):
    """The label, file name and text of each block that has one of these labels."""
    return [(label, name, text) for _, label, name, text in BLOCK.findall(page.read_text())
            if label in labels]


def each_page(*labels):
    pages = [page for page in PAGES if not labels or blocks(page, *labels)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def commands(text):
    lines = [line.split(" #")[0] for line in text.replace("\\\n", " ").splitlines()
             if not line.lstrip().startswith("#")]
    return list(map(shlex.split, COMMAND.findall("\n".join(lines).replace(" 2>", " >"))))


def refusal(words):
    """Why the program would refuse a command line; with placeholders, only its flags' names."""
    words = ["isilon-c4140" if flag in ("-w", "--workload") and word.endswith(".json") else word
             for flag, word in zip(["", *words], words)]
    if any(map(PLACEHOLDER.fullmatch, words)):
        words.append("--help")
    done = subprocess.run([BUILD / "tests" / "tools" / "parse_arguments", *words],
                          capture_output=True, text=True)
    return done.returncode and f"{shlex.join(words)}: {done.stderr}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_a_wrong_example_would_be_noticed():
    text = ("mpirun -n 2 feedbench run data \\\n  --wrokers 2 | less\n"
            "feedbench run data --cache tepid  # no\nfeedbench run DIR --workers N 2>log")
    assert [bool(refusal(words)) for words in commands(text)] == [True, True, False]


@pytest.mark.heavy
@each_page("sh")
def test_the_examples_run(page, tmp_path):
    generate(tmp_path / "mnt" / "data" / "shards", "--size", "20MB", "--shards", 16)
    for folder in "mnt/nfs", "mnt/local", "tests":
        (tmp_path / folder).mkdir()
    (tmp_path / "tests" / "data").symlink_to(DATA)
    for reference in ROOT.glob("results/reference"):
        shutil.copytree(reference, tmp_path / "results" / "reference")
    script = ""
    for label, name, text in blocks(page, "sh", "json"):
        if label == "sh":
            script += re.sub(r"# exit (\d+).*", r"&& exit 1 || [ $? -eq \1 ]", text)
        elif name:
            script += f"cat >{name} <<'END'\n{text}END\n"
    script = script.replace("/mnt/", f"{tmp_path}/mnt/")
    done = subprocess.run(["bash", "-exo", "pipefail", "-c", script],
                          cwd=tmp_path, env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"},
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[-2000:]


@each_page("sh", "bash", "console")
def test_the_commands_of_a_page_parse(page):
    text = "".join("".join(re.findall(r"^ *\$ ((?:.*\\\n)*.*\n)", text, re.MULTILINE))
                   if label == "console" else text
                   for label, _, text in blocks(page, "sh", "bash", "console"))
    assert list(filter(None, map(refusal, commands(text)))) == []


def test_the_examples_in_the_help_parse():
    for name in command_names():
        examples = commands(help_section("Examples", name))
        assert examples and list(filter(None, map(refusal, examples))) == []


@each_page()
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^):\s]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
