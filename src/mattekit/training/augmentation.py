"""Scenes from a user's own foregrounds and mattes, augmented as in GCA Matting (Li and Lu, 2020)."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Final

import cv2
import numpy as np

from mattekit.datasets import Cutout, Foreground
from mattekit.errors import InputError
from mattekit.training.generator import Sample
from mattekit.training.generator.photos import Photos
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Indices, Mask, Trimap

_STREAM: Final = 1  # keeps these random numbers apart from the generator's
_TOLERANCE: Final = 0.5 / 255


class Compositor:
    """An endless set of scenes, each a pure function of the files, the seed, its index and its size."""

    natural = False

    def __init__(
        self, foregrounds: Sequence[Foreground], photos: Path, seed: int, photographic: float
    ) -> None:
        self._foregrounds, self._photos = foregrounds, Photos(photos)
        self._seed, self._photographic = seed, photographic

    def sample(self, index: int, size: int) -> Sample:
        cv2.setNumThreads(0)  # scenes are made side by side
        rng = np.random.default_rng([self._seed, index, _STREAM])
        foreground, alpha = self._placed(rng, size)
        if rng.random() < 0.5:
            foreground, alpha = merged(Cutout(foreground, alpha), self._placed(rng, size))
        foreground = _jittered(rng, foreground)
        background = self._photos.crop(rng, size, rng.uniform(1, 1.5)).clip(0, 1)
        colours = background + alpha[..., None] * (foreground - background)
        if rng.random() < self._photographic:
            colours = _photographed(rng, colours)
        trimap = eroded_trimap(alpha, *map(int, rng.integers(1, 31, size=2)))
        return Sample(colours, alpha, trimap, foreground, background, "own")

    def _placed(self, rng: np.random.Generator, size: int) -> Cutout:
        """A square around some point of an object's edge: rotated, scaled, sheared and flipped."""
        layer, edge = _loaded(self._foregrounds[int(rng.integers(len(self._foregrounds)))])
        angle, shear = np.radians(rng.uniform([-30, -10], [30, 10]))
        scales = np.exp(rng.uniform(np.log(0.8), np.log(1.25), 2)) * [rng.choice([-1, 1]), 1]
        linear = np.array([[np.cos(angle), -np.sin(angle + shear)], [np.sin(angle), np.cos(angle + shear)]])
        linear *= scales
        matrix = np.column_stack([linear, size / 2 - linear @ edge[rng.integers(len(edge))]])
        layer = np.asarray(cv2.warpAffine(layer, matrix, (size, size), borderMode=cv2.BORDER_REFLECT))
        return _straight(layer[..., :3], layer[..., 3])


def merged(front: Cutout, back: Cutout) -> Cutout:
    """One object over another; the first alone if together they would hide everything."""
    showing = (1 - front.alpha) * back.alpha
    alpha = front.alpha + showing
    if alpha.min() >= 1 - _TOLERANCE:
        return front
    return _straight(front.colours * front.alpha[..., None] + back.colours * showing[..., None], alpha)


def eroded_trimap(alpha: Alpha, foreground_kernel: int, background_kernel: int) -> Trimap:
    def eroded(region: Mask, kernel: int) -> Mask:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (kernel, kernel))
        return np.asarray(cv2.erode(region.view(np.uint8), disc), bool)

    trimap = np.full(alpha.shape, UNKNOWN, np.uint8)
    trimap[eroded(alpha >= 1 - _TOLERANCE, foreground_kernel)] = FOREGROUND
    trimap[eroded(alpha <= _TOLERANCE, background_kernel)] = BACKGROUND
    return trimap


@lru_cache(maxsize=8)
def _loaded(foreground: Foreground) -> tuple[Floats, Indices]:
    """Premultiplied RGBA, so that hidden colours do not bleed when it is resampled, and its edge's (x, y)."""
    colours, alpha = foreground.load()
    edge = np.argwhere(eroded_trimap(alpha, 3, 3).T == UNKNOWN).astype(np.int32)
    if not len(edge):
        raise InputError(f"{foreground.alpha} is all clear or all opaque: take it out of the training set")
    return np.dstack([colours.clip(0, 1) * alpha[..., None], alpha]), edge


def _straight(premultiplied: Colours, alpha: Alpha) -> Cutout:
    colours = (premultiplied / np.maximum(alpha, 1e-6)[..., None]).clip(0, 1)
    return Cutout(colours, np.where(alpha > 1 - 1e-4, 1, alpha).astype(np.float32))


def _jittered(rng: np.random.Generator, colours: Colours) -> Colours:
    hsv = np.asarray(cv2.cvtColor(colours, cv2.COLOR_RGB2HSV), np.float32)
    hsv[..., 0] = (hsv[..., 0] + rng.uniform(-40, 40)) % 360
    hsv[..., 1:] = (hsv[..., 1:] * rng.uniform(0.7, 1.3, 2)).clip(0, 1)
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), np.float32)


def _photographed(rng: np.random.Generator, colours: Colours) -> Colours:
    """A little blur, noise and JPEG, which real photographs have and composites lack."""
    blurred = cv2.GaussianBlur(colours, (0, 0), rng.uniform(0.1, 0.6))
    noisy = blurred + rng.uniform(0, 0.02) * rng.standard_normal(colours.shape, np.float32)
    stored = np.rint(noisy[..., ::-1].clip(0, 1) * 255).astype(np.uint8)
    _, data = cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 100))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)) / np.float32(255)
