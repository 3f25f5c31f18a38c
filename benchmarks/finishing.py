"""The time of the backdrop, shadow and framing beside the matte's: python benchmarks/finishing.py ALPHAMATTING

The set's first subjects are put before a green screen and before a scene with a hand-held plate, at their own
size and mirrored to 12 megapixels. Times are in milliseconds. Colours are net of what they cost without a backdrop.
"""

import argparse

import numpy as np
from composites import SCREENS, hand_held, mix, shoot, sweep
from measuring import heading, mirrored, row, timed

import mattekit
from mattekit.backdrop.separation import Separation, find_backdrop
from mattekit.datasets import open_dataset
from mattekit.framing import Framing
from mattekit.io import Picture
from mattekit.result import Result


def measure(colours, trimap, plate):
    picture = Picture(colours)
    own, matte = timed(mattekit.Auto().matte, colours, trimap)
    backdrop, estimate = timed(find_backdrop, picture, colours, trimap, plate)
    separation = Separation(picture, colours, own, backdrop)
    usual = timed(separation.subject, False)[1]
    correction = timed(separation.correct, trimap)[1]
    rgba, cleaning = timed(separation.subject, False)
    shadow, shading = timed(separation.shadow)

    def frame():
        placement = Framing.of((2000, 2000), 0.08).place(separation.matte, shadow)
        return Result(picture, placement, placement.cutout(rgba), placement.shadow(shadow), None).flat()

    return matte, estimate, correction, cleaning - usual, shading, timed(frame)[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--count", type=int, default=3)
    parser.add_argument("--small", action="store_true", help="leave out the large pictures")
    options = parser.parse_args()
    scenes, rng = (
        [example.load() for example in open_dataset(options.dataset)[: options.count]],
        np.random.default_rng(0),
    )
    heading(
        "Picture", "Matte", "Backdrop", "Correction", "Colours", "Shadow", "2000×2000", "All over the matte"
    )
    for size in (None,) if options.small else (None, (3000, 4000)):
        for plated in (False, True):
            times = []
            for scene, other in zip(scenes, scenes[1:] + scenes[:1], strict=True):
                layers = mattekit.estimate_foreground(scene.colours, scene.alpha), scene.alpha, scene.trimap
                own, alpha, trimap = (mirrored(each, *size) if size else each for each in layers)
                behind, plate = sweep(SCREENS[0], alpha.shape, rng), None
                if plated:
                    behind, moved = hand_held(other.colours, alpha.shape, rng)
                    plate = Picture(shoot(moved, rng))
                colours = shoot(mix(own, alpha, behind), rng)
                times.append(np.min([measure(colours, trimap, plate) for _ in range(2)], axis=0))
            mean = 1000 * np.mean(times, axis=0)
            name = f"{'12 MP' if size else 'small'}, {'plate' if plated else 'screen'}"
            row(name, *map(round, mean), mean[1:].sum() / mean[0])


if __name__ == "__main__":
    main()
