"""libvips after a fork.

A forked child inherits libvips's record of its idle threads but not the threads, and waits for them for
ever. Such a child therefore hands its libvips calls to a fresh interpreter, started on first need.
"""

import functools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mattekit.errors import MattingError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from mattekit.io.fork import serve; serve()"


class _Deputy:
    """The fresh interpreter. It ends when its input closes, so it never outlives its owner."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, request: object) -> tuple[object, Exception | None]:
        with self._lock:
            process = self._process = self._process or subprocess.Popen(
                [sys.executable, "-c", _SERVE, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the owner
            )
            assert process.stdin and process.stdout
            try:
                pickle.dump(request, process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except BaseException as error:  # half an exchange would answer the next call
                self._process = None
                process.kill()
                process.communicate()
                if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                    raise MattingError("the process that reads and writes pictures died") from error
                raise


_deputies: list[_Deputy] = []  # the last is this process's; the others are its ancestors', left alone


def _after_fork() -> None:
    if _deputies or "pyvips" in sys.modules:
        _deputies.append(_Deputy())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def fork_safe(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a module-level function that uses libvips. Its arguments and result must pickle."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not _deputies:
            return function(*args, **kwargs)
        result, error = _deputies[-1].call((call, args, kwargs))
        if error is not None:
            raise error
        return result  # type: ignore[return-value]

    return call


def serve() -> None:
    """The deputy's loop."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, args, kwargs = pickle.load(sys.stdin.buffer)
        try:
            reply = function(*args, **kwargs), None
        except Exception as error:
            reply = None, error
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
