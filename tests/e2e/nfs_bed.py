"""nfs-ganesha, read through the kernel's NFS client in an emulated Debian guest.

It is good for counts and checksums, not for speed. Its tests are heavy ones.
"""

import platform
import re
import shutil
import subprocess
import tarfile
from collections import namedtuple
from pathlib import Path

from beds import public_folder, require, require_program, require_root
from product import BUILD, PROGRAM, ROOT

SCRIPTS = ROOT / "tests" / "beds" / "nfs"
PACKAGES = BUILD / "nfs-bed"
# The network card, the NFS client, FUSE, and what they depend on.
MODULES = """virtio virtio_ring virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover
    net_failover virtio_net sunrpc grace lockd netfs fscache nfs dns_resolver nfsv4 fuse""".split()

Command = namedtuple("Command", "script user")
Outcome = namedtuple("Outcome", "status stdout stderr")


def as_user(script):
    """A command for the guest's ordinary user. A plain string runs as root."""
    return Command(script, "user")


def _copy(source, root, inside):
    target = root / inside.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def _root_fill(root, commands, mount_options, programs):
    _copy(SCRIPTS / "init", root, "init")
    _copy(PACKAGES / "bin" / "busybox", root, "bin/busybox")
    (root / "bin" / "sh").symlink_to("busybox")
    for program in (PROGRAM, *programs):
        _copy(program, root, f"bin/{program.name}")
        linked = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
        for library in re.findall(r"(/\S+) \(0x", linked):
            _copy(library, root, library)
    for module in PACKAGES.glob("**/*.ko*"):
        if module.name.split(".")[0] in MODULES:
            _copy(module, root, str(module.relative_to(PACKAGES)).removeprefix("usr/"))
    (root / "mount-options").write_text(mount_options)
    (root / "commands").mkdir()
    for name, script in commands.items():
        (root / "commands" / name).write_text(script)


def _outcomes_read(path, names):
    with tarfile.open(path) as archive:
        def text(name):
            return archive.extractfile(f"./{name}").read().decode(errors="replace")

        return [Outcome(int(text(f"{name}.status")), text(f"{name}.out"), text(f"{name}.err"))
                for name in names]


def nfs_run(export, commands, *, mount_options="vers=4.1", memory_mib=768, timeout=600,
            programs=()):
    """Boots the guest once and returns an Outcome for each shell command, run in order.

    The folder `export`, which may be a FUSE bed's path, is at /mnt. `feedbench`, busybox and the
    `programs` are on the PATH, and commands start in a writable folder.
    """
    require_root()
    require(platform.machine() == "x86_64", "the NFS bed's guest is x86-64")
    require_program("qemu-system-x86_64")
    require_program("apt-get")
    subprocess.run([SCRIPTS / "fetch", PACKAGES], check=True)
    commands = (Command(each, "root") if isinstance(each, str) else each for each in commands)
    scripts = {f"{order:04}.{user}": script for order, (script, user) in enumerate(commands)}

    with public_folder() as folder:
        _root_fill(folder / "root", scripts, mount_options, programs)
        subprocess.run("find . | bin/busybox cpio -o -H newc >../initramfs", shell=True,
                       cwd=folder / "root", check=True, capture_output=True)
        done = subprocess.run(
            ["timeout", "--foreground", "--signal=KILL", str(timeout),
             "unshare", "--net", "--pid", "--mount-proc", "--kill-child",
             SCRIPTS / "host", PACKAGES, Path(export).resolve(), str(memory_mib)],
            cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        results = folder / "results"
        logs = "".join(log.read_text(errors="replace")[-3000:] for log in folder.glob("*.log"))
        assert done.returncode == 0 and results.stat().st_size, (
            f"the NFS bed failed or timed out ({done.returncode}):\n{done.stderr}{logs}")
        return _outcomes_read(results, scripts)
