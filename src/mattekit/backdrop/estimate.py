"""An estimate of what is behind each pixel: a pattern, times the light that falls on it.

The pattern is a plate's, or nothing for a plain backdrop. The light is measured wherever the trimap shows
background, and carried smoothly across the rest.
"""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mattekit.backdrop.points import for_each
from mattekit.imaging.filling import Surface, filled
from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.sampling import sample
from mattekit.types import BACKGROUND, Colours, Floats, Indices, Mask, Trimap

DARK = np.float32(0.05)
"""Added to colours before their logarithm is taken, so that noise in black stays small."""

_POINTS = 100_000
_CELL = 4  # points along a cell's side
_RING = 0.08  # of the picture's longer side: the background that speaks for what the subject hides
_SHADOW_REACH = 0.03  # of that side too
_FEWEST = 12  # cells
_MOST, _TINT = 0.9, 0.032  # that share of the ring's cells must keep within this of its hue
_GRAIN = 0.02  # and within this of their own mean
_UNSHADOWED = 0.65  # a smaller share will do for finding a shadow, whose edge may take the rest
_QUIET = 0.002  # no picture is known better than its rounding


class Grid:
    """Evenly spaced pixels that stand for a picture of any size, and square cells of them."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.stride = math.ceil(math.sqrt(shape[0] * shape[1] / _POINTS))
        self._first = [min(self.stride, length - 1) // 2 for length in shape[:2]]
        y, x = np.meshgrid(
            *(
                np.arange(first, length, self.stride)
                for first, length in zip(self._first, shape, strict=False)
            ),
            indexing="ij",
        )
        self.shape, self.y, self.x = y.shape, y.ravel(), x.ravel()
        self.cells = tuple(-(-length // _CELL) for length in self.shape)

    def take(self, array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array[self._first[0] :: self.stride, self._first[1] :: self.stride])

    def gather(self, values: Floats, weights: Floats | Mask, at: Mask) -> Floats:
        """Each cell's mean of C×N weighted values at the chosen points, and then of their weights."""
        spread = np.zeros((*self.shape, len(values) + 1), np.float32)
        spread[at] = np.vstack([values * weights, weights]).T
        return resize(spread, *self.cells)

    def read(self, cells: Floats, y: Indices, x: Indices) -> Floats:
        """Cells' values at some of the picture's pixels, as C×N."""
        down, across = (
            (place.astype(np.float32) + (self.stride / 2 - first)) * (count / length / self.stride) - 0.5
            for place, first, count, length in zip((y, x), self._first, cells.shape, self.shape, strict=False)
        )
        return sample(cells, down, across)


class Pattern(Protocol):
    def at(self, y: np.ndarray, x: np.ndarray) -> Floats:
        """The logarithms of its colours plus `DARK`, as 3×N."""

    def roughness(self, y: Indices, x: Indices) -> Floats:
        """How much a small misplacement would miss by, up to a factor; infinite where nothing is known."""


class Plain:
    def at(self, y: Indices, x: Indices) -> Floats:
        return np.zeros((3, len(y)), np.float32)

    def roughness(self, y: Indices, x: Indices) -> Floats:
        return np.ones(len(y), np.float32)


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What is behind a picture's subject.

    Attributes:
        light: for each cell, the logarithm of the light on the pattern, shadows included.
        doubt: for each cell, the variance of the estimate's error, over the pattern's roughness.
        ceiling: the brightest that a colour can be.
        colour: its usual colour around the subject, if it is plain there.
        exact: whether it is known well enough to correct a matte, and not only to show a shadow or a spill.
    """

    grid: Grid
    pattern: Pattern
    light: Floats
    doubt: Floats
    ceiling: float
    colour: Floats | None
    exact: bool

    @property
    def photographed(self) -> bool:
        return not isinstance(self.pattern, Plain)

    def at(self, y: Indices, x: Indices) -> Floats:
        """The colours behind some pixels, as 3×N."""
        return self._colours(self.pattern.at(y, x) + self.grid.read(self.light, y, x))

    def behind(self, colours: Colours, trimap: Trimap) -> Colours:
        """The picture with its subject taken away. Known background is its own, so that it need not be read."""
        empty = colours.copy()

        def fill(y: Indices, x: Indices) -> None:
            empty[y, x] = self.at(y, x).T

        for_each(trimap != BACKGROUND, fill)
        return empty

    def under(self, light: Floats, rows: Floats, columns: Floats) -> Floats:
        """The colours under another light, as 3×H×W, where evenly spaced rows and columns of the picture cross."""
        logs = np.ascontiguousarray(resize(light, len(rows), len(columns)).transpose(2, 0, 1))
        if self.photographed:
            logs += self.pattern.at(rows.repeat(len(columns)), np.tile(columns, len(rows))).reshape(
                logs.shape
            )
        return self._colours(logs)

    def _colours(self, logs: Floats) -> Floats:
        return np.clip(np.exp(logs) - DARK, 0, self.ceiling)

    def variance(self, y: Indices, x: Indices) -> Floats:
        """The expected square of `at`'s error in one channel."""
        doubt = self.grid.read(self.doubt, y, x)[0] + np.float32(1e-12)
        return np.minimum(doubt * self.pattern.roughness(y, x) + np.float32(_QUIET**2), 1)


class Survey:
    """A picture's known background, at the grid's points.

    Attributes:
        known, y, x, colours: which points show it, where they lie, and their colours as 3×N.
        distance: from each cell to the nearest that holds anything else, over the picture's longer side.
        ring: the whole cells of it that lie around the subject.
    """

    def __init__(self, colours: Colours, trimap: Trimap) -> None:
        self.grid = grid = Grid(trimap.shape)
        seen, self.known = grid.take(colours), grid.take(trimap) == BACKGROUND
        self.y, self.x = grid.y[self.known.ravel()], grid.x[self.known.ravel()]
        self.colours, self.ceiling = (
            np.maximum(seen[self.known].T, 0, order="C"),
            max(float(colours.max()), 1),
        )
        self.share = resize(self.known, *grid.cells)
        self.distance = np.minimum(distance_to(self.share < 0.99) / max(grid.cells), 1)
        self.ring = (self.share > 0.5) & (self.distance < _RING)

    def means(self, values: Floats) -> Floats:
        """Each cell's mean of C×N values at the known points."""
        sums = self.grid.gather(values, np.ones(len(self.y), np.float32), self.known)
        return np.divide(sums[..., :-1], np.maximum(sums[..., -1:], 1e-6), dtype=np.float32)

    @functools.cached_property
    def plain_colour(self) -> Floats | None:
        """The one smooth colour that surrounds the subject, however it is lit, if there is one.

        The stronger that colour, the more it may vary and still not be mistaken for the subject.
        """
        if np.count_nonzero(self.ring) < _FEWEST:
            return None
        means = self.means(self.colours)[self.ring]
        usual = np.median(means, axis=0)
        hue = (usual + DARK / 5) / np.linalg.norm(usual + DARK / 5)
        strength, tint = np.linalg.norm(usual - usual.mean()), means - np.outer(means @ hue, hue)
        if np.quantile(np.linalg.norm(tint, axis=1), _MOST) > _TINT * (1 + 5 * strength):
            return None
        return usual if self._smooth_share(usual) > _UNSHADOWED else None

    def _smooth_share(self, colour: Floats) -> float:
        """Of the ring's cells, on a backdrop of this colour."""
        variances = (self.means(self.colours**2) - self.means(self.colours) ** 2)[self.ring].mean(axis=1)
        return float(np.mean(variances < (_GRAIN * (1 + 2 * np.linalg.norm(colour - colour.mean()))) ** 2))

    def light(self, pattern: Pattern) -> Floats:
        """What each known cell says of the light."""
        unlit = np.maximum(self.means(np.exp(pattern.at(self.y, self.x))), DARK)
        return np.log((self.means(self.colours) + DARK) / unlit, dtype=np.float32)

    def backdrop(self, pattern: Pattern) -> Backdrop:
        """A smooth surface spans the subject, and what it misses nearby, such as a shadow, is filled in."""
        light, surface, weights = self.light(pattern), Surface(self.grid.cells, 6, 1e-4), self.share
        for _ in range(3):
            smooth = surface.fit(light, weights)
            miss = np.abs(light - smooth).max(axis=2)
            weights = self.share / (1 + (miss / (2 * np.median(miss[self.share > 0]) + 0.005)) ** 2)
        trust = self.share / (1 + (miss / 0.25) ** 4)  # a light stand is not behind the subject
        depth = distance_to(self.share > 0)[..., None] / max(self.grid.cells)
        light = smooth + filled(light - smooth, trust, 1) * np.exp(-depth / _SHADOW_REACH)
        colour = self.plain_colour
        exact = not isinstance(pattern, Plain) or (colour is not None and self._smooth_share(colour) > _MOST)
        backdrop = Backdrop(self.grid, pattern, light, light[..., :1], self.ceiling, colour, exact)
        squares = np.square(self.colours - backdrop.at(self.y, self.x)).mean(axis=0)
        doubt = self.means((squares / pattern.roughness(self.y, self.x))[None])
        return dataclasses.replace(backdrop, doubt=filled(doubt, trust, 1))


def plain_backdrop(colours: Colours, trimap: Trimap) -> Backdrop | None:
    """The screen, paper or wall behind the subject, or `None` if the background is not plain."""
    survey = Survey(colours, trimap)
    return None if survey.plain_colour is None else survey.backdrop(Plain())
