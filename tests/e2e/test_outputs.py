"""What the commands say of the files that they write, and which names they refuse."""

import os
import subprocess

import pytest

from product import DATA, PROGRAM, feedbench

QUICK_SWEEP = ("--workers", 1, "--until", "read", "--epochs", 1, "--repeat", 1)


@pytest.mark.parametrize("command, flags", [
    ("run", ()),
    ("verify", ("--write-workload", "/dev/zero")),
    ("sweep", (*QUICK_SWEEP, "--csv", "/dev/zero")),
])
def test_nothing_is_said_to_be_saved_in_a_device(thumbnails, tmp_path, command, flags):
    done = feedbench(command, thumbnails, *flags, "--json", "/dev/null", cwd=tmp_path)
    for claim in ("saved", "/dev/", "advise RESULT"):
        assert claim not in done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


def test_a_result_in_a_file_is_named_and_a_report_in_a_device_is_not(thumbnails, tmp_path):
    done = feedbench("run", thumbnails, "--json", "run.json", cwd=tmp_path)
    assert "Result saved as run.json" in done.stderr and "advise RESULT" in done.stdout
    done = feedbench("report", "run.json", "--as", "csv", "-o", "/dev/null", cwd=tmp_path)
    assert done.stderr == ""


@pytest.mark.parametrize("command, flags, cause", [
    ("verify", ("--write-workload", "-"), "needs the name of a file"),
    ("verify", ("--write-workload", "out", "--json", "./out"), "both name out"),
    ("advise", ("--write-workload", "out", "--json", "./out"), "both name out"),
    ("sweep", (*QUICK_SWEEP, "--csv", "out", "--json", "./out"), "same place"),
])
def test_outputs_that_clash_are_refused_at_once(thumbnails, tmp_path, command, flags, cause):
    assert cause in feedbench(command, thumbnails, *flags, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["verify", "advise"])
@pytest.mark.parametrize("edit", [lambda text: text.replace("\n}", ',\n  "seed": 7\n}'),
                                  lambda text: text + "my notes\n"], ids=["key", "appended"])
def test_an_edited_workload_is_kept(thumbnails, tmp_path, command, edit):
    workload = tmp_path / "workload.json"
    source = thumbnails if command == "verify" else DATA / "traces" / "tf-healthy"
    words = (command, source, "--write-workload", workload)
    feedbench(*words)
    feedbench(*words)
    written = workload.read_text()
    workload.write_text(edit(written))
    done = feedbench(*words, status=2)
    assert f"{workload} differs" in done.stderr
    assert workload.read_text() == edit(written)
    assert command == "advise" or written in done.stdout


@pytest.mark.parametrize("flag", ["--json", "--write-workload"])
def test_a_link_that_leads_nowhere_is_kept(thumbnails, tmp_path, flag):
    link = tmp_path / "latest.json"
    link.symlink_to("unmounted/latest.json")
    assert "is a link" in feedbench("verify", thumbnails, flag, link, status=2).stderr
    assert link.is_symlink()


def test_a_file_that_appears_while_a_report_is_made_is_kept(tmp_path):
    log, page = tmp_path / "job.strace", tmp_path / "report.html"
    os.mkfifo(log)
    with subprocess.Popen([PROGRAM, "report", log, "-o", page], stderr=subprocess.PIPE,
                          text=True) as process:
        with log.open("w") as pipe:
            page.write_text("mine")
            pipe.write('7 openat(AT_FDCWD, "/data/a.tfrecord", O_RDONLY) = 3\n'
                       '7 read(3, ""..., 4096) = 4096\n7 +++ exited with 0 +++\n')
        assert "will not be overwritten" in process.communicate(timeout=60)[1]
    assert page.read_text() == "mine"
