"""How far a rough mask is improved: python benchmarks/masks.py DATASET [--method auto]

The masks are made from the data set's true mattes. Each figure is a whole-picture SAD over the mask's own:
of the totals, and as the mean of each picture's ratio. "Locked" is the part that lies in the trimap's known
regions, which no method can mend.
"""

import argparse
import time

import numpy as np

from mattekit import make_trimap
from mattekit.datasets import open_dataset
from mattekit.imaging.resampling import distance_to, resize
from mattekit.io import Picture
from mattekit.methods import resolve
from mattekit.types import UNKNOWN


def soft(alpha):
    """Shrunk 8× and enlarged again."""
    return resize(resize(alpha, alpha.shape[0] // 8, alpha.shape[1] // 8), *alpha.shape)


def hard(alpha):
    return soft(alpha) > 0.5


def displaced(alpha):
    """The hard mask, with its edge wandering by several pixels."""
    mask, wander = hard(alpha), resize(np.random.default_rng(0).normal(0, 8, (8, 10)), *alpha.shape)
    return distance_to(~mask) - distance_to(mask) + wander > 0


MASKS = {make.__name__: make for make in (hard, soft, displaced)}


def measure(scene, mask, method):
    start = time.perf_counter()
    trimap = make_trimap(Picture(scene.colours), mask=mask)
    guided = time.perf_counter()
    error = np.abs(method.matte(scene.colours, trimap) - scene.alpha)
    times = 1000 * (guided - start), 1000 * (time.perf_counter() - guided)
    unknown = trimap == UNKNOWN
    return np.abs(mask - scene.alpha).sum(), error.sum(), error[~unknown].sum(), unknown.mean(), *times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--weights")
    parser.add_argument("--masks", nargs="+", choices=MASKS, default=list(MASKS))
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    method = resolve(options.method, weights=options.weights)
    scenes = [example.load() for example in open_dataset(options.dataset)[: options.limit]]
    measure(scenes[0], hard(scenes[0].alpha), method)  # compile

    print("| Mask | Ratio of totals | Mean ratio | Worst | Locked | Unknown | Guide ms | Matte ms |")
    print("|---|---|---|---|---|---|---|---|")
    for name in options.masks:
        rows = np.array([measure(scene, MASKS[name](scene.alpha), method) for scene in scenes])
        ratios, (own, error, locked, unknown, guide, matte) = rows[:, 1] / rows[:, 0], rows.mean(axis=0)
        print(
            f"| {name} | {error / own:.3f} | {ratios.mean():.3f} | {ratios.max():.2f} | {locked / own:.3f} "
            f"| {unknown:.1%} | {guide:.0f} | {matte:.0f} |"
        )


if __name__ == "__main__":
    main()
