"""A cut-out as the layers that a retoucher works on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.types import Alpha, Floats


@dataclass(frozen=True, eq=False)
class Layer:
    """Pixels in the picture's colour space, placed on the canvas.

    Attributes:
        pixels: H×W×3, or H×W×4 with straight alpha. They may reach beyond the canvas.
        mask: H×W, which hides the pixels without erasing them.
        left, top: where the pixels start on the canvas.
        clipped: it shows only as far as the layer under it does.
    """

    name: str
    pixels: NDArray[Any]
    mask: Alpha | None = None
    left: int = 0
    top: int = 0
    clipped: bool = False


def subject_layers(photograph: Floats, cutout: Floats, left: int = 0, top: int = 0) -> list[Layer]:
    """The whole photograph under the matte, and over it the cut-out's colours where they differ.

    The second is clipped to the first, so that there is one mask to paint on and the edge is not covered twice.
    """
    mask = cutout[..., 3]
    if photograph.shape[2] == 4:  # its own transparency is already in the cut-out's
        own = photograph[..., 3]
        mask = np.minimum(np.divide(mask, own, out=np.ones_like(mask), where=own > 0), 1)
    layers = [Layer("Photograph", photograph, mask, left, top)]
    changed = cutout[..., 3] > 0
    changed &= np.logical_or.reduce([abs(cutout[..., c] - photograph[..., c]) > 1e-5 for c in range(3)])
    if changed.any():
        rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        clean = cutout[box] * changed[box][..., None]  # what is blank compresses
        clean[..., 3] = changed[box]
        layers.append(
            Layer("Clean colours", clean, None, left + int(columns[0]), top + int(rows[0]), clipped=True)
        )
    return layers
