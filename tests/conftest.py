"""Puts pytest's temporary folders on a real disk, in reach of every user, and removes them."""

import os
import shutil
import subprocess
import tempfile

import pytest


def disk_folder():
    """tmpfs has neither eviction nor a device, and /tmp is often tmpfs."""
    for folder in filter(None, (os.environ.get("TMPDIR"), "/var/tmp", "/tmp")):
        kind = subprocess.run(["stat", "-f", "-c", "%T", folder], capture_output=True, text=True)
        if kind.returncode == 0 and kind.stdout.strip() not in ("tmpfs", "ramfs"):
            return folder
    raise pytest.UsageError("the tests need a real disk: set TMPDIR to a folder on one")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    os.umask(0o022)
    os.environ["FEEDBENCH_CHECK_MEMBERS"] = "1"
    if not config.option.basetemp:
        folder = tempfile.mkdtemp(prefix="feedbench-tests-", dir=disk_folder())
        config.option.basetemp = folder
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.fixture(autouse=True)
def reachable_folders(tmp_path, tmp_path_factory):
    """pytest keeps its folders private, and every test's data until the end."""
    base = tmp_path_factory.getbasetemp()
    shared = [base.parent] if "PYTEST_XDIST_WORKER" in os.environ else []
    for folder in (*shared, base, *base.iterdir()):
        if not folder.is_symlink():
            folder.chmod(0o755)
    yield
    shutil.rmtree(tmp_path, ignore_errors=True)
