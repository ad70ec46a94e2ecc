"""Writes tests/data/webdataset: the same samples as several programs pack them.

Needs GNU tar, Pillow and webdataset. expected.json holds what webdataset reads from each tar.
"""

import io
import json
import pathlib
import subprocess
import tarfile
import tempfile

import webdataset
from PIL import Image

FOLDER = pathlib.Path(__file__).resolve().parents[1] / "data" / "webdataset"
KEYS = ["a/0001", "a.b/été 2", "deep/" + "x" * 90 + "/" + "y" * 40, "a/0004"]
LABELS = [3, 0, 999, 41]


def picture(index):
    output = io.BytesIO()
    Image.new("RGB", (16 + 24 * index, 24), (60 * index, 90, 200)).save(output, "JPEG")
    return output.getvalue()


def members(image_field="jpg", label_field="cls"):
    for index, (key, label) in enumerate(zip(KEYS, LABELS)):
        fields = [(image_field, picture(index)), ("json", b"{}"), (label_field, b"%d\n" % label)]
        for field, data in fields[::-1] if index % 2 else fields:
            yield f"{key}.{field}", data


def add(archive, name, data, **headers):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    member.pax_headers = headers
    archive.addfile(member, io.BytesIO(data))


def write_with_tarfile():
    for name, style in [("ustar", tarfile.USTAR_FORMAT), ("gnu", tarfile.GNU_FORMAT)]:
        with tarfile.open(FOLDER / f"python-{name}.tar", "w", format=style) as archive:
            for member in members():
                add(archive, *member)
    path = FOLDER / "python-pax.tar.gz"
    with tarfile.open(path, "w:gz", pax_headers={"comment": "x"}) as archive:
        for name, data in members("JPEG", "CLS"):
            add(archive, name, data, size=str(len(data)))


def write_as_macos_does():
    """Imitates bsdtar there: an AppleDouble member before each file, and binary attributes."""
    attributes = {"SCHILY.xattr.com.apple.provenance": "\x01\x00\n9 path=x\n"}
    with tarfile.open(FOLDER / "macos.tar", "w") as archive:
        for name, data in members():
            folder, _, base = name.rpartition("/")
            add(archive, f"./{folder}/._{base}", b"\x00\x05\x16\x07" + bytes(159))
            add(archive, f"./{name}", data, **attributes)


def write_with_gnu_tar():
    with tempfile.TemporaryDirectory() as scratch:
        names = []
        for name, data in members():
            path = pathlib.Path(scratch, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            names.append(name)
        pathlib.Path(scratch, "link.jpg").symlink_to("z" * 150)
        for style in ["gnu", "posix"]:
            subprocess.run(
                ["tar", "-cf", FOLDER / f"gnutar-{style}.tar", f"--format={style}", "--owner=0",
                 "--group=0", "--numeric-owner", "--no-recursion", "a", "link.jpg", *names],
                cwd=scratch, check=True)


def write_with_webdataset():
    with webdataset.TarWriter(str(FOLDER / "webdataset.tar"), mtime=0.5) as writer:
        for index, label in enumerate(LABELS):
            writer.write({"__key__": f"{index:06}", "jpg": picture(index), "cls": label})


def read_back(path):
    with path.open("rb") as stream:
        files = webdataset.tariterators.tar_file_expander([{"url": path.name, "stream": stream}])
        visible = (file for file in files if "/._" not in file.get("fname", ""))
        samples = list(webdataset.tariterators.group_by_keys(visible))
    return [{"label": int(sample["cls"]), "image_bytes": len(sample.get("jpg") or sample["jpeg"])}
            for sample in samples]


def main():
    write_with_tarfile()
    write_as_macos_does()
    write_with_gnu_tar()
    write_with_webdataset()
    expected = {path.name: read_back(path) for path in sorted(FOLDER.glob("*.tar*"))}
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
