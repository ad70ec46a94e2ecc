"""What the commands say of the files that they write, and which names they refuse."""

import pytest

from product import feedbench

QUICK_SWEEP = ("--workers", 1, "--until", "read", "--duration", "200ms", "--repeat", 1)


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
