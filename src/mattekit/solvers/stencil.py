"""The linear system of a matte, stored as a stencil on the 4×4 bricks that hold unknown pixels.

The variable is `x = alpha − ½`, so that swapping foreground and background only changes its sign. Vectors come
in two forms: packed (bricks × LANES), and as a field (a padded picture), which is what a stencil reads.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mattekit.errors import InputError
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import (
    BRICK,
    LANES,
    Lanes,
    aligned_zeros,
    load_brick,
    load_native,
    load_native_brick,
    splat,
    store,
    total,
)
from mattekit.runtime.memory import available_memory
from mattekit.solvers.bands import Bands
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Doubles, Floats, Indices, Mask, Trimap

Field = NDArray[Any]

_BYTES_PER_ENTRY, _BYTES_BESIDES = 12, 250  # for each unknown pixel, with the multigrid's share


@dataclass(frozen=True)
class System:
    """Minimise `xᵀAx − 2·rhsᵀx`. Rows and columns of known pixels are zero.

    Attributes:
        trimap: what is known.
        bricks: the row and column of each brick, counted in bricks, in raster order.
        numbers: for each place in the grid of bricks, its position in `bricks`, or −1.
        stencil: bricks × side × side × LANES; the middle entry is A's diagonal.
        rhs: packed.
        unknown: packed; 1 for unknown pixels and 0 for the others.
    """

    trimap: Trimap
    bricks: Indices
    numbers: Indices
    stencil: Doubles
    rhs: Doubles
    unknown: Floats
    bands: Bands

    @classmethod
    def empty(cls, trimap: Trimap, radius: int) -> "System":
        """An all-zero system for a trimap with at least one unknown pixel."""
        unknown = trimap == UNKNOWN
        bricks, numbers = number_cells(occupied_cells(unknown, BRICK))
        side = 2 * radius + 1
        _check_memory(len(bricks) * LANES * (_BYTES_PER_ENTRY * side**2 + _BYTES_BESIDES))
        return cls(
            trimap=np.ascontiguousarray(trimap),
            bricks=bricks,
            numbers=numbers,
            stencil=aligned_zeros(len(bricks), side, side, LANES),
            rhs=aligned_zeros(len(bricks), LANES),
            unknown=_pack(unknown, bricks).astype(np.float32),
            bands=Bands(bricks[:, 0], reach=math.ceil(radius / BRICK) + 1),
        )

    @property
    def radius(self) -> int:
        return int(self.stencil.shape[1]) // 2

    def new_field(self, dtype: DTypeLike = np.float64) -> Field:
        """A zero field. Pixel (y, x) is at (y + radius, x + radius)."""
        return np.zeros([BRICK * length + 2 * self.radius for length in self.numbers.shape], dtype)

    def multiply(self, field: Field, product: Doubles) -> float:
        """Set `product` to A·field, packed, and return fieldᵀ·A·field."""
        return self.bands.run(_multiply, self.bricks, self.stencil, field, product)

    def to_alpha(self, solution: Doubles) -> Alpha:
        """The matte for a packed solution, clipped, with known pixels as the trimap has them."""
        alpha = (self.trimap == FOREGROUND).astype(np.float32)
        unknown = self.unknown > 0
        alpha.ravel()[brick_pixels(self.bricks, alpha.shape)[unknown]] = np.clip(
            solution[unknown] + 0.5, 0, 1
        )
        return alpha


def _check_memory(needed: int) -> None:
    """Refuse at once what the system would otherwise kill minutes later."""
    if needed > 2**27 and needed > (free := available_memory()):  # asking takes longer than a small solve
        raise InputError(
            f"this many unknown pixels need {needed / 2**30:.1f} GiB and {free / 2**30:.1f} GiB are free: "
            "narrow the unknown region, or use the method auto"
        )


def occupied_cells(mask: Mask, side: int) -> Mask:
    """Which `side`×`side` cells of a mask hold a set pixel."""
    rows = mask[::side].copy()
    for offset in range(1, side):
        part = mask[offset::side]
        rows[: len(part)] |= part
    cells = rows[:, ::side].copy()
    for offset in range(1, side):
        part = rows[:, offset::side]
        cells[:, : part.shape[1]] |= part
    return cells


def cells_of(occupied: Mask) -> Indices:
    """`np.argwhere`, several times sooner."""
    places = np.flatnonzero(occupied)
    cells = np.empty((len(places), 2), np.int32)
    cells[:, 0] = rows = places // occupied.shape[1]
    cells[:, 1] = places - rows * occupied.shape[1]
    return cells


def number_cells(occupied: Mask) -> tuple[Indices, Indices]:
    """The occupied cells' coordinates in raster order, and a grid of their numbers with −1 elsewhere."""
    cells = cells_of(occupied)
    numbers = np.full(occupied.shape, -1, np.int32)
    numbers[occupied] = np.arange(len(cells))
    return cells, numbers


def brick_pixels(bricks: Indices, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """Flat pixel indices, bricks × LANES. Lanes that overhang the picture repeat its edge."""
    rows, columns = (
        np.minimum(BRICK * bricks[:, axis, None] + np.arange(BRICK), shape[axis] - 1) for axis in (0, 1)
    )
    return (rows[:, :, None] * shape[1] + columns[:, None, :]).reshape(-1, LANES)


def _pack(picture: NDArray[Any], bricks: Indices) -> NDArray[Any]:
    height, width = picture.shape[:2]
    packed = np.take(
        picture.reshape(height * width, *picture.shape[2:]), brick_pixels(bricks, picture.shape), axis=0
    )
    by_row = packed.reshape(len(bricks), BRICK, BRICK, -1)
    by_row[bricks[:, 0] == height // BRICK, height % BRICK :] = 0
    by_row[bricks[:, 1] == width // BRICK, :, width % BRICK :] = 0
    return packed


@subroutine
def apply_stencil(stencil: Field, brick: int, field: Field, top: int, left: int) -> Lanes:
    """One brick of A·field, where (top, left) is the brick's first pixel in the picture. It has A's precision."""
    result = load_native(stencil, brick) * 0
    if stencil.shape[1] == 5:  # the usual size, spelled out so that the loops unroll
        for dy in range(5):
            row = load_native(stencil, brick, dy) * load_native_brick(field, top + dy, left)
            for dx in range(1, 5):
                row += load_native(stencil, brick, dy, dx) * load_native_brick(field, top + dy, left + dx)
            result += row
    else:
        for dy in range(stencil.shape[1]):
            for dx in range(stencil.shape[1]):
                result += load_native(stencil, brick, dy, dx) * load_native_brick(field, top + dy, left + dx)
    return result


@kernel
def _multiply(
    bricks: Indices, stencil: Doubles, field: Field, product: Doubles, start: int, stop: int
) -> float:
    radius = stencil.shape[1] // 2
    energy = splat(0.0)
    for brick in range(start, stop):
        top, left = BRICK * bricks[brick, 0], BRICK * bricks[brick, 1]
        result = apply_stencil(stencil, brick, field, top, left)
        store(product, result, brick)
        energy += result * load_brick(field, top + radius, left + radius)
    return total(energy)
