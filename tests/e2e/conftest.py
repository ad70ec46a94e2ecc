"""Fixtures that end-to-end tests share, and the mark `retaken`."""

import inspect
import os
import shutil
import time
import warnings

import pytest

from clock import ClockMiss
from product import generate

PAUSES_SECONDS = (2, 10)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A busy host spoils a measurement now and then, while a wrong figure misses every time.

    Only what fails under `by_the_clock` is retaken. Anything else fails at once.
    """
    if not pyfuncitem.get_closest_marker("retaken"):
        return None
    test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
    for pause in PAUSES_SECONDS:
        try:
            test(**{name: fixtures[name] for name in inspect.signature(test).parameters})
            return True
        except ClockMiss as miss:
            warnings.warn(f"measured again after: {miss}")
        shutil.rmtree(fixtures["tmp_path"])
        fixtures["tmp_path"].mkdir()
        time.sleep(pause)
    return None  # pytest makes the last attempt


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    """A generated dataset of 32 shards and about 40 MB. Tests must not change it."""
    return generate(tmp_path_factory.mktemp("shards"), "--size", "40MB", "--shards", 32)


@pytest.fixture(scope="session")
def thumbnails(tmp_path_factory):
    """The same with 24 shards of small pictures, about 3 MB in all, which decode in no time."""
    return generate(tmp_path_factory.mktemp("thumbnails"), "--records", 601, "--record-size", "5kB",
                    "--shards", 24)


@pytest.fixture
def no_leak_check(monkeypatch):
    """LeakSanitizer would wait for a hung thread for ever, and that thread is never joined."""
    for name, option in ("ASAN_OPTIONS", "detect_leaks"), ("TSAN_OPTIONS", "report_thread_leaks"):
        monkeypatch.setenv(name, f"{os.environ.get(name, '')}:{option}=0")
