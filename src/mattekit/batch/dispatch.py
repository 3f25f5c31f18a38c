"""Feeding tasks to workers, a few at a time, so that memory does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar

from mattekit.batch.task import Report, Task

Job = TypeVar("Job")


class Workers(Protocol):
    """Local processes or a cluster."""

    def capacity(self) -> int:
        """How many tasks keep every worker busy. It raises if the workers can no longer be reached."""

    def submit(self, task: Task) -> Future[Report]: ...
    def report(self, future: Future[Report]) -> Report: ...
    def close(self) -> None: ...


def dispatch(
    workers: Workers, jobs: Iterable[Job], task_of: Callable[[Job], Task]
) -> Iterator[tuple[Job, Report]]:
    """Each job with its report, as it finishes.

    A job whose worker died is tried once more at the end, alone: another picture may have taken the memory.
    """
    suspects = []
    for job, report in _run(workers, iter(jobs), task_of, workers.capacity):
        if report.killed_worker:
            suspects.append(job)
        else:
            yield job, report
    yield from _run(workers, iter(suspects), task_of, lambda: min(workers.capacity(), 1))


def _run(
    workers: Workers, jobs: Iterator[Job], task_of: Callable[[Job], Task], capacity: Callable[[], int]
) -> Iterator[tuple[Job, Report]]:
    running: dict[Future[Report], Job] = {}
    finished: SimpleQueue[Future[Report]] = SimpleQueue()
    while True:
        for job in islice(jobs, max(capacity() - len(running), 0)):
            future = workers.submit(task_of(job))
            running[future] = job
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            future = finished.get(timeout=1)
        except Empty:  # look at the capacity again
            continue
        yield running.pop(future), workers.report(future)
