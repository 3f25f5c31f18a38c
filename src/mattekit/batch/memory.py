"""A gate that lets in only the pictures that fit in memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

WORKER_BYTES: Final = 400 << 20
"""A worker with its libraries and a small picture."""


class MemoryGate:
    """Pictures pass in turn, as they fit. One that is larger than the whole budget passes alone."""

    def __init__(self, budget: int) -> None:
        self._budget = self._free = max(budget, 1)
        self._turn, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def admit(self, need: int) -> Iterator[int]:
        """Wait for room for `need` bytes. Yields how many pictures of this size fit at once."""
        need = min(max(need, 1), self._budget)
        with self._turn, self._changed:  # in turn, or small pictures would starve a large one
            self._changed.wait_for(lambda: self._free >= need)
            self._free -= need
        try:
            yield self._budget // need
        finally:
            with self._changed:
                self._free += need
                self._changed.notify()
