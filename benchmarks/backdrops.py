"""What knowing the backdrop gains: python benchmarks/backdrops.py DATA

DATA holds the sets alphamatting, portraits, transparent and glass (with plate/), and training-photos for scenes.
Each figure is a SAD over the unknown region, divided by that of the network's own matte.
"""

import argparse
from pathlib import Path

import numpy as np
from composites import PAPERS, SCREENS, hand_held, mix, shoot, sweep
from measuring import heading, row

import mattekit
from mattekit.backdrop.separation import find_backdrop
from mattekit.datasets import open_dataset
from mattekit.io import Picture, read_picture
from mattekit.types import UNKNOWN

TINTS = (1, 1, 1), (0.6, 0.6, 0.62), (1, 0.6, 0.2), (0.15, 0.15, 0.15), (0.6, 0.6, 0.95)


def errors(colours, trimap, truth, plate=None):
    """The SAD of the network's matte, of the default's, and of that with the plate."""
    mattes = [mattekit.Auto().matte(colours, trimap), mattekit.estimate_alpha(colours, trimap)]
    if plate is not None:
        mattes.append(mattekit.estimate_alpha(colours, trimap, plate=plate))
    return [np.abs(matte - truth)[trimap == UNKNOWN].sum() for matte in mattes]


def ratios(sads, over, under):
    """Of the totals, and of the worst picture."""
    sads = np.array(sads)
    return sads[:, over].sum() / sads[:, under].sum(), (sads[:, over] / sads[:, under]).max()


def is_corrected(scene):
    backdrop = find_backdrop(Picture(scene.colours), scene.colours, scene.trimap, None)
    return backdrop is not None and backdrop.exact


def subjects(data):
    """Every second subject, from the second: the constants were chosen on composites of the others."""
    smoke = [example.load() for example in open_dataset(data / "transparent")[1::2]]
    toys = [example.load() for example in open_dataset(data / "alphamatting", "Trimap2")[1::2]]
    return {
        "smoke": [(np.array(TINTS[k % 5]), each.alpha, each.trimap) for k, each in enumerate(smoke)],
        "toys": [
            (mattekit.estimate_foreground(each.colours, each.alpha), each.alpha, each.trimap) for each in toys
        ],
    }


def plain_backdrops(data, composited, rng):
    heading("Pictures", "Found plain", "Ratio of totals", "Worst picture")
    for name in ("alphamatting", "portraits", "transparent", "glass"):
        scenes = (example.load() for example in open_dataset(data / name))
        plain = list(filter(is_corrected, scenes))
        sads = [errors(each.colours, each.trimap, each.alpha) for each in plain]
        row(name, len(plain), *(ratios(sads, 1, 0) if sads else ("", "")))
    for name, group in composited.items():
        for kind, colours in (("screens", SCREENS), ("paper", PAPERS)):
            sads = []
            for k, (own, alpha, trimap) in enumerate(group):
                behind = sweep(colours[(k + k // 5) % len(colours)], alpha.shape, rng)
                sads.append(errors(shoot(mix(own, alpha, behind), rng, k % 3 == 1), trimap, alpha))
            row(f"{name} on {kind}", sum(after != before for before, after in sads), *ratios(sads, 1, 0))


def white_smoke(composited, rng):
    figures = []
    for _, alpha, trimap in composited["smoke"]:
        rgba = mattekit.cutout(shoot(mix(1, alpha, sweep(SCREENS[0], alpha.shape, rng)), rng), trimap)
        miss = np.abs(rgba[..., 3] - alpha)[trimap == UNKNOWN]
        cast = 255 * np.average(np.abs(rgba[..., :3] @ [-0.5, 1, -0.5]), weights=rgba[..., 3])
        figures.append((miss.mean(), np.quantile(miss, 0.99), cast))
    heading("White smoke on green", "Mean error of alpha", "99th percentile", "Cast, of 255")
    row("mean", *np.mean(figures, axis=0))
    row("worst picture", *np.max(figures, axis=0))


def plates(data, composited, rng):
    sets = {"glass": []}
    for example in open_dataset(data / "glass"):
        scene, plate = example.load(), read_picture(next((data / "glass/plate").glob(f"{example.name}.*")))
        sets["glass"].append(errors(scene.colours, scene.trimap, scene.alpha, plate.colours))
    photos = sorted((data / "training-photos").glob("coco*.jpg"))
    for name, group in composited.items():
        sads = sets[f"{name} on busy scenes"] = []
        for k, (own, alpha, trimap) in enumerate(group):
            scene, plate = hand_held(photos[rng.integers(len(photos))], alpha.shape, rng)
            picture, plate = (shoot(each, rng, k % 3 == 1) for each in (mix(own, alpha, scene), plate))
            sads.append(errors(picture, trimap, alpha, plate))
    heading("With a plate", "Over the default", "Worst picture", "Over the network alone", "Worst picture")
    for name, sads in sets.items():
        row(name, *ratios(sads, 2, 1), *ratios(sads, 2, 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    composited = subjects(data)
    plain_backdrops(data, composited, np.random.default_rng(0))
    white_smoke(composited, np.random.default_rng(1))
    plates(data, composited, np.random.default_rng(2))


if __name__ == "__main__":
    main()
