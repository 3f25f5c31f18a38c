"""How numeric loops are compiled: lazily, without the GIL, and cached where a cache can be written."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add only. Full fast-math would assume away the NaNs and infinities that kernels test for.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (mattekit[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Callers keep to one set of argument types, so it compiles once."""
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(
        RuntimeError
    ):  # no folder can hold the cache, so each process compiles for itself
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call; it is inlined into them and cached with them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _Cache(FunctionCache):
    """numba looks only at a kernel's own file, but compiles in the subroutines and constants of others too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        file = self._cache_file
        file._source_stamp = file._source_stamp, _digest_of_sources(Path(function.__code__.co_filename))


@functools.cache
def _digest_of_sources(module: Path) -> str:
    """Of a module and all of ours that it imports at its top level, however indirectly."""
    modules = [module]
    for path in modules:
        modules += [imported for imported in _read(path)[1] if imported not in modules]
    return hashlib.sha256(b"".join(_read(path)[0] for path in modules)).hexdigest()


@functools.cache
def _read(module: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the files that it imports. A pattern finds them sooner than a parser would."""
    source = module.read_bytes() if module.is_file() else b""
    imported: list[Path] = []
    for dotted, names in _IMPORT.findall(source):
        origin = _ROOT.joinpath(*dotted.decode().split("."))
        if origin.is_dir():
            inside = (origin / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names.decode())))
            imported += filter(Path.is_file, inside)
        else:
            imported.append(origin.with_suffix(".py"))
    return source, list(dict.fromkeys(imported))
