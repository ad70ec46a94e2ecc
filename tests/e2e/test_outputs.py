"""What the commands say of the files that they write, and which names they refuse."""

import pytest

from product import feedbench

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
