"""Scoring the network on whole pictures while it trains."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

import torch
from torch import Tensor

from mattekit import metrics
from mattekit.datasets import open_dataset
from mattekit.methods.transmatting.network.model import Network, finished
from mattekit.training.machine import Machine
from mattekit.training.planes import Minibatch, as_batch, stack_planes
from mattekit.types import Alpha

_CACHE_BYTES: Final = 2 << 30


def predict(network: Network, batch: Minibatch, machine: Machine) -> Tensor:
    with torch.no_grad(), machine.autocast():
        return finished(network(batch.image, batch.trimap, batch.hints).unclipped, batch.trimap)


class ValidationSet:
    """A data set named as `FOLDER` or `FOLDER:TRIMAP_SET`. Processes share out its pictures."""

    def __init__(self, source: str, machine: Machine, *, hints: bool) -> None:
        folder, _, trimap_set = source.rpartition(":")
        if not folder or Path(source).exists() or not Path(folder).is_dir():
            folder, trimap_set = source, ""
        self.name = Path(folder).resolve().name + (trimap_set and f":{trimap_set}")
        self._examples = open_dataset(folder, trimap_set or None)
        self._machine, self._hints = machine, hints
        self._cache: dict[int, Tensor] = {}
        next(self._batches(), None)  # a set that cannot be loaded should fail now, not hours into the run

    def sad(self, network: Network) -> float:
        """The mean SAD over the unknown pixels. Every process must call it."""
        total = sum((metrics.sad(*mattes) for mattes in self.mattes(network)), 0.0)
        return float(self._machine.total(torch.tensor(total))) / len(self._examples)

    def mattes(self, network: Network) -> Iterator[list[Alpha]]:
        """The network's matte, the true matte and the trimap of each of this process's pictures."""
        for batch in self._batches():
            planes = (predict(network, batch, self._machine), batch.alpha, batch.trimap)
            yield [plane[0, 0].cpu().numpy() for plane in planes]

    def _batches(self) -> Iterator[Minibatch]:
        for index in range(self._machine.rank, len(self._examples), self._machine.processes):
            planes = self._cache.get(index)
            if planes is None:
                scene = self._examples[index].load()
                planes = stack_planes(
                    scene.colours, scene.trimap, scene.alpha, 0 * scene.alpha, hints=self._hints
                )
                if planes.nbytes + sum(kept.nbytes for kept in self._cache.values()) <= _CACHE_BYTES:
                    self._cache[index] = planes
            yield as_batch(planes[None].to(self._machine.device))
