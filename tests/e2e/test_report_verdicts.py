"""What a report opens with is what the terminal says, with nothing that qualifies it left out."""

import csv
import json
import re

import pytest

from product import STORED, TRACES, feedbench, result, run
from reports import at_speed, months, report, stored, with_setting


def opening(folder, *inputs):
    """The tone of a page's first verdict, and its paragraphs."""
    page = report(folder, *inputs).read_text()
    tone, body = re.search(r'<div class="verdict (\w+)">(.*?)</div>', page).groups()
    return tone, [re.sub("<.*?>", "", line).replace("&quot;", '"')
                  for line in body.split("</p>")[:-1]]


def markdown(folder, *inputs):
    return report(folder, *inputs, name="out.md").read_text()


def compared(folder, *documents):
    for name, document in zip("abc", documents):
        (folder / name).write_text(json.dumps(document))
    return result("compare", *"abc"[:len(documents)], cwd=folder)


def test_different_work_is_not_called_faster(tmp_path):
    small = with_setting(at_speed(stored("run"), 2), image_size=64)
    comparison = compared(tmp_path, at_speed(stored("run"), 1), small)
    tone, lines = opening(tmp_path, comparison)
    terminal = feedbench("compare", "a", "b", cwd=tmp_path).stdout
    assert (tone, lines[0]) == ("warn", terminal.splitlines()[0])
    assert "not comparable" in lines[0] and "image_size" in lines[1]
    assert "Verdict: not comparable" in markdown(tmp_path, comparison)


@pytest.mark.parametrize("factor, tone, words", [
    (1.002, "plain", "the same, within noise"), (0.7, "bad", "slower"), (1.5, "good", "faster")])
def test_two_results_get_the_verdict_and_differences_of_compare(tmp_path, factor, tone, words):
    runs = at_speed(stored("run"), 1), with_setting(at_speed(stored("run"), factor), readers=7)
    found, lines = opening(tmp_path, *runs)
    assert lines == result("compare", "1.json", "2.json", cwd=tmp_path)["answer"]
    assert found == tone and words in lines[0]
    assert re.search(r"^\| readers \| workload \| \w+ \| 7 \|", markdown(tmp_path, *runs), re.M)


def test_a_noisy_comparison_cannot_tell(tmp_path):
    noisy = at_speed(stored("run"), 1)
    noisy["repeats"]["summaries"][0]["images_per_second"] *= 0.4
    comparison = compared(tmp_path, at_speed(stored("run"), 1), noisy)
    tone, lines = opening(tmp_path, comparison)
    assert tone == "warn" and "cannot tell" in lines[0]
    assert "Verdict: cannot tell" in markdown(tmp_path, comparison)


def test_each_of_three_files_keeps_its_own_figures(tmp_path):
    runs = [at_speed(stored("run"), factor) for factor in (1, 0.5, 2)]
    comparison = compared(tmp_path, *runs)
    assert opening(tmp_path, comparison)[0] == "bad"
    _, slow, fast = re.split(r"^## [bc] against a$", markdown(tmp_path, comparison), flags=re.M)
    for text, name, each, verdict in (slow, "b", runs[1], "slower"), (fast, "c", runs[2], "faster"):
        rate = float(re.search(rf"- {name}: ([\d,.]+) images/s", text)[1].replace(",", ""))
        assert rate == pytest.approx(each["summary"]["images_per_second"], rel=0.01)
        assert f"Verdict: {verdict}" in text


@pytest.mark.parametrize("met, paused, tone, word", [
    (False, 0, "bad", "FAIL"), (True, 0, "good", "PASS"), (True, 5, "warn", "NOT PROVEN")])
def test_a_threshold_comes_first(tmp_path, met, paused, tone, word):
    document = stored("run")
    document["summary"]["paused_seconds"] = paused
    document["thresholds"] = [
        {"flag": "--min-utilization", "limit": 0.9, "value": 0.95 if met else 0.62, "met": met}]
    found, lines = opening(tmp_path, document)
    assert (found, lines[0]) == (
        tone, f"{word}: --min-utilization is 90%, and the result is {95 if met else 62}%.")


def test_an_unsound_run_says_so_first(tmp_path, thumbnails):
    flags = "--accelerators 1 --step-time 1ms --batch-size 200 --epochs 1 --json short.json"
    terminal = feedbench("run", thumbnails, *flags.split(), cwd=tmp_path).stdout
    tone, lines = opening(tmp_path, tmp_path / "short.json")
    assert (tone, lines[0]) == ("warn", "Do not judge by this result.")
    assert "kept fed" not in " ".join(lines)
    assert f"{lines[0]} {lines[1]}" in " ".join(terminal.split())


def test_a_cache_is_named_beside_the_verdict(tmp_path, thumbnails):
    _, lines = opening(tmp_path, run(thumbnails, "--until", "read", "--cache", "warm"))
    assert "not the storage's figures" in lines[1]


@pytest.mark.parametrize("settled", [True, False])
def test_only_a_settled_rate_is_called_steady(tmp_path, settled):
    document = stored("run")
    document["summary"]["steady"]["settled"] = settled
    text = markdown(tmp_path, document)
    assert ("when steady" in text, "still changing)" in text) == (settled, not settled)
    comparison = compared(tmp_path, document, document)
    assert ("(still changing)" in markdown(tmp_path, comparison)) != settled


def test_a_lower_bound_stays_one_in_a_comparison(tmp_path):
    bound = stored("qualify")
    bound["accelerators"][0]["storage"] |= {"count": 39, "exact": False}
    text = markdown(tmp_path, compared(tmp_path, bound, bound))
    assert "| V100s fed by storage | at least 39 | at least 39 | – |" in text
    assert "at least 39" in feedbench("compare", "a", "b", cwd=tmp_path).stdout


def test_a_sweep_gives_one_advice_on_workers(tmp_path):
    sweep = json.loads((STORED / "results-1" / "sweep.json").read_text())
    sweep["points"][0]["rate"] = sweep["points"][1]["rate"]
    sweep["recommendation"]["point"] = 0
    text = markdown(tmp_path, sweep)
    assert "too-many-workers" in text and not re.search("lower dataloader", text, re.IGNORECASE)


def test_a_checkpoint_opens_with_its_answer_and_lists_each_transfer(tmp_path):
    path = STORED / "results-1" / "checkpoint.json"
    document = json.loads(path.read_text())
    assert document["answer"][0] in opening(tmp_path, path)[1]
    assert markdown(tmp_path, path).count("\n| Save ") == len(document["saves"]) > 0
    with report(tmp_path, path, name="out.csv").open(newline="") as file:
        seconds = [float(row["seconds"]) for row in csv.DictReader(file) if row["scope"] == "save"]
    assert seconds == pytest.approx([save["seconds"] for save in document["saves"]])


def test_a_sign_off_opens_with_its_verdict_and_checks(tmp_path):
    signoff = stored("signoff")
    assert opening(tmp_path, signoff) == ("bad", signoff["answer"])
    text = markdown(tmp_path, signoff)
    assert re.findall(r"^#+ (.*)", text, re.MULTILINE)[:2] == ["Sign-off: nas", "Checks"]
    assert "| resnet50: reads on one node | 304 MB/s | 319 MB/s | pass |" in text
    assert "| checkpoint: saves | 6.67 GB/s | 148 MB/s | FAIL | a save would take" in text
    assert f"    {signoff['cache_caveat']['command']}\n" in text
    assert f"Mount options: {signoff['mount']['options']}" in text.replace("\\", "")
    for check in signoff["checks"]:
        assert (f"\n{check['title']}:\n" in text) == (check["verdict"] != "pass")
        if check["verdict"] != "pass":
            assert all(f"\n    {line}\n" in text for line in (*check["commands"], check["fio"]))
    with report(tmp_path, signoff, name="out.csv").open(newline="") as file:
        assert [row["verdict"] for row in csv.DictReader(file) if row["scope"] == "check"] == [
            check["verdict"] for check in signoff["checks"]]


def test_a_qualification_leads_with_the_storage(tmp_path):
    text = markdown(tmp_path, stored("qualify"))
    assert re.findall(r"^### (.*)", text, re.MULTILINE)[0] == "The storage"
    assert "### Against the Isilon" not in text


def test_the_trend_of_qualifications_is_their_storages(tmp_path):
    (tmp_path / "results").mkdir()
    for month, factor in (1, 1), (2, 0.5):
        document = {**stored("signoff"), "started": f"2026-0{month}-01T00:00:00Z"}
        document["measurements"]["read_cold"]["bytes_per_second"] *= factor
        (tmp_path / "results" / f"{month}.json").write_text(json.dumps(document))
    tone, lines = opening(tmp_path, tmp_path / "results")
    assert tone == "bad" and lines[0].startswith("Read, cold: down 50%")
    assert lines[1].startswith("Write, synced: unchanged")


def test_results_that_are_left_out_are_counted(tmp_path):
    text = markdown(tmp_path, *[stored("run")] * 10)
    for words in "first 6 of 10 results", "draw only the first 8", "first 8 of 9 pairs":
        assert words in text
    assert "\n| 10.json " in text


def test_the_traces_of_two_jobs_are_not_merged_in_silence(tmp_path):
    assert "several jobs" in opening(tmp_path, TRACES / "torch-files", TRACES / "tf-healthy")[1][0]
    for one in "torch-files", "tf-healthy", "torch-unsharded", "text/torch-files.strace.gz":
        assert "several jobs" not in markdown(tmp_path, TRACES / one)


def test_code_is_set_as_code_and_nothing_else_is(tmp_path):
    document = {**stored("run"), "notes": ["Try `feedbench run --seed 1`, not `<b>` or `."]}
    assert "Try <code>feedbench run --seed 1</code>, not `&lt;b&gt;` or `." in (
        report(tmp_path, document).read_text())
    assert r"Try `feedbench run --seed 1`, not \`\<b\>\` or \`." in markdown(tmp_path, document)


@pytest.mark.parametrize("factors, tone, words", [
    ((1, 0.95, 0.9, 0.7), "bad", "Throughput: down 30%"),
    ((1, 1.2), "good", "Throughput: up 20%"),
    ((1, 0.5, 1, 1.001), "plain", "Throughput: unchanged"),
])
def test_a_folder_opens_with_its_trend(tmp_path, factors, tone, words):
    found, lines = opening(tmp_path, months(tmp_path / "results", *factors))
    assert found == tone and lines[0].startswith(words)
    assert re.findall(r"on (\d+-\d+)", lines[0]) == ["2026-01", f"2026-{len(factors):02}"]
    assert "page cache served 50%" in lines[1]
    assert any("lowest on 2026-02-05" in line for line in lines) == (0.5 in factors)


@pytest.mark.parametrize("change", [
    lambda run: with_setting(run, until="read"),
    lambda run: {**run, "partial": True},
    lambda run: {**run, "summary": {**run["summary"], "paused_seconds": 9}},
    lambda run: {**run, "hosts": [{**run["hosts"][0], "mounts": [{"path": "/other"}]}]},
], ids=["work", "partial", "paused", "storage"])
def test_a_trend_leaves_out_what_does_not_compare(tmp_path, change):
    folder = months(tmp_path / "results", 1, 1)
    odd = change(at_speed(stored("run"), 9, "2026-09-01T00:00:00Z"))
    (folder / "odd.json").write_text(json.dumps(odd))
    _, lines = opening(tmp_path, folder)
    assert "unchanged" in lines[0] and "leaves out 1 result " in lines[2]


def test_tables_go_by_date_whether_given_a_folder_or_its_files(tmp_path):
    folder = months(tmp_path / "results", 1, 1, 1)
    dates = [f"2026-0{month}-05" for month in (1, 2, 3)]
    for inputs in [folder], sorted(folder.iterdir()):
        text = markdown(tmp_path, *inputs)
        assert re.findall(r"^\| run-[^|]+ \| (\S+) 08:00", text, re.MULTILINE) == dates
        with report(tmp_path, *inputs, name="out.csv").open(newline="") as file:
            assert [row["date"][:10] for row in csv.DictReader(file)
                    if row["scope"] == "total"] == dates
