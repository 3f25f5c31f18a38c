"""Arrays to samples, by the rules that files follow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.io.samples import Samples, check_size


def from_array(source: Any, name: str, *, highlights: bool = False) -> Samples:
    """The scale follows the type, as in scikit-image. With `highlights`, floats may be as bright as they like."""
    try:
        pixels = np.asarray(source)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from error
    if pixels.dtype.kind not in "buif" or pixels.ndim == 0:
        raise InputError(
            f"{name} must be a path, a file, a PIL image or an array of real numbers, not {type(source).__name__}"
            + (f" of {pixels.dtype}" if pixels.ndim else "")
        )
    if pixels.size == 0 or pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,):
        raise InputError(f"{name} has the shape {pixels.shape}: it must be H×W, or H×W×C with C from 1 to 4")
    check_size(pixels.shape[0], pixels.shape[1], name)
    return Samples(np.atleast_3d(_with_evident_scale(pixels, name, highlights)))


def _with_evident_scale(pixels: NDArray[Any], name: str, highlights: bool) -> NDArray[Any]:
    if pixels.dtype.kind == "b":
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if pixels.dtype.kind == "f":
        # Highlights go above 1, but a picture that is far above it nearly everywhere was never divided.
        suspect = not highlights and 32 < pixels.max() < 256 and pixels.min() > -256
        if suspect and pixels.mean(dtype=np.float64) > 8:
            raise InputError(f"{name} holds floats up to {pixels.max():g}, but white is 1: divide it by 255")
    elif pixels.itemsize > 2 and pixels.dtype != np.uint32:  # what `np.where(mask, 255, 0)` gives
        if pixels.min() < 0 or pixels.max() > 255:
            raise InputError(
                f"{name} holds {pixels.dtype} values outside 0..255: convert it to uint16 or float"
            )
        return pixels.astype(np.uint8)
    return pixels
