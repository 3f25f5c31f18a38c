"""Foreground colours beside PyMatting's: python benchmarks/foreground.py DATASET PHOTOS

Each of the data set's true mattes mixes two of the photographs, so the true foreground is known. The error is
the mean of α·|F − true F| over the mixed pixels, out of 255. It is measured with the true matte, and with
closed-form's estimate where the trimap allows one.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from pymatting import estimate_foreground_ml

from mattekit import io
from mattekit.datasets import open_dataset
from mattekit.datasets.compositing import blend, cover
from mattekit.foreground import estimate_foreground
from mattekit.methods import resolve
from mattekit.runtime.threads import thread_count

ESTIMATORS = {"mattekit": estimate_foreground, "PyMatting": estimate_foreground_ml}


def measure(estimator, colours, alpha, truth, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        estimate = estimator(colours, alpha)
        times.append(time.perf_counter() - start)
    mixed = (alpha > 0) & (alpha < 1)
    error = 255 * np.abs(estimate - truth)[mixed]
    weight = alpha[mixed][:, None]
    return (weight * error).mean(), (weight * error**2).mean() ** 0.5, 1000 * min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("photos")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--repeats", type=int, default=3, help="the best counts, so compiling does not")
    options = parser.parse_args()
    photos, rng = io.list_pictures(options.photos), np.random.default_rng(0)

    results = defaultdict(list)
    for example in open_dataset(options.dataset)[: options.limit]:
        alpha, trimap = example.load_truth()
        pair = rng.choice(len(photos), 2, replace=False)
        front, back = (cover(io.read_picture(photos[index]).colours, *alpha.shape) for index in pair)
        colours = np.rint(255 * blend(front, alpha, back)) / 255
        mattes = {"true": alpha}
        if (trimap == 0).any() and (trimap == 255).any():
            mattes["closed-form"] = resolve("closed-form").matte(colours, trimap)
        for kind, matte in mattes.items():
            for name, estimator in ESTIMATORS.items():
                results[kind, name].append(measure(estimator, colours, matte, front, options.repeats))

    print(f"{thread_count()} threads\n\n| Matte | Estimator | Mean error | RMS error | ms | Speed |")
    print("|---|---|---|---|---|---|")
    for (kind, name), rows in results.items():
        mean, rms, milliseconds = np.mean(rows, axis=0)
        speed = np.mean(results[kind, "PyMatting"], axis=0)[2] / milliseconds
        print(f"| {kind} | {name} | {mean:.2f} | {rms:.2f} | {milliseconds:.1f} | {speed:.1f}× |")


if __name__ == "__main__":
    main()
