"""Sixteen values that kernels treat as one number, so that vector code reads like scalar code.

The sixteen are either the same quantity in sixteen windows or a 4×4 brick in row order. Arithmetic, `abs` and
comparisons work between lanes and with plain numbers. The functions here say in NumPy what the rest means. In a
compiled kernel each gives way to its namesake in `vectors`, which uses vector registers and checks no index.

They are doubles, but from a float32 array `load_native` gives singles, which are faster until they meet a double.
"""

import math
import mmap
from contextlib import suppress
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

LANES: Final = 16
BRICK: Final = 4
_HUGE_PAGE: Final = 2 << 20

Lanes: TypeAlias = Any
Index: TypeAlias = int | np.integer


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """`np.zeros`, starting on a cache line: a vector that straddles two lines costs two accesses. Not for kernels.

    On Linux a large one lies on huge pages. Faulting in small ones would be a quarter of a solve.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE // 4 or not hasattr(mmap, "MADV_HUGEPAGE"):
        memory, boundary = np.zeros(size + 64, np.uint8), 64
    else:
        memory, boundary = _huge_pages(size // _HUGE_PAGE + 2), _HUGE_PAGE
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % boundary)


def _huge_pages(count: int) -> NDArray[np.uint8]:
    try:
        pages = mmap.mmap(-1, count * _HUGE_PAGE, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    with suppress(OSError):  # the system may be built without them
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def splat(number: Lanes) -> Lanes:
    """The number in every lane."""
    return np.full(LANES, number, np.float64)


def where(flags: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return np.where(flags, splat(yes), splat(no))


def minimum(left: Lanes, right: Lanes) -> Lanes:
    return where(left < right, left, right)


def maximum(left: Lanes, right: Lanes) -> Lanes:
    return where(left > right, left, right)


def sqrt(value: Lanes) -> Lanes:
    return np.sqrt(splat(value))


def exponential(singles: Lanes) -> Lanes:
    """Of singles only; to five digits, for values from −80 to 80."""
    return np.exp(singles)


def any_lane(flags: Lanes) -> bool:
    return bool(flags.any())


def total(value: Lanes) -> float:
    return float(value.sum())


def largest(value: Lanes) -> float:
    return float(value.max())


def four_totals(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Lanes:
    """The totals of four values, as every row of a brick. Much cheaper than four calls of `total`."""
    return np.tile([total(value) for value in (a, b, c, d)], BRICK)


def row_totals(brick: Lanes) -> Lanes:
    """Each entry of a brick replaced by the sum of its row."""
    return np.repeat(brick.reshape(BRICK, BRICK).sum(axis=1), BRICK)


def column_totals(brick: Lanes) -> Lanes:
    """Each entry of a brick replaced by the sum of its column."""
    return np.tile(brick.reshape(BRICK, BRICK).sum(axis=0), BRICK)


def _from(array: NDArray[Any], index: tuple[Index, ...]) -> NDArray[Any]:
    """A C-contiguous array's elements from an index on. A short index is padded with zeros."""
    whole = (*map(int, index), *[0] * (array.ndim - len(index)))
    return array.reshape(-1)[np.ravel_multi_index(whole, array.shape) :]


def load(array: NDArray[Any], *index: Index) -> Lanes:
    """Sixteen consecutive elements: `load(a, i, j)` is `a[i, j, :16]`."""
    return splat(_from(array, index)[:LANES])


def load_native(array: NDArray[Any], *index: Index) -> Lanes:
    """`load`, in the array's own precision."""
    return _from(array, index)[:LANES].copy()


def store(array: NDArray[Any], value: Lanes, *index: Index) -> None:
    _from(array, index)[:LANES] = value


def _brick(array: NDArray[Any], index: tuple[Index, ...]) -> NDArray[Any]:
    *plane, y, x = index
    return array[*plane, y : y + BRICK, x : x + BRICK]


def load_brick(array: NDArray[Any], *index: Index) -> Lanes:
    """`load_brick(a, y, x)` is `a[y : y + 4, x : x + 4]`."""
    return splat(_brick(array, index).ravel())


def load_native_brick(array: NDArray[Any], *index: Index) -> Lanes:
    return _brick(array, index).flatten()


def store_brick(array: NDArray[Any], value: Lanes, *index: Index) -> None:
    _brick(array, index)[...] = splat(value).reshape(BRICK, BRICK)


def load_row(array: NDArray[Any], *index: Index) -> Lanes:
    """Four consecutive elements, as every row of a brick."""
    return splat(np.tile(_from(array, index)[:BRICK], BRICK))


def store_row(array: NDArray[Any], value: Lanes, *index: Index) -> None:
    """Write a brick's first row to four consecutive elements."""
    _from(array, index)[:BRICK] = splat(value)[:BRICK]


def prefetch(array: NDArray[Any], *index: Index) -> None:
    """Ask for the cache line at an index. It may lie outside the array."""
