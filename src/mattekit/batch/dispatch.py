"""Feeding tasks to workers, a few at a time, so that memory does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar

from mattekit.batch.task import Report, Task

Key = TypeVar("Key")


class Workers(Protocol):
    """Local processes or a cluster."""

    def capacity(self) -> int:
        """How many tasks keep every worker busy. It raises if the workers can no longer be reached."""

    def submit(self, task: Task) -> Future[Report]: ...
    def report(self, future: Future[Report]) -> Report: ...
    def close(self) -> None: ...


def dispatch(
    workers: Workers, keys: Iterable[Key], task_of: Callable[[Key], Task]
) -> Iterator[tuple[Key, Report]]:
    """Each task's key with its report, as it finishes.

    A task whose worker died is tried once more at the end, alone: another picture may have taken the memory.
    """
    suspects = []
    for key, report in _run(workers, iter(keys), task_of, workers.capacity):
        if report.killed_worker:
            suspects.append(key)
        else:
            yield key, report
    yield from _run(workers, iter(suspects), task_of, lambda: min(workers.capacity(), 1))


def _run(
    workers: Workers, keys: Iterator[Key], task_of: Callable[[Key], Task], capacity: Callable[[], int]
) -> Iterator[tuple[Key, Report]]:
    running: dict[Future[Report], Key] = {}
    finished: SimpleQueue[Future[Report]] = SimpleQueue()
    while True:
        for key in islice(keys, max(capacity() - len(running), 0)):
            future = workers.submit(task_of(key))
            running[future] = key
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=1)
        except Empty:  # look at the capacity again
            continue
        yield running.pop(future), workers.report(future)
