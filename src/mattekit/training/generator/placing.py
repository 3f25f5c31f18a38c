"""Putting a picture from elsewhere on a stage."""

from typing import NamedTuple

import cv2
import numpy as np

from mattekit.training.generator.stage import Field, Stage, blur


class Placing(NamedTuple):
    """The picture's `point` lands on the stage's `spot`. Both are x + iy."""

    point: complex
    spot: complex
    scale: float
    tilt: float = 0
    stretch: float = 1
    """Of its width; negative to mirror it."""

    @property
    def linear(self) -> Field:
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        return self.scale * np.array([[cos * self.stretch, -sin], [sin * self.stretch, cos]])

    def moved(self, stage: Stage, pixels: Field, outside: float | None = None) -> Field:
        """Beyond the picture lies `outside`, or else its own mirror image."""
        linear, point = self.linear, np.array([self.point.real, self.point.imag])
        if self.scale < 0.8:  # warping alone would skip fine detail, and not average it
            shrink = self.scale / 0.9
            size = [max(round(side * shrink), 1) for side in pixels.shape[1::-1]]
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            linear, point = linear / shrink, point * shrink
        return cv2.warpAffine(
            pixels,
            np.column_stack([linear, [self.spot.real, self.spot.imag] - linear @ point]),
            stage.ones.shape,
            flags=cv2.INTER_CUBIC if outside is None else cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT if outside is None else cv2.BORDER_CONSTANT,
            borderValue=[outside or 0] * 4,
        )


def by_chance(stage: Stage, point: complex, spot: complex, scale: float) -> Placing:
    stretch = stage.spread(0.85, 1.18) * stage.choose({1: 1, -1: 1})
    return Placing(point, spot, scale, stage.uniform(-0.4, 0.4) * stage.chance(0.6), stretch)


def cast_shadow(stage: Stage, cover: Field) -> None:
    """Darken the background beside the subject. A shadow is no part of the matte."""
    offset = stage.spread(2, 30) * stage.normals(2, 1)
    shadow = cv2.warpAffine(cover, np.hstack([np.eye(2), offset]), stage.ones.shape)
    depth = stage.uniform(0.1, 0.6) * blur(shadow, stage.spread(1.5, 15))
    # Other lamps light it, and they have other colours.
    tint = np.exp(stage.uniform(0, 0.3) * stage.normals(3))
    stage.background = stage.background * np.maximum(1 - depth[..., None] * tint, 0)
