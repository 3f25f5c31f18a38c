"""No guide, beside IS-Net: python benchmarks/subject.py ISNET.py MODEL.onnx SET... [--time]

ISNET.py gives `open_model(path)` and `mask(model, picture)`. Each SET has `image` and `alpha` folders. MAD is the
whole picture's mean error of alpha, times 1000. With --time, a whole cut-out is timed instead, beside rembg's way:
IS-Net, rembg's own trimap, and PyMatting's closed-form matte and foreground.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np
from measuring import heading, peer_alpha, row, timed
from PIL import Image

import mattekit
from mattekit.datasets.folders import paired
from mattekit.io import read_matte
from mattekit.notices import Doubt, listening


def scores(alpha, truth):
    found, true = alpha > 0.5, truth > 0.5
    return 1000 * np.abs(alpha - truth).mean(), (found & true).sum() / (found | true).sum()


def quality(pairs, peer_mask):
    ours, theirs, doubted = [], [], []
    for image, matte in pairs:
        truth, heard = read_matte(matte), []
        with listening(heard.append):
            ours.append(scores(mattekit.estimate_alpha(image), truth))
        theirs.append(scores(peer_mask(Image.open(image)) / 255, truth))
        doubted.append(any(isinstance(notice, Doubt) for notice in heard))
    heading("", "MAD, median", "mean", "worst", "IoU, mean", "median", "worst")
    for name, (mad, iou) in (("IS-Net", np.transpose(theirs)), ("mattekit", np.transpose(ours))):
        row(name, np.median(mad), mad.mean(), mad.max(), iou.mean(), np.median(iou), iou.min())
    doubted, bad = np.array(doubted), iou < 0.9
    print(f"\nLower MAD on {(mad < np.transpose(theirs)[0]).sum()} of {len(mad)}.", end=" ")
    print(
        f"{doubted.sum()} flagged, among them {(doubted & bad).sum()} of the {bad.sum()} with IoU under 0.9.",
        end=" ",
    )
    print(f"Worst IoU with no flag: {iou[~doubted].min(initial=1):.3f}.")


def peer_cutout(picture, peer_mask):
    import pymatting
    from scipy.ndimage import binary_erosion

    mask, square = peer_mask(picture), np.ones((10, 10), np.uint8)
    trimap = np.full(mask.shape, 128, np.uint8)
    trimap[binary_erosion(mask > 240, square)] = 255
    trimap[binary_erosion(mask < 10, square, border_value=1)] = 0
    colours = np.asarray(picture) / 255
    return pymatting.estimate_foreground_ml(colours, peer_alpha("cf", colours, trimap))


def speed(pairs, peer_mask):
    times = []
    for image, _ in [pairs[0], *pairs]:  # the first loads and compiles
        picture = Image.open(image).convert("RGB")
        steps = (lambda p: peer_cutout(p, peer_mask)), peer_mask, mattekit.cutout
        times.append([timed(step, picture)[1] for step in steps])
    peer, mask_alone, ours = np.transpose(times[1:])
    heading("mattekit, s", "IS-Net and PyMatting, s", "Speed", "Least", "Most", "IS-Net's mask alone, s")
    ratios = peer.sum() / ours.sum(), min(peer / ours), max(peer / ours)
    row(ours.mean(), peer.mean(), *(f"{ratio:.1f}×" for ratio in ratios), mask_alone.mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer")
    parser.add_argument("model", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take only each Nth picture")
    options = parser.parse_args()
    peer = runpy.run_path(options.peer)
    model = peer["open_model"](options.model)
    for folder in options.sets:
        print(f"\n{folder.name}")
        pairs = list(paired(folder / "image", folder / "alpha").values())[:: options.every]
        (speed if options.time else quality)(pairs, lambda picture: peer["mask"](model, picture))


if __name__ == "__main__":
    main()
