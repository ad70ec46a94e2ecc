"""Jobs under Open MPI: on this host, or on two made of network namespaces."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from beds import public_folder, require, require_program, require_root, wait_until
from product import BUILD, PROGRAM

SUBNET = "10.231.0"
HOST_NAMES = ("alder", "birch")


def require_mpi():
    require_program("mpirun")
    require((BUILD / "feedbench-mpi").exists(), "feedbench-mpi was not built: it needs MPI")


def mpirun(ranks, *options, hosts=None):
    """A prefix that starts so many ranks. Nothing listens beyond loopback, or the namespaces."""
    require_mpi()
    enter, placement = hosts or ([], ["--mca", "btl", "self,vader",
                                      "--mca", "oob_tcp_if_include", "lo"])
    binding = [] if "--bind-to" in options else ["--bind-to", "none"]
    return [*enter, "mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1",
            *placement, *binding, *options, "-n", str(ranks)]


@contextmanager
def two_hosts(on_second="true"):
    """Gives the `hosts` of mpirun. Ranks alternate between HOST_NAMES, joined by a veth pair.

    ON_SECOND is a shell command that sets the second host apart, in mounts of its own.
    """
    require_root()
    require_program("ip")
    spaces = [f"feedbench-{os.getpid()}-{name}" for name in HOST_NAMES]

    def ip(*words):
        done = subprocess.run(["ip", *words], capture_output=True, text=True)
        require(done.returncode == 0, f"cannot make network namespaces: {done.stderr.strip()}")

    with public_folder() as folder:
        try:
            for space in spaces:
                ip("netns", "add", space)
            ip("-n", spaces[0], "link", "add", "wire", "type", "veth", "peer", "name", "wire",
               "netns", spaces[1])
            for number, space in enumerate(spaces, 1):
                ip("-n", space, "address", "add", f"{SUBNET}.{number}/24", "dev", "wire")
                ip("-n", space, "link", "set", "wire", "up")
                ip("-n", space, "link", "set", "lo", "up")
            # Stands in for ssh: `agent HOST WORDS...`.
            agent = folder / "agent"
            agent.write_text(f'#!/bin/sh\nhost=$1\nshift\nexec ip netns exec '
                             f'feedbench-{os.getpid()}-$host unshare -u -m sh -c '
                             f'"hostname $host; {on_second}; $*"\n')
            agent.chmod(0o755)
            yield (["ip", "netns", "exec", spaces[0], "unshare", "-u", "sh", "-c",
                    'hostname "$0"; exec "$@"', HOST_NAMES[0]],
                   ["--host", ",".join(f"{name}:64" for name in HOST_NAMES), "--map-by", "node",
                    "--mca", "plm_rsh_agent", agent, "--mca", "btl", "self,vader,tcp",
                    "--mca", "if_base_do_not_resolve", "1",
                    "--mca", "btl_tcp_if_include", "wire", "--mca", "oob_tcp_if_include", "wire"])
        finally:
            for space in spaces:
                subprocess.run(["ip", "netns", "delete", space], capture_output=True)


def hosts_prefix(hosts):
    """A prefix for `--hosts`, which gives Open MPI the settings of two_hosts as variables."""
    require_mpi()
    enter, words = hosts
    settings = [f"OMPI_MCA_{words[at + 1]}={words[at + 2]}"
                for at, word in enumerate(words) if word == "--mca"]
    return [*enter, "env", "OMPI_MCA_pml=ob1", *settings]


def ranks_of(result):
    """Every rank's figures, in rank order, each with its host's name."""
    return sorted(({**rank, "host": host["name"]} for host in result["hosts"]
                   for rank in host["ranks"]), key=lambda rank: rank["rank"])


class RunningJob:
    def __init__(self, process, folder):
        self.process, self._folder = process, folder

    def pid(self, rank):
        path = self._folder / f"pid-{rank}"
        wait_until(lambda: path.exists() and path.read_text().endswith("\n"), f"rank {rank}")
        return int(path.read_text())

    def cpu_seconds(self, rank):
        return sum(int(path.read_text().split()[0])
                   for path in Path(f"/proc/{self.pid(rank)}/task").glob("*/schedstat")) / 1e9

    def finish(self, timeout=60):
        """The exit status, standard error on one line, and the result if there is one."""
        _, errors = self.process.communicate(timeout=timeout)
        path = self._folder / "result.json"
        return (self.process.returncode, " ".join(errors.split()),
                json.loads(path.read_text()) if path.exists() else None)


@contextmanager
def running_job(prefix, *arguments):
    """Starts a command that has a result, so that its ranks can be watched and signalled."""
    with tempfile.TemporaryDirectory() as name:
        command = [*prefix, "sh", "-c", 'echo $$ >"$0/pid-$OMPI_COMM_WORLD_RANK"; exec "$@"', name,
                   PROGRAM, *arguments, "--json", f"{name}/result.json"]
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        try:
            yield RunningJob(process, Path(name))
        finally:
            if process.poll() is None:
                process.terminate()
                process.communicate(timeout=30)
