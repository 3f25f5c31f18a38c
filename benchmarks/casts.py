"""What removing casts does to the default's colours: python benchmarks/casts.py PHOTOS RENDERED

The scenes are generated, so their true foregrounds are known; those before a plain backdrop are left out. An error is
the mean of |F − true F| out of 255, over the mixed pixels, weighted by the lesser of the two mattes.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import mattekit
from mattekit.backdrop.estimate import plain_backdrop
from mattekit.training.generator import Generator
from mattekit.training.rendering.scenes import RenderedScenes

SEED, SIZE = 733, 384


def errors(scene):
    """Of the colours and of their chroma alone, without the step and with it."""
    rgba = mattekit.cutout(scene.colours, scene.trimap)
    alpha = rgba[..., 3]
    weights = np.minimum(alpha, scene.alpha) * (np.minimum(alpha, scene.alpha) < 0.98) + 1e-9
    misses = [
        own - scene.foreground for own in (mattekit.estimate_foreground(scene.colours, alpha), rgba[..., :3])
    ]
    misses += [miss - miss.mean(axis=2, keepdims=True) for miss in misses]
    return [255 * np.average(np.abs(miss).mean(axis=2), weights=weights) for miss in misses]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("photos", "rendered"):
        parser.add_argument(name, type=Path)
    options, results = parser.parse_args(), defaultdict(list)
    counts = {
        Generator(options.photos, SEED): 130,
        RenderedScenes(options.rendered, options.photos, SEED, 1): 70,
    }
    for source, count in counts.items():
        for scene in (source.sample(index, SIZE) for index in range(count)):
            if scene.trimap.min() == 0 and plain_backdrop(scene.colours, scene.trimap) is None:
                sheer = "smoke and light" if scene.kind == "vapour" else "glass, nets and veils"
                results[sheer if scene.sheer else "hair, fur and solid things"].append(errors(scene))

    print("| Subjects | Scenes | Error | With the step | Worst change | Chroma's error | With the step |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for kind, rows in sorted(results.items()):
        means, worst = [f"{mean:.1f}" for mean in np.mean(rows, axis=0)], max(row[1] - row[0] for row in rows)
        print(f"| {kind}", len(rows), *means[:2], f"{worst:+.1f}", *means[2:], sep=" | ", end=" |\n")


if __name__ == "__main__":
    main()
