"""Time the four metrics against their plain SciPy versions: python benchmarks/metrics.py [--megapixels 12]"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

from mattekit import metrics
from mattekit.imaging.resampling import resize
from mattekit.runtime.threads import set_threads, thread_count

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scoring import reference


def make_case(megapixels):
    """An 8-bit prediction, truth and trimap: soft blobs, with grain in the prediction's unknown region."""
    rng = np.random.default_rng(0)
    height = round(1000 * (megapixels * 3 / 4) ** 0.5)
    shape = height, height * 4 // 3
    field = ndimage.gaussian_filter(rng.normal(size=(90, 120)), 5)
    field = resize(field / field.std(), *shape)
    trimap = np.select([field < -0.5, field > 0.5], [0, 255], 128).astype(np.uint8)
    truth = np.clip(0.5 + 1.5 * field, 0, 1)
    alpha = np.clip(truth + (trimap == 128) * rng.normal(0, 0.05, shape), 0, 1)
    return *(np.rint(matte * 255).astype(np.uint8) for matte in (alpha, truth)), trimap


def best_time(function, arguments, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = function(*arguments)
        times.append(time.perf_counter() - start)
    return value, min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=12)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    set_threads(options.threads)
    metrics.score(*make_case(0.01))  # compile
    alpha, truth, trimap = make_case(options.megapixels)

    print(
        f"{truth.shape[1]}×{truth.shape[0]}, {np.mean(trimap == 128):.0%} unknown, {thread_count()} threads\n"
    )
    print("| Metric | mattekit (s) | SciPy (s) | Speed-up |\n|---|---|---|---|")
    rows = {}
    for name in metrics.Scores._fields:
        found, ours = best_time(getattr(metrics, name), (alpha, truth, trimap), options.repeats)
        expected, plain = best_time(getattr(reference, name), (alpha, truth, trimap == 128), options.repeats)
        np.testing.assert_allclose(found, expected, rtol=1e-8)
        rows[name] = ours, plain
    ours, plain = np.sum(list(rows.values()), axis=0)
    rows["all four, one by one"] = ours, plain
    rows["all four, by `score`"] = best_time(metrics.score, (alpha, truth, trimap), options.repeats)[1], plain
    for name, (ours, plain) in rows.items():
        print(f"| {name} | {ours:.3f} | {plain:.3f} | {plain / ours:.1f}× |")


if __name__ == "__main__":
    main()
