"""The metadata rates of a qualification."""

import pytest

from beds import fuse_bed, tmpfs
from clock import by_the_clock
from mpi_bed import mpirun, two_hosts
from product import result

pytestmark = [pytest.mark.heavy, pytest.mark.measured]

QUICK = ("--duration", "18s", "--size", "2MB", "--until", "read")


@pytest.mark.retaken
def test_eight_writers_see_the_beds_latency_in_both_layouts():
    with tmpfs(64 << 20) as folder, fuse_bed(folder, open_latency=0.02) as bed:
        metadata = result("qualify", bed.path, *QUICK)["metadata"]
        assert list(folder.iterdir()) == []
    assert not metadata["cold"]
    tests = {(test["operation"], test["shared_folder"]): test for test in metadata["tests"]}
    assert len(tests) == 8
    for shared in True, False:
        assert tests["create", shared]["operations"] == tests["delete", shared]["operations"]
    with by_the_clock():
        for key in ("create", False), ("open", False), ("open", True):
            assert tests[key]["operations_per_second"] == pytest.approx(8 / 0.02, rel=0.15)
            assert 0.0195 < tests[key]["p99_seconds"] < 0.04
        # The kernel creates one file at a time in a folder.
        assert tests["create", True]["operations_per_second"] == pytest.approx(1 / 0.02, rel=0.15)


def test_two_hosts_open_each_others_files(tmp_path):
    with two_hosts() as hosts:
        metadata = result("qualify", tmp_path, *QUICK, prefix=mpirun(2, hosts=hosts))["metadata"]
    assert (metadata["cold"], metadata["writers"]) == (True, 16)
    assert all(test["operations"] > 0 for test in metadata["tests"])
    assert list(tmp_path.iterdir()) == []
