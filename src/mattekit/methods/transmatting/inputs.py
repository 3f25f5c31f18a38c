"""What a network is shown of a picture. It is worked out 4×4 bricks at a time, and only where it is asked for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mattekit.methods.transmatting.deferring import Deference
from mattekit.methods.transmatting.hints import (
    HINT_CHANNELS,
    MATTE_CHANNEL,
    REFINING_CHANNEL,
    Surroundings,
    colours_of,
    pamm_matte,
    with_guess,
)
from mattekit.methods.transmatting.tiling import cropped
from mattekit.runtime.lanes import BRICK
from mattekit.runtime.threads import side_by_side
from mattekit.solvers.stencil import brick_pixels, cells_of
from mattekit.types import Alpha, Colours, Floats, Mask, Trimap


@dataclass(frozen=True)
class _Hints:
    first: Alpha
    refining: bool
    surroundings: Surroundings
    deference: Deference | None


@dataclass(frozen=True)
class Inputs:
    """A part of the picture starts on a multiple of 4, and may overhang."""

    colours: Colours
    trimap: Trimap
    hints: _Hints | None = None

    @classmethod
    def hinted(
        cls,
        colours: Colours,
        trimap: Trimap,
        coarse: Alpha | None = None,
        plate: Colours | None = None,
        *,
        defers: bool = False,
    ) -> Self:
        """The first matte is `coarse`, or else PAMM's. With `defers`, it stands where it is the better one."""
        guess = with_guess(trimap)

        def first() -> Alpha:
            return pamm_matte(colours, guess.trimap) if coarse is None else coarse

        def survey() -> tuple[Surroundings, Deference | None]:
            surroundings = Surroundings(colours, trimap, guess, plate)
            return surroundings, Deference(colours, surroundings) if defers else None

        matte, surveyed = side_by_side(first, survey)
        return cls(colours, trimap, _Hints(matte, coarse is not None, *surveyed))

    def labels(self, rows: slice, columns: slice) -> Floats:
        """The trimap as 0, ½ and 1."""
        part = cropped(self.trimap, rows, columns)
        return ((part >> 7) + (part & 1)) * np.float32(0.5)

    def bricks(self, rows: slice, columns: slice, wanted: Mask) -> Floats:
        """The colours and any hints of a part's `wanted` bricks, in raster order: channels × bricks × LANES."""
        bricks = cells_of(wanted) + np.array([rows.start, columns.start], np.int32) // BRICK
        pixels = brick_pixels(bricks, self.trimap.shape)
        image = colours_of(self.colours, pixels)
        if self.hints is None:
            return image
        planes = np.empty((3 + HINT_CHANNELS, *pixels.shape), np.float32)
        planes[:3], hints = image, planes[3:]
        self.hints.surroundings.describe(image, bricks, pixels, hints)
        hints[MATTE_CHANNEL], hints[REFINING_CHANNEL] = self.hints.first.take(pixels), self.hints.refining
        return planes

    def planes(self, rows: slice, columns: slice) -> Floats:
        """The same of a whole part: channels × H × W."""
        height, width = rows.stop - rows.start, columns.stop - columns.start
        down, across = -(-height // BRICK), -(-width // BRICK)
        bricks = self.bricks(rows, columns, np.ones((down, across), bool))
        planes = bricks.reshape(-1, down, across, BRICK, BRICK).swapaxes(2, 3)
        return np.ascontiguousarray(planes.reshape(-1, down * BRICK, across * BRICK)[:, :height, :width])

    def settled(self, own: Alpha, rows: slice, columns: slice) -> Alpha:
        """The network's matte of a part, after it has given way to the first one."""
        if self.hints is None or self.hints.deference is None:
            return own
        return self.hints.deference.blend(own, self.hints.first, rows, columns)


def compute_hints(colours: Colours, trimap: Trimap, plate: Colours | None = None) -> Floats:
    """A whole picture's hints for a first pass: HINT_CHANNELS × H × W."""
    height, width = trimap.shape
    return Inputs.hinted(colours, trimap, plate=plate).planes(slice(0, height), slice(0, width))[3:]
