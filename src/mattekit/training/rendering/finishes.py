"""Materials, chosen by chance."""

import cv2
import numpy as np

from mattekit.training.generator.materials import hsv
from mattekit.training.generator.stage import Stage
from mattekit.training.rendering.surfaces import Colour, Material, Medium


def paint(stage: Stage, saturation: float = 1) -> Colour:
    """In linear light."""
    red, green, blue = hsv(stage.uniform(0, 1), saturation * stage.uniform(0, 1), stage.uniform(0.15, 1)) ** 2
    return red, green, blue


def tinted(stage: Stage, index: float, strength: float) -> Medium:
    red, green, blue = strength * (1.05 - hsv(stage.uniform(0, 1), 1, 1))
    return Medium(index, (red, green, blue))


def glass(stage: Stage) -> Material:
    strength = stage.spread(2, 40) if stage.chance(0.2) else stage.spread(0.02, 1)
    haze = stage.spread(0.03, 0.25) if stage.chance(0.12) else stage.spread(0.001, 0.015)
    return Material(kind="boundary", inside=tinted(stage, stage.uniform(1.42, 1.56), strength), haze=haze)


def film(stage: Stage) -> Material:
    colour = paint(stage) if stage.chance(0.3) else (0.9, 0.9, 0.9)
    return Material(kind="film", colour=colour, haze=stage.spread(0.005, 0.35))


def metal(stage: Stage) -> Material:
    return Material(kind="solid", colour=paint(stage, 0.4), gloss=stage.uniform(0.2, 0.7))


def printed(stage: Stage) -> Material:
    texture = np.clip(stage.photos.crop(stage.rng, 128, stage.spread(0.3, 1.5)), 0, 1) ** 2.2
    return Material(kind="solid", texture=texture)


def paper(stage: Stage) -> Material:
    """A label: mostly white, with lines of print."""
    sheet = np.full((128, 128, 3), 235 if stage.chance(0.6) else 255 * np.sqrt(paint(stage)), np.uint8)
    ink = [stage.count(0, 90) for _ in range(3)]
    for row in range(stage.count(14, 30), 122, stage.count(14, 40)):
        words = "".join(map(chr, stage.rng.integers(ord("A"), ord("Z"), stage.count(4, 12))))
        cv2.putText(
            sheet, words, (stage.count(10, 45), row), cv2.FONT_HERSHEY_SIMPLEX, 0.35, ink, 1, cv2.LINE_AA
        )
    if stage.chance(0.4):
        cv2.rectangle(sheet, (4, 4), (123, 123), ink, stage.count(1, 4))
    return Material(kind="solid", texture=(sheet[::-1] / np.float32(255)) ** 2.2, gloss=0.01)


def opaque(stage: Stage) -> Material:
    if stage.chance(0.5):
        return Material(kind="solid", colour=paint(stage))
    return metal(stage) if stage.chance(0.6) else printed(stage)
