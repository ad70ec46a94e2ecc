"""--hosts, on two hosts made of network namespaces."""

import pytest

from mpi_bed import HOST_NAMES, hosts_prefix, ranks_of, two_hosts
from product import BUILD, feedbench, run

pytestmark = pytest.mark.heavy
HOSTS = ("--hosts", ",".join(reversed(HOST_NAMES)))


def test_the_hosts_share_the_work_and_this_one_leads(thumbnails):
    with two_hosts() as hosts:
        result = run(thumbnails, "--until=read", *HOSTS, prefix=hosts_prefix(hosts))
        missed = feedbench("run", thumbnails, "--until=read", "--min-rate=1e12", *HOSTS,
                           prefix=hosts_prefix(hosts), status=3)
    assert [rank["host"] for rank in ranks_of(result)] == list(HOST_NAMES)
    assert result["summary"]["images"] == 601
    assert "mpiexec" not in missed.stderr


@pytest.mark.parametrize("difference, cause", [
    ("mount -t tmpfs none {data}", "is on tmpfs"),
    ("mount --bind /bin/true {build}/feedbench-mpi", "lacks this feedbench")])
def test_a_host_that_differs_is_named(thumbnails, difference, cause):
    with two_hosts(difference.format(data=thumbnails, build=BUILD)) as hosts:
        done = feedbench("run", thumbnails, *HOSTS, prefix=hosts_prefix(hosts), status=2)
    assert HOST_NAMES[1] in done.stderr and cause in done.stderr
