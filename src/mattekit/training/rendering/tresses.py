"""A head of hair, grown in locks from a ball of unit radius."""

import numpy as np

from mattekit.training.generator.stage import Field, Stage
from mattekit.training.rendering.surfaces import Material, Surface, ball, ribbons, swayed, unit

_POINTS = 40
_MELANIN = np.array([0.55, 0.85, 1.35])  # its absorption of red, green and blue


def head(stage: Stage) -> list[Surface]:
    style = stage.choose({"straight": 3, "wavy": 3, "coiled": 3, "short": 2})
    length = {"short": stage.spread(0.15, 0.6), "coiled": stage.spread(0.3, 1.2)}.get(style) or stage.spread(
        1, 3
    )
    weight = stage.spread(0.1, 2) if style == "coiled" else stage.spread(4, 14)
    locks = _locks(stage, round(stage.spread(400, 900) / length**0.7), length, weight)
    along = np.linspace(0, 1, _POINTS, dtype=np.float32)[:, None]
    locks = swayed(stage.rng, locks, 3, along * (0.12 if style == "wavy" else 0.03))
    if style == "coiled":
        locks = locks + _coils(stage, len(locks), stage.spread(0.02, 0.08), stage.uniform(3, 7))

    count = stage.count(5000, 8000)
    strands = locks[stage.rng.integers(len(locks), size=count)]
    strands = strands + stage.spread(0.025, 0.07) * stage.normals(count, 1, 3) * (
        1 - stage.uniform(0, 0.8) * along
    )
    strays = (stage.rng.random((count, 1, 1)) < stage.spread(0.01, 0.2)) * stage.uniforms(0.3, 1, count, 1, 1)
    frizz = stage.normals(count, _POINTS, 3).cumsum(axis=1).cumsum(axis=1) / 150
    strands = strands + (0.1 + strays) * (stage.spread(0.1, 0.35) * frizz + _coils(stage, count, 0.03, 3))
    tapers = np.clip((stage.uniforms(0.6, 1, count, 1) - along.T) * 5, 0, 1)
    # Near the scalp one ribbon stands for many hairs, or a tenth of a real head's number would leave it bald.
    tapers *= 1 + 4 * np.clip((1.12 - np.linalg.norm(strands, axis=2)) * 8, 0, 1) * (strays[..., 0] == 0)

    pigment = stage.spread(0.5, 6) * np.exp(0.25 * stage.normals(1, 64, 1))
    colours = np.tile(np.exp(-pigment * (np.full(3, 0.7) if stage.chance(0.12) else _MELANIN)), (64, 1, 1))
    red, green, blue = 0.4 * colours.mean(axis=(0, 1))
    return [
        Surface(
            ribbons(strands, stage.spread(0.001, 0.003) * tapers), Material(kind="fibre", texture=colours)
        ),
        Surface(ball(0.97), Material(kind="solid", colour=(red, green, blue), gloss=0)),
    ]


def _locks(stage: Stage, count: int, length: float, weight: float) -> Field:
    """Paths that leave the scalp, and bend down round it under their weight."""
    place = unit(stage.normals(count, 3) + np.array([0, 0.6, 0], np.float32))
    way = unit(place + 0.4 * stage.normals(count, 3) + stage.uniform(0, 2) * stage.normals(3))
    floor = stage.uniforms(1.01, 1.15, count, 1)
    step, path = length * stage.uniforms(0.6, 1.1, count, 1) / _POINTS, []
    pull = weight * np.array([stage.uniform(-0.5, 0.5) * stage.chance(0.4), -1, 0], np.float32)
    for _ in range(_POINTS):
        path.append(place)
        ahead = place + step * unit(way + step * pull)
        ahead *= np.maximum(floor / np.linalg.norm(ahead, axis=1, keepdims=True), 1)
        place, way = ahead, unit(ahead - place)
    return np.stack(path, axis=1)


def _coils(stage: Stage, count: int, radius: float, turns: float) -> Field:
    angles = np.linspace(0, 2 * np.pi * turns, _POINTS)[:, None] * stage.uniforms(0.6, 1.2, count, 1, 1)
    first, second = unit(stage.normals(2, count, 1, 3))
    return radius * (np.sin(angles) * first + np.cos(angles) * second)
