"""Fits the constants of the prediction, and writes the header that holds them."""

import statistics
import sys
from functools import partial
from pathlib import Path

from datasets import FOR_FITTING, batch_for
from model import (PEERS, batch_ns, decode_ns, decode_terms, least_squares, loader_terms,
                   memory_terms, predict_ms, slowness, tensor_bytes, total)
from product import ROOT
from sides import AS_TORCHVISION, RECIPE, summary_of

HEADER = ROOT / "bench/measure/predict_constants.h"
HUGE_PAGE_POLICY = Path("/sys/kernel/mm/transparent_hugepage/enabled")
CASES = {(name, "float32"): batch_for(name) for name in FOR_FITTING} | {
    ("200px-420-q75", "float16"): {"dtype": "float16"},
    ("640px-420-q90", "float16"): {"dtype": "float16"},
    ("300px-444-q85", "uint8"): {"dtype": "uint8"},
    ("300px-444-q85", "colour"): {"distort_color": True},
    ("1000px-420-q70", "large crops"): {"crop_area": [0.6, 1], "batch_size": 64},
    ("200px-420-q75", "128 pixels"): {"image_size": 128},
    ("640px-420-q90", "320 pixels"): {"image_size": 320, "batch_size": 128},
}


def decode_all(sides, data_of):
    """Every dataset both ways, all at once on one core, so that all see the same host."""
    brief = {"batch_size": 8, "duration": 10 * sides.seconds}
    started = [(whole, sides.start_feedbench(data, brief | (AS_TORCHVISION if whole else {})))
               for data in [data_of(name) for name in FOR_FITTING] for whole in (False, True)]
    return [(whole, summary_of(process)) for whole, process in started]


def fit_decoder(rounds):
    """From the round in which the host was fastest."""
    runs = min(rounds, key=lambda runs: statistics.geometric_mean(
        decode_ns(summary) for _, summary in runs))
    observations = [(decode_terms(summary["mean_image"], whole), decode_ns(summary))
                    for whole, summary in runs]
    decoder = least_squares([(terms, cost, cost) for terms, cost in observations])
    return decoder, max(abs(total(decoder, terms) / cost - 1) for terms, cost in observations)


def other_bytes(pair, recipe):
    """The new memory that a loader took for an image, besides that of its batches."""
    return max(pair["faulted_bytes_per_image"] - tensor_bytes(recipe), 0)


def observe_work(peer, recipe, pairs, decoder):
    """What remains after new memory, on the fitted host, as the median of the rounds."""
    def costs(pair):
        summary, whole = pair["feedbench"], 1e6 * pair["cpu_ms_per_image"]
        memory = (batch_ns(peer, summary, recipe)
                  + summary["new_memory_ns_per_byte"]["heap"] * other_bytes(pair, recipe))
        return [cost / slowness(summary, recipe, decoder) for cost in (whole - memory, whole)]

    return (loader_terms(peer, pairs[0]["feedbench"]["mean_image"], recipe, decoder),
            *map(statistics.median, zip(*map(costs, pairs))))


def observe_memory(recipe, pairs):
    """Its errors count by the share of the CPU time that they would move."""
    return (memory_terms(pairs[0]["feedbench"]["mean_image"], recipe),
            statistics.mean(other_bytes(pair, recipe) for pair in pairs),
            statistics.mean(1e6 * pair["cpu_ms_per_image"] for pair in pairs))


def header_text(constants, versions):
    def members(values):
        return "".join(f"    .{name} = {value:g},\n" for name, value in values.items())

    text = ("/* Written by `tests/peers/run fit`; only predict.c includes it. */\n#pragma once\n\n"
            '#include "measure/predict_costs.h"\n\n'
            f"static const DecoderCosts decoder_costs = {{\n{members(constants['decoder'])}}};\n")
    for peer in PEERS:
        names = ", ".join(f"{name} {version}" for name, version in versions[peer].items())
        text += (f"\nstatic const LoaderCosts {peer}_costs = {{\n    .versions = \"{names}\",\n"
                 f"{members(constants[peer])}}};\n"
                 f"\nstatic const LoaderMemory {peer}_memory = {{\n"
                 f"{members(constants[f'{peer}_memory'])}}};\n")
    return text


def fit(bench):
    if HUGE_PAGE_POLICY.exists() and "[always]" in HUGE_PAGE_POLICY.read_text():
        sys.exit(f"fit counts page faults, so it needs madvise or never in {HUGE_PAGE_POLICY}")
    sides = bench.sides
    taken = bench.rounds.take({("fit", "decoding"): partial(decode_all, sides, bench.data)} | {
        ("fit", *case, peer): partial(sides.together, peer, bench.data(case[0]), recipe)
        for case, recipe in CASES.items() for peer in PEERS})
    decoder, worst = fit_decoder(taken["fit", "decoding"])
    print(f"the decoder's terms fit within {worst:.1%}")
    constants = {"decoder": decoder}
    for peer in PEERS:
        cases = [(RECIPE | recipe, taken[("fit", *case, peer)]) for case, recipe in CASES.items()]
        constants[peer] = least_squares([observe_work(peer, *case, decoder) for case in cases])
        constants[f"{peer}_memory"] = least_squares([observe_memory(*case) for case in cases])
    residuals = [{"data": case[0], "recipe": case[1]} | {
        peer: statistics.median(
            predict_ms(constants, peer, pair["feedbench"], RECIPE | recipe)
            / pair["cpu_ms_per_image"] - 1 for pair in taken[("fit", *case, peer)])
        for peer in PEERS}
        for case, recipe in CASES.items()]
    for row in residuals:
        print(f"  {row['data']:<16}{row['recipe']:<12}",
              *(f"{peer} {row[peer]:+6.1%}" for peer in PEERS))
    HEADER.write_text(header_text(constants, sides.versions()))
    print(f"wrote {HEADER}; build again before `validate`")
    return {"constants": constants, "worst_decoder_residual": worst, "residuals": residuals}
