"""What finding the solid parts gives --transparent: python benchmarks/solids.py DATA LABELLED RENDERED

Each picture's subject is found, and matted twice: as the option does it, and from the same trimap with its whole
inside unknown, as a mask is. DATA holds the sets glass and transparent, and the training photographs. LABELLED is what
`mattekit label` wrote, of which only the photographs that training leaves out are scored.
RENDERED needs a seed of its own.
"""

import argparse
from pathlib import Path

import numpy as np
from measuring import heading, row

import mattekit
from mattekit.datasets import open_dataset
from mattekit.guides import PictureCache
from mattekit.guides.subject import Found
from mattekit.imaging.resampling import distance_to
from mattekit.training.rendering.scenes import RenderedScenes
from mattekit.training.selection.labelled import read_labelled
from mattekit.training.selection.solid_views import is_kept_out
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN

RENDERS, SIZE = 60, 512


def both_ways(colours):
    """The two mattes, and the option's trimap."""
    picture = PictureCache.of(colours)
    trimap = mattekit.make_trimap(picture, transparent=True)
    opened = np.minimum(trimap, UNKNOWN)
    return (
        mattekit.estimate_alpha(picture, opened),
        mattekit.estimate_alpha(picture, transparent=True),
        trimap,
    )


def against_truth(scenes):
    """Mean errors on what was selected."""
    for colours, truth in scenes:
        try:
            *mattes, trimap = both_ways(colours)
        except mattekit.InputError:  # no subject was found
            continue
        yield [np.abs(matte - truth)[trimap != BACKGROUND].mean() for matte in mattes]


def outlined(examples):
    """The finder would take the thing behind the smoke, so the true outline stands in for its answer."""
    for example in examples:
        colours, truth = example.load()[:2]
        picture, found = PictureCache.of(colours), Found((truth > 0.08).astype(np.float32), None)
        picture.remembered("subject", lambda found=found: found)
        yield picture, truth


def against_labels(items):
    """The alpha that the solid parts lack, and the share of the see-through parts that is taken for solid."""
    for item in items:
        clear, margin = item.clear > 127, max(item.alpha.shape) / 50
        *mattes, trimap = both_ways(item.photo[..., :3])
        solid = (item.alpha == 255) & (distance_to(clear) > margin) & (trimap != BACKGROUND)
        if solid.mean() > 0.002:
            taken = np.mean(trimap[distance_to(~clear) > margin] == FOREGROUND)
            yield [*(1 - matte[solid].mean() for matte in mattes), taken]


def report(name, errors):
    opened, kept = np.transpose(errors)[:2]
    row(name, len(errors), *(f"{value:.3f}" for value in (opened.mean(), kept.mean(), (kept - opened).max())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "labelled", "rendered"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    heading("Set", "Pictures", "All unknown", "Solid parts kept", "Worst change")
    photographs = [
        item for item in read_labelled(options.labelled) if is_kept_out(item) and item.clear is not None
    ]
    report("photographs, on their solid parts", labelled := list(against_labels(photographs)))
    report(
        "real glass", list(against_truth(each.load()[:2] for each in open_dataset(options.data / "glass")))
    )
    report("smoke", list(against_truth(outlined(open_dataset(options.data / "transparent")))))
    source = RenderedScenes(options.rendered, options.data / "training-photos", 5, 1)
    scenes = (source.sample(index, SIZE) for index in range(RENDERS))
    report("rendered", list(against_truth((scene.colours.clip(0, 1), scene.alpha) for scene in scenes)))
    taken = np.transpose(labelled)[2]
    print(
        f"\nSee-through parts taken for solid: {np.nanmean(taken):.1%}, and {np.nanmax(taken):.0%} at worst"
    )


if __name__ == "__main__":
    main()
