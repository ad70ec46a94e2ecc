"""`report` without a browser: formats, text that stays text, bad input and the user's files."""

import csv
import json
import random
import re
from html.parser import HTMLParser

import pytest

from product import TRACES, feedbench, result, run
from reports import HOSTILE, KINDS, day_long, hostile, report, rewritten, stored, with_hosts

NAMES = ("out.html", "out.md", "out.csv")


class Markup(HTMLParser):
    """What a reader without JavaScript gets."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self._hidden = [], "", False
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._hidden = tag in ("script", "style")

    def handle_data(self, data):
        self.text += "" if self._hidden else data + "\n"


def rows(path, scope):
    with path.open(newline="") as file:
        return [row for row in csv.DictReader(file) if row["scope"] == scope]


@pytest.fixture(scope="module")
def fresh(shards):
    return run(shards, "--epochs", 2, "--until", "parse", "--cache", "warm")


def test_the_verdict_figures_and_findings_need_no_script(tmp_path, fresh):
    text = Markup(report(tmp_path, fresh)).text
    places = [text.index(f"{fresh['summary']['images_per_second']:,.0f} samples/s"),
              text.index("CPU per sample"), text.index("served-from-cache"),
              text.index("Timeline"), text.index(fresh["command_line"])]
    assert places == sorted(places)


@pytest.mark.parametrize("kind", ["sweep", "qualify", "compare"])
def test_a_study_opens_with_its_answer(tmp_path, kind):
    text = Markup(report(tmp_path, stored(kind))).text
    assert text.index(stored(kind)["answer"][0]) < 400
    assert all(sentence in text for sentence in stored(kind)["answer"])


def test_a_verification_names_its_damage(tmp_path, shards):
    sound = sorted(shards.glob("train-*"))[0]
    assert "The dataset is intact" in Markup(report(tmp_path, result("verify", sound))).text
    cut = tmp_path / "cut.tfrecord"
    cut.write_bytes(sound.read_bytes()[:-9])
    damaged = result("verify", cut, status=1)
    text = Markup(report(tmp_path, damaged)).text
    assert "The dataset is not intact" in text and damaged["damage"][0]["cause"] in text


def test_the_csv_holds_the_results_figures(tmp_path, fresh):
    table = report(tmp_path, fresh, stored("sweep"), name="out.csv")
    total = rows(table, "total")[0]
    for column in "images", "bytes", "images_per_second", "cpu_ms_per_image":
        assert float(total[column]) == pytest.approx(fresh["summary"][column], rel=1e-12)
    assert total["accelerator_utilization"] == ""
    assert [int(row["images"]) for row in rows(table, "epoch")] == [
        epoch["images"] for epoch in fresh["epochs"]]
    assert [(row["name"], float(row["rate_low"])) for row in rows(table, "point")] == [
        (point["label"], pytest.approx(point["rate"]["low"]))
        for point in stored("sweep")["points"]]


def test_the_processes_of_a_trace_add_up_in_the_csv(tmp_path):
    table = report(tmp_path, TRACES / "torch-files", name="out.csv")
    assert sum(int(row["bytes"]) for row in rows(table, "process")) == int(
        rows(table, "total")[0]["bytes"]) > 0


def test_markdown_has_the_figures_and_no_empty_section(tmp_path, fresh):
    text = report(tmp_path, fresh, name="out.md").read_text()
    assert f"- Throughput: {fresh['summary']['images_per_second']:,.0f} samples/s" in text
    assert f"\n    {fresh['command_line']}\n" in text
    assert not re.search(r"^## .*\n\n##? ", text, re.MULTILINE)


def test_the_overview_gives_a_sweep_the_rate_of_its_recommendation(tmp_path):
    sweep = stored("sweep")
    rate = sweep["points"][sweep["recommendation"]["point"]]["rate"]["mean"]
    text = report(tmp_path, {"schema": 1, "kind": "run"}, sweep, name="out.md").read_text()
    assert re.search(rf"^\| 2.json .*\| {rate:,.0f} \|", text, re.MULTILINE)


def test_a_straggler_and_a_cached_host_are_named(tmp_path):
    job = with_hosts(stored("run"), [1e8, 1e8, 3e7, 1e8])
    job["hosts"][1]["summary"] = {**job["summary"], "cache_hit_ratio": 1}
    text = report(tmp_path, job, name="out.md").read_text()
    assert re.findall(r"^\| (\S+) \*\*\((.*?)\)\*\*", text, re.MULTILINE) == [
        ("node1", "host-served-from-cache"), ("node2", "straggler"), ("2", "straggler")]


@pytest.mark.parametrize("kind", KINDS)
def test_hostile_text_stays_text(tmp_path, kind):
    page, markdown, table = (report(tmp_path, hostile(stored(kind)), name=name) for name in NAMES)
    assert "img" not in Markup(page).tags and "<script>document.title" not in page.read_text()
    assert HOSTILE.split("\n")[0] in Markup(page).text

    prose = "\n".join(line.removeprefix("> **Note")
                      for line in markdown.read_text().splitlines()[1:] if line[:4] != "    ")
    assert "hacked" in prose
    prose = re.sub(r"(?<!\\)`[\w -]+`", "", prose)  # the program's own commands and flags
    assert not re.search(r"[<>`\[\x1b]|://|^# c", re.sub(r"\\.", "", prose), re.MULTILINE)
    for lines in re.findall(r"(?:^\|.*\n)+", re.sub(r"\\.", "", prose), re.MULTILINE):
        assert len({line.count("|") for line in lines.splitlines()}) == 1

    with table.open(newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any("hacked" in cell for cell in cells)
    assert not any(cell.startswith(("=", "+", "@")) or "\n" in cell for cell in cells)


@pytest.mark.parametrize("name", NAMES)
def test_members_of_the_wrong_type_do_no_harm(tmp_path, name):
    chance = random.Random(1)
    strangers = [None, True, -1, 1e308, "text", [], [[1]], {}, {"": {}}]
    spoiled = [rewritten(stored(kind), lambda value: chance.choice(strangers + [value] * 30))
               for kind in KINDS]
    assert "4.json" in report(tmp_path, *spoiled, name=name).read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_result_is_drawn_however_it_was_saved(tmp_path, encoding):
    plain = report(tmp_path, stored("run"), name="out.md").read_text()
    (tmp_path / "1.json").write_text("\n" + json.dumps(stored("run")), encoding)
    assert report(tmp_path, tmp_path / "1.json", name="out.md").read_text() == plain


def test_a_flood_of_notes_is_cut_short(tmp_path):
    text = Markup(report(tmp_path, {**stored("run"), "notes": ["A note."] * 50})).text
    assert text.count("A note.") == 12 and "And 38 more" in text


def test_many_day_long_runs_stay_under_five_megabytes(tmp_path):
    page = report(tmp_path, *[day_long(stored("run"))] * 12)
    assert page.stat().st_size < 5e6
    assert "first 6 of 12" in Markup(page).text


@pytest.mark.parametrize("content, cause", [
    (json.dumps(stored("run"))[:5000], "line 1"),
    ('{"name": "left-pad", "version": "1.0"}', "not a feedbench result"),
    ('{"schema": 99, "kind": "run"}', "newer feedbench"),
    ("[1, 2, 3]", "trace"),
    ("", "empty"),
], ids=["cut", "foreign", "newer", "array", "empty"])
def test_a_bad_file_is_named_and_nothing_is_written(tmp_path, content, cause):
    (tmp_path / "bad.json").write_text(content)
    message = feedbench("report", "bad.json", "-o", "out.html", cwd=tmp_path, status=1).stderr
    assert "bad.json" in message and cause in message
    assert not (tmp_path / "out.html").exists()


@pytest.mark.parametrize("name", NAMES)
def test_only_an_earlier_report_is_overwritten(tmp_path, name):
    first = report(tmp_path, stored("run"), name=name).read_text()
    assert report(tmp_path, stored("sweep"), name=name).read_text() != first
    (tmp_path / name).write_text("<!DOCTYPE html>\nmine")
    done = feedbench("report", "1.json", "-o", name, cwd=tmp_path, status=2)
    assert "will not be overwritten" in done.stderr
    assert (tmp_path / name).read_text() == "<!DOCTYPE html>\nmine"


def test_the_format_comes_from_the_extension_or_the_flag(tmp_path):
    markdown = report(tmp_path, stored("run"), name="OUT.MD").read_text()
    done = feedbench("report", "1.json", "-o", "-", "--as", "markdown", cwd=tmp_path)
    assert done.stdout == markdown
    assert "--as" in feedbench("report", "1.json", "-o", "out.pdf", cwd=tmp_path, status=2).stderr
