"""A matte beside the truth, as published evaluations see them: in 8 bits, over a region."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mattekit import io
from mattekit.errors import InputError
from mattekit.io.picture import name_of
from mattekit.io.samples import to_depth
from mattekit.types import Mask

Levels: TypeAlias = NDArray[np.uint8]
"""H×W, 0..255."""


class Comparison(NamedTuple):
    alpha: Levels
    truth: Levels
    region: Mask

    def differences(self) -> NDArray[np.uint8]:
        """How many levels apart the mattes are, at each pixel of the region."""
        alpha, truth = self.alpha[self.region], self.truth[self.region]
        return np.maximum(alpha, truth) - np.minimum(alpha, truth)


def compare(alpha: Any, truth: Any, trimap: Any) -> Comparison:
    expected = _levels(truth, "the true matte")
    found = _levels(alpha, "the matte")
    _check_size(found, name_of(alpha, "the matte"), expected)
    if trimap is None:
        return Comparison(found, expected, np.ones(expected.shape, np.bool_))
    labels, name = _levels(trimap, "the trimap"), name_of(trimap, "the trimap")
    _check_size(labels, name, expected)
    region = (labels != 0) & (labels != 255)
    greys = labels[region]
    if not greys.size:
        raise InputError(f"{name} has no unknown pixels to score: score the whole picture instead")
    if greys.min() != greys.max():
        raise InputError(
            f"{name} has greys from {greys.min()} to {greys.max()}, so the region to score is unclear: "
            "use black, white and one grey, as mattekit trimap writes"
        )
    return Comparison(found, expected, region)


def _levels(source: Any, name: str) -> Levels:
    return to_depth(io.read_matte(source, name), 8)


def _check_size(levels: Levels, name: str, truth: Levels) -> None:
    if levels.shape != truth.shape:
        raise InputError(
            f"{name} is {levels.shape[1]}×{levels.shape[0]}, "
            f"but the true matte is {truth.shape[1]}×{truth.shape[0]}"
        )
