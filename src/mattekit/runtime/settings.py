"""Settings that change the whole process. Only our own processes take them: the command, workers and trainers."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

_M_TRIM_THRESHOLD: Final = -1
_M_MMAP_THRESHOLD: Final = -3
_M_MMAP_MAX: Final = -4


@contextmanager
def lean_start() -> Iterator[None]:
    """Spare a new process, while it loads its libraries, what would otherwise be half of a small picture's time."""
    threshold = gc.get_threshold()
    if "numpy" not in sys.modules:  # or else it is too late, or somebody else's process
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as it starts
        gc.set_threshold(1_000_000)  # importing numba makes several hundred thousand objects, and no garbage
        atexit.register(gc.freeze)  # nor need they be searched at exit
    try:
        yield
    finally:
        gc.set_threshold(*threshold)


def keep_small_blocks() -> None:
    """The limits that glibc would reach by itself, had nobody fixed them lower. Dask's nanny does."""
    _set({_M_MMAP_THRESHOLD: 32 << 20, _M_TRIM_THRESHOLD: 64 << 20})


def keep_freed_memory() -> None:
    """For work that needs the same arrays at every step, which glibc would hand back and then fault in again."""
    _set({_M_MMAP_MAX: 0, _M_TRIM_THRESHOLD: 2**31 - 1})


def _set(parameters: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in parameters.items():
            ctypes.CDLL(None).mallopt(parameter, value)
