"""A guide as it was saved, and how it is fitted to its picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.guides.turning import fits_stored_pixels
from mattekit.imaging.trimaps import scale_trimap
from mattekit.io import Picture, Source, read_samples
from mattekit.io.picture import name_of
from mattekit.io.samples import to_depth, upright
from mattekit.notices import notify
from mattekit.types import Trimap

Bytes = NDArray[np.uint8]

COLOURFUL = 48
"""The spread of a pixel's channels, out of 255, beyond which it was not meant to be grey."""


@dataclass(frozen=True, eq=False)
class Canvas:
    """A guide's pixels.

    Attributes:
        paint: H×W×1 or H×W×3, in the type that was stored.
        opacity: H×W, or `None` if nothing is transparent.
        name: what messages call it.
    """

    paint: NDArray
    opacity: Bytes | None
    name: str

    @classmethod
    def read(cls, source: Source, name: str, picture: Picture, *, outlines: bool = True) -> Self:
        """Refuses a guide that does not have the picture's proportions, and turns one made on its stored pixels.

        A guide without `outlines`, such as a few strokes, shows which way up it is only by its proportions.
        """
        samples, name = read_samples(source, name), name_of(source, name)
        pixels, (rows, columns) = samples.pixels, samples.pixels.shape[:2]
        if samples.orientation == 1 != picture.orientation:
            stored = (columns, rows) if picture.orientation > 4 else (rows, columns)
            if _fits(*stored, picture) and (
                not _fits(rows, columns, picture) or (outlines and fits_stored_pixels(pixels, name, picture))
            ):
                notify(
                    f"{name} was made without the EXIF orientation of {picture.name}, so it was turned to fit"
                )
                pixels = upright(pixels, picture.orientation)
        _check_proportions(pixels.shape[0], pixels.shape[1], name, picture)
        if pixels.shape[2] in (1, 3):
            return cls(pixels, None, name)
        opacity = to_depth(pixels[..., -1], 8)
        return cls(pixels[..., :-1], opacity if opacity.min() < 255 else None, name)

    def tones(self) -> Bytes:
        """The paint in eight bits, which is all that telling regions apart takes."""
        return self.paint if self.paint.dtype == np.uint8 else to_depth(self.paint, 8)

    def main_values(self) -> str:
        """The commonest values, in the form that `labels` takes."""
        step = max(int((self.paint[..., 0].size / 50_000) ** 0.5), 1)
        sample = self.paint[::step, ::step]
        if (sample == sample[..., :1]).all():
            values, counts = np.unique(sample[..., 0], return_counts=True)
            form = "{:g}"
        else:
            values, counts = np.unique(to_depth(sample, 8) @ [1 << 16, 1 << 8, 1], return_counts=True)
            form = "#{:06x}"
        commonest = np.sort(values[np.argsort(-counts, kind="stable")[:5]])
        listed = ", ".join(form.format(value) for value in commonest.tolist())
        return listed + (" and others" if len(values) > len(commonest) else "")


def _fits(rows: int, columns: int, picture: Picture) -> bool:
    """A scaled copy's sides are each rounded by up to a pixel."""
    height, width = picture.colours.shape[:2]
    return abs(rows * width - columns * height) <= min(
        max(height + width, rows + columns), 0.1 * rows * width
    )


def _check_proportions(rows: int, columns: int, name: str, picture: Picture) -> None:
    height, width = picture.colours.shape[:2]
    if not _fits(rows, columns, picture):
        turned = _fits(columns, rows, picture)
        advice = "one of them is turned on its side" if turned else "their proportions must match"
        raise InputError(f"{name} is {columns}×{rows} but {picture.name} is {width}×{height}: {advice}")


def fit_trimap(trimap: Trimap, name: str, picture: Picture) -> Trimap:
    """`scale_trimap` to the picture's size, with a notice."""
    (rows, columns), (height, width) = trimap.shape, picture.colours.shape[:2]
    if (rows, columns) != (height, width):
        notify(f"{name} is {columns}×{rows}, so it was scaled to {width}×{height}")
    return scale_trimap(trimap, height, width)
