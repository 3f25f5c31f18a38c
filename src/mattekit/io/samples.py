"""Pixels as a file stores them, and their conversion to and from floats."""

from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.io.metadata import Metadata
from mattekit.io.vips import MILLIMETRES_PER_INCH
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Floats

MAX_PIXELS: Final = 200_000_000
DEPTH_TYPES: Final = {8: np.uint8, 16: np.uint16, 32: np.float32}


@dataclass(frozen=True, eq=False)
class Samples:
    """An upright picture in its own number type.

    Attributes:
        pixels: H×W×C: grey, grey and alpha, RGB or RGBA. Alpha is straight. It may be the caller's array.
        profile: the ICC profile.
        resolution: pixels per inch, across and down.
        linear: whether the values are known to be linear light, as in EXR.
        orientation: the EXIF orientation by which the stored pixels were turned.
        metadata: what the file says of the picture.
    """

    pixels: NDArray[Any]
    profile: bytes | None = None
    resolution: tuple[float, float] | None = None
    linear: bool = False
    orientation: int = 1
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def depth(self) -> int:
        """The depth of file that holds these values: 8, 16, or 32 for floats."""
        return 32 if self.pixels.dtype.kind == "f" else 8 if self.pixels.itemsize == 1 else 16


def upright(stored: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Pixels turned and mirrored as an EXIF orientation says."""
    if orientation == 1:
        return stored
    turned = stored.swapaxes(0, 1) if orientation > 4 else stored
    down, across = (-1 if orientation in mirrored else 1 for mirrored in ((3, 4, 7, 8), (2, 3, 6, 7)))
    turned = turned[::down, ::across]
    out = np.empty(turned.shape, turned.dtype)

    def copy(start: int, stop: int) -> None:
        for channel in np.ndindex(turned.shape[2:]):  # numpy is slow over a short last axis
            out[start:stop, :, *channel] = turned[start:stop, :, *channel]

    parallel_ranges(copy, len(out), rows_per_piece(out.shape[1]))
    return out


def stated_resolution(stored: tuple[float, float], orientation: int = 1) -> tuple[float, float] | None:
    """Pixels per inch of the upright picture. One to the inch or the millimetre is how programs write none."""
    across, down = stored
    if not (across > 1 and down > 1) or abs(across - MILLIMETRES_PER_INCH) < 0.001:
        return None
    return (float(down), float(across)) if orientation > 4 else (float(across), float(down))


def check_size(height: int, width: int, name: str) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{name} is {width}×{height}, past the limit of {MAX_PIXELS // 10**6} megapixels: scale it down"
        )


def check_finite(pixels: NDArray[Any], name: str) -> None:
    if pixels.dtype.kind == "f" and not all(abs(float(end)) < 3e38 for end in (pixels.min(), pixels.max())):
        raise InputError(f"{name} holds NaN or infinite values: replace them with numbers")


def to_floats(pixels: NDArray[Any], channels: int | None = None) -> Floats:
    """A new float32 array, scaled by the type's range, with nothing negative. Grey can fill `channels`."""
    out = np.empty(pixels.shape if channels is None else (*pixels.shape[:2], channels), np.float32)
    scale = np.float32(np.iinfo(pixels.dtype).max if pixels.dtype.kind in "iu" else 1)

    def convert(start: int, stop: int) -> None:
        # Dividing, unlike multiplying by the reciprocal, gives 8 bits and their 16-bit copy the same floats.
        piece = np.divide(pixels[start:stop], scale, out=out[start:stop], dtype=np.float32)
        if pixels.dtype.kind in "if":
            np.maximum(piece, 0, out=piece)

    parallel_ranges(convert, len(pixels), rows_per_piece(pixels.shape[1]))
    return out


def to_depth(pixels: NDArray[Any], depth: int) -> NDArray[Any]:
    """The nearest values that a file of this depth holds. Only floats keep what lies above 1."""
    kind = DEPTH_TYPES[depth]
    if pixels.dtype == kind:
        return np.ascontiguousarray(pixels)
    floats = pixels if pixels.dtype == np.float32 else to_floats(pixels)
    if depth == 32:
        return floats
    out, top = np.empty(floats.shape, kind), (1 << depth) - 1

    def convert(start: int, stop: int) -> None:
        piece = np.clip(floats[start:stop], 0, 1)
        piece *= top
        out[start:stop] = np.rint(piece, out=piece)

    parallel_ranges(convert, len(out), rows_per_piece(np.size(out, 1)))
    return out
