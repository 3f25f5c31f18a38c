"""How numeric loops are compiled: lazily, without the GIL, and cached where a cache can be written."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add only. Full fast-math would assume away the NaNs and infinities that kernels test for.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Callers keep to one set of argument types, so it compiles once."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can hold the cache, so each process compiles for itself
        return cast(Function, numba.njit(**_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call; it is inlined into them and cached with them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
