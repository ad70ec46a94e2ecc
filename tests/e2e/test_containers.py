"""Parquet, LMDB and tokens against their own libraries; indexes of streams; generate --from."""

import hashlib
import json
import random
import shutil
import struct
import subprocess
import tarfile
from pathlib import Path

import pytest

from beds import fuse_bed
from conda import conda_environment
from product import feedbench, generate, manifest, result, run

PARSE = ("--until", "parse", "--checksum")
SMALL = ("--records", 40, "--record-size", "3kB")
READ = ["parquet-" + name for name in ("dictionary", "dictionary-then-plain", "plain", "uncounted",
                                       "gzip", "lz4", "nulls")]
READ += ["lmdb-" + name for name in ("datum", "bare", "pickle", "pickled-lists", "pickled-numpy",
                                     "pickled-array", "pickled-dict", "msgpack", "paired")]
READ += ["tokens-" + name for name in ("megatron", "llmc", "npy", "uint16", "int32", "int64")]


def tool(*arguments):
    prefix = conda_environment("containers", "python=3.12", "pyarrow-core", "libparquet",
                               "python-lmdb", "msgpack-python", "numpy")
    script = Path(__file__).with_name("container_tools.py")
    return json.loads(subprocess.run([prefix / "bin/python", "-I", script, *arguments], check=True,
                                     stdout=subprocess.PIPE).stdout)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    return folder, tool("write", folder)


def totals(*arguments):
    summary = run(*arguments, *PARSE)["summary"]
    return summary["images"], summary["label_sum"], summary["checksum"]


def notes(*arguments):
    return " ".join(run(*arguments, *PARSE)["dataset"]["notes"])


@pytest.mark.parametrize("name", READ)
def test_what_other_libraries_wrote_gives_the_same_bytes_and_labels(written, name, tmp_path):
    folder, expected = written[0] / name, written[1][name]
    for number, payload in enumerate(expected["payloads"]):
        (tmp_path / f"{number}.raw").write_bytes(bytes.fromhex(payload))
    count, _, checksum = totals(tmp_path, "--loose-files")
    before = sorted(folder.iterdir())
    flags = ("--sequence-length", 64) if name.startswith("tokens") else ()
    for way in (), ("--access", "stream", "--engine", "threads", "--read-size", 512):
        assert totals(folder, *flags, *way) == (count, expected["label_sum"], checksum)
    assert sorted(folder.iterdir()) == before and not (written[0] / "harm").exists()


@pytest.mark.parametrize("name, status, words", [
    ("brotli", 1, "column image.bytes: it is compressed with Brotli"),
    ("split", 1, "column label: its encoding is BYTE_STREAM_SPLIT"),
    ("lists", 2, "holds its images in lists"),
    ("pair", 2, "give --image-key one of: left, right"),
    ("labels", 2, "give --label-key one of: fine_label, coarse_label"),
    ("text", 2, "give --image-key one of: text"),
    ("named", 1, "named databases")])
def test_what_is_not_read_is_refused_by_name(written, name, status, words):
    assert words in feedbench("run", written[0] / f"refused-{name}", status=status).stderr


def test_a_named_column_settles_the_choice(written):
    assert totals(written[0] / "refused-pair", "--image-key", "right") == totals(
        written[0] / "parquet-plain")


def test_small_tokens_need_their_type_named_and_noise_is_no_tokens(tmp_path):
    draw = random.Random(1)
    (tmp_path / "a.bin").write_bytes(struct.pack("<5000H", *draw.choices(range(4), k=5000)))
    assert "uint16 or int32" in feedbench("run", tmp_path, status=2).stderr
    assert totals(tmp_path, "--token-type", "uint16")[0] == 2
    assert "lower --sequence-length" in feedbench(
        "run", tmp_path, "--token-type", "uint16", "--sequence-length", 5000, status=1).stderr
    (tmp_path / "a.bin").write_bytes(draw.randbytes(10000))
    assert "--loose-files" in feedbench("run", tmp_path, status=1).stderr


@pytest.mark.parametrize("name", ["parquet-plain", "lmdb-datum", "tokens-megatron", "tokens-npy"])
def test_a_cut_file_is_refused_or_skipped_and_verify_lists_it(written, name, tmp_path):
    for copy in "one", "two":
        shutil.copytree(written[0] / name, tmp_path / copy)
    cut = max((tmp_path / "one").iterdir(), key=lambda path: path.stat().st_size)
    cut.write_bytes(cut.read_bytes()[:8192])
    flags = (tmp_path, "--until", "parse", "--sequence-length", 64)
    said = feedbench("run", *flags, status=1).stderr
    assert f"{cut}: " in said and "cut short" in said
    summary = run(*flags, "--on-error", "skip")["summary"]
    assert (summary["images"], summary["lost_shards"]) == (len(written[1][name]["payloads"]), 1)
    [damage] = result("verify", *flags, status=1)["damage"]
    assert str(cut) in damage["message"]


def test_a_page_that_fails_its_checksum_is_damage(written, tmp_path):
    data = bytearray((written[0] / "parquet-lz4/a.parquet").read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "a.parquet").write_bytes(data)
    assert "CRC-32" in feedbench("run", tmp_path, *PARSE, status=1).stderr


@pytest.mark.parametrize("offset, patch", [
    (12, b"\xff\xff"), (16, b"\xff\xff"), (10, b"\x01\x00"), (12, b"\x10\x00"), (0, b"\x05")])
def test_a_damaged_tree_ends_in_a_message(offset, patch, tmp_path):
    data = bytearray((generate(tmp_path / "whole", "--format", "lmdb", "--content", "random",
                               *SMALL) / "data.mdb").read_bytes())
    root = len(data) - 4096
    data[root + offset:root + offset + len(patch)] = patch
    (tmp_path / "data.mdb").write_bytes(data)
    assert "data.mdb: " in feedbench("run", tmp_path / "data.mdb", *PARSE, status=1).stderr


@pytest.mark.parametrize("fault, words", [("hang", "--stall-timeout"), ("eio", "failed a read")])
def test_storage_that_fails_under_liblmdb_is_named(fault, words, tmp_path):
    generate(tmp_path, "--format", "lmdb", "--content", "random", *SMALL)
    with fuse_bed(tmp_path) as bed:
        bed.fault(fault, "data.mdb", (tmp_path / "data.mdb").stat().st_size - 1)
        said = feedbench("run", bed.path, *PARSE, "--stall-timeout", "2s", status=1).stderr
    assert "data.mdb" in said and words in said


def files_of(folder):
    classes = sorted(path for path in folder.iterdir() if path.is_dir())
    return sorted([hashlib.sha1(path.read_bytes()).hexdigest(), label]
                  for label, own in enumerate(classes) for path in own.iterdir())


@pytest.mark.parametrize("container", ["parquet", "lmdb"])
def test_other_libraries_read_what_is_generated(container, tmp_path):
    flags = (*SMALL, "--classes", 5)
    packed = generate(tmp_path / "packed", "--format", container, "--shards", 3, *flags)
    assert sorted(tool("read", packed)) == files_of(
        generate(tmp_path / "files", "--format", "files", *flags))
    assert result("verify", packed)["intact"]


def test_liblmdb_finds_every_key_of_a_deep_tree(tmp_path):
    generate(tmp_path, "--format", "lmdb", "--content", "random", "--records", 3000,
             "--record-size", 1200, "--record-deviation", 600)
    labels = [label for _, label in tool("read", tmp_path)]
    assert (len(labels), sum(labels)) == totals(tmp_path)[:2] == (3000, 3 * sum(range(1000)))


@pytest.mark.parametrize("dtype, vocabulary", [("uint16", 1 << 15), ("int32", 1 << 17)])
def test_numpy_reads_generated_tokens(dtype, vocabulary, tmp_path):
    length = ("--sequence-length", 99)
    generate(tmp_path, "--format", "tokens", "--token-type", dtype, "--records", 20, "--shards", 2,
             *length)
    arrays = tool("read", tmp_path)
    assert [array[:2] for array in arrays] == [[dtype, 991]] * 2
    assert all(vocabulary / 2 < largest < vocabulary for _, _, largest in arrays)
    assert run(tmp_path, *length)["summary"]["images"] == 20
    assert result("verify", tmp_path, "--sequence-length", 50)["intact"]


def tfrecord_index(shard):
    data, lines, at = shard.read_bytes(), [], 0
    while at < len(data):
        size = struct.unpack_from("<Q", data, at)[0] + 16
        lines.append(f"{at} {size}\r\n".encode())
        at += size
    return lambda count: b"".join(lines[:count])


def tar_pairs(shard):
    with tarfile.open(shard) as archive:
        members = archive.getmembers()
    return list(zip(members[::2], members[1::2]))


def dali_index(shard):
    lines = [" ".join(f"{m.name[-3:]} {m.offset_data} {m.size} {m.name}" for m in pair) + "\n"
             for pair in tar_pairs(shard)]
    return lambda count: f"v1.2 {count}\n{''.join(lines[:count])}".encode()


def energon_index(shard):
    starts = [first.offset for first, _ in tar_pairs(shard)] + [shard.stat().st_size - 1024]
    return lambda count: struct.pack(f"<{count + 1}Q", *starts[:count + 1])


@pytest.mark.parametrize("container, index_of", [
    ("tfrecord", tfrecord_index), ("webdataset", dali_index), ("webdataset", energon_index)])
def test_a_stream_is_indexed_by_a_file_that_fits_it_or_by_a_scan(container, index_of, tmp_path):
    [shard] = generate(tmp_path, "--format", container, "--shards", 1, *SMALL).glob("train*")
    streamed = totals(tmp_path)
    for count, words in (None, "no index file"), (40, "by the index files"), (39, "do not match"):
        if count:
            Path(f"{shard}.idx").write_bytes(index_of(shard)(count))
        assert totals(tmp_path, "--access", "random") == streamed
        assert words in notes(tmp_path, "--access", "random")


@pytest.mark.parametrize("flags, words", [(("--compression", "gzip"), "one gzip stream"),
                                          (("--format", "parquet"), "its whole page")])
def test_random_access_is_refused_with_the_reason(flags, words, tmp_path):
    generate(tmp_path, "--shards", 1, "--content", "random", *SMALL, *flags)
    assert words in feedbench("run", tmp_path, "--access", "random", status=2).stderr


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    generate(folder, "--format", "files", "--classes", 4, *SMALL)
    (folder / "feedbench-manifest.json").unlink()
    for path in folder.glob("n00000002/*"):
        path.rename(path.with_name(f"my photo.{path.stem}.JPEG"))
    return folder


@pytest.mark.parametrize("container", ["webdataset", "tfrecord", "parquet", "lmdb"])
def test_packing_keeps_every_byte_and_label(photos, container, tmp_path):
    generate(tmp_path, "--from", photos, "--format", container)
    assert totals(tmp_path) == totals(photos)
    assert result("verify", tmp_path)["intact"]


def test_packing_shuffles_resumes_and_takes_a_part(photos, tmp_path):
    flags = ("--from", photos, "--format", "webdataset", "--shards", 4)
    first = min(generate(tmp_path / "all", *flags).glob("*.tar"))
    with tarfile.open(first) as archive:
        assert len({archive.extractfile(m).read() for m in archive if m.name[-3:] == "cls"}) > 2
    before = first.read_bytes()
    first.unlink()
    assert "Resuming: 3 of 4" in feedbench("generate", tmp_path / "all", *flags).stderr
    assert first.read_bytes() == before
    assert 10 < manifest(generate(tmp_path / "part", *flags, "--size", "60kB"))["records"] < 30
    assert "not packed from the same" in feedbench("generate", tmp_path / "all", status=1).stderr


def test_packing_refuses_what_it_cannot_keep_apart_or_unchanged(photos, tmp_path):
    shards = generate(tmp_path / "shards", "--content", "random", *SMALL)
    for folder, flags, words in ((photos / "a/b", ("--from", photos), "lies within"),
                                 (tmp_path / "a", ("--from", shards), "already a TFRecord"),
                                 (tmp_path / "a", ("--from", photos, "--classes", 2), "leave out")):
        assert words in feedbench("generate", folder, *flags, status=2).stderr
        assert not folder.exists()
