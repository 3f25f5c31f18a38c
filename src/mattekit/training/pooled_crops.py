"""Batches that are cut, flipped and shuffled on the device, from a pool of scenes."""

import logging
from collections.abc import Generator as Stream
from contextlib import closing
from functools import partial
from typing import Final

import torch
from torch import Tensor

from mattekit.training.config import Config
from mattekit.training.data import UPRIGHT, Crops
from mattekit.training.machine import Machine
from mattekit.training.planes import colour_orders
from mattekit.training.pool import Examples, Maker, Pool

_CENTRES: Final = 64  # unknown pixels that are kept of each scene
_SCENES_APART: Final = 1 << 20  # between the first scenes of two steps or processes, so that none comes twice


def pooled_batches(
    crops: Crops, config: Config, first_step: int, machine: Machine
) -> Stream[Tensor, None, None]:
    """Closing the stream ends its workers."""
    first = (first_step * machine.processes + machine.rank) * _SCENES_APART
    with closing(Pool(partial(_maker, crops), config.data.pool, machine, first=first, parcel=2)) as pool:
        try:
            while True:
                places = pool.draw(len(machine.slots(config.data.batch)))
                yield cut(pool.examples, places, config.data.crop_size)
        finally:
            logging.getLogger("mattekit").info(f"{pool.made} scenes were drawn")


def _maker(crops: Crops) -> Maker:
    def make(index: int) -> Examples:
        scene = crops.whole(index)
        unknown = torch.from_numpy(scene.unknown) if len(scene.unknown) else torch.zeros(1, dtype=torch.int32)
        return {
            "planes": scene.planes.permute(1, 2, 0),
            "centres": unknown[torch.linspace(0, len(unknown) - 1, _CENTRES).long()],
            "natural": torch.tensor(scene.natural),
        }

    return make


def cut(scenes: Examples, places: Tensor, side: int) -> Tensor:
    """What `Crops.crop` does, for a batch at once."""
    planes, count, device = scenes["planes"], len(places), places.device
    size, depth = planes.shape[2:]
    centres = scenes["centres"][places, torch.randint(_CENTRES, (count,), device=device)]
    chances = torch.rand(4, count, 1, device=device)
    shuffles = ~scenes["natural"][places, None] | (chances[0] >= UPRIGHT)
    steps = torch.arange(side, device=device)
    rows, columns = (
        (middle[:, None] - side // 2).clamp(0, size - side) + torch.where(flips, side - 1 - steps, steps)
        for middle, flips in (
            (centres // size, shuffles & (chances[1] < 0.5)),
            (centres % size, chances[2] < 0.5),
        )
    )
    pixels = (places[:, None, None] * size + rows[:, :, None]) * size + columns[:, None]
    pixels = torch.where((shuffles & (chances[3] < 0.5))[..., None], pixels.transpose(1, 2), pixels)
    orders = colour_orders(depth, device)[torch.randint(6, (count,), device=device) * shuffles[:, 0]]
    return planes.view(-1)[pixels[..., None] * depth + orders[:, None, None]].permute(0, 3, 1, 2)
