"""The stream of training crops. Each is a pure function of the seed, its step and its slot in the batch.

A scene costs more than a training step on one crop of it, so it gives several crops, some steps apart.
Every slot of the batch has scenes of its own. Processes and their workers share out the slots, so no
scene is made twice, and the batches do not depend on how many of either there are.
"""

import itertools
from collections.abc import Generator as Stream
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from mattekit.errors import MattingError
from mattekit.training.config import Config
from mattekit.training.planes import TRIMAP_PLANE, as_refinement, shuffled, stack_planes
from mattekit.training.sources import Sources
from mattekit.training.workers import made_by_workers
from mattekit.types import BACKGROUND, FOREGROUND

_SOURCE_STREAM: Final = 2
_CROP_STREAM: Final = 3
_PREFETCHED_STEPS: Final = 8
UPRIGHT: Final = 0.45  # of a natural scene's crops keep their colours and their way up


@dataclass(frozen=True)
class Scene:
    planes: Tensor
    unknown: np.ndarray
    """Flat positions of its unknown pixels."""
    natural: bool
    sheer: bool


class Crops:
    """Crops by step and slot, with the scenes that later steps will need kept in memory."""

    def __init__(self, config: Config, sources: Sources) -> None:
        self._data, self._seed, self._hints = config.data, config.run.seed, config.network.hints
        self._sources, self._plates = sources, config.network.plates
        self._scenes: dict[int, Scene] = {}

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
        planes = scene.planes[:, top : top + side, left : left + side]
        planes = planes.flip(2) if scene.natural and rng.random() < UPRIGHT else shuffled(planes, rng)
        return self._perhaps_refining(planes, scene, rng)

    def whole(self, index: int) -> Scene:
        """A scene that all its crops are cut from as it is."""
        scene, rng = self._scene(index), np.random.default_rng([self._seed, index, _CROP_STREAM])
        return replace(scene, planes=self._perhaps_refining(scene.planes, scene, rng))

    def _perhaps_refining(self, planes: Tensor, scene: Scene, rng: np.random.Generator) -> Tensor:
        share = max(self._data.refining_share, self._data.sheer_refining_share * scene.sheer)
        return (
            as_refinement(planes, rng, sheer=scene.sheer) if self._hints and rng.random() < share else planes
        )

    def _scene(self, index: int) -> Scene:
        rng = np.random.default_rng([self._seed, index, _SOURCE_STREAM])
        source = self._sources.choose(rng)
        sample = source.sample(index, self._data.scene_size)
        contrast = np.abs(sample.foreground - sample.background) @ np.full(3, 1 / 3, np.float32)
        plate = None
        if self._plates and sample.plate is not None and rng.random() < self._data.plate_share:
            plate = np.where((sample.trimap == BACKGROUND)[..., None], sample.colours, sample.plate)
        planes = stack_planes(
            sample.colours,
            sample.trimap,
            sample.alpha,
            contrast,
            hints=self._hints,
            trust=sample.trust,
            plate=plate,
        )
        unknown = np.flatnonzero(planes[TRIMAP_PLANE] == 0.5).astype(np.int32)
        return Scene(planes, unknown, source.natural, sample.sheer or sample.trimap.max() != FOREGROUND)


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


def batches(crops: Crops, first_step: int, slots: range, workers: int) -> Stream[Tensor, None, None]:
    """These slots' planes for every step from `first_step` on. Closing the stream ends its workers."""
    workers = min(workers, len(slots))
    parts = made_by_workers(_Parts(crops, first_step, slots), workers, _PREFETCHED_STEPS)
    while True:
        batch = []
        for part in itertools.islice(parts, max(workers, 1)):
            if isinstance(part, MattingError):
                raise part
            batch.append(part)
        yield torch.cat(batch)
