"""Mounts that cache more, or less, than their type suggests."""

import base64
import random
import subprocess
from contextlib import contextmanager

import pytest

from beds import btrfs, fuse_bed, is_mounted, public_folder, require_program, wait_until
from product import feedbench, run

READ = ("--until", "read")


def test_loaders_get_no_hits_from_a_mount_that_caches_nothing(thumbnails):
    with fuse_bed(thumbnails, direct_io=True) as bed:
        result = run(bed.path, *READ, "--accelerators", 4, "--step-time", "1ms", "--loaders",
                     "each", "--sharding", "all")
        assert bed.counts().read_bytes >= result["summary"]["bytes"]
    assert result["summary"]["cache_hit_ratio"] == 0
    assert "keeps such reads out of the page cache" in result["cache"]["reason"]


@contextmanager
def rclone_with_a_cache(source):
    require_program("rclone")
    with public_folder() as folder:
        path = folder / "mount"
        path.mkdir()
        command = ["timeout", "120", "rclone", "mount", source, path, "--config", "/dev/null",
                   "--vfs-cache-mode", "full", "--cache-dir", folder / "cache"]
        with subprocess.Popen(command) as daemon:
            try:
                wait_until(lambda: is_mounted(path), "rclone's mount")
                yield path
            finally:
                daemon.terminate()


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["cold", "direct"])
def test_a_daemon_with_its_own_cache_is_not_called_cold(thumbnails, mode):
    with fuse_bed(thumbnails) as bed, rclone_with_a_cache(bed.path) as path:
        run(path, *READ)
        bed.reset()
        result = run(path, *READ, "--cache", mode)
        shown = " ".join(feedbench("run", path, *READ, "--cache", mode).stdout.split())
        assert bed.counts().read_bytes == 0
    assert result["summary"]["cache_hit_ratio"] is None
    assert "fuse.rclone can have a cache of its own" in shown
    assert "came from storage" not in shown


@pytest.mark.heavy
def test_direct_reads_of_compressed_btrfs_files_are_not_called_direct():
    draw = random.Random(1)
    with btrfs() as path:
        for name in "plain", "packed":
            (path / name).mkdir()
        subprocess.run(["btrfs", "property", "set", path / "packed", "compression", "zstd"],
                       check=True)
        for number in range(4):
            (path / "plain" / f"{number}.npy").write_bytes(draw.randbytes(1 << 20))
            (path / "packed" / f"{number}.npy").write_bytes(
                base64.b16encode(draw.randbytes(1 << 19)))
        subprocess.run(["sync", "-f", path], check=True)
        plain, packed = (run(path / name, *READ, "--loose-files", "--cache", "direct")
                         for name in ("plain", "packed"))
    assert plain["cache"]["method"] == "direct"
    assert packed["summary"]["cache_hit_ratio"] is None
    assert "compressed" in packed["cache"]["reason"]
