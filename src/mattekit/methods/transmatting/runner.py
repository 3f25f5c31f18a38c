"""Run an exported network over a picture of any size, in bounded memory and only near unknown pixels."""

import math
import os
from dataclasses import dataclass

import numpy as np

from mattekit.errors import InputError
from mattekit.methods.transmatting.deferring import Deference
from mattekit.methods.transmatting.hints import Surroundings, input_planes, pamm_matte
from mattekit.methods.transmatting.model_file import Model, open_model
from mattekit.methods.transmatting.tiling import blend_tiles, is_narrow, plan_tiles
from mattekit.runtime.threads import thread_count
from mattekit.types import UNKNOWN, Alpha, Colours, Floats, Trimap

_CONTEXT_TILES = 4  # pooled once, for all tiles to share
_DIMMEST = 0.5  # the level to which a dark unknown region's highlights are raised
_MOST_GAIN = 8  # beyond which it would be mostly noise
_MOST_PIXELS, _OVERHEAD = 608**2, 4000  # of a tile; what starting one costs
_MOST_AT_ONCE = 4  # tiles, so that memory does not grow with the cores


@dataclass(frozen=True)
class Runner:
    """Runs the model in a file.

    Attributes:
        defers: whether PAMM's matte stands where it is the better one.
    """

    weights: str | os.PathLike[str]
    device: str
    defers: bool = False

    def model(self, threads: int | None = None) -> Model:
        return open_model(self.weights, self.device, threads or thread_count())

    def matte(
        self, colours: Colours, trimap: Trimap, coarse: Alpha | None = None, plate: Colours | None = None
    ) -> Alpha:
        """One pass at the picture's own size. It corrects `coarse`, its own enlarged matte, or else PAMM's."""
        if (trimap == UNKNOWN).all():
            raise InputError(
                "the trimap is all unknown: mark some background in black or foreground in white"
            )
        level = _level(colours, trimap)
        # Wide hair and glass gain from context, as does a network that pools over everything. A GPU has time to spare.
        lean = self.device == "cpu" and not self.model().metadata.pools_globally and is_narrow(trimap)
        margin, overhead = (8, _OVERHEAD) if lean else (32, math.inf)
        tiles = plan_tiles(trimap, most=_MOST_PIXELS, margin=margin, overhead=overhead)
        if level != 1:
            colours, plate = colours / level, None if plate is None else plate / level
        # Tiles side by side use cores better than threads within a tile do.
        at_once = min(thread_count(), _MOST_AT_ONCE) if len(tiles) > 1 and self.device == "cpu" else 1
        model = self.model(thread_count() // at_once)
        if model.metadata.takes_hints:
            surroundings = Surroundings(colours, trimap, plate)
            first = pamm_matte(colours, surroundings.completed) if coarse is None else coarse

        def run(rows: slice, columns: slice, context: Floats | None) -> tuple[Floats, Floats]:
            image, labels = input_planes(colours, trimap, rows, columns)
            hints = None
            if model.metadata.takes_hints:
                hints = surroundings.hints(image, labels, first, coarse is not None, rows, columns)[None]
            return model.run(image[None], labels[None], hints, context=context)

        context = None
        if len(tiles) > 1 and model.metadata.pools_globally:
            sample = tiles[:: -(-len(tiles) // _CONTEXT_TILES)]
            context = np.mean([run(down.seen, across.seen, None)[1] for down, across in sample], axis=0)
        deference = None
        if self.defers and model.metadata.takes_hints and coarse is None and plate is None:
            deference = Deference(colours, surroundings)

        def matte(rows: slice, columns: slice) -> Alpha:
            own = run(rows, columns, context)[0][0, 0]
            return deference.blend(own, first, rows, columns) if deference else own

        return blend_tiles(trimap, tiles, matte, at_once)


def _level(colours: Colours, trimap: Trimap) -> np.float32:
    """The network learnt from fairly exposed colours in 0..1. Dividing others by this keeps their matte."""
    step = max(trimap.size // 50_000, 1) | 1
    sample = colours.reshape(-1, 3)[::step][trimap.ravel()[::step] == UNKNOWN]
    bright = float(np.quantile(sample, 0.98)) if sample.size else 1.0
    return np.float32(bright if bright > 1 else np.clip(bright / _DIMMEST, 1 / _MOST_GAIN, 1))
