"""The stream of training crops. Each is a pure function of the seed, its step and its slot in the batch.

A scene costs more than a training step on one crop of it, so it gives several crops, some steps apart.
Every slot of the batch has scenes of its own. Processes and their workers share out the slots, so no
scene is made twice, and the batches do not depend on how many of either there are.
"""

import atexit
import itertools
import os
import signal
from collections.abc import Generator as Stream
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from mattekit.datasets import Foreground
from mattekit.errors import MattingError
from mattekit.runtime.settings import keep_freed_memory
from mattekit.runtime.threads import set_threads
from mattekit.training.augmentation import Compositor
from mattekit.training.config import Config
from mattekit.training.generator import Generator
from mattekit.training.planes import TRIMAP_PLANE, as_refinement, shuffled, stack_planes

_SOURCE_STREAM: Final = 2
_CROP_STREAM: Final = 3
_PREFETCHED_STEPS: Final = 8


@dataclass(frozen=True)
class _Scene:
    planes: Tensor
    unknown: np.ndarray
    """Flat positions of its unknown pixels."""


class Crops:
    """Crops by step and slot, with the scenes that later steps will need kept in memory."""

    def __init__(self, config: Config, photos: Path, foregrounds: Sequence[Foreground] = ()) -> None:
        self._data, self._seed, self._hints = config.data, config.run.seed, config.network.hints
        self._generator = Generator(photos, self._seed)
        self._compositor = Compositor(foregrounds, photos, self._seed, config.data.photographic_share)
        self._generated_share = config.data.generated_share if foregrounds else 1.0
        self._scenes: dict[int, _Scene] = {}

    def scene_index(self, step: int, slot: int) -> int:
        """A slot takes turns among `reuse` scenes, `spread` apart, and all move on by one after each round."""
        data = self._data
        spread = max(data.window // (data.batch * data.reuse), 1)
        rounds, turn = divmod(step, data.reuse)
        return (rounds + turn * spread) * data.batch + slot

    def crop(self, step: int, slot: int) -> Tensor:
        """A stack of planes around an unknown pixel."""
        index, size, side = self.scene_index(step, slot), self._data.scene_size, self._data.crop_size
        scene = self._scenes.pop(index, None) or self._scene(index)
        if step % self._data.reuse:  # turn 0 is a scene's last
            self._scenes[index] = scene
        rng = np.random.default_rng([self._seed, step, _CROP_STREAM, slot])
        centre = divmod(int(rng.choice(scene.unknown)) if len(scene.unknown) else 0, size)
        top, left = (min(max(middle - side // 2, 0), size - side) for middle in centre)
        planes = shuffled(scene.planes[:, top : top + side, left : left + side], rng)
        return (
            as_refinement(planes, rng) if self._hints and rng.random() < self._data.refining_share else planes
        )

    def _scene(self, index: int) -> _Scene:
        generated = (
            np.random.default_rng([self._seed, index, _SOURCE_STREAM]).random() < self._generated_share
        )
        sample = (self._generator if generated else self._compositor).sample(index, self._data.scene_size)
        contrast = np.abs(sample.foreground - sample.background) @ np.full(3, 1 / 3, np.float32)
        planes = stack_planes(sample.colours, sample.trimap, sample.alpha, contrast, hints=self._hints)
        return _Scene(planes, np.flatnonzero(planes[TRIMAP_PLANE] == 0.5).astype(np.int32))


class _Parts(IterableDataset):
    """Each worker's part of every batch."""

    def __init__(self, crops: Crops, first_step: int, slots: range) -> None:
        self._crops, self._first_step, self._slots = crops, first_step, slots

    def __iter__(self) -> Iterator[Tensor | MattingError]:
        slots, worker = self._slots, get_worker_info()
        if worker is not None:
            start, stop = (len(slots) * edge // worker.num_workers for edge in (worker.id, worker.id + 1))
            slots = slots[start:stop]
        try:
            for step in itertools.count(self._first_step):
                yield torch.stack([self._crops.crop(step, slot) for slot in slots])
        except MattingError as error:  # raised here, it would reach the user with a traceback in its message
            yield error


def _prepare_worker(_: int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the trainer hears these too, saves, and ends its workers
        signal.signal(number, signal.SIG_IGN)
    set_threads(1)
    keep_freed_memory()
    # A queue's thread may still be inside torch, which aborts if Python's shutdown ends that thread.
    atexit.register(os._exit, 0)


def batches(crops: Crops, first_step: int, slots: range, workers: int) -> Stream[Tensor, None, None]:
    """These slots' planes for every step from `first_step` on. Closing the stream ends its workers."""
    workers = min(workers, len(slots))
    parts = iter(
        DataLoader(
            _Parts(crops, first_step, slots),
            batch_size=None,
            num_workers=workers,
            multiprocessing_context="spawn" if workers else None,  # libvips does not survive a fork
            prefetch_factor=_PREFETCHED_STEPS if workers else None,
            worker_init_fn=_prepare_worker,
        )
    )
    while True:
        batch = []
        for part in itertools.islice(parts, max(workers, 1)):
            if isinstance(part, MattingError):
                raise part
            batch.append(part)
        yield torch.cat(batch)
