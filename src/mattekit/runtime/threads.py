"""The one thread pool. Kernels release the GIL, so plain threads run them side by side.

Work is cut into pieces whose size never depends on the number of threads, so neither do the results.
"""

import contextlib
import math
import operator
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar, cast

from mattekit.errors import OptionError
from mattekit.runtime.cancelling import current_cancellation

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, v1
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files)
            quota, period = map(int, text.split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


_count = available_cores()
_pool: ThreadPoolExecutor


def _new_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(_count - 1, 1), thread_name_prefix="mattekit")


_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)  # a child inherits the pool but none of its threads


def thread_count() -> int:
    """How many threads work on one picture."""
    return _count


def set_threads(count: int | None) -> None:
    """Limit the threads that work on one picture, for the whole process.

    Args:
        count: how many, or `None` for every core.

    Example:
        >>> mattekit.set_threads(1)
        >>> mattekit.set_threads(None)
    """
    global _count
    if count is not None and count < 1:
        raise OptionError(f"threads must be at least 1, not {count}")
    _count = count or available_cores()
    _new_pool()


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    """`[function(item) for item in items]`, `most` at a time. The caller works too, so calls may nest."""
    work = list(items)
    helpers = min(_count, most or _count, len(work)) - 1
    cancellation = current_cancellation()

    def piece(item: Item) -> Result:
        cancellation.check()
        return function(item)

    if helpers < 1:
        return [piece(item) for item in work]

    results: dict[int, Result] = {}
    pending = iter(range(len(work)))
    lock, abandoned = threading.Lock(), threading.Event()

    def drain() -> None:
        try:
            while not abandoned.is_set():
                with lock:
                    index = next(pending, None)
                if index is None:
                    return
                results[index] = piece(work[index])
        except BaseException:  # an error or Ctrl-C stops the other threads after their current piece
            abandoned.set()
            raise

    def help_out() -> None:
        with cancellation.governing():
            drain()

    # A cancelled request stays in a busy pool's queue, where it must not keep this call's arrays alive.
    request, futures = [help_out], []
    with contextlib.suppress(RuntimeError):  # pools close once the main thread ends; the caller works alone
        futures += [_pool.submit(lambda: [run() for run in request]) for _ in range(helpers)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    request.clear()
    return [results[index] for index in range(len(work))]


def side_by_side(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    """`first(), second()`, at once if a thread is free."""
    return cast(tuple[Item, Result], tuple(parallel_map(operator.call, [first, second])))


def parallel_ranges(function: Callable[[int, int], Result], length: int, piece: int) -> list[Result]:
    """Call `function(start, stop)` for consecutive pieces of `range(length)`."""
    return parallel_map(lambda start: function(start, min(start + piece, length)), range(0, length, piece))


def rows_per_piece(width: int) -> int:
    """How many rows of a simple per-pixel loop are worth handing to another thread."""
    return max((1 << 17) // width, 1)
