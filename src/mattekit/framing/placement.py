"""Where a subject goes on its canvas, and how each layer of its picture follows it there."""

import math
from dataclasses import dataclass

import numpy as np

from mattekit.errors import InputError
from mattekit.framing.options import Framing
from mattekit.imaging.layers import premultiplied, with_alpha
from mattekit.imaging.regions import region_boxes, regions_touching
from mattekit.imaging.resampling import Taps, cubic_taps, resample
from mattekit.io.samples import check_size
from mattekit.runtime.compiler import kernel
from mattekit.types import Alpha, Doubles, Floats

_VISIBLE = 0.02  # of the matte's peak; a fainter haze does not count toward the bounds
_SPECK = 0.005  # of the largest part's total alpha
_FADE = 0.06  # of the canvas's shorter side


@dataclass(frozen=True)
class Span:
    """One direction of a placement. Positions count from the outer edge of the first pixel.

    Attributes:
        source: the picture's length.
        subject: the picture's pixels that the subject spans.
        canvas: the canvas's length.
        scale: pixels of the canvas for each of the picture.
        offset: where on the canvas the picture begins.
    """

    source: int
    subject: slice
    canvas: int
    scale: float
    offset: float

    @property
    def covered(self) -> slice:
        """The canvas's pixels whose centres lie on the picture."""
        ends = self.offset, self.offset + self.scale * self.source
        return slice(*(min(max(math.ceil(end - 0.5), 0), self.canvas) for end in ends))

    @property
    def centres(self) -> Doubles:
        """Where the covered pixels lie among the picture's own, which are at 0, 1, 2 and so on."""
        return (np.arange(self.covered.start, self.covered.stop) + 0.5 - self.offset) / self.scale - 0.5

    @property
    def seen(self) -> slice:
        """The picture's pixels that the covered ones are made from."""
        centres, reach = self.centres, 0 if self.scale == 1 else math.ceil(2 / min(self.scale, 1))
        if not len(centres):
            return slice(0, 1)
        return slice(max(round(centres[0]) - reach, 0), min(round(centres[-1]) + reach + 1, self.source))


@dataclass(frozen=True)
class Placement:
    """A scale and a shift, which every layer of one picture can be put through."""

    rows: Span
    columns: Span

    @property
    def shape(self) -> tuple[int, int]:
        """The canvas's height and width."""
        return self.rows.canvas, self.columns.canvas

    def layer(self, pixels: Floats) -> Floats:
        """A matte, colours, or colours with straight alpha, on the canvas. It is 0 beyond the picture."""
        canvas = np.zeros(self.shape + pixels.shape[2:], np.float32)
        part, covered = pixels[self.rows.seen, self.columns.seen], (self.rows.covered, self.columns.covered)
        if canvas[covered].size:
            canvas[covered] = part if self.rows.scale == 1 else self._resampled(part)
        return canvas

    def cutout(self, rgba: Floats) -> Floats:
        """A cut-out on the canvas, without its specks."""
        return self.layer(with_alpha(rgba[..., :3], self.without_specks(rgba[..., 3])))

    def without_specks(self, alpha: Alpha) -> Alpha:
        """The picture's matte without whatever lies outside the subject's bounds and does not touch them."""
        subject = np.zeros(alpha.shape, bool)
        subject[self.rows.subject, self.columns.subject] = True
        return alpha * regions_touching(alpha > 0, subject)

    def shadow(self, shadow: Alpha) -> Alpha:
        """A shadow on the canvas. It fades out where the picture's edge or the canvas's would cut it off."""
        canvas = self.layer(shadow)
        part = canvas[self.rows.covered, self.columns.covered]
        for lines in (part, part.T):
            inward = np.minimum(np.arange(len(lines)), np.arange(len(lines))[::-1])
            ramp = np.minimum(inward / (_FADE * min(self.shape)), 1).astype(np.float32)
            lines *= (ramp * ramp * (3 - 2 * ramp))[:, None]
        return canvas

    def _resampled(self, part: Floats) -> Floats:
        rows, columns = (
            cubic_taps(span.centres - span.seen.start, 1 / span.scale, span.seen.stop - span.seen.start)
            for span in (self.rows, self.columns)
        )
        ceiling = np.float32(max(part.max(), 1))
        if part.shape[2:] != (4,):
            out = _filtered(part, rows, columns)
            return out.clip(0, ceiling, out=out)
        out = _filtered(premultiplied(part), rows, columns)
        _straighten(out.reshape(-1, 4), ceiling)
        return out


def place(framing: Framing, alpha: Alpha, shadow: Alpha | None, name: str) -> Placement:
    """See `Framing.place`."""
    if not alpha.any():
        raise InputError(f"nothing of {name} is left to frame: its matte is clear everywhere")
    subject = bounds(alpha)
    if framing.size is None:
        kept = subject if shadow is None else bounds(np.maximum(alpha, shadow))
        spans = [_trimmed(*each, framing.margin) for each in zip(alpha.shape, subject, kept, strict=True)]
    else:
        canvas, margin = framing.size[::-1], framing.margin
        scale = min(
            (length - 2 * (margin if margin >= 1 else margin * length)) / (part.stop - part.start)
            for length, part in zip(canvas, subject, strict=True)
        )
        spans = [_centred(*each, scale) for each in zip(alpha.shape, subject, canvas, strict=True)]
    placement = Placement(*spans)
    check_size(*placement.shape, f"the canvas for {name}")
    return placement


def bounds(alpha: Alpha) -> tuple[slice, slice]:
    """The rows and columns that a matte spans, specks and faint haze aside. It must not be clear everywhere."""
    boxes, masses = region_boxes(alpha, _VISIBLE * float(alpha.max()))
    top, left, bottom, right = boxes[masses >= _SPECK * masses.max()].T
    return slice(int(top.min()), int(bottom.max())), slice(int(left.min()), int(right.max()))


def _trimmed(source: int, subject: slice, kept: slice, margin: float) -> Span:
    length = kept.stop - kept.start
    border = round(margin if margin >= 1 else length * margin / (1 - 2 * margin))
    return Span(source, subject, length + 2 * border, 1, border - kept.start)


def _centred(source: int, subject: slice, canvas: int, scale: float) -> Span:
    offset = (canvas - scale * (subject.start + subject.stop)) / 2
    if math.isclose(scale, 1):  # half a pixel off centre is better than a blur
        return Span(source, subject, canvas, 1, round(offset))
    return Span(source, subject, canvas, scale, offset)


def _filtered(pixels: Floats, rows: Taps, columns: Taps) -> Floats:
    """One direction at a time: left in, the first's undershoot would come back as a dot off each corner."""

    def unchanged(length: int) -> Taps:
        return np.arange(length, dtype=np.int32), np.ones((length, 1), np.float32)

    half = resample(pixels, unchanged(len(pixels)), columns)
    return resample(np.maximum(half, 0, out=half), rows, unchanged(half.shape[1]))


@kernel
def _straighten(pixels: Floats, ceiling: np.float32) -> None:
    """Divide colours by alpha, and only then clip the filter's overshoot, which would otherwise tint them."""
    for index in range(len(pixels)):
        alpha = pixels[index, 3]
        for c in range(3):
            pixels[index, c] = min(max(pixels[index, c] / alpha, 0), ceiling) if alpha > 0 else 0
        pixels[index, 3] = min(max(alpha, 0), 1)
