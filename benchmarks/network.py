"""The default's error on hair, glass and smoke: python benchmarks/network.py DATA [SET_ASIDE] [--weights F]

DATA holds the sets portraits, alphamatting, glass and transparent. SET_ASIDE is what set_aside.py wrote. Each ratio is
a SAD over the unknown region, divided by closed-form's, or by the best constant's where no foreground is known. The
weights and constants were chosen on every second picture, from the first, and on all the glass but the mug.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from large import enlarged
from measuring import heading, row

import mattekit
from mattekit.datasets import open_dataset
from mattekit.imaging.resampling import distance_to
from mattekit.imaging.trimaps import trimap_of
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN

GRAIN = 4 / 255


def error(colours, truth, trimap, method):
    return np.abs(mattekit.estimate_alpha(colours, trimap, method) - truth)[trimap == UNKNOWN].sum()


def loose(colours, trimap):
    """Widened on both sides by a twenty-fifth of the long side."""
    depths = distance_to(trimap != FOREGROUND), distance_to(trimap != BACKGROUND)
    return colours, trimap_of(*(depth > min(max(trimap.shape) / 25, depth.max() / 2) for depth in depths))


def stroked(colours, trimap):
    """One thin stroke that follows the outline on each side, an eighteenth of the long side away."""
    depths = distance_to(trimap != FOREGROUND), distance_to(trimap != BACKGROUND)
    courses = (depth - min(max(trimap.shape) / 18, depth.max() / 2) for depth in depths)
    return colours, trimap_of(*((course > 0) & (course < 4) for course in courses))


def hazy(colours, trimap):
    return np.rint(140 + 90 * colours) / np.float32(255), trimap


def errors(folder, method, change=None):
    """By name: the method's SAD, its yardstick's, and whether the picture took part in choices."""
    found = {}
    for number, example in enumerate(open_dataset(folder)):
        colours, truth, trimap = example.load()[:3]
        if change:
            colours, trimap = change(colours, trimap)
        unknown = truth[trimap == UNKNOWN]
        if (trimap == FOREGROUND).any():
            yardstick = error(colours, truth, trimap, "closed-form")
        else:
            yardstick = np.abs(unknown - np.median(unknown)).sum()
        chosen = not example.name.startswith("mug") if folder.name == "glass" else number % 2 == 0
        found[example.name] = error(colours, truth, trimap, method), yardstick, chosen
    return found


def report(name, rows):
    ours, theirs, chosen = np.transpose(list(rows))
    parts = (
        ours[part].sum() / theirs[part].sum() if part.any() else ""
        for part in (chosen >= 0, chosen == 1, chosen == 0)
    )
    row(name, len(ours), *parts, np.median(ours / theirs), (ours / theirs).max())


def grainy(folder, method):
    """The error for each unknown pixel when enlarged 5× with grain, over that of the picture as it came."""
    rng = np.random.default_rng(0)
    for number, example in list(enumerate(open_dataset(folder)))[::3]:
        scene = example.load()
        colours, truth, trimap = enlarged(scene, 25 * scene.alpha.size / 1e6)
        colours = (colours + GRAIN * rng.standard_normal(colours.shape, np.float32)).clip(0, 1)
        yield error(colours, truth, trimap, method) / 25, error(*scene[:3], method), number % 2 == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set_aside", type=Path, nargs="?")
    parser.add_argument("--weights")
    options = parser.parse_args()
    method = mattekit.Auto(weights=options.weights)
    heading("Set", "Pictures", "Ratio of totals", "Chosen on", "Kept out", "Median", "Worst")
    portraits = errors(options.data / "portraits", method)
    report("portraits", portraits.values())
    with Path(__file__).with_name("portrait_hair.csv").open() as file:
        kinds = dict(list(csv.reader(file))[1:])
    for kind in sorted(set(kinds.values())):
        report(f"portraits, {kind}", (found for name, found in portraits.items() if kinds[name] == kind))
    for name in ("alphamatting", "glass", "transparent"):
        report(name, errors(options.data / name, method).values())
    for name in ("portraits", "alphamatting"):
        for change in (loose, stroked, hazy):
            report(f"{name}, {change.__name__}", errors(options.data / name, method, change).values())
    for name in ("tight", "wide") if options.set_aside else ():
        found = errors(options.set_aside / name, method)
        for kind in ("real", "rendered"):
            report(
                f"set aside, {kind}, {name}", (each for key, each in found.items() if key.startswith(kind))
            )
    report("alphamatting, enlarged with grain", grainy(options.data / "alphamatting", method))


if __name__ == "__main__":
    main()
