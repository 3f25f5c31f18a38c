"""The unknown band around a mask's edge: narrow where the edge is hard, wide where there is hair.

A pixel is doubted by how far its colour has moved from its own side's colours towards the other side's.
Doubted pixels are unknown, and so is a whole neighbourhood in which many are half-way, as they are in hair.
"""

import math

import numpy as np

from mattekit.imaging.filters import box_blur, dilate
from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import scale_trimap, trimap_of
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import (
    BRICK,
    any_lane,
    load_brick,
    maximum,
    minimum,
    splat,
    sqrt,
    store_brick,
    where,
)
from mattekit.runtime.threads import parallel_ranges
from mattekit.types import Alpha, Colours, Floats, Indices, Mask, Trimap

_PIXELS = 480_000  # a larger picture is judged at this size, so that lengths below grow with it
_SOFT = 0.04  # a mask this far from 0 and 1 says itself that the pixel is mixed
_NARROWEST = 4.0  # on each side of the edge
_MARGIN = 3.0  # around each doubted pixel
_DOUBTED = 0.06  # of the way to the other side's colour
_HAIRY = 0.03  # the mean, over a neighbourhood, of each doubt's distance from 0 or 1

# Colours are compared on at most a quarter as many pixels, and these lengths are in those pixels.
_REACH = 32.0  # from the edge
_SAMPLE_RADIUS = 36
_SAMPLES = 128
_HAIR_CELL = 9
# A sample near the edge may be mixed itself, so up to this much is added to its colour distance: a least
# amount, and for the pixel's own side a share of the contrast between the sides.
_SHALLOW = 0.06
_SHALLOW_SHARE = 0.45
_NOISE = 0.01  # a colour distance that means nothing


def trimap_from_mask(colours: Colours, mask: Alpha, edge: str = "auto") -> Trimap:
    """The trimap, at the picture's size, for a hard or soft mask of any size."""
    height, width = colours.shape[:2]
    scale = min((_PIXELS / (height * width)) ** 0.5, 1)
    rows, columns = max(round(height * scale), 1), max(round(width * scale), 1)
    mask = resize(mask, rows, columns)
    inside, soft = mask > 0.5, np.abs(mask - 0.5) < 0.5 - _SOFT
    depth = _depth(inside)

    doubt, hairiness = _judge(colours, mask)
    doubted = (resize(box_blur(doubt, 1), rows, columns) > _DOUBTED) & (depth > _NARROWEST)
    unknown = (distance_to(doubted | soft) <= _MARGIN) | (depth <= _NARROWEST)
    unknown |= resize(hairiness, rows, columns) > _HAIRY
    # A thin part or a small hole keeps its core, or nothing would tell the method that it is there.
    core = (depth >= 2) & (depth >= dilate(depth, 3) - 0.5) & ~soft
    known = core | ~unknown
    return scale_trimap(trimap_of(known & inside, known & ~inside), height, width)


def _depth(inside: Mask) -> Floats:
    """Each pixel's distance to the other side of the mask's edge."""
    return np.minimum(distance_to(inside) + distance_to(~inside), 1e6)


def _judge(colours: Colours, mask: Alpha) -> tuple[Floats, Floats]:
    """Each pixel's doubt, and how much of its neighbourhood is half-way; both are at reduced sizes."""
    scale = min((_PIXELS / 4 / mask.size) ** 0.5, 1)
    height, width = (math.ceil(length * scale / BRICK) * BRICK for length in mask.shape)
    planes = np.ascontiguousarray(resize(colours, height, width).clip(0, 1).transpose(2, 0, 1))
    inside = resize(mask, height, width) > 0.5
    depth = _depth(inside)
    signed, doubt = np.where(inside, depth, -depth), np.zeros_like(depth)
    offsets = _spiral()
    parallel_ranges(
        lambda start, stop: _doubt(planes, signed, offsets, doubt, start, stop), height, 8 * BRICK
    )

    halfway = np.minimum(doubt, 1 - doubt) * (depth > 1.5)
    cells = resize(halfway, -(-height // _HAIR_CELL), -(-width // _HAIR_CELL))
    return doubt, box_blur(box_blur(cells, 1), 1)


def _spiral() -> Indices:
    """Offsets that cover a disc evenly, a little more densely near its centre."""
    index = np.arange(_SAMPLES) + 0.5
    points = _SAMPLE_RADIUS * (index / _SAMPLES) ** 0.6 * np.exp(1j * index * np.pi * (3 - 5**0.5))
    return (np.stack([points.imag, points.real], axis=1) + BRICK / 2 - 0.5).round().astype(np.int32)


@kernel
def _doubt(planes: Floats, signed: Floats, offsets: Indices, doubt: Floats, start: int, stop: int) -> None:
    """Place each pixel on the line between the likeliest sample from its own side and that from the other."""
    for y in range(start, stop, BRICK):
        for x in range(0, signed.shape[1], BRICK):
            side = load_brick(signed, y, x)
            if not any_lane(abs(side) <= _REACH):
                continue
            red, green, blue = (
                load_brick(planes, 0, y, x),
                load_brick(planes, 1, y, x),
                load_brick(planes, 2, y, x),
            )
            # A sample from the pixel's own side counts in full only if it lies well beyond the pixel.
            per_depth = 1 / (1.5 * abs(side) + 6)
            shallow = max(_SHALLOW, _SHALLOW_SHARE * _contrast(planes, signed, offsets, y, x))
            own = other = splat(np.inf)
            own_r = own_g = own_b = other_r = other_g = other_b = splat(0.0)
            for sample in range(len(offsets)):
                v, u = _sampled(signed, y + offsets[sample, 0], x + offsets[sample, 1])
                r, g, b = red - planes[0, v, u], green - planes[1, v, u], blue - planes[2, v, u]
                same = side * signed[v, u] > 0
                trust = minimum(where(same, per_depth, 1 / 3) * abs(signed[v, u]), 1)
                cost = sqrt(r * r + g * g + b * b) + where(same, shallow, _SHALLOW) * (1 - trust)
                best = same & (cost < own)
                own = where(best, cost, own)
                own_r, own_g, own_b = where(best, r, own_r), where(best, g, own_g), where(best, b, own_b)
                best = ~same & (cost < other)
                other, other_r = where(best, cost, other), where(best, r, other_r)
                other_g, other_b = where(best, g, other_g), where(best, b, other_b)

            r, g, b = own_r - other_r, own_g - other_g, own_b - other_b
            span = r * r + g * g + b * b
            share = minimum(maximum((own_r * r + own_g * g + own_b * b) / (span + 1e-4), 0), 1)
            r, g, b = own_r - share * r, own_g - share * g, own_b - share * b
            off_the_line = sqrt(r * r + g * g + b * b)  # a new colour altogether is no sign of mixing
            mixed = maximum(share * sqrt(span) - _NOISE - off_the_line / 2, 0) / (sqrt(span) + 2 * _NOISE)
            misplaced = own > 2 * other + _NOISE  # the mask's edge is simply in the wrong place
            judged = (own + other < np.inf) & (abs(side) <= _REACH)
            store_brick(doubt, where(judged, where(misplaced, 1, mixed), 0), y, x)


@subroutine
def _contrast(planes: Floats, signed: Floats, offsets: Indices, y: int, x: int) -> float:
    """The distance between the mean colours of a brick's samples inside and outside the mask."""
    squares = 0.0
    for channel in range(3):
        inner = outer = inners = outers = 1e-9
        for sample in range(len(offsets)):
            v, u = _sampled(signed, y + offsets[sample, 0], x + offsets[sample, 1])
            if signed[v, u] > 0:
                inner, inners = inner + planes[channel, v, u], inners + 1
            else:
                outer, outers = outer + planes[channel, v, u], outers + 1
        squares += (inner / inners - outer / outers) ** 2
    return np.sqrt(squares)


@subroutine
def _sampled(signed: Floats, y: int, x: int) -> tuple[np.uint64, np.uint64]:
    """The nearest place inside the picture."""
    return np.uint64(min(max(y, 0), signed.shape[0] - 1)), np.uint64(min(max(x, 0), signed.shape[1] - 1))
