"""Numeric loops as machine code: compiled on first use, cached, and run without the GIL.

numba translates a kernel (`lowering`) and LLVM compiles and loads it (`machine`). The code needs nothing of numba's
to run, so a process that finds its kernels in `kernel_cache` is spared half a second of importing.
"""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, TypeAlias, TypeVar, cast

import numpy as np

from mattekit.runtime.kernel_cache import Entry, digest_of_sources

Function = TypeVar("Function", bound=Callable[..., Any])

Kind: TypeAlias = tuple[np.dtype, int, bool] | type
"""An array's type, rank and whether it is C-contiguous, or a number's class."""

FAILED: Final = -1.2345e308
"""What compiled code returns in place of an exception."""

_linking = threading.Lock()
_linked: list[str] = []


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, once for each set of argument types.

    It takes arrays and numbers by position, allocates nothing, and returns a number of its annotated type or None.
    """
    return cast(Function, Kernel(function))


def subroutine(function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into them, and may return anything."""
    return cast(Function, Subroutine(function))


def bound(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """`partial` for a kernel. It looks at the arguments' types only once, which is most of a short call's time."""
    assert isinstance(function, Kernel)
    return functools.partial(function.run, function.code_for(arguments), arguments)


def linked_kernels() -> list[str]:
    """Those that this process has compiled or loaded, in order: each one's name, and then its arguments' types."""
    return list(_linked)


class Subroutine:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


class Kernel(Subroutine):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Now, and not at the first call: by then an upgrade may have replaced the files that were imported.
        self._sources = digest_of_sources(Path(function.__code__.co_filename))
        self._returns = function.__annotations__.get("return", float)
        self._versions: dict[tuple[Kind, ...], Callable[..., float]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.run(self.code_for(arguments), arguments)

    def run(self, code: Callable[..., float], arguments: tuple[Any, ...]) -> Any:
        if (result := code(*arguments)) == FAILED:
            raise RuntimeError(f"the kernel {self.function.__name__} raised an exception")
        return self._returns and self._returns(result)

    def code_for(self, arguments: tuple[Any, ...]) -> Callable[..., float]:
        kinds = tuple(
            [
                (given.dtype, given.ndim, given.flags.c_contiguous)
                if isinstance(given, np.ndarray)
                else type(given)
                for given in arguments
            ]
        )
        return self._versions.get(kinds) or self._link(kinds)

    def _link(self, kinds: tuple[Kind, ...]) -> Callable[..., float]:
        from mattekit.runtime import machine

        with _linking:
            if kinds not in self._versions:
                prototype = ctypes.CFUNCTYPE(ctypes.c_double, *map(_c_type, kinds))
                entry = self.entry(signature := " ".join(map(_word, kinds)))
                line = f"{self.function.__module__}.{self.function.__name__} {signature}"
                if (code := entry.read()) is None:
                    from mattekit.runtime.ahead import enlist_helpers

                    enlist_helpers(line)
                    entry.write(code := self.compiled(signature))
                self._versions[kinds] = prototype(machine.address(code, entry.symbol))
                _linked.append(line)
        return self._versions[kinds]

    def entry(self, signature: str) -> Entry:
        """Its place in the cache."""
        from mattekit.runtime import machine

        return Entry(self.function, self._sources, signature, machine.identity())

    def compiled(self, signature: str) -> bytes:
        from mattekit.runtime import lowering, machine

        return machine.compiled(lowering.lowered(self.function, signature, self.entry(signature).symbol))


def _c_type(kind: Kind) -> Any:
    """How an argument is passed: an array as its object, and a number in 64 bits."""
    if isinstance(kind, tuple):
        if not kind[0].isnative:
            raise TypeError("a kernel takes arrays in the machine's byte order")
        return ctypes.py_object
    if not issubclass(kind, int | float | np.integer | np.floating):
        raise TypeError(f"a kernel takes arrays and numbers, not {kind.__name__}")
    return ctypes.c_double if issubclass(kind, float | np.floating) else ctypes.c_int64


def _word(kind: Kind) -> str:
    if isinstance(kind, tuple):
        return f"{kind[0].name}:{kind[1]}{'' if kind[2] else ':strided'}"
    return np.dtype(kind).name


if hasattr(os, "register_at_fork"):  # a child must not inherit LLVM in the middle of its work
    os.register_at_fork(
        before=_linking.acquire, after_in_parent=_linking.release, after_in_child=_linking.release
    )
