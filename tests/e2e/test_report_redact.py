"""`report --redact` leaves no name of a host, a user or a path, and every figure."""

import json
import re
import shutil

import pytest

from product import TRACES, feedbench, result
from reports import stored

SECRET = re.compile(r"(?i)secret|alice|gandalf|10\.1\.2\.\d|fd00::|feedbench-tests")


@pytest.fixture(scope="module")
def results(thumbnails, tmp_path_factory):
    """Results of every kind, with a telling name wherever a user or a site can put one."""
    folder = tmp_path_factory.mktemp("alice")
    data = folder / "secret project"
    data.mkdir()
    for number, shard in enumerate(sorted(thumbnails.glob("train-*"))[:4]):
        content = shard.read_bytes()
        (data / f"secret-{number}.tfrecord").write_bytes(content[:-9] if number else content)
    (folder / "secret-workload.json").write_text('{"description": "For Alice", "until": "parse"}')
    flags = ["-w", "secret-workload.json", "--on-error=skip", "--flush-command",
             "true ssh alice@gandalf", "--epochs", 1]
    documents = {
        "run": result("run", data, *flags, cwd=folder),
        "relative": result("run", "secret project", *flags, cwd=folder),
        "verify": result("verify", data, status=1),
        "sweep": result("sweep", data, *flags, "--workers", "1,2", "--repeat", 1, cwd=folder),
        "qualify": {**stored("qualify"), "folder": "/home/alice/nas",
                    "notes": ["Could not write in /home/alice/nas/x, on gandalf."]},
        "signoff": json.loads(json.dumps(stored("signoff")).replace("nas", "/home/alice/nas")
                              .replace("--writers", "--hosts gandalf,secret7 --writers")),
        "checkpoint": result("checkpoint", data, "--size", "1MB", "--saves", 1),
    }
    documents["signoff"]["target"]["hosts"] = "gandalf,secret7"
    documents["signoff"]["mount"] |= {"source": "gandalf:/secret", "options": "addr=10.1.2.3"}
    for transfer in documents["checkpoint"]["saves"]:
        transfer["slowest"]["host"] = "gandalf"
    for number, (name, document) in enumerate(documents.items()):
        for holder in filter(None, (document, document.get("run"))):
            holder["hosts"][0]["name"] = f"gandalf{number or ''}"
            holder["hosts"][0]["mounts"][0] |= {
                "path": f"/secret{number}", "source": f"gandalf.corp:/secret{number}",
                "options": f"rw,vers=4.2,addr=10.1.2.{number},clientaddr=fd00::1,username=alice"}
        (folder / f"secret-{name}.json").write_text(json.dumps(document))
    feedbench("compare", "secret-run.json", "secret-relative.json", "--json", "secret-compare.json",
              cwd=folder)
    return folder


def drawn(*arguments, ending, cwd=None):
    return feedbench("report", *arguments, "-o", "-", "--as", ending, cwd=cwd).stdout


@pytest.mark.parametrize("ending", ["html", "markdown", "csv"])
@pytest.mark.parametrize("kinds", ["run", "relative", "verify", "sweep", "qualify", "compare",
                                   "signoff", "checkpoint", "run relative qualify"])
def test_no_name_is_left(results, kinds, ending):
    files = [f"secret-{kind}.json" for kind in kinds.split()]
    assert SECRET.search(drawn(*files, ending=ending, cwd=results))
    text = drawn(*files, "--redact", ending=ending, cwd=results)
    assert [text[max(found.start() - 60, 0):found.end() + 20]
            for found in SECRET.finditer(text)] == []


def test_the_figures_flags_and_mount_options_stay(results):
    plain, redacted = (drawn("secret-run.json", *flag, ending="markdown", cwd=results)
                       for flag in ([], ["--redact"]))
    figures = re.compile(r"[\d,.]+ (?:images/s|MB/s|ms)")
    assert figures.findall(redacted) == figures.findall(plain) != []
    assert "rw,vers=4.2,addr=...,clientaddr=...,username=..." in redacted
    assert re.search(r"feedbench run path\d+ -w path\d+ --on-error=skip --flush-command path\d+ "
                     r"--epochs 1 --json -\n", redacted)


def test_a_sign_offs_commands_still_fit_together(results):
    text = drawn("secret-signoff.json", "--redact", ending="markdown", cwd=results)
    folder = re.search(r"fio .*--directory=(path\d+) --rw=read .*--ioengine=io_uring", text)[1]
    made, read = re.findall(r"feedbench (?:generate|run) (\S+) -w mlperf-resnet50", text)
    assert made == read and made.startswith(f"{folder}/")
    assert re.search(r"--hosts host\d,host\d --writers", text)


def test_a_trace_loses_its_names_too(tmp_path):
    shutil.copytree(TRACES / "torch-files", tmp_path / "secret")
    names = re.compile(r"secret|/data/|node0|user_python|\.jpg|job\.py")
    assert names.search(drawn(tmp_path / "secret", ending="html"))
    assert names.findall(drawn(tmp_path / "secret", "--redact", ending="html")) == []
