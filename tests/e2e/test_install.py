"""What `meson install` leaves works without the checkout. tests/packaging/run tries the rest."""

import json
import subprocess

import pytest

from beds import require_root
from product import BUILD, ROOT, feedbench

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet",
                    "--destdir", folder], check=True)
    return next(folder.rglob("bin")).parent


def test_only_the_programs_their_manual_and_the_schemas_are_installed(prefix):
    manual = {"man": "share/man/man1/feedbench.1",
              "bash": "share/bash-completion/completions/feedbench",
              "zsh": "share/zsh/site-functions/_feedbench",
              "fish": "share/fish/vendor_completions.d/feedbench.fish"}
    programs = [f"bin/{name}" for name in ("feedbench", "feedbench-mpi") if (BUILD / name).exists()]
    schemas = [f"share/feedbench/schemas/{name}.schema.json"
               for name in ("manifest", "result", "workload")]
    files = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    assert files == {*programs, *schemas, *manual.values()}
    for kind, path in manual.items():
        assert (prefix / path).read_text() == feedbench("manual", kind).stdout


def test_an_ordinary_user_generates_runs_and_reports_with_the_checkout_gone(prefix, tmp_path):
    require_root()
    tmp_path.chmod(0o777)
    script = ("feedbench generate data -w torchvision-webdataset --records 40 --shards 4\n"
              "feedbench run data -w torchvision-webdataset --json run.json\n"
              "feedbench report run.json -o run.html")
    hide = 'mount -t tmpfs none "$1" && shift && exec "$@"'
    subprocess.run(["unshare", "--mount", "sh", "-c", hide, "-", ROOT,
                    "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                    "env", "-i", f"PATH={prefix}/bin", "/bin/sh", "-ec", script],
                   cwd=tmp_path, check=True, timeout=120)
    assert json.loads((tmp_path / "run.json").read_text())["summary"]["images"] == 40
    assert "</html>" in (tmp_path / "run.html").read_text()
