"""What the compact network is told besides the picture: things that are cheap to compute and slow to learn.

| Channels | Hint |
|---|---|
| 0–2, 3–5 | the colour minus the nearby known foreground's; minus the nearby known background's. Compressed |
| 6 | a first matte, which the network corrects |
| 7, 8 | nearness to known foreground; to known background |
| 9, 10 | how common the colour is in all the known foreground; in all the known background |
| 11 | where the colour lies on the line from the nearby background to the nearby foreground |
| 12 | 1 if the first matte is the network's own, from a smaller copy of the picture; 0 if it is PAMM's |

If the trimap lacks a region, a guess stands in for it, and its nearness is negative: minus the relative
distance from the region that is known. With a plate, its colours stand in for the nearby background's, and 1 is
added to the background's nearness. Any change of meaning needs a new `HINTS_VERSION`.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mattekit.imaging.filling import push_pull
from mattekit.imaging.regions import region_peaks
from mattekit.imaging.resampling import distance_to, read_only
from mattekit.methods.manifold.options import ClosedForm
from mattekit.methods.transmatting.tiling import blend_tiles, plan_tiles
from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import BRICK, LANES, load, maximum, minimum, splat, sqrt, store
from mattekit.runtime.threads import parallel_map
from mattekit.types import (
    BACKGROUND,
    FOREGROUND,
    UNKNOWN,
    Alpha,
    Colours,
    Doubles,
    Floats,
    Indices,
    Mask,
    Trimap,
)

HINTS_VERSION: Final = 2
PLATELESS_HINTS: Final = 1
KNOWN_HINTS: Final = (None, PLATELESS_HINTS, HINTS_VERSION)  # None for a network that takes none
HINT_CHANNELS: Final = 13
MATTE_CHANNEL: Final = 6
REFINING_CHANNEL: Final = 12
COLOUR_TRIPLES: Final = (0, 3)
HINT_CENTRES: Final = (0.0,) * 6 + (1.0,) * 7
"""The network takes twice each hint, less this. Differences of colours are centred already."""

_BINS = 32
_FULL = 4  # known pixels in a cell, from which it needs no colour from farther away
_INNERMOST = 0.8  # of an unknown region's greatest distance from a known pixel
_SPECK = 12.0  # pixels; an unknown region that is no deeper than this is not an object of its own
_NEAR = 24 / BRICK  # the distance, in cells, at which nearness is ½
_NO_PLATE = np.empty((0, 0, 0), np.float32)
_ROUGH_PAMM = ClosedForm(iterations=7)


class Guess(NamedTuple):
    """A trimap with both known regions, and the label of the one that had to be guessed, if any."""

    trimap: Trimap
    label: int | None


def with_guess(trimap: Trimap) -> Guess:
    """Complete a trimap that lacks a known region.

    Glass and smoke have no known foreground, but they are usually densest farthest from the background. The
    network is told that this region is a guess.
    """
    missing = [label for label in (FOREGROUND, BACKGROUND) if not (trimap == label).any()]
    if len(missing) != 1:
        return Guess(trimap, None)
    depth = _relative_depth(trimap != UNKNOWN, _SPECK)
    return Guess(np.where(depth > _INNERMOST, np.uint8(missing[0]), trimap), missing[0])


def _relative_depth(known: Mask, speck: float) -> Floats:
    """0 where known, and 1 at the heart of each unknown region, so that a small glass counts beside a large one."""
    depth = distance_to(known)
    least = np.float32(np.clip(depth.max(), 1, speck))
    return np.divide(depth, np.maximum(region_peaks(depth), least), dtype=np.float32)


def pamm_matte(colours: Colours, completed: Trimap) -> Alpha:
    """An early-stopped closed-form matte, for a trimap from `with_guess`. Solving in parts bounds the memory."""

    def solve(rows: slice, columns: slice) -> Alpha:
        part = np.ascontiguousarray(completed[rows, columns])
        foreground, background = (bool((part == label).any()) for label in (FOREGROUND, BACKGROUND))
        if foreground and background:
            return _ROUGH_PAMM.matte(colours[rows, columns], part)
        return np.full(part.shape, (1 + foreground - background) / 2, np.float32)

    return blend_tiles(completed, plan_tiles(completed, most=1000**2, margin=64), solve, at_once=2)


def colours_of(picture: Colours, pixels: NDArray[np.intp]) -> Floats:
    """The colours at `brick_pixels`, in 0..1: 3 × bricks × LANES."""
    colours = picture.reshape(-1, 3).take(pixels, axis=0).transpose(2, 0, 1)
    return np.clip(colours, 0, 1, out=np.empty(colours.shape, np.float32))


class Surroundings:
    """What a whole picture's known regions say, kept at a quarter of its size so that any part can ask."""

    def __init__(self, colours: Colours, trimap: Trimap, guess: Guess, plate: Colours | None = None) -> None:
        self._trimap, self._plate, guessed = trimap, plate, guess.label
        cells = [-(-length // BRICK) for length in trimap.shape]
        sums, counts = np.zeros((2, *cells, 4), np.float32), np.zeros((2, _BINS, _BINS, _BINS))
        _collect(read_only(colours), read_only(guess.trimap, np.uint8), sums, counts)
        self._present = np.array([region[..., 3].any() for region in sums], np.float64)
        fields = parallel_map(_nearby, sums)
        if guessed is not None and self._present.all():
            missing, known = (0, 1) if guessed == FOREGROUND else (1, 0)
            fields[missing][..., 3] = -_relative_depth(sums[known, ..., 3] > 0, _SPECK / BRICK)
        self._fields = np.pad(np.stack(fields), [(0, 0), (1, 1), (1, 1), (0, 0)], mode="edge")
        self._commonness = np.stack(
            [_commonness(histogram.astype(np.float32)) for histogram in counts], axis=-1
        )

    @property
    def nearby(self) -> Floats:
        """For the foreground and then the background, each cell's nearest colour and its nearness."""
        return self._fields[:, 1:-1, 1:-1]

    def describe(self, image: Floats, bricks: Indices, pixels: NDArray[np.intp], hints: Floats) -> None:
        """Fill in the hints of some 4×4 bricks, but for the two about the first matte. Each is bricks × LANES."""
        plate = _NO_PLATE if self._plate is None else colours_of(self._plate, pixels)
        _compare(image, plate, self._fields, self._present, bricks, _BILINEAR, np.empty((2, 4, LANES)), hints)
        _look_up(image, self._trimap.take(pixels), self._commonness, hints)


def _nearby(sums: Floats) -> Floats:
    """For each cell, the colour of the nearest known pixels and how near they are."""
    if not sums[..., 3].any():
        return np.zeros_like(sums)
    field = push_pull(sums, _FULL)
    field[..., 3] = 1 / (1 + distance_to(sums[..., 3] > 0) / _NEAR)
    return field


def _commonness(histogram: Floats) -> Floats:
    """A log density of colours: a narrow blur tells close colours apart, and a faint wide one grades the rest."""

    def blurred(sigma: float) -> Floats:
        offsets = np.arange(_BINS)[:, None] - np.arange(_BINS)
        weights = np.exp(-0.5 * (offsets / sigma) ** 2)
        weights = np.where(weights > 1e-6, weights / weights.sum(axis=0), 0).astype(np.float32)
        result = histogram
        for _ in range(3):  # each product blurs the last axis, and the transpose brings up the next
            result = np.ascontiguousarray((result @ weights).transpose(2, 0, 1))
        return result

    density = (blurred(0.6) + 0.1 * blurred(2.0)) / max(float(histogram.sum()), 1)
    return np.log1p(density * 1e6, dtype=np.float32) * np.float32(0.1)


def _bilinear_weights() -> Doubles:
    """How the 3×3 cells around a brick weigh on its pixels."""
    along = np.maximum(1 - np.abs((np.arange(BRICK) - 1.5) / BRICK - np.arange(-1, 2)[:, None]), 0)
    return np.einsum("ai,bj->abij", along, along).reshape(3, 3, LANES).copy()


_BILINEAR = _bilinear_weights()


@kernel
def _collect(colours: Colours, trimap: Trimap, sums: Floats, counts: Doubles) -> None:
    """Add the known pixels to their cell's sums and their region's histogram."""
    index = np.uint64
    height, width = trimap.shape
    for y in range(height):
        for x in range(width):
            label = trimap[y, index(x)]
            if label == UNKNOWN:
                continue
            region, row, column = index(label == BACKGROUND), index(y // BRICK), index(x // BRICK)
            place = 0
            for channel in range(3):
                value = colours[y, index(x), channel]
                value = np.float32(1) if value > 1 else value if value > 0 else np.float32(0)
                sums[region, row, column, channel] += value
                place = place * _BINS + int(value * (_BINS - 1) + 0.5)
            sums[region, row, column, 3] += 1
            counts[region, index(place // _BINS**2), index(place // _BINS % _BINS), index(place % _BINS)] += 1


@kernel
def _compare(
    image: Floats,
    plate: Floats,
    fields: Floats,
    present: Doubles,
    bricks: Indices,
    bilinear: Doubles,
    near: Doubles,
    hints: Floats,
) -> None:
    """The hints that come from the nearby known colours."""
    last_row, last_column = fields.shape[1] - 3, fields.shape[2] - 3
    for brick in range(len(bricks)):
        row, column = min(bricks[brick, 0], last_row), min(bricks[brick, 1], last_column)
        for region in range(2):
            for channel in range(4):
                value = splat(0.0)
                for i in range(3):
                    for j in range(3):
                        cell = fields[region, np.uint64(row + i), np.uint64(column + j), channel]
                        value += cell * load(bilinear, i, j)
                if region == 1 and plate.size:
                    value = load(plate, channel, brick) if channel < 3 else value + 1.0
                if channel < 3:
                    value = (load(image, channel, brick) - value) * present[region]
                store(near, value, region, channel)
            length = splat(0.0)
            for channel in range(3):
                length += load(near, region, channel) * load(near, region, channel)
            scale = 1.5 / (0.15 + sqrt(length))
            for channel in range(3):
                store(hints, load(near, region, channel) * scale, 3 * region + channel, brick)
            store(hints, load(near, region, 3), 7 + region, brick)
        along, span = splat(0.0), splat(1e-3)
        for channel in range(3):
            line = load(near, 1, channel) - load(near, 0, channel)
            along += line * load(near, 1, channel)
            span += line * line
        store(hints, minimum(maximum(along / span, -0.5), 1.5) * (present[0] * present[1]), 11, brick)


@kernel
def _look_up(image: Floats, labels: Trimap, commonness: Floats, hints: Floats) -> None:
    """Trilinear reads of both colour tables, for unknown pixels."""
    for brick in range(image.shape[1]):
        for lane in range(image.shape[2]):
            foreground = background = 0.0
            red, green, blue = image[0, brick, lane], image[1, brick, lane], image[2, brick, lane]
            if labels[brick, lane] == UNKNOWN and red + green + blue >= 0:  # a NaN would be no index
                scale = _BINS - 1.001  # so that the far corner is inside the table even for 1
                red, green, blue = red * scale, green * scale, blue * scale
                for corner in range(8):
                    r, g, b = (
                        int(red) + (corner >> 2),
                        int(green) + (corner >> 1 & 1),
                        int(blue) + (corner & 1),
                    )
                    weight = (1 - abs(red - r)) * (1 - abs(green - g)) * (1 - abs(blue - b))
                    foreground += weight * commonness[np.uint64(r), np.uint64(g), np.uint64(b), 0]
                    background += weight * commonness[np.uint64(r), np.uint64(g), np.uint64(b), 1]
            hints[9, brick, lane], hints[10, brick, lane] = foreground, background
