"""Outlines of bodies, and the curves that grow from them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mattekit.training.generator.stage import Field, Points, Stage, turn

_SUPERSAMPLING = 4


@dataclass(frozen=True)
class Body:
    """A closed outline with a point about every pixel, its outward normals, and what it covers."""

    outline: Points
    normals: Points
    cover: Field
    visible: Field
    """Indices of the outline's points in or near the picture."""

    def sites(self, stage: Stage, count: int) -> Field:
        return self.visible[stage.rng.integers(len(self.visible), size=count)]


def make_body(stage: Stage, radius: float, *, angular: float = 0.2, through: complex | None = None) -> Body:
    """A blob, or with probability `angular` a polygon, whose outline passes through a given point."""
    corners = _polygon(stage) if stage.chance(angular) else _blob(stage)
    squash = stage.spread(0.65, 1.55)
    corners = radius * (corners.real * squash + 1j * corners.imag / squash) * np.exp(1j * stage.angle())
    closed = np.append(corners, corners[0])
    travelled = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    steps = np.linspace(0, travelled[-1], max(int(travelled[-1]), 16), endpoint=False)
    outline = np.interp(steps, travelled, closed).astype(np.complex64)
    outline += (stage.place() if through is None else through) - outline[stage.rng.integers(len(outline))]
    tangents = np.roll(outline, -4) - np.roll(outline, 4)
    normals = -1j * tangents / (np.abs(tangents) + 1e-6)
    if stage.chance(0.4):
        outline += normals * wiggle(stage, 1, len(outline), stage.length(3, 20))[0] * stage.length(0.15, 1.2)
    offset = outline - complex(stage.size / 2, stage.size / 2)
    distance = np.maximum(np.abs(offset.real), np.abs(offset.imag))
    visible = np.flatnonzero(distance <= max(stage.size / 2 + 25, distance.min()))
    return Body(outline, normals, fill(stage, outline), visible)


def main_body(stage: Stage, *, angular: float = 0.2) -> Body:
    """A body large enough to be the scene's subject."""
    return make_body(stage, stage.length(65, 250) * math.sqrt(stage.size / 256), angular=angular)


def _blob(stage: Stage) -> Points:
    angles = np.linspace(0, math.tau, 240, endpoint=False)
    orders = np.arange(2, 12)[:, None]
    heights = stage.uniform(0.05, 0.4) * stage.normals(10, 1) / orders ** stage.uniform(1, 1.8)
    radii = np.exp((heights * np.cos(orders * angles + stage.uniforms(0, math.tau, 10, 1))).sum(0))
    if stage.chance(0.2):
        radii *= 1 + stage.uniform(0.05, 0.3) * np.abs(np.sin(stage.count(3, 16) * angles / 2))
    return radii * turn(angles)


def _polygon(stage: Stage) -> Points:
    sides = stage.count(4, 9)
    angles = (np.arange(sides) + stage.uniforms(-0.3, 0.3, sides)) * math.tau / sides
    return stage.uniforms(stage.uniform(0.4, 1.1), 1.2, sides) * turn(angles)


def fill(stage: Stage, outline: Points) -> Field:
    """The share of each pixel inside a polygon."""
    fine = np.zeros((stage.size * _SUPERSAMPLING,) * 2, np.uint8)
    corners = (np.column_stack([outline.real, outline.imag]) + 0.5) * _SUPERSAMPLING - 0.5
    cv2.fillPoly(fine, [np.rint(corners).astype(np.int32)], 255)
    return cv2.resize(fine, stage.ones.shape, interpolation=cv2.INTER_AREA) / np.float32(255)


def ramp(length: int) -> Field:
    """0 at a stroke's root to 1 at its tip."""
    return np.linspace(0, 1, length, dtype=np.float32)


def wiggle(stage: Stage, count: int, length: int, period: float) -> Field:
    """`count` smooth random rows of about unit variance, with a bump every `period` steps."""
    knots = stage.normals(count, int(length / period) + 2)
    return cv2.resize(knots, (length, count), interpolation=cv2.INTER_CUBIC)


def grow(roots: Points, headings: Field, lengths: Field | float) -> Points:
    """Curves that leave n `roots` and take equal steps along n×k `headings`."""
    steps = turn(headings) * (np.reshape(lengths, (-1, 1)) / (headings.shape[1] - 1)).astype(np.float32)
    steps[:, 0] = roots
    return np.cumsum(steps, axis=1)


def curves(stage: Stage, roots: Points, angles: Field, lengths: Field | float, bend: float, k: int) -> Points:
    """Curves of `k` points that start along `angles` and turn by about `bend` radians."""
    count = len(roots)
    turning = stage.normals(count, 1) * ramp(k) + 0.3 * wiggle(stage, count, k, k / 2.5)
    return grow(roots, angles[:, None] + bend * turning, lengths)


def along(paths: Points, which: Field, where: Field) -> tuple[Points, Field]:
    """Positions and headings at fractions `where` (below 1) of the paths numbered `which`."""
    position = where * (paths.shape[1] - 1)
    index = np.minimum(position.astype(np.intp), paths.shape[1] - 2)
    step = paths[which, index + 1] - paths[which, index]
    return paths[which, index] + step * (position - index), np.angle(step)
