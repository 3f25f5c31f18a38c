"""Cut-outs made for looking at: part of a picture, at no more pixels than the screen shows."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from mattekit.guides import Selection
from mattekit.imaging.filters import erode
from mattekit.imaging.resampling import resize
from mattekit.imaging.trimaps import scale_trimap
from mattekit.io import Picture, encode_picture
from mattekit.job import Job
from mattekit.methods.base import Method
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Floats, Trimap

PREVIEW_PIXELS: Final = (160_000, 100_000, 64_000)
"""A preview has the largest of these sizes whose unknown pixels are no more than the smallest."""
EXACT_PIXELS: Final = 1_500_000
"""Up to here, detail is the whole picture at full size: the very pixels of the export."""
MOST_PIXELS: Final = 8_000_000
_MARGIN: Final = 96
"""Context solved around a view, in the pixels of that solve. It also lets a short pan do without a new one."""
_SURE: Final = 0.02


class Region(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    def shape_at(self, scale: float, most_pixels: int) -> tuple[int, int]:
        scale = min(scale, 1, math.sqrt(most_pixels / self.area))
        return math.ceil((self.bottom - self.top) * scale), math.ceil((self.right - self.left) * scale)

    def grown(self, margin: int, bounds: "Region") -> "Region":
        return Region(
            max(self.left - margin, bounds.left),
            max(self.top - margin, bounds.top),
            min(self.right + margin, bounds.right),
            min(self.bottom + margin, bounds.bottom),
        )


class Layer(NamedTuple):
    """Pixels, and the part of the picture that they stand for."""

    pixels: Floats
    region: Region


class Views:
    """The views of one picture."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.whole = Region(0, 0, picture.colours.shape[1], picture.colours.shape[0])
        self._previews = [self._resized(self.whole, self.whole.shape_at(1, size)) for size in PREVIEW_PIXELS]
        self._part = functools.lru_cache(1)(self._resized)  # strokes usually come in one view

    def photo(self, region: Region, scale: float) -> Layer:
        part = self._resized(region, region.shape_at(scale, MOST_PIXELS))
        return Layer(part.colours if part.alpha is None else np.dstack([part.colours, part.alpha]), region)

    def preview(self, trimap: Trimap, method: Method) -> Layer:
        """The whole cut-out, small enough to follow each stroke."""
        for small in self._previews:
            guide = scale_trimap(trimap, *small.colours.shape[:2])
            if np.count_nonzero(guide == UNKNOWN) <= PREVIEW_PIXELS[-1]:
                break
        return Layer(_cut_out(small, guide, method), self.whole)

    def detail(self, trimap: Trimap, method: Method, view: Region, scale: float) -> Layer:
        """The cut-out of at least `view`, with `scale` pixels to each of the picture's."""
        if self.whole.area <= EXACT_PIXELS:
            return Layer(_cut_out(self.picture, trimap, method), self.whole)
        coarse = None
        for region in self._regions_around(view, math.ceil(_MARGIN / scale)):
            guide = scale_trimap(trimap[region.slices], *region.shape_at(scale, MOST_PIXELS))
            if region == self.whole or not (guide == UNKNOWN).any():
                break
            if coarse is None:
                coarse = self.preview(trimap, method).pixels[..., 3]
            self._anchor(guide, region, coarse)
            if _known_labels(guide) >= _known_labels(trimap):
                break
        return Layer(_cut_out(self._part(region, guide.shape), guide, method), region)

    def encode(self, layer: Layer) -> bytes:
        return encode_picture(layer.pixels, "png", like=self.picture, depth=8)

    def _regions_around(self, view: Region, margin: int) -> Iterator[Region]:
        """Ever wider, since a matte needs to see both what is kept and what is removed."""
        while (region := view.grown(margin, self.whole)) != self.whole:
            yield region
            margin *= 3
        yield self.whole

    def _anchor(self, guide: Trimap, region: Region, coarse: Floats) -> None:
        """Where the region cuts through the unknown, make known what the whole picture's matte is sure of."""
        y = np.linspace(region.top, region.bottom - 1, guide.shape[0]) / self.whole.bottom
        x = np.linspace(region.left, region.right - 1, guide.shape[1]) / self.whole.right
        under = np.ix_((y * coarse.shape[0]).astype(int), (x * coarse.shape[1]).astype(int))
        rim, edges = _MARGIN // 8, np.zeros(guide.shape, bool)
        cuts = edges[:, :rim], edges[:rim], edges[:, -rim:], edges[-rim:]
        for cut, side, limit in zip(cuts, region, self.whole, strict=True):
            cut |= side != limit
        edges &= guide == UNKNOWN
        for label, sure in ((BACKGROUND, coarse < _SURE), (FOREGROUND, coarse > 1 - _SURE)):
            guide[edges & erode(sure, 2)[under]] = label  # a coarse pixel beside an edge may hold part of it

    def _resized(self, region: Region, shape: tuple[int, int]) -> Picture:
        colours, alpha = self.picture.colours, self.picture.alpha
        return dataclasses.replace(
            self.picture,
            colours=resize(colours[region.slices], *shape),
            alpha=None if alpha is None else resize(alpha[region.slices], *shape),
        )


def _known_labels(trimap: Trimap) -> set[int]:
    return {int(trimap.min()), int(trimap.max())} - {UNKNOWN}


def _cut_out(picture: Picture, trimap: Trimap, method: Method) -> Floats:
    return Job.of(Selection(trimap), method).cutout(picture)
