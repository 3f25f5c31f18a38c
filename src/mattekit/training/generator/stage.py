"""One scene's state while it is drawn, and its sources of chance."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from mattekit.training.generator.photos import Photos
from mattekit.types import Floats

Option = TypeVar("Option")

Points: TypeAlias = NDArray[Any]
"""Positions or directions in pixels, as complex numbers x + iy."""

Field: TypeAlias = NDArray[Any]
"""A float32 value or colour for each pixel."""

_BANK_SIDE = 512
_SMOOTH_GRAIN, _FRACTAL_GRAIN = 6, 48


class Stage:
    """A premultiplied RGBA `layer` before a `background`.

    Attributes:
        plate: the background without the subject's shadow or refraction.
        doubt: what the trimap must leave unknown.
        trust: from 0 to 1, how far the layer's alpha is right.
        linear: the chance that the subject is mixed with the background in linear light.
        unanchored: the chance that the trimap has no known foreground.
    """

    def __init__(self, rng: np.random.Generator, photos: Photos, size: int) -> None:
        self.rng, self.photos, self.size = rng, photos, size
        # Lengths are written for a photograph of about 800×600, and multiplied by this.
        self.zoom = self.spread(0.75, 1.3) if self.chance(0.82) else self.spread(1.3, 3)
        self.layer = np.zeros((size, size, 4), np.float32)
        self.background: Field = np.zeros((size, size, 3), np.float32)
        self.plate = self.background
        self.linear, self.unanchored = 0.75, 0.03
        self.doubt = np.zeros((size, size), np.bool_)
        self.ones: Field = np.ones((size, size), np.float32)
        self.trust = self.ones

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def spread(self, low: float, high: float) -> float:
        """A log-uniform number, for quantities whose order of magnitude varies."""
        return low * (high / low) ** self.rng.random()

    def length(self, low: float, high: float) -> float:
        return self.zoom * self.spread(low, high)

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def angle(self) -> float:
        return self.uniform(0, math.tau)

    def choose(self, weights: Mapping[Option, float]) -> Option:
        totals = np.cumsum(list(weights.values()))
        return list(weights)[int(np.searchsorted(totals, self.uniform(0, totals[-1])))]

    def normals(self, *shape: int) -> Floats:
        return self.rng.standard_normal(shape, np.float32)

    def uniforms(self, low: float, high: float, *shape: int) -> Floats:
        return low + (high - low) * self.rng.random(shape, np.float32)

    def scatter(self, *shape: int) -> Points:
        """Gaussian offsets."""
        return self.normals(*shape, 2).view(np.complex64)[..., 0]

    def place(self, reach: float = 0.25) -> complex:
        """A point within `reach` of the side from the centre."""
        return self.size * complex(0.5 + self.uniform(-reach, reach), 0.5 + self.uniform(-reach, reach))

    def grid(self) -> Points:
        """The position of every pixel."""
        return _grid(self.size)

    def noise(
        self, grain: float, *, fractal: bool = False, stretch: float = 1, angle: float | None = None
    ) -> Field:
        """Noise of unit variance with bumps `grain` pixels across, `stretch` times longer along `angle`."""
        angle = self.angle() if angle is None else angle
        step = (_FRACTAL_GRAIN if fractal else _SMOOTH_GRAIN) / grain
        cos, sin = step * math.cos(angle), step * math.sin(angle)
        x, y = self.rng.random(2) * _BANK_SIDE
        matrix = np.array([[cos / stretch, sin / stretch, x], [-sin, cos, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            _bank(fractal), matrix, self.ones.shape, flags=flags, borderMode=cv2.BORDER_WRAP
        )

    def swell(self, grain: float) -> Field:
        """Like `noise`, but cheaper and smoother when the bumps are large."""
        cells = int(self.size / grain) + 2
        return cv2.resize(self.normals(cells, cells), self.ones.shape, interpolation=cv2.INTER_CUBIC)

    def read(self, field: Field, points: Points) -> Field:
        """The values of a field at the pixels nearest to some points."""
        rows, columns = (
            np.clip(part, 0, self.size - 1).astype(np.intp) for part in (points.imag, points.real)
        )
        return field[rows, columns]


def turn(angles: Field) -> Points:
    """exp(i·angles), several times faster than the complex exponential."""
    turns = np.empty(angles.shape, np.complex64)
    turns.real, turns.imag = np.cos(angles), np.sin(angles)
    return turns


def blur(field: Field, sigma: float) -> Field:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    if sigma < 3:
        taps = 2 * math.ceil(2.5 * sigma) + 1
        return cv2.GaussianBlur(field, (taps, taps), sigma)
    return cv2.pyrUp(blur(cv2.pyrDown(field), math.sqrt(sigma**2 - 2) / 2), dstsize=field.shape[1::-1])


def depth_in(region: Field) -> Field:
    """How far each pixel of a boolean region is from the nearest one outside it."""
    return np.minimum(cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, 5), 1e4)


@cache
def _grid(size: int) -> Points:
    steps = np.arange(size)
    return (steps + 1j * steps[:, None]).astype(np.complex64)


@cache
def _bank(fractal: bool) -> Floats:
    """A tile of noise that wraps round, the same in every process."""
    frequency = np.hypot(np.fft.fftfreq(_BANK_SIDE)[:, None], np.fft.rfftfreq(_BANK_SIDE))
    if fractal:
        gain = (1 + (3 * _FRACTAL_GRAIN * frequency) ** 2) ** -0.85
    else:
        gain = np.exp(-((2 * _SMOOTH_GRAIN * frequency) ** 2))
    white = np.random.default_rng(int(fractal)).standard_normal((_BANK_SIDE, _BANK_SIDE))
    tile = np.fft.irfft2(np.fft.rfft2(white) * gain)
    return ((tile - tile.mean()) / tile.std()).astype(np.float32)
