"""The predicted cost of the stock loaders. tests/peers measures how true it is."""

import json
import shutil
import sys

import pytest

from product import DATA, ROOT, feedbench, generate, run

sys.path.append(str(ROOT / "tests" / "peers"))
from model import PEERS, least_squares, predict_ms  # noqa: E402

FIT = json.loads((ROOT / "results" / "reference" / "peers-fit.json").read_text())


@pytest.mark.parametrize("flags", [
    (), ("--dtype", "uint8", "--image-size", 128), ("--dtype", "float32", "--distort-color"),
    ("-w", "torchvision-folders")])
def test_the_program_predicts_what_the_published_fit_does(thumbnails, flags):
    result = run(thumbnails, "--batch-size", 16, *flags)
    for summary in (result["summary"], result["epochs"][0]):
        for peer in PEERS:
            expected = predict_ms(FIT["constants"], peer, summary, result["workload"])
            assert summary["predicted_cpu_ms_per_image"][peer] == pytest.approx(expected, rel=1e-3)
            basis = summary["prediction_basis"][peer]
            assert basis["source"] == "model"
            assert all(version in basis["detail"] for version in FIT["versions"][peer].values())


@pytest.mark.parametrize("shares, samples", [("1,0,0,0", 3), ("0,1,0,0", 2), ("0,0,1,0", 1.5),
                                             ("0,0,0,1", 1)])
def test_the_mean_image_is_the_one_generated(tmp_path, shares, samples):
    generate(tmp_path, "--records", 30, "--shards", 1, "--record-size", "3kB", "--chroma-shares",
             shares, "--long-sides", ",".join(["80"] * 9), "--aspects", ",".join(["1"] * 9))
    image = run(tmp_path, "--crop", "none", "--batch-size", 4)["summary"]["mean_image"]
    assert image == pytest.approx(
        {"bytes": 3000, "pixels": 6400, "samples": 6400 * samples, "window_pixels": 6400,
         "large_pixels": 0}, abs=1)


@pytest.mark.parametrize("side, large_pixels", [(2048, 0), (2056, 2056 * 2056)])
def test_an_image_is_large_above_one_of_pillows_blocks(tmp_path, side, large_pixels):
    generate(tmp_path, "--records", 1, "--shards", 1, "--record-size", "100kB", "--chroma-shares",
             "0,0,0,1", "--long-sides", ",".join([str(side)] * 9), "--aspects", ",".join(["1"] * 9))
    image = run(tmp_path, "--batch-size", 1)["summary"]["mean_image"]
    assert image["large_pixels"] == pytest.approx(large_pixels, rel=1e-5)


def assert_no_prediction(summary, reason):
    for peer in PEERS:
        assert summary["predicted_cpu_ms_per_image"][peer] is None
        assert summary["prediction_basis"][peer]["source"] == "none"
        assert reason in summary["prediction_basis"][peer]["detail"]


def test_nothing_is_predicted_without_decoding(thumbnails):
    summary = run(thumbnails, "--until", "parse")["summary"]
    assert_no_prediction(summary, "did not decode")
    assert set(summary["mean_image"].values()) == {None}
    assert set(summary["new_memory_ns_per_byte"].values()) == {None}


def test_nothing_is_predicted_for_pngs(tmp_path):
    for index in range(30):
        shutil.copy(DATA / "images" / "rgb-8.png", tmp_path / f"{index}.png")
    assert_no_prediction(run(tmp_path, "--batch-size", 4)["summary"], "PNG")


def test_a_measured_figure_replaces_the_prediction_and_stays_in_the_workload(thumbnails):
    result = run(thumbnails, "--batch-size", 16, "--pytorch-cpu-ms", 7.5)
    assert result["summary"]["predicted_cpu_ms_per_image"]["pytorch"] == 7.5
    assert [result["summary"]["prediction_basis"][peer]["source"] for peer in PEERS] == [
        "model", "user"]
    assert result["workload"]["pytorch_cpu_ms"] == 7.5


def test_a_negative_figure_is_refused(thumbnails):
    done = feedbench("run", thumbnails, "--tensorflow-cpu-ms=-1", status=2)
    assert "--tensorflow-cpu-ms" in done.stderr


def test_the_fit_finds_known_constants_and_makes_none_negative():
    points = [{"a": 1, "b": x, "c": x * x} for x in range(1, 8)]
    assert least_squares([(terms, 5 + 2 * terms["c"], 1) for terms in points]) == pytest.approx(
        {"a": 5, "b": 0, "c": 2}, abs=1e-3)
    assert least_squares([(terms, 20 - terms["b"], 1) for terms in points])["b"] == 0
