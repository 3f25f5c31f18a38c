"""The processes that make training data."""

import atexit
import os
import signal
from collections.abc import Iterator
from typing import Any

from torch.utils.data import DataLoader, IterableDataset

from mattekit.runtime.settings import keep_freed_memory
from mattekit.runtime.threads import set_threads


def made_by_workers(
    dataset: IterableDataset, workers: int, ahead: int, *, in_order: bool = True
) -> Iterator[Any]:
    """What each worker's copy of `dataset` yields. With no workers it is made here. Dropping it ends them."""
    return iter(
        DataLoader(
            dataset,
            batch_size=None,
            num_workers=workers,
            multiprocessing_context="spawn" if workers else None,  # libvips does not survive a fork
            prefetch_factor=ahead if workers else None,
            worker_init_fn=_prepare,
            in_order=in_order,
        )
    )


def _prepare(_: int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the trainer hears these too, saves, and ends its workers
        signal.signal(number, signal.SIG_IGN)
    set_threads(1)
    keep_freed_memory()
    # A queue's thread may still be inside torch, which aborts if Python's shutdown ends that thread.
    atexit.register(os._exit, 0)
