"""The latest examples, kept on the device. A GPU learns faster than its machine's cores can draw.

Workers replace the oldest examples as fast as they can, and steps never wait for them. So a run that uses a pool
depends on the machine's speed, and cannot be repeated to the bit.
"""

import itertools
import queue
import threading
from collections.abc import Callable, Iterator
from typing import TypeAlias

import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from mattekit.errors import MattingError
from mattekit.training.machine import Machine
from mattekit.training.workers import made_by_workers

Examples: TypeAlias = dict[str, Tensor]
Maker: TypeAlias = Callable[[int], Examples]

_LEAST_BATCHES = 4  # of examples, before the first is drawn


class _Parcels(IterableDataset):
    def __init__(self, open_maker: Callable[[], Maker], first: int, size: int) -> None:
        self._open_maker, self._first, self._size = open_maker, first, size

    def __iter__(self) -> Iterator[Examples | MattingError]:
        worker = get_worker_info()
        indices = itertools.count(
            self._first + (worker.id if worker else 0), worker.num_workers if worker else 1
        )
        try:
            make = self._open_maker()
            while True:
                made = [make(index) for index in itertools.islice(indices, self._size)]
                yield {name: torch.stack([each[name] for each in made]) for name in made[0]}
        except MattingError as error:  # raised here, it would reach the user with a traceback in its message
            yield error


class Pool:
    """Close it to end its workers.

    Args:
        open_maker: called once in each worker, for the function that makes an example from its index.
        size: how many examples are kept.
        first: the first index.
        parcel: how many examples travel together.
        prepare: what is done to each parcel once it is on the device.

    Attributes:
        examples: each part of all of them, along the first axis.
        made: how many have arrived.
    """

    def __init__(
        self,
        open_maker: Callable[[], Maker],
        size: int,
        machine: Machine,
        *,
        first: int = 0,
        parcel: int = 1,
        prepare: Callable[[Examples], Examples] = dict,
    ) -> None:
        self.examples: Examples = {}
        self.made = 0
        self._size, self._machine, self._prepare = -(-size // parcel) * parcel, machine, prepare
        self._arrived: queue.Queue[Examples | Exception] = queue.Queue(2 * machine.workers + 1)
        self._closing = threading.Event()
        parcels = made_by_workers(_Parcels(open_maker, first, parcel), machine.workers, 2, in_order=False)
        self._receiver = threading.Thread(target=self._receive, args=[parcels], daemon=True)
        self._receiver.start()

    def draw(self, count: int) -> Tensor:
        """The places of some examples, by chance, after taking in all that have arrived."""
        for _ in range(self._arrived.qsize()):
            self._take()
        while self.made < min(_LEAST_BATCHES * count, self._size):
            self._take()
        return torch.randint(min(self.made, self._size), (count,), device=self._machine.device)

    def close(self) -> None:
        self._closing.set()
        while self._receiver.is_alive():
            while not self._arrived.empty():
                self._arrived.get()
            self._receiver.join(0.05)

    def _receive(self, parcels: Iterator[Examples | MattingError]) -> None:
        try:
            while not self._closing.is_set():
                self._arrived.put(next(parcels))
        except Exception as error:  # it is raised again in the thread that trains
            self._arrived.put(error)

    def _take(self) -> None:
        if isinstance(parcel := self._arrived.get(), Exception):
            raise parcel
        start = self.made % self._size
        for name, part in self._prepare({k: v.to(self._machine.device) for k, v in parcel.items()}).items():
            if name not in self.examples:
                self.examples[name] = part.new_empty(self._size, *part.shape[1:])
            self.examples[name][start : start + len(part)] = part
        self.made += len(part)
