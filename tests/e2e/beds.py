"""Test beds: storage, users and limits with known answers. Where a bed cannot run, its test skips.

A `prefix` is the words that go before a command, as in `run(data, prefix=forbid("cachestat"))`.
Prefixes add up with +. Sizes are in bytes and times in seconds. The NFS bed is in nfs_bed.py.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections import namedtuple
from contextlib import contextmanager
from pathlib import Path

import pytest

from product import BUILD, PROGRAM

BEDS = BUILD / "tests" / "beds"
NOBODY = 65534

Counts = namedtuple(
    "Counts", "opens reads read_bytes most_reads_at_once writes written_bytes syncs hanging")
Event = namedtuple("Event", "kind time offset size file")


def require(condition, reason):
    if not condition:
        pytest.skip(reason)


def require_root():
    require(os.geteuid() == 0, "this bed needs root")


def require_program(name):
    require(shutil.which(name), f"{name} is not installed")


def wait_until(condition, what, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.01)


def hold_at_run(number, starts):
    """Flags that add a byte to the file `starts` before each run, and hold that one up."""
    starts.touch()
    return "--flush-command", f"echo >>{starts}; [ $(wc -l <{starts}) -lt {number} ] || sleep 50"


def is_mounted(path):
    """Unlike os.path.ismount, this does not touch a filesystem that may be dead."""
    return f" {path} " in Path("/proc/self/mountinfo").read_text(errors="replace")


@contextmanager
def public_folder():
    with tempfile.TemporaryDirectory(prefix="feedbench-bed-", dir="/var/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


class FuseBed:
    """A mounted FUSE bed, at `path`."""

    def __init__(self, process, path, log):
        self.process, self.path, self._log = process, path, log

    def _ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().strip()
        assert answer not in ("", "error"), f"the bed has stopped, or refused {words}"
        return int(answer)

    def set(self, **settings):
        """Changes settings, at any time:

        bandwidth, write_bandwidth   bytes a second over all files; 0 is no limit
        latency, write_latency       the least time that each request takes; requests overlap
        open_latency                 the time that each open takes
        space                        bytes that may still be written before ENOSPC; statfs is
                                     not told
        write_back                   True makes writes return at once, and fsync wait for them
        burst                        bytes that may still be written at any speed
        keep_cache                   False drops a file's cached pages at every open
        direct_io                    True bypasses the page cache, as if all used O_DIRECT
        """
        for name, value in settings.items():
            self._ask("set", name, round(value * 1e9 if name.endswith("latency") else value))

    def fault(self, kind, file="*", offset=-1, *, after=0, times=-1, size=4096, delay=0.1):
        """Strikes the reads of `file` (a name or glob, from the root) that cover `offset`.

        The first `after` of them pass, and then `times` are struck; -1 is any, or all.
        eio, estale   the read fails. The kernel retries a failed read-ahead, which uses up `times`
        short         it returns at most `size` bytes; needs direct_io, or O_DIRECT
        slow          it takes `delay` longer
        hang          it waits for release(), the bed's end, or a signal to a blocked caller
        corrupt       the byte at `offset` is wrong; with times=1, only on the first read
        shrink        the file ends at `offset`, though stat denies it until a read has met the end
        vanish        the file is listed, but opening it gives ENOENT, and then so does stat
        """
        value = round(delay * 1e9) if kind == "slow" else size
        self._ask("fault", kind, offset, after, times, value, file)

    def release(self):
        """Removes every fault and lets hung reads finish."""
        self._ask("release")

    def counts(self):
        """What was served since the start or reset(), and the reads that hang now."""
        return Counts(*(self._ask("get", name) for name in Counts._fields))

    def events(self, kind="read"):
        """With log=True: each "open", "read" or "write" served, by its time.monotonic() arrival."""
        rows = (os.fsdecode(row).split(" ", 4) for row in self._log.read_bytes().split(b"\0")[:-1])
        return sorted(Event(kind, int(ns) / 1e9, int(offset), int(size), file)
                      for logged, ns, offset, size, file in rows if logged == kind)

    def reset(self):
        """Zeroes the counts and empties the log."""
        self.set(**{name: 0 for name in Counts._fields if name != "hanging"})
        self._log.write_bytes(b"")


@contextmanager
def fuse_bed(source, *, log=False, allow_other=None, time_limit=600, keep_cache=True, **settings):
    """Mounts the folder `source`, with the settings of FuseBed.set. Root lets other users in."""
    require((BEDS / "fuse_bed").exists(), "the FUSE bed was not built: it needs libfuse 3.12")
    require(os.access("/dev/fuse", os.R_OK | os.W_OK), "/dev/fuse is not usable")
    # noforget keeps file handles valid for an NFS server.
    options = "fsname=bed,subtype=bed,default_permissions,noforget"
    if os.geteuid() == 0 if allow_other is None else allow_other:
        options += ",allow_other"
    with public_folder() as folder:
        path, log_path = folder / "mount", folder / "log"
        path.mkdir()
        command = [BEDS / "fuse_bed", source, path, str(time_limit), options] + [log_path] * log
        # In a session of its own, the bed outlives a signal to our group and can still unmount.
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   text=True, start_new_session=True)
        try:
            wait_until(lambda: is_mounted(path) or process.poll() is not None, "the FUSE mount")
            require(process.poll() is None, "FUSE cannot be mounted here")
            bed = FuseBed(process, path, log_path)
            bed.set(keep_cache=keep_cache, **settings)
            yield bed
        finally:
            process.terminate()
            process.communicate(timeout=30)
            if is_mounted(path):
                subprocess.run(["fusermount3", "-uz", path], check=True)


class User:
    """An ordinary user, who starts in a writable `home`.

    `prefix` must come last, just before feedbench, which it swaps for a copy in the user's reach.
    `command_prefix` is for any other program. The user can read pytest's folders as they are.
    """

    def __init__(self, folder):
        self._folder, self.home = folder, folder / "home"
        self.home.mkdir()
        os.chown(self.home, NOBODY, NOBODY)
        self.command_prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}",
                               "--clear-groups", "env", "-C", self.home, f"HOME={self.home}"]
        self.prefix = [*self.command_prefix, "sh", "-c", 'shift; exec "$0" "$@"',
                       shutil.copy(PROGRAM, folder)]

    def copy(self, source):
        """A copy of a file or folder, which the user can read but neither owns nor may write."""
        target = self._folder / Path(source).name
        subprocess.run(["cp", "-rT", source, target], check=True)
        subprocess.run(["chmod", "-R", "a+rX,go-w", target], check=True)
        return target


@contextmanager
def unprivileged_user():
    require_root()
    require_program("setpriv")
    with public_folder() as folder:
        yield User(folder)


def forbid(*syscalls):
    """A prefix under which these calls fail. tests/beds/forbid.c lists them, with their errors."""
    return [BEDS / "forbid", *syscalls, "--"]


@contextmanager
def _mounted(*arguments):
    require_root()
    with public_folder() as path:
        done = subprocess.run(["mount", *arguments, path], capture_output=True, text=True)
        require(done.returncode == 0, f"cannot mount here: {done.stderr.strip()}")
        try:
            yield path
        finally:
            subprocess.run(["umount", "--lazy", path], check=True)


def tmpfs(size=16 << 20):
    """An empty tmpfs, as a context manager that gives its path."""
    return _mounted("-t", "tmpfs", "-o", f"size={size}", "bed")


@contextmanager
def _on_loop_device(mkfs, size):
    require_program(mkfs)
    with public_folder() as folder:
        image = folder / "image"
        image.touch()
        os.truncate(image, size)
        subprocess.run([mkfs, "-q", image], check=True)
        with _mounted("-o", "loop", image) as path:
            yield path


def xfs(size=512 << 20):
    """An empty xfs on a loop device; mkfs.xfs needs 300 MiB. Its tests are heavy ones."""
    return _on_loop_device("mkfs.xfs", size)


def btrfs(size=128 << 20):
    """The same for btrfs."""
    return _on_loop_device("mkfs.btrfs", size)


Cgroup = namedtuple("Cgroup", "path version prefix")


def _own_cgroup(controller):
    """The folder of this process's cgroup for a controller, and the cgroup version."""
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for _, controllers, path in lines:
        if controller in controllers.split(","):
            return Path(f"/sys/fs/cgroup/{controllers}{path}"), 1
    unified = next((path for _, controllers, path in lines if not controllers), None)
    require(unified, f"there is no {controller} cgroup")
    return Path(f"/sys/fs/cgroup{unified}"), 2


@contextmanager
def _child_cgroup(controller, limits_v1, limits_v2):
    parent, version = _own_cgroup(controller)
    try:
        if version == 2:
            (parent / "cgroup.subtree_control").write_text(f"+{controller}")
        path = Path(tempfile.mkdtemp(prefix="feedbench-", dir=parent))
    except OSError as error:
        pytest.skip(f"cannot make a {controller} cgroup under {parent}: {error.strerror}")
    members = path / "cgroup.procs"
    try:
        path.chmod(0o755)
        for name, value in (limits_v1 if version == 1 else limits_v2).items():
            (path / name).write_text(str(value))
        yield Cgroup(path, version, ["sh", "-c", 'echo $$ >"$0" && exec "$@"', members])
    finally:
        wait_until(lambda: not members.read_text(), "the cgroup to empty")
        path.rmdir()


def memory_cgroup(limit):
    """A child cgroup whose memory, page cache included, is limited. Enter it by its `prefix`."""
    return _child_cgroup("memory", {"memory.limit_in_bytes": limit}, {"memory.max": limit})


def cpu_cgroup(cores):
    """A child cgroup with a quota of `cores`, which may be a fraction. Enter it by its `prefix`."""
    period_us = 100_000
    quota_us = round(cores * period_us)
    return _child_cgroup("cpu", {"cpu.cfs_period_us": period_us, "cpu.cfs_quota_us": quota_us},
                         {"cpu.max": f"{quota_us} {period_us}"})
