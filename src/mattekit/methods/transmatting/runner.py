"""Run an exported network over a picture of any size, in bounded memory and only near unknown pixels."""

import os
from dataclasses import dataclass

import numpy as np

from mattekit.errors import InputError
from mattekit.methods.transmatting.inputs import Inputs
from mattekit.methods.transmatting.model_file import Model, open_model
from mattekit.methods.transmatting.sparse.model import SparseModel, open_sparse
from mattekit.methods.transmatting.tiling import blend_tiles, plan_tiles
from mattekit.runtime.threads import thread_count
from mattekit.types import UNKNOWN, Alpha, Colours, Trimap

_CONTEXT_TILES = 4  # pooled once, for all tiles to share
_DIMMEST = 0.5  # the level to which a dark unknown region's highlights are raised
_MOST_GAIN = 8  # beyond which it would be mostly noise
_FLATTEST, _MOST_STRETCH = 0.6, 3  # the range to which a solid subject's faint edge is stretched, and how far
_MOST_STRETCHED = 64_000_000  # pixels; a copy of more would raise the peak of memory too far
_MOST_PIXELS, _MARGIN = 608**2, 32  # of a tile
_MOST_AT_ONCE = 4  # tiles, so that memory does not grow with the cores


@dataclass(frozen=True)
class Runner:
    """Runs the model in a file.

    Attributes:
        opaque: whether the subject is hair or something solid, and not glass or smoke.
    """

    weights: str | os.PathLike[str]
    device: str
    opaque: bool = False

    def model(self, threads: int | None = None) -> Model | SparseModel:
        sparse = open_sparse(self.weights) if self.device == "cpu" else None
        return sparse or open_model(self.weights, self.device, threads or thread_count())

    def matte(
        self,
        colours: Colours,
        trimap: Trimap,
        coarse: Alpha | None = None,
        plate: Colours | None = None,
        *,
        defers: bool = False,
    ) -> Alpha:
        """One pass at the picture's own size. It corrects `coarse`, its own enlarged matte, or else PAMM's.

        With `defers`, PAMM's stands where it is the better one.
        """
        if (trimap == UNKNOWN).all():
            raise InputError(
                "the trimap is all unknown: mark some background in black or foreground in white"
            )
        tiles = plan_tiles(trimap, most=_MOST_PIXELS, margin=_MARGIN)
        black, white = levels(colours, trimap, stretches=self.opaque and trimap.size <= _MOST_STRETCHED)
        if (black, white) != (0, 1):
            colours, plate = (
                (colours - black) / (white - black),
                None if plate is None else (plate - black) / (white - black),
            )
        # Tiles side by side use cores better than threads within a tile do.
        at_once = min(thread_count(), _MOST_AT_ONCE) if len(tiles) > 1 and self.device == "cpu" else 1
        model = self.model(thread_count() // at_once)
        if model.metadata.takes_hints:
            inputs = Inputs.hinted(colours, trimap, coarse, plate, defers=defers and plate is None)
        else:
            inputs = Inputs(colours, trimap)

        context = None
        if len(tiles) > 1 and model.metadata.pools_globally:
            sample = tiles[:: -(-len(tiles) // _CONTEXT_TILES)]
            context = np.mean(
                [model.matte(inputs, down.seen, across.seen)[1] for down, across in sample], axis=0
            )

        def matte(rows: slice, columns: slice) -> Alpha:
            return inputs.settled(model.matte(inputs, rows, columns, context)[0], rows, columns)

        return blend_tiles(trimap, tiles, matte, at_once)


def levels(colours: Colours, trimap: Trimap, *, stretches: bool) -> tuple[float, float]:
    """The colours to show as black and as white, which leaves the matte as it is.

    The network learnt from fairly exposed pictures of fair contrast. Glass is judged by its own contrast, so only a
    solid subject `stretches`.
    """
    step = max(trimap.size // 50_000, 1) | 1
    sample = colours.reshape(-1, 3)[::step][trimap.ravel()[::step] == UNKNOWN]
    dark, bright = np.quantile(sample, [0.02, 0.98]).tolist() if sample.size else (0.0, 1.0)
    white = bright if bright > 1 else min(max(bright / _DIMMEST, 1 / _MOST_GAIN), 1)
    span = max((bright - dark) / _FLATTEST, white / _MOST_STRETCH)
    if not stretches or span >= white:
        return 0, white
    black = min(max((dark + bright - span) / 2, 0), white - span)
    return black, black + span
