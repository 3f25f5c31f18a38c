"""Stop glibc from handing freed arrays back to the system, only to fault them in again page by page.

These change the whole process, so only trainers and cluster workers call them.
"""

import ctypes
import platform
from typing import Final

_M_TRIM_THRESHOLD: Final = -1
_M_MMAP_THRESHOLD: Final = -3
_M_MMAP_MAX: Final = -4


def keep_small_blocks() -> None:
    """The limits that glibc would reach by itself, had nobody fixed them lower. Dask's nanny does."""
    _set({_M_MMAP_THRESHOLD: 32 << 20, _M_TRIM_THRESHOLD: 64 << 20})


def keep_freed_memory() -> None:
    """Hand nothing back: for work that needs the same arrays again at every step."""
    _set({_M_MMAP_MAX: 0, _M_TRIM_THRESHOLD: 2**31 - 1})


def _set(parameters: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in parameters.items():
            ctypes.CDLL(None).mallopt(parameter, value)
