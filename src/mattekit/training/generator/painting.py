"""The two ways to put paint on a premultiplied layer: through a mask, and along strokes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.training.generator.stage import Field, Points, Stage, blur
from mattekit.types import Floats

_PIXEL_RADIUS = 0.7  # of the smooth filter that stands for a pixel's square, whatever a stroke's direction
_SHADOW_REACH = 5.0


@dataclass(frozen=True)
class Brush:
    """What strokes are made of."""

    texture: Field
    """H×W×3: the colour under each pixel, before a stroke's own tint and shading."""
    relief: float = 0
    """How much darker a stroke is at its sides than along its middle, as a rod is."""
    side_light: float = 0
    """How much brighter one side is than the other."""
    opacity: Field | None = None
    """H×W; opaque if left out."""
    shadow: float = 0
    """How much a stroke darkens the paint beside it."""


def draw(
    stage: Stage, brush: Brush, paths: Points, widths: Field | float, shades: Field | float, tints: Field
) -> None:
    """Draw n×k `paths` in order. `widths` and `shades` broadcast to n×k, and `tints` to n×3."""

    def full(values: Field | float, shape: tuple[int, ...]) -> Floats:
        return np.full(shape, values, np.float32)

    count, length = paths.shape
    _draw_strokes(
        stage.layer,
        np.ascontiguousarray(paths, np.complex64).view(np.float32).reshape(count, length, 2),
        full(widths, paths.shape),
        full(shades, paths.shape),
        full(tints, (count, 3)),
        brush.texture,
        stage.ones if brush.opacity is None else brush.opacity,
        float(brush.relief),
        float(brush.side_light),
        float(brush.shadow),
    )


@contextmanager
def behind(stage: Stage) -> Iterator[None]:
    """What is painted inside the block goes behind what is already there."""
    front, stage.layer = stage.layer, np.zeros_like(stage.layer)
    yield
    stage.layer = front + stage.layer * cv2.merge([1 - front[..., 3]] * 4)


def thicken(stage: Stage, texture: Field, radius: float) -> None:
    """Close the gaps where strands are dense, standing in for the thousands more that lie deeper."""
    density, start = blur(stage.layer[..., 3].copy(), radius), stage.uniform(0.45, 0.75)
    cover = np.clip((density - start) / stage.uniform(0.15, 0.97 - start), 0, 1)
    with behind(stage):
        paint(stage.layer, cover, texture, stage.ones * stage.uniform(0.7, 1))


@kernel
def paint(layer: Field, cover: Field, texture: Field, shade: Field) -> None:
    """Lay `texture` × `shade` over the layer, with opacity `cover`."""
    for y in range(layer.shape[0]):
        for x in range(layer.shape[1]):
            opacity = cover[y, x]
            if opacity > 0:
                for c in range(3):
                    layer[y, x, c] += opacity * (min(texture[y, x, c] * shade[y, x], 1) - layer[y, x, c])
                layer[y, x, 3] += opacity * (1 - layer[y, x, 3])


@subroutine
def _covered_below(offset: float) -> float:
    """The share of a pixel on the near side of a line `offset` beyond its centre."""
    t = min(max(offset * (1 / _PIXEL_RADIUS), -1.0), 1.0)
    return 0.5 + t * (0.75 - 0.25 * t * t)


@kernel
def _draw_strokes(
    layer: Floats,
    paths: Floats,
    widths: Floats,
    shades: Floats,
    tints: Floats,
    texture: Floats,
    opacity: Floats,
    relief: float,
    side_light: float,
    shadow: float,
) -> None:
    """Neighbouring segments share the line that parts them, so no pixel is painted twice at a joint."""
    size, last = layer.shape[0], paths.shape[1] - 2
    margin = _SHADOW_REACH if shadow > 0 else _PIXEL_RADIUS
    for n in range(paths.shape[0]):
        for k in range(last + 1):
            x0, y0, x1, y1 = paths[n, k, 0], paths[n, k, 1], paths[n, k + 1, 0], paths[n, k + 1, 1]
            reach = 0.55 * max(widths[n, k], widths[n, k + 1]) + margin
            top, bottom = max(math.ceil(min(y0, y1) - reach), 0), min(max(y0, y1) + reach, size - 1.0)
            left, right = max(min(x0, x1) - reach, 0.0), min(max(x0, x1) + reach, size - 1.0)
            length = math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
            if top > bottom or left > right or length < 1e-3:
                continue
            ux, uy = (x1 - x0) / length, (y1 - y0) / length
            before, after = max(k - 1, 0), min(k + 2, last + 1)
            ax, ay = x1 - paths[n, before, 0], y1 - paths[n, before, 1]
            bx, by = paths[n, after, 0] - x0, paths[n, after, 1] - y0
            slope = ux / uy if abs(uy) > 1e-3 else 0.0
            half_run = reach / abs(uy) if abs(uy) > 1e-3 else 1e9
            light = side_light * (ux + uy)
            is_end = k == 0 or k == last
            for y in range(top, int(bottom) + 1):
                middle = x0 + (y - y0) * slope
                start, stop = max(middle - half_run, left), min(middle + half_run, right)
                for x in range(math.ceil(start), math.floor(stop) + 1):
                    past, short = (x - x0) * ax + (y - y0) * ay, (x1 - x) * bx + (y1 - y) * by
                    if (past < 0 and k > 0) or (short <= 0 and k < last):
                        continue
                    t = min(max(past / max(past + short, 1e-6), 0.0), 1.0)
                    half = 0.5 * (widths[n, k] + t * (widths[n, k + 1] - widths[n, k]))
                    across = (x - x0) * uy - (y - y0) * ux
                    cover = _covered_below(across + half) - _covered_below(across - half)
                    if is_end:
                        along = (x - x0) * ux + (y - y0) * uy
                        cover *= _covered_below(along) if k == 0 else 1.0
                        cover *= _covered_below(length - along) if k == last else 1.0
                    cover *= opacity[y, x]
                    if shadow > 0:
                        nearness = min(
                            max(1 - (abs(across) - half) / min(_SHADOW_REACH, half + 0.1), 0.0), 1.0
                        )
                        for c in range(3):
                            layer[y, x, c] *= 1 - shadow * nearness * nearness
                    if cover <= 0:
                        continue
                    side = min(max(across / (half + 0.5), -1.0), 1.0)
                    shade = shades[n, k] + t * (shades[n, k + 1] - shades[n, k])
                    shade *= max(1 + side * (light - relief * side), 0.05)
                    for c in range(3):
                        colour = min(texture[y, x, c] * tints[n, c] * shade, 1.0)
                        layer[y, x, c] += cover * (colour - layer[y, x, c])
                    layer[y, x, 3] += cover * (1 - layer[y, x, 3])
