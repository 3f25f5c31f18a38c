"""Every method's error and time beside PyMatting's: python benchmarks/methods.py DATASET"""

import argparse
from functools import partial

import numpy as np
from measuring import heading, peer_alpha, row, timed

import mattekit
from mattekit.datasets import open_dataset
from mattekit.methods import METHODS
from mattekit.types import UNKNOWN

REFERENCE = "PyMatting cf"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--trimap-set")
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--peers", nargs="*", choices=["knn", "lbdm", "lkm", "rw"], default=[])
    options = parser.parse_args()
    methods = {f"PyMatting {name}": partial(peer_alpha, name) for name in ["cf", *options.peers]}
    methods |= {name: partial(mattekit.estimate_alpha, method=name) for name in options.methods}
    scenes = [example.load() for example in open_dataset(options.dataset, options.trimap_set)]
    for method in methods.values():  # compile
        method(scenes[0].colours[::4, ::4], scenes[0].trimap[::4, ::4])

    results, distances = {name: [] for name in methods}, []
    for scene in scenes:  # picture by picture, so that a slow minute costs every method alike
        mattes = {}
        for name, method in methods.items():
            mattes[name], seconds = timed(method, scene.colours, scene.trimap)
            scores = mattekit.metrics.score(mattes[name], scene.alpha, scene.trimap)
            results[name].append(
                [scores.sad, 1000 * scores.mse, scores.gradient, scores.connectivity, seconds]
            )
        if "closed-form" in mattes:
            distances.append(
                255 * np.abs(mattes["closed-form"] - mattes[REFERENCE])[scene.trimap == UNKNOWN].mean()
            )

    heading("Method", "SAD", "MSE ×1000", "Gradient", "Connectivity", "Worst SAD ratio", "Seconds", "Speed")
    reference = np.array(results[REFERENCE])
    for name, rows in results.items():
        *errors, seconds = np.mean(rows, axis=0)
        worst = np.max(np.array(rows)[:, 0] / reference[:, 0])
        row(name, *errors, worst, seconds, f"{reference[:, -1].mean() / seconds:.1f}×")
    if distances:
        print(
            f"\nclosed-form from PyMatting's, in 255ths: mean {np.mean(distances):.2f}, worst {max(distances):.2f}"
        )


if __name__ == "__main__":
    main()
