"""Help, the version, the man page and completions."""

import re
import subprocess

import pytest

from beds import require_program
from product import PROGRAM, command_names, feedbench


@pytest.fixture(scope="module")
def helps():
    """The whole help of every command, by name."""
    return {name: feedbench(name, "--help-all").stdout for name in command_names()}


def tool_output(*command, **options):
    require_program(command[0])
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_every_way_of_asking_gives_the_same_short_help(helps):
    for name, whole in helps.items():
        text = feedbench(name, "--help").stdout
        assert feedbench("help", name).stdout == feedbench("-h", name).stdout == text
        assert len(text.splitlines()) <= 50 and "--help-all" in text
        assert max(map(len, (text + whole).splitlines())) <= 100


def test_no_command_is_a_usage_error_with_help():
    done = feedbench(status=2)
    assert done.stdout == "" and "Commands:" in done.stderr


def test_the_version_names_the_commit_and_the_libraries():
    text = feedbench("--version").stdout
    assert re.match(r"feedbench \d+\.\d+\.\d+\n +commit +\S+\n", text)
    assert re.search(r"SIMD +(avx2|neon|c)\n", text) and re.search(r"libjpeg-turbo +\d", text)


def test_a_full_standard_output_is_reported():
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "workloads"], stdout=full, stderr=subprocess.PIPE,
                              text=True)
    assert done.returncode == 1 and "cannot write to standard output" in done.stderr


def test_a_mistyped_word_cannot_drive_the_terminal():
    assert "\\x1b[2J" in feedbench("\x1b[2J", status=2).stderr


@pytest.mark.parametrize("kind", ["man", "bash", "zsh", "fish"])
def test_the_manual_and_completions_hold_every_flag(kind, helps):
    text = feedbench("manual", kind).stdout.replace("\\-", "-").replace("[no-]", "")
    flags = re.findall(r"^  (?:-\w, )?--(?:\[no-\])?([\w-]+)", "".join(helps.values()), re.M)
    lead = "-l " if kind == "fish" else "--"
    assert flags and [flag for flag in flags if lead + flag not in text] == []


@pytest.mark.heavy
def test_the_man_page_is_clean_roff():
    page = feedbench("manual", "man").stdout
    assert "EXIT STATUS" in tool_output("groff", "-man", "-ww", "-Tutf8", "-P-cbou", input=page)


@pytest.mark.parametrize("line, expected", [
    ("work", "workloads"),
    ("workloads mlperf-c", "mlperf-cosmoflow"),
    ("workloads --qu", "--quiet"),
])
@pytest.mark.parametrize("shell", ["bash", pytest.param("fish", marks=pytest.mark.heavy)])
def test_a_shell_completes(shell, line, expected, tmp_path):
    ask = {
        "bash": f"COMP_WORDS=(feedbench {line}); COMP_CWORD={len(line.split())}; _feedbench; "
                'echo "${COMPREPLY[@]}"',
        "fish": f"complete -C 'feedbench {line}' | cut -f1",
    }
    script = tmp_path / "script"
    script.write_text(feedbench("manual", shell).stdout + ask[shell])
    assert tool_output(shell, script).split() == [expected]


@pytest.mark.heavy
def test_zsh_accepts_its_completions():
    assert tool_output("zsh", "-fn", input=feedbench("manual", "zsh").stdout) == ""


@pytest.mark.parametrize("command", ["generate", "qualify", "run", "report"])
def test_an_empty_path_is_called_so(command):
    assert "path is empty" in feedbench(command, "", status=2).stderr
