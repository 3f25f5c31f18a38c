"""A matte beside the truth, as published evaluations see them: in 8 bits, over a region."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mattekit import io
from mattekit.errors import InputError
from mattekit.guides.trimaps import read_trimap
from mattekit.io.picture import name_of
from mattekit.io.samples import to_depth
from mattekit.types import UNKNOWN, Mask, Trimap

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


def compare(alpha: io.Source, truth: io.Source, trimap: io.Source | None) -> Comparison:
    found = to_depth(io.read_matte(alpha), 8)
    expected = to_depth(io.read_matte(truth, "the true matte"), 8)
    check_size(found, name_of(alpha, "the matte"), expected)
    if trimap is None:
        return Comparison(found, expected, np.ones(expected.shape, np.bool_))
    region = read_trimap_for(trimap, expected) == UNKNOWN
    if not region.any():
        name = name_of(trimap, "the trimap")
        raise InputError(f"{name} has no unknown pixels to score: score the whole picture instead")
    return Comparison(found, expected, region)


def read_trimap_for(
    source: io.Source, truth: NDArray, truth_name: object = "the true matte", labels: str | None = None
) -> Trimap:
    """A trimap read as for matting, so that the region scored is the one a method sees, but never scaled."""
    check_size(io.read_samples(source, "the trimap").pixels, name_of(source, "the trimap"), truth, truth_name)
    blank = io.Picture(np.broadcast_to(np.float32(0), (*truth.shape, 3)))
    return read_trimap(source, blank, labels, transparent=True)  # without the advice to refine a mask


def check_size(pixels: NDArray, name: object, truth: NDArray, truth_name: object = "the true matte") -> None:
    if pixels.shape[:2] != truth.shape:
        raise InputError(
            f"{name} is {pixels.shape[1]}×{pixels.shape[0]}, "
            f"but {truth_name} is {truth.shape[1]}×{truth.shape[0]}"
        )
