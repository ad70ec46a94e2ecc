"""The layering check must refuse what it is there to refuse."""

import subprocess
import sys

import pytest

from product import ROOT


@pytest.mark.parametrize("file, include, fault", [
    ("cache/a.c", '"host/host.h"', ""),
    ("image/encode/a.c", "<jpeglib.h>", ""),
    ("format/write/a.c", '"format/format.h"', ""),
    ("base/a.c", '"json/json.h"', "not on a lower layer"),
    ("image/a.h", '"format/format.h"', "not on a lower layer"),
    ("store/a.c", '"../cli/command.h"', "not through '..'"),
    ("synth/a.c", "<isa-l/crc.h>", "only bench/format"),
    ("new/a.c", "<stdio.h>", "has no layer"),
])
def test_includes_run_one_way(tmp_path, file, include, fault):
    path = tmp_path / "bench" / file
    path.parent.mkdir(parents=True)
    path.write_text(f"#include {include}\n")
    done = subprocess.run([sys.executable, ROOT / "tests/tools/check_layers.py", f"bench/{file}"],
                          cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == bool(fault)
    assert fault in done.stderr


@pytest.mark.parametrize("file, code, refused", [
    ("dataset/a.c", "if (fstatat(folder, name, &status, 0))", True),
    ("synth/a.c", "unlink(path);", True),
    ("synth/a.c", 'store_open(&file, 0); type->open(run); /* open(2) */ say("stat(");', False),
    ("trace/a.c", "open(path, 0);", False),
])
def test_storage_is_touched_only_through_the_store(tmp_path, file, code, refused):
    path = tmp_path / "bench" / file
    path.parent.mkdir(parents=True)
    path.write_text(code)
    done = subprocess.run([sys.executable, ROOT / "tests/tools/check_layers.py", f"bench/{file}"],
                          cwd=tmp_path, capture_output=True, text=True)
    assert ("use store/store.h" in done.stderr) == refused


@pytest.mark.parametrize("other, clashes", [
    ("typedef struct {\n    int a;\n} Job;", True),
    ("typedef enum { A, B } Job;", True),
    ("typedef bool Job(int);", True),
    ("struct Job {\n    int a;\n};", True),
    ("typedef struct Job Job;\nJob *job;", False),
    ("typedef int Jobs;", False),
])
def test_a_types_name_has_one_meaning(tmp_path, other, clashes):
    (tmp_path / "bench").mkdir()
    (tmp_path / "bench" / "a.h").write_text("typedef struct {\n    int b;\n} Job;\n")
    (tmp_path / "bench" / "b.c").write_text(other)
    done = subprocess.run([sys.executable, ROOT / "tests/tools/check_type_names.py"],
                          cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Job means several things" in done.stderr) == (clashes, clashes)
