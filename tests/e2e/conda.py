"""Programs for tests that Debian lacks, from conda-forge."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from beds import require


def conda_environment(name, *packages):
    """The prefix that holds PACKAGES, installed on first use. The test skips where it cannot be."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "feedbench-tests"
    prefix = cache / f"{name}-{hashlib.sha256(repr(packages).encode()).hexdigest()[:8]}"
    finished = prefix / "installed-for-feedbench"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            require(shutil.which("micromamba"), f"installing {name} needs micromamba on the PATH")
            shutil.rmtree(prefix, ignore_errors=True)
            done = subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                                   "--override-channels", "--channel", "conda-forge", *packages],
                                  capture_output=True, text=True)
            require(done.returncode == 0, f"cannot install {name}: {done.stderr.strip()[-300:]}")
            finished.touch()
    return prefix
