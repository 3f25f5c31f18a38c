"""An endless set of rendered objects. Each is a pure function of the photographs, the seed and its index."""

from pathlib import Path

import numpy as np

from mattekit.training.generator.photos import Photos
from mattekit.training.generator.stage import Stage
from mattekit.training.rendering.files import Render, write_render
from mattekit.training.rendering.glassware import bag, bulb, case, lumps, spectacles, vessel
from mattekit.training.rendering.room import Room
from mattekit.training.rendering.surfaces import rotation
from mattekit.training.rendering.tracer import Camera, trace
from mattekit.training.rendering.tresses import head
from mattekit.training.rendering.wirework import net, seed_head, sieve, wheel

_STREAM = 4  # keeps these random numbers apart from the other sources'
_CLEAR = {vessel: 44, bulb: 5, bag: 6, case: 3, lumps: 3, spectacles: 3}
_OPEN = {head: 16, sieve: 6, net: 6, wheel: 4, seed_head: 3}


def render(photos: Photos, seed: int, index: int, size: int) -> tuple[str, Render]:
    """An object's kind, and its picture, about `size` pixels along the longer side."""
    stage = Stage(np.random.default_rng([seed, index, _STREAM]), photos, 64)
    make = stage.choose(_CLEAR | _OPEN)
    if make is head:  # its ribbons face the camera already
        pose = rotation(0, 0, stage.uniform(-0.3, 0.3))
    elif make in (vessel, bulb, case):
        pose = rotation(stage.uniform(-0.1, 0.75), stage.uniform(-0.7, 0.7), 0)
    else:
        pose = rotation(stage.uniform(-0.9, 0.9), stage.uniform(-0.7, 0.7), stage.uniform(-0.5, 0.5))
    # A ray through glass becomes twenty, and wires are finer than glass's rims.
    side, shrink = (size, 1.25) if make in _CLEAR else (1.25 * size, 2.0)
    camera = Camera(
        stage.spread(4, 12), stage.spread(1.05, 4), stage.uniform(0.35, 0.85), round(side * shrink), shrink
    )
    return make.__name__, trace(make(stage), pose, Room(stage), camera)


def write_object(photos: Photos, seed: int, index: int, size: int, folder: Path) -> None:
    """One that is there already is left, so that a run can be resumed."""
    if not any(folder.glob(f"{seed}-{index:06d}-*.npz")):
        kind, rendered = render(photos, seed, index, size)
        write_render(folder / f"{seed}-{index:06d}-{kind}.npz", rendered)
