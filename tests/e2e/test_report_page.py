"""The page in a real browser. Every `open` checks that it logs no error and fetches nothing."""

import random
import sys

import pytest

from browser import chromium, quantity
from product import ROOT, TRACES, generate, result, run
from reports import HOSTILE, KINDS, at_speed, day_long, hostile, months, report, rewritten, stored

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def browser():
    with chromium() as shared:
        yield shared


@pytest.fixture(scope="module")
def paced(shards):
    return run(shards, "--epochs", 2, "--accelerators", 1, "--batch-size", 8, "--step-time", "15ms",
               "--shuffle-buffer", 32)


@pytest.fixture(scope="module")
def job():
    return result("advise", TRACES / "torch-unsharded")


def assert_drawn(chart, series, xs, ys):
    """To a fifth of a pixel or so."""
    expected = [(x, y) for x, y in zip(xs, ys) if y is not None]
    drawn = chart.points(series)
    assert len(drawn) == len(expected) > 1
    for index, axis in enumerate("xy"):
        assert [point[index] for point in drawn] == pytest.approx(
            [point[index] for point in expected], abs=chart.ticks(axis)[-1][1] / 500)


@pytest.mark.parametrize("title, series, column, unit", [
    ("Throughput", "Delivered", "images_per_second", 1),
    ("Data", "Read", "bytes_per_second", 1e6),
    ("Data", "Fetched from storage", "fetched_bytes_per_second", 1e6),
    ("GPUs busy", "Busy", "accelerator_utilization", 1),
    ("CPU", "Used by the run", "cores_used", 1),
    ("Memory", "The run's own", "rss_bytes", 1),
])
def test_the_timeline_draws_the_results_values(browser, tmp_path, title, series, column, unit):
    timeline = stored("run")["timeline"]
    browser.open(report(tmp_path, stored("run")))
    assert_drawn(browser.chart(title), series, timeline["seconds"],
                 [value and value / unit for value in timeline[column]])


def test_a_run_of_today_has_every_chart(browser, tmp_path, paced):
    browser.open(report(tmp_path, paced))
    assert set(browser.texts("figcaption b")) >= {
        "Throughput", "Data", "GPUs busy", "CPU", "Memory", "Access map", "Time",
        "CPU per image", "One read", "Waiting for a batch", "Hit ratio against cache size"}
    assert "delivering epoch 2" in browser.texts(".plot text")

    stages = paced["summary"]["cpu_ms_per_image_by_stage"]
    assert {name: length for name, length, _ in browser.chart("CPU per image").bars()} == (
        pytest.approx({name: ms / max(stages.values()) for name, ms in stages.items()}, abs=0.01))
    counts = paced["latency"]["read"]["histogram"]["counts"]
    assert len(browser.chart("One read").find(".column")) == sum(count > 0 for count in counts)


def test_the_access_map_has_a_stroke_for_each_visit(browser, tmp_path):
    access = stored("run")["access"]
    browser.open(report(tmp_path, stored("run")))
    visits = [(start, shard) for start, shard, epoch
              in zip(access["progress_seconds"][0], access["shard"], access["epoch"]) if epoch == 2]
    assert [path[0] for path in browser.chart("Access map").paths("Epoch 2")] == [
        pytest.approx(visit, abs=0.02) for visit in visits]


def test_hovering_shows_the_values_at_that_time(browser, tmp_path):
    timeline = stored("run")["timeline"]
    browser.open(report(tmp_path, stored("run")))
    for sample in 5, 20:
        time, _, delivered, _, fetched = browser.chart("Data").hover(timeline["seconds"][sample])
        assert quantity(time) == pytest.approx(timeline["seconds"][sample], rel=0.006)
        assert [quantity(rate.removesuffix("/s")) for rate in (delivered, fetched)] == (
            pytest.approx([timeline["bytes_per_second"][sample],
                           timeline["fetched_bytes_per_second"][sample]], rel=0.006))


def test_dragging_zooms_every_chart_and_reset_undoes_it(browser, tmp_path):
    browser.open(report(tmp_path, stored("run")))
    whole = browser.chart("Memory").ticks("x")
    browser.chart("Throughput").drag(1.95, 3.05)
    for title in "Throughput", "Memory", "Access map":
        ticks = browser.chart(title).ticks("x")
        assert (ticks[0][1], ticks[-1][1]) == (2, 3)
    browser.find('[aria-label="Reset zoom"]')[0].click()
    assert browser.chart("Memory").ticks("x") == whole
    assert browser.errors() == []


def test_hiding_a_series_fits_the_axis_to_the_rest(browser, tmp_path):
    browser.open(report(tmp_path, stored("run")))
    chart = browser.chart("Memory")
    before = chart.ticks("y")
    chart.toggle("The host's page cache")
    assert chart.points("The host's page cache") == [] and chart.points("The run's own")
    assert chart.ticks("y")[-1][1] < before[-1][1]
    chart.toggle("The host's page cache")
    assert chart.ticks("y") == before


def test_runs_are_laid_over_each_other(browser, tmp_path, paced):
    browser.open(report(tmp_path, stored("run"), paced))
    for name, each in ("1.json", stored("run")), ("2.json", paced):
        assert_drawn(browser.chart("Throughput"), name, each["timeline"]["seconds"],
                     each["timeline"]["images_per_second"])


def test_a_sweep_draws_its_points_intervals_and_recommendation(browser, tmp_path, shards):
    sweep = result("sweep", shards, "--workers", "1,2,3", "--repeat", 2, "--epochs", 1,
                   "--until", "parse")
    browser.open(report(tmp_path, sweep))
    chart = browser.chart("Throughput")
    assert_drawn(chart, "Throughput", [1, 2, 3], [each["rate"]["mean"] for each in sweep["points"]])
    assert len(chart.find(".whisker")) == 3
    (ring,) = chart.find(".ring")
    assert (float(ring.get_attribute("cx")), sweep["recommended"]["workers"]) in chart.ticks("x")


def test_a_qualification_and_a_comparison_draw_their_figures(browser, tmp_path):
    browser.open(report(tmp_path, stored("qualify"), stored("compare")))
    speeds = {each["title"]: each["bytes_per_second"]
              for each in stored("qualify")["measurements"].values() if each["bytes_per_second"]}
    assert {name: quantity(label.removesuffix("/s")) for name, _, label
            in browser.chart("Speed of each part").bars()} == pytest.approx(speeds, rel=0.006)
    assert len(browser.chart("Read speed").find(".dot")) == len(stored("qualify")["read_grid"])
    ratio = browser.chart("Against the first").bars()[0][2].split("×")[0]
    assert float(ratio) == pytest.approx(stored("compare")["ratio"], rel=0.006)


def test_a_trace_is_filtered_by_process_and_by_file(browser, tmp_path, job):
    processes, files = job["job"]["processes"], job["job"]["files"]
    accesses = job["job"]["access_map"]["rows"]
    browser.open(report(tmp_path, TRACES / "torch-unsharded"))

    def strokes():
        return [len(browser.chart("Access map").outlines(each["name"])) for each in processes]

    def expected(wanted):
        return [sum(row[0] == index and wanted(row) for row in accesses)
                for index in range(len(processes))]

    assert strokes() == expected(lambda row: True)
    assert {name: quantity(label) for name, _, label in browser.chart("Bytes per worker").bars()} \
        == pytest.approx({each["name"]: each["bytes"] for each in processes}, rel=0.006)

    browser.find("input")[0].send_keys(files[2]["path"].rsplit("/", 1)[1])
    assert strokes() == expected(lambda row: row[1] == 2)
    last = len(processes) - 1
    browser.find("option")[-1].click()
    assert strokes() == expected(lambda row: row[:2] == [last, 2]) and any(strokes())
    assert [bar[0] for bar in browser.chart("Bytes per worker").bars()] == [processes[-1]["name"]]
    assert browser.errors() == []


def test_hostile_names_stay_text(browser, tmp_path, job):
    spoiled = hostile(job)
    spoiled["job"]["access_map"]["columns"] = job["job"]["access_map"]["columns"]
    browser.open(report(tmp_path, spoiled, *(hostile(stored(kind)) for kind in KINDS)))
    assert HOSTILE in browser.texts("option") and HOSTILE in browser.texts(".bars .name")
    assert browser.find("img") == [] and browser.driver.title != "hacked"


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, tmp_path):
    page = report(tmp_path, stored("run"))
    page.write_text(page.read_text().replace("<main>", "<script>document.title=1</script><main>"))
    with pytest.raises(AssertionError, match="Content Security Policy"):
        browser.open(page)
    assert browser.driver.title.startswith("feedbench")


@pytest.mark.parametrize("share", [0.02, 0.15, 0.5])
def test_any_member_may_be_null(browser, tmp_path, job, share):
    chance = random.Random(1).random
    browser.open(report(tmp_path, *(
        rewritten(document, lambda value: None if chance() < share else value)
        for document in (job, stored("run"), *map(stored, KINDS)))))
    assert len(browser.find("h1")) >= 6
    assert not [text for text in browser.texts("text, .bars span, figure p, .legend button")
                if "NaN" in text or "undefined" in text]


def test_a_result_may_hold_nothing_but_its_kind(browser, tmp_path):
    browser.open(report(tmp_path, *({"schema": 1, "kind": kind} for kind in (*KINDS, "verify"))))
    assert browser.find("figure") == [] and "so it has no rate" in " ".join(browser.texts("p"))


def test_a_day_long_run_draws_in_hours(browser, tmp_path):
    browser.open(report(tmp_path, day_long(stored("run"))))
    assert "12h" in browser.texts("text.x")
    assert len(browser.find("svg *")) < 3000


def test_epoch_marks_are_those_of_the_charts_own_stage(browser, tmp_path, shards):
    ahead = run(shards, "--epochs", 2, "--accelerators", 1, "--batch-size", 8, "--step-time",
                "15ms", "--shuffle-buffer", 200)
    access = ahead["access"]
    read = min(start for start, epoch in zip(access["progress_seconds"][0], access["epoch"])
               if epoch == 2)
    delivered = ahead["epochs"][1]["start_seconds"]
    assert read < delivered - 0.1
    browser.open(report(tmp_path, ahead))
    for title, stage, seconds in (("Data", "reading", read), ("Access map", "reading", read),
                                  ("Throughput", "delivering", delivered)):
        assert browser.chart(title).marks() == pytest.approx([0, seconds], abs=0.02)
        assert f"{stage} epoch 2" in [label.text for label in browser.chart(title).find(".flag")]


def test_a_real_loader_and_a_checkpoint_are_drawn(browser, tmp_path):
    files = generate(tmp_path / "data", "--format", "files", "--records", 200,
                     "--record-size", "9kB")
    real = run(files, "--using", f"{ROOT}/tests/e2e/known_loaders.py:plain", "--python",
               sys.executable, "--set", "cpu_ms=3", "--batch-size", 8, "--duration", "2s")
    saved = result("checkpoint", tmp_path, "--size", "2MB")
    browser.open(report(tmp_path, real, saved))
    busy = browser.chart("The time of the loader's workers").bars()[0][1]
    assert busy == pytest.approx(real["loader"]["worker_time"]["cpu"], abs=0.01)
    assert "CPU per image" not in browser.texts("figcaption b")
    assert [quantity(label) for _, _, label in browser.chart("Time taken").bars()] == pytest.approx(
        [each["seconds"] for each in saved["saves"] + saved["restores"]], rel=0.006)


def test_several_results_can_be_reached_by_name(browser, tmp_path):
    browser.open(report(tmp_path, stored("run"), at_speed(stored("run"), 2)))
    assert browser.texts("nav a") == ["Overview", "1.json", "2.json"]
    browser.find("nav a")[2].click()
    assert "2.json" in browser.texts("header:target")[0]


def test_a_folder_is_drawn_by_date(browser, tmp_path):
    browser.open(report(tmp_path, months(tmp_path / "results", 1, 0.9, 0.5)))
    chart = browser.chart("Throughput, by date")
    assert [tick.text for tick in chart.find("text.x")] == [f"2026-0{n}-05" for n in (1, 2, 3)]
    rate = stored("run")["summary"]["images_per_second"]
    assert chart.heights() == pytest.approx([rate, 0.9 * rate, 0.5 * rate], rel=0.01)


def test_commands_in_findings_are_set_as_code(browser, tmp_path):
    browser.open(report(tmp_path, TRACES / "torch-files"))
    assert any(code.startswith("feedbench ") for code in browser.texts(".finding dd code"))
    assert "`" not in "".join(browser.texts(".finding"))


def test_no_name_can_reorder_the_text_beside_it(browser, tmp_path, job):
    def turn(value):
        return f"a\u202e{value}" if isinstance(value, str) else value

    turned = [rewritten(document, turn) for document in (job, *map(stored, KINDS))]
    turned[0]["job"]["access_map"]["columns"] = job["job"]["access_map"]["columns"]
    page = report(tmp_path, *turned)
    browser.open(page)
    assert "\u202e" not in page.read_text() + browser.texts("html")[0]
    assert any("a\\xe2\\x80\\xae" in name for name in browser.texts(".bars .name"))


@pytest.fixture
def everything(browser, tmp_path, job):
    """A page with every kind of table and chart; the browser is put back afterwards."""
    yield report(tmp_path, job, *map(stored, KINDS), day_long(stored("run")))
    browser.emulate()


@pytest.mark.parametrize("width, media", [(360, "screen"), (680, "print")])
def test_a_phone_and_a_printed_sheet_lose_nothing(browser, everything, width, media):
    browser.emulate(width=width, scheme="dark", media=media)
    browser.open(everything)
    (root,) = browser.find("html")
    assert root.get_property("scrollWidth") == root.get_property("clientWidth") <= width
    assert browser.cut_cells() == [] and len(browser.find("td")) > 500
    assert browser.overlapping_labels() == []


def test_a_tap_shows_the_values_until_the_next(browser, everything):
    browser.emulate(width=360)
    browser.open(everything)
    for selector in '[data-title="Data"] .plot', ".track", "h2":
        browser.tap(browser.find(selector)[0])
        assert browser.find(".tooltip")[0].is_displayed() == (selector != "h2")
