"""The selection as the page holds it: one byte a pixel. `page/cells.js` says what each value means."""

from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mattekit import types
from mattekit.guides import Selection
from mattekit.imaging.resampling import resize
from mattekit.types import Mask, Trimap

Cells: TypeAlias = NDArray[np.uint8]

BLANK, REMOVE, UNKNOWN, KEEP, SHEER, SOLID, INNER, OUTER = range(8)
LABEL: Final = 7
PAINTED: Final = 8


def greys(transparent: bool = False) -> Trimap:
    """What each value is in the trimap."""
    table = np.full(LABEL + 1, types.UNKNOWN, np.uint8)
    table[REMOVE], table[[SOLID] if transparent else [SOLID, KEEP]] = types.BACKGROUND, types.FOREGROUND
    return np.tile(table, 2)


def cells_of(trimap: Trimap, inside: Mask | None = None) -> Cells:
    """`inside` is the mask that the trimap was drawn around, if there was one."""
    cells = np.full(trimap.shape, UNKNOWN, np.uint8) if inside is None else OUTER - inside.view(np.uint8)
    np.copyto(cells, REMOVE, where=trimap == types.BACKGROUND)
    np.copyto(cells, KEEP, where=trimap == types.FOREGROUND)
    return cells


def outlined(selection: Selection) -> Cells:
    """The cells of a selection that a guide made."""
    trimap, mask = selection.trimap, selection.mask
    cells = cells_of(trimap, None if mask is None else resize(mask, *trimap.shape) > 0.5)
    if selection.see_through is not None:
        cells[(resize(selection.see_through, *trimap.shape) > 0.5) & (trimap == types.UNKNOWN)] = SHEER
    return cells
