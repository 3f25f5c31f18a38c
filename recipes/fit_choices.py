"""Fit a choice between the networks: python recipes/fit_choices.py CHOICE PHOTOS PULLED RENDERED LABELLED

`vapour` tells smoke from all else where no foreground is known. `glass` tells glass from a wide band round something
solid. LABELLED gives photographs of glass. Both read the shipped networks' features, so fit them again whenever
either network changes.
"""

import argparse
import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score

from mattekit.datasets.folders import paired
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.imaging.trimaps import trimap_of
from mattekit.methods.transmatting.choosing import GLASS, VAPOUR, whole_features
from mattekit.models.table import MATTING, SHEER
from mattekit.runtime.threads import parallel_map
from mattekit.training.generator import Generator
from mattekit.training.real.scenes import RealScenes
from mattekit.training.rendering.scenes import RenderedScenes
from mattekit.training.selection.labelled import Labelled, read_labelled
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN

SEED, SIZE = 99, 256
GLASSY = "sheer", "keyed", "vessel", "bulb", "bag", "case", "lumps", "spectacles"


def vapour_example(source, index):
    scene = source.sample(index, SIZE)
    if (scene.trimap == BACKGROUND).mean() > 0.05 and (scene.trimap != BACKGROUND).any():
        return [(whole_features(scene.colours, np.minimum(scene.trimap, UNKNOWN)), scene.kind == "vapour")]
    return []


def unmarked_example(item, index):
    """A photograph of glass, with no known foreground."""
    colours, alpha = shrunk_photograph(item)
    outside = distance_to(np.maximum(alpha, resize(item.clear, *alpha.shape) / 255) > 0.02)
    margins = np.exp(np.random.default_rng([SEED, index]).uniform(0.5, 3, 2))
    trimaps = [np.uint8(UNKNOWN) * (outside < margin) for margin in margins]
    return [(whole_features(colours, each), False) for each in trimaps if (each == BACKGROUND).mean() > 0.05]


def shrunk_photograph(item):
    photo = resize(item.photo / np.float32(255), *shape_within(item.alpha.shape, SIZE**2 * 1.5))
    return np.ascontiguousarray(photo[..., :3]), photo[..., 3]


def photographs_of_glass(options):
    return [item for item in read_labelled(options.labelled) if item.clear is not None]


def vapour_examples(options):
    real = RealScenes(options.pulled, options.photos, SEED, 1)
    rendered = RenderedScenes(options.rendered, options.photos, SEED, 1, real)
    counts = {Generator(options.photos, SEED, 1): 800, rendered: 620, real: 260}
    return [
        partial(vapour_example, source, index) for source, count in counts.items() for index in range(count)
    ] + [partial(unmarked_example, item, index) for index, item in enumerate(photographs_of_glass(options))]


def loosely_marked(colours, solid, empty, glassy, index, count):
    """Examples with some known foreground, but less of it than is unknown. Margins have nothing to do with the kind."""
    rng, examples = np.random.default_rng([SEED, index]), []
    inside, outside = distance_to(~solid), distance_to(~empty)
    for _ in range(6 * count):
        margins = np.exp(rng.uniform(0.5, 3.4) + rng.normal(0, 0.4, 2))
        trimap = trimap_of(inside > min(margins[0], 0.8 * inside.max()), outside > margins[1])
        foreground, unknown = (np.count_nonzero(trimap == label) for label in (FOREGROUND, UNKNOWN))
        if len(examples) < count and 0 < foreground < unknown and (trimap == BACKGROUND).mean() > 0.03:
            examples.append((whole_features(colours, trimap), glassy))
    return examples


def drawn_example(source, index):
    scene = source.sample(index, SIZE)
    glassy = scene.kind in GLASSY
    if glassy and ((scene.alpha > 0.03) & (scene.alpha < 0.8)).sum() < 0.3 * (scene.alpha > 0.03).sum():
        return []
    return loosely_marked(scene.colours, scene.alpha > 0.9, scene.alpha < 0.02, glassy, index, 1)


def photographed_example(item, index):
    colours, alpha = shrunk_photograph(item)
    if item.clear is None:
        return loosely_marked(colours, alpha > 0.95, alpha < 0.02, False, index, 2)
    clear = resize(item.clear, *alpha.shape) > 127
    if clear.sum() < 0.3 * (alpha > 0.5).sum():
        return []
    solid = (alpha > 0.95) & ~clear
    if solid.mean() < 0.002:  # people mark a highlight
        solid = clear & (colours.mean(axis=2) >= np.quantile(colours.mean(axis=2)[clear], 0.98))
    return loosely_marked(colours, solid, (alpha < 0.02) & ~clear, True, index, 5)


def glass_examples(options):
    real = RealScenes(options.pulled, options.photos, SEED, 1)
    rendered = RenderedScenes(options.rendered, options.photos, SEED, 0.9, real)
    counts = {Generator(options.photos, SEED, 0.4): 600, rendered: 1200}
    photographs = [
        Labelled(*pair) for pair in paired(options.pulled / "image", options.pulled / "alpha").values()
    ]
    photographs += photographs_of_glass(options)
    return [
        partial(drawn_example, source, index) for source, count in counts.items() for index in range(count)
    ] + [partial(photographed_example, item, index) for index, item in enumerate(photographs)]


CHOICES = {"vapour": (vapour_examples, VAPOUR, 0.05), "glass": (glass_examples, GLASS, 0.01)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choice", choices=CHOICES)
    for name in ("photos", "pulled", "rendered", "labelled"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    makers, choice, freedom = CHOICES[options.choice]
    made = parallel_map(lambda make: make(), makers(options))
    examples = [(*example, picture) for picture, each in enumerate(made) for example in each]
    features, answers, pictures = map(np.array, zip(*examples, strict=True))

    mean, deviation = features.mean(axis=0), features.std(axis=0)
    regression, scaled = LogisticRegression(C=freedom, max_iter=500), (features - mean) / deviation
    right = cross_val_score(regression, scaled, answers, groups=pictures, cv=GroupKFold()).mean()
    print(
        f"right on {right:.0%} of {len(answers)} examples, cross-validated; {answers.mean():.0%} are {options.choice}"
    )
    weights = regression.fit(scaled, answers).coef_[0] / deviation
    stored = {
        "version": 1,
        "networks": [hashlib.sha256(each.path.read_bytes()).hexdigest() for each in (MATTING, SHEER)],
        "bias": float(regression.intercept_[0] - weights @ mean),
        "weights": [round(float(weight), 5) for weight in weights],
    }
    choice.path.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
