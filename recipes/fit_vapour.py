"""Fit what tells smoke from glass: python recipes/fit_vapour.py PHOTOS PULLED RENDERED

It reads the two shipped matting networks' features, so run it again whenever either changes.
"""

import argparse
import hashlib
import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from mattekit.methods.transmatting.choosing import WEIGHTS, whole_features
from mattekit.models.table import MATTING, SHEER
from mattekit.runtime.threads import parallel_map
from mattekit.training.generator import Generator
from mattekit.training.real.scenes import RealScenes
from mattekit.training.rendering.scenes import RenderedScenes
from mattekit.types import BACKGROUND, UNKNOWN

SEED, SIZE = 99, 256


def example(source, index):
    scene = source.sample(index, SIZE)
    if (scene.trimap == BACKGROUND).mean() > 0.05 and (scene.trimap != BACKGROUND).any():
        return whole_features(scene.colours, np.minimum(scene.trimap, UNKNOWN)), scene.kind == "vapour"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("photos", "pulled", "rendered"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    real = RealScenes(options.pulled, options.photos, SEED, 1)
    rendered = RenderedScenes(options.rendered, options.photos, SEED, 1, real)
    counts = {Generator(options.photos, SEED, 1): 800, rendered: 620, real: 160}
    scenes = [(source, index) for source, count in counts.items() for index in range(count)]
    found = filter(None, parallel_map(lambda scene: example(*scene), scenes))
    features, vapours = map(np.array, zip(*found, strict=True))

    mean, deviation = features.mean(axis=0), features.std(axis=0)
    regression, scaled = LogisticRegression(C=0.05, max_iter=500), (features - mean) / deviation
    print(
        f"right on {cross_val_score(regression, scaled, vapours).mean():.0%} of {len(vapours)} scenes, cross-validated"
    )
    weights = regression.fit(scaled, vapours).coef_[0] / deviation
    stored = {
        "version": 1,
        "networks": [hashlib.sha256(each.path.read_bytes()).hexdigest() for each in (MATTING, SHEER)],
        "bias": float(regression.intercept_[0] - weights @ mean),
        "weights": [round(float(weight), 5) for weight in weights],
    }
    WEIGHTS.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
