"""How far a rough mask is improved: python benchmarks/masks.py DATASET [--given FOLDER]

The masks are those in FOLDER, or else are made from the data set's true mattes. Each ratio is a whole-picture SAD
over the mask's own. A picture has holes or debris if over 0.01% of it ends on the wrong side, where the mask was
right and more than 1/80 of the long side from any edge.
"""

import argparse
from pathlib import Path

import numpy as np
from measuring import heading, row

from mattekit import estimate_alpha
from mattekit.datasets import open_dataset
from mattekit.imaging.resampling import distance_to, resize
from mattekit.io import read_matte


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


def measure(scene, mask, options):
    alpha = estimate_alpha(scene.colours, mask=mask, method=options.method, edge=options.edge)
    true, given = scene.alpha > 0.5, mask > 0.5
    depth = np.minimum(*(distance_to(side) + distance_to(~side) for side in (true, given)))
    spoilt = (given == true) & (depth > max(true.shape) / 80) & ((alpha > 0.5) != true)
    return np.abs(mask - scene.alpha).sum(), np.abs(alpha - scene.alpha).sum(), spoilt.mean() > 1e-4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--given", type=Path, help="a folder of masks, as PNG")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--edge", default="auto")
    parser.add_argument("--masks", nargs="+", choices=MASKS, default=list(MASKS))
    options = parser.parse_args()
    heading("Mask", "Ratio of totals", "Median", "Worst", "Over 5% worse", "Holes or debris")
    for name in ["given"] if options.given else options.masks:
        rows = []
        for example in open_dataset(options.dataset):
            scene = example.load()
            if options.given:
                mask = read_matte(options.given / f"{Path(example.image).stem}.png")
            else:
                mask = MASKS[name](scene.alpha)
            rows.append(measure(scene, mask, options))
        own, error, spoilt = np.transpose(rows)
        ratios = error / own
        row(
            name,
            error.sum() / own.sum(),
            np.median(ratios),
            ratios.max(),
            sum(ratios > 1.05),
            int(spoilt.sum()),
        )


if __name__ == "__main__":
    main()
