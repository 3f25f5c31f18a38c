"""libvips after a fork.

A forked child inherits libvips's record of its idle threads but not the threads, and waits for them for
ever. Such a child therefore hands its libvips calls to a fresh process, started on first need.
"""

import functools
import os
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mattekit.runtime.processes import Worker

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_deputies: list[Worker] = []  # the last is this process's; the others are its ancestors', left alone


def _after_fork() -> None:
    if "pyvips" in sys.modules or _deputies:
        _deputies.append(Worker())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def fork_safe(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a module-level function that uses libvips. Its arguments and result must pickle."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return _deputies[-1].call(call, *args, **kwargs) if _deputies else function(*args, **kwargs)

    return call
