"""Stopping work that nobody wants any more."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar


class Cancellation:
    """Once any thread calls `cancel`, the work that it is `governing` raises `CancelledError` at its next `check`."""

    def __init__(self) -> None:
        self._cancelled = False
        self._interrupts: list[Callable[[], object]] = []

    def cancel(self) -> None:
        self._cancelled = True
        for interrupt in self._interrupts.copy():
            interrupt()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError

    @contextmanager
    def governing(self) -> Iterator[None]:
        """Be `current_cancellation` in this thread or task."""
        before = _current.set(self)
        try:
            yield
        finally:
            _current.reset(before)

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """For a long call into a library, which `interrupt` makes fail from another thread."""
        self._interrupts.append(interrupt)
        try:
            self.check()
            yield
        except Exception:
            self.check()
            raise
        finally:
            self._interrupts.remove(interrupt)


_current = ContextVar("cancellation", default=Cancellation())  # noqa: B039 (nobody cancels it)


def current_cancellation() -> Cancellation:
    return _current.get()
