"""Commands name the storage under a path, and refuse the wrong one."""

import pytest

from beds import fuse_bed, require_program, require_root
from product import feedbench


@pytest.mark.parametrize("command", ["run", "sweep", "verify", "generate", "qualify"])
def test_another_filesystem_is_refused_before_any_work(command, tmp_path):
    refusal = feedbench(command, tmp_path / "new", "--expect-fs", "nfs", status=2).stderr
    assert f"--expect-fs nfs: {tmp_path}/new is on " in refusal
    assert not list(tmp_path.iterdir())


def test_the_summary_names_the_filesystem_that_was_expected(thumbnails):
    with fuse_bed(thumbnails) as bed:
        for name in ("fuse", "FUSE", "fuse.bed", "bed"):
            shown = feedbench("run", bed.path, "--until", "read", "--expect-fs", name).stdout
            assert "on fuse.bed (bed)\n  Workload" in shown
        feedbench("run", bed.path, "--expect-fs", "fus", status=2)
        feedbench("run", bed.path, thumbnails, "--expect-fs", "fuse", status=2)


def test_a_mount_that_fstab_lists_and_is_missing_is_warned_of(thumbnails, tmp_path):
    require_root()
    require_program("unshare")

    def warnings(folder):
        (tmp_path / "fstab").write_text(f"# the NAS\nnas:/export {folder} nfs defaults 0 0\n")
        script = f'mount -t overlay overlay -o lowerdir={tmp_path}:/etc /etc && exec "$@"'
        return feedbench("run", thumbnails, "--until", "read",
                         prefix=("unshare", "--mount", "sh", "-c", script, "sh")).stderr

    assert f"{thumbnails.parent} is in /etc/fstab but" in warnings(f"{thumbnails.parent}/")
    assert "fstab" not in warnings(f"{thumbnails}2") + warnings("/")
