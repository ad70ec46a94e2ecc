"""The terms of bench/measure/predict.c, and least squares to find their constants."""

import math

PEERS = ("tensorflow", "pytorch")

VALUE_BYTES = {"float16": 2, "float32": 4, "uint8": 1}
BATCH_MEMORY = {"tensorflow": "block", "pytorch": "shared"}


def decode_terms(image, whole):
    decoded = 1 if whole else image["window_pixels"] / image["pixels"]
    scanned = (1 + math.sqrt(decoded)) / 2
    return {"image": 1,
            "scanned_byte": scanned * image["bytes"], "scanned_sample": scanned * image["samples"],
            "decoded_sample": decoded * image["samples"],
            "decoded_pixel": decoded * image["pixels"]}


def loader_terms(peer, image, recipe, decoder):
    tensor_pixels = recipe["image_size"] ** 2
    return {"decode": total(decoder, decode_terms(image, whole=peer == "pytorch")),
            "image": 1, "image_pixel": image["pixels"], "window_pixel": image["window_pixels"],
            "halfway_pixel": math.sqrt(image["window_pixels"]) * recipe["image_size"],
            **{f"{dtype}_pixel": tensor_pixels * (recipe["dtype"] == dtype)
               for dtype in ("float16", "float32", "uint8")},
            "color_pixel": tensor_pixels * recipe["distort_color"]}


def tensor_bytes(recipe):
    return 3 * recipe["image_size"] ** 2 * VALUE_BYTES[recipe["dtype"]]


def memory_terms(image, recipe):
    """Each name begins with its kind of memory."""
    return {"heap_tensor_byte": tensor_bytes(recipe), "heap_image_pixel": image["pixels"],
            "block_large_pixel": image["large_pixels"]}


def batch_ns(peer, summary, recipe):
    return summary["new_memory_ns_per_byte"][BATCH_MEMORY[peer]] * tensor_bytes(recipe)


def total(constants, terms):
    return sum(constants[name] * value for name, value in terms.items())


def decode_ns(summary):
    return 1e6 * summary["cpu_ms_per_image_by_stage"]["decode"]


def slowness(summary, recipe, decoder):
    """The time that the run took to decode, over the time that the fitted host would."""
    whole = recipe.get("crop") == "random-resized"
    return decode_ns(summary) / total(decoder, decode_terms(summary["mean_image"], whole))


def predict_ms(constants, peer, summary, recipe):
    terms = loader_terms(peer, summary["mean_image"], recipe, constants["decoder"])
    work_ns = slowness(summary, recipe, constants["decoder"]) * total(constants[peer], terms)
    costs = summary["new_memory_ns_per_byte"]
    memory_ns = total(constants[f"{peer}_memory"], {
        name: value * costs[name.partition("_")[0]]
        for name, value in memory_terms(summary["mean_image"], recipe).items()})
    return (work_ns + memory_ns + batch_ns(peer, summary, recipe)) / 1e6


def least_squares(observations):
    """Constants, none negative, for (terms, cost, whole) triples: the least squared error, as a
    share of the whole that the cost is a part of."""
    columns = {name: [terms[name] / whole for terms, _, whole in observations]
               for name in observations[0][0]}
    constants = dict.fromkeys(columns, 0.0)
    residuals = [cost / whole for _, cost, whole in observations]
    for _ in range(20000):  # coordinate descent
        for name, column in columns.items():
            step = (sum(x * residual for x, residual in zip(column, residuals))
                    / (sum(x * x for x in column) or 1))
            step = max(step, -constants[name])
            constants[name] += step
            residuals = [residual - step * x for x, residual in zip(column, residuals)]
    return {name: float(f"{value:.4g}") for name, value in constants.items()}
