"""Fixtures that end-to-end tests share."""

import pytest

from product import generate


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    """A generated dataset of 32 shards and about 40 MB. Tests must not change it."""
    return generate(tmp_path_factory.mktemp("shards"), "--size", "40MB", "--shards", 32)


@pytest.fixture(scope="session")
def thumbnails(tmp_path_factory):
    """The same with 24 shards of small pictures, about 3 MB in all, which decode in no time."""
    return generate(tmp_path_factory.mktemp("thumbnails"), "--records", 601, "--record-size", "5kB",
                    "--shards", 24)
