"""A fresh Python process that calls functions for its owner.

`multiprocessing` will not do: forking breaks libvips, spawning runs the user's script again, and a pool's
worker may not have children.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from mattekit.errors import MattingError
from mattekit.runtime.settings import lean_start

Result = TypeVar("Result")

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from mattekit.runtime.processes import serve; serve()"


class WorkerDiedError(MattingError):
    """The process ended before it answered."""


class Worker:
    """It starts on the first call, and again after it dies. It ends with its owner, even after `kill -9`."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._stderr = subprocess.DEVNULL if quiet else None
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._calling, self._starting = threading.Lock(), threading.Lock()

    def call(self, function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
        """`function(*args, **kwargs)`, returning or raising as it does."""
        import cloudpickle  # unlike pickle, it can send a function that the user's script defines

        request = cloudpickle.dumps((function, args, kwargs))
        with self._calling:
            process = self._running()
            assert process.stdin and process.stdout
            try:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
                result, failure = pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):  # a dead pipe is EPIPE, but on Windows EINVAL
                raise WorkerDiedError(_cause_of_death(self._reap())) from None
            except BaseException:  # half an exchange would answer the next call
                self._reap()
                raise
        if failure is not None:
            raise failure
        return result

    def close(self) -> None:
        """End the process now, from any thread. A call in progress raises `WorkerDiedError`."""
        with self._starting:
            self._closed = True
            if process := self._process:
                process.kill()
        with self._calling:
            if self._process:
                self._reap()

    def _running(self) -> "subprocess.Popen[bytes]":
        with self._starting:
            if self._closed:
                raise WorkerDiedError("the worker was stopped")
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-c", _SERVE, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                start_new_session=True,  # Ctrl-C is for the owner
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
            )
            return self._process

    def _reap(self) -> int:
        process, self._process = self._process, None
        assert process
        with suppress(OSError), process:
            process.kill()
        return process.returncode


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"the worker exited with status {status}"
    if -status == signal.SIGKILL:
        return "the worker was killed, perhaps for want of memory"
    return f"the worker died ({signal.strsignal(-status)})"


def serve() -> None:
    """The worker's side. Calls run on a second thread, so that this one sees at once when the owner goes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    # Nor may one touch the requests. On Windows, numpy's libraries look at standard input as they load, and would
    # wait behind this thread's read for ever (numpy issue 24290).
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    thread = ThreadPoolExecutor(1)
    try:
        while True:
            thread.submit(_answer, pickle.load(requests), replies)
    finally:
        os._exit(0)


def _answer(request: bytes, replies: BinaryIO) -> None:
    reply: tuple[object, Exception | None]
    try:
        with lean_start():  # it acts on the first call, which does the importing
            function, args, kwargs = pickle.loads(request)
            reply = function(*args, **kwargs), None
    except Exception as error:
        reply = None, error
    except BaseException:
        os._exit(1)
    try:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
    except Exception:  # the owner would wait for ever
        os._exit(1)
    gc.collect(0)  # a cycle may hold a picture
