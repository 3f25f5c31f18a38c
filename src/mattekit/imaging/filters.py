"""Small neighbourhood operations that the guides share."""

import numpy as np
from numpy.typing import NDArray

from mattekit.types import Floats, Mask


def _combine(array: NDArray, radius: int, operation: np.ufunc) -> NDArray:
    """`operation` over each pixel's square, with the border repeated."""
    height, width = array.shape[:2]
    padded = np.pad(array, [(radius, radius)] * 2 + [(0, 0)] * (array.ndim - 2), mode="edge")
    rows = padded[:height].copy()
    for shift in range(1, 2 * radius + 1):
        operation(rows, padded[shift : shift + height], out=rows)
    result = rows[:, :width].copy()
    for shift in range(1, 2 * radius + 1):
        operation(result, rows[:, shift : shift + width], out=result)
    return result


def dilate(array: NDArray, radius: int) -> NDArray:
    return _combine(array, radius, np.maximum)


def erode(array: NDArray, radius: int) -> NDArray:
    return _combine(array, radius, np.minimum)


def box_blur(array: Floats, radius: int) -> Floats:
    return _combine(array, radius, np.add) / np.float32((2 * radius + 1) ** 2)


def ramp(values: NDArray, zero: float, one: float) -> Floats:
    """0 at `zero` and 1 at `one`, and level beyond them."""
    return np.clip((values - zero) / (one - zero), 0, 1)


def colour_length(colours: Floats) -> Floats:
    return np.sqrt(np.einsum("ijk,ijk->ij", colours, colours))


def count_around(mask: Mask, radius: int) -> NDArray[np.uint8]:
    """How many pixels are set in each square, its centre included."""
    return _combine(mask.view(np.uint8), radius, np.add)


def channel_range(pixels: NDArray) -> tuple[NDArray, NDArray]:
    """Each pixel's lowest and highest channel. numpy's own reductions are slow over so short an axis."""
    lowest = highest = pixels[..., 0]
    for channel in range(1, pixels.shape[-1]):
        lowest, highest = np.minimum(lowest, pixels[..., channel]), np.maximum(highest, pixels[..., channel])
    return lowest, highest
