"""The terms of bench/measure/predict.c, and least squares to find their constants."""

import math

PEERS = ("tensorflow", "pytorch")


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
            **{f"{dtype}_pixel": tensor_pixels * (recipe["dtype"] == dtype)
               for dtype in ("float16", "float32", "uint8")},
            "color_pixel": tensor_pixels * recipe["distort_color"]}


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
    return slowness(summary, recipe, constants["decoder"]) * total(constants[peer], terms) / 1e6


def least_squares(observations):
    """Constants, none negative, with the least squared relative error over (terms, cost) pairs."""
    columns = {name: [terms[name] / cost for terms, cost in observations]
               for name in observations[0][0]}
    constants = dict.fromkeys(columns, 0.0)
    residuals = [1.0] * len(observations)
    for _ in range(20000):  # coordinate descent
        for name, column in columns.items():
            step = (sum(x * residual for x, residual in zip(column, residuals))
                    / (sum(x * x for x in column) or 1))
            step = max(step, -constants[name])
            constants[name] += step
            residuals = [residual - step * x for x, residual in zip(column, residuals)]
    return {name: float(f"{value:.4g}") for name, value in constants.items()}
