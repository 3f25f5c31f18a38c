"""Trimaps as people save them: any grey, compressed, anti-aliased, on a clear layer, or at another size."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mattekit.errors import InputError
from mattekit.guides.canvas import COLOURFUL, Bytes, Canvas, fit_trimap
from mattekit.guides.labels import labelled_trimap
from mattekit.imaging.filters import channel_range, count_around, dilate, erode
from mattekit.imaging.trimaps import trimap_of
from mattekit.io import Picture, Source
from mattekit.messages import Keyword
from mattekit.notices import notify
from mattekit.types import UNKNOWN, Mask, Trimap

_BLACK, _WHITE = 20, 235  # the lightest black and the darkest white; video's are 16 and 235
_DARK = 64  # with nothing darker beside it, a grey under this may be a black that was raised
_NOISE = 6  # how far compression moves the pixels of a flat region


def read_trimap(
    source: Source, picture: Picture, labels: str | Sequence[Any] | None = None, transparent: bool = False
) -> Trimap:
    """A new trimap of the picture's size."""
    canvas = Canvas.read(source, "the trimap", picture)
    if labels is None:
        trimap = _classify(greys := _greys(canvas), canvas)
    else:
        greys = trimap = labelled_trimap(canvas, labels)
    if not transparent and not (trimap == UNKNOWN).any():
        notify(
            f"{canvas.name} has no unknown region, so it is the matte as it stands: to refine a mask, use ",
            Keyword("mask"),
        )
    elif not transparent and _looks_like_a_mask(greys):
        notify(f"{canvas.name} has hardly any flat grey at its edge: if it is a mask, use ", Keyword("mask"))
    return fit_trimap(trimap, canvas.name, picture)


def _looks_like_a_mask(greys: Bytes) -> bool:
    """A trimap has one or two greys between its black and its white. A mask has none, or all of them."""
    rows = greys[:: greys.size // 250_000 + 1]
    sides = (rows > 255 - 2 * _BLACK).view(np.int8) - (rows < 2 * _BLACK).view(np.int8)
    counts = np.bincount(rows[sides == 0], minlength=256)[2 * _BLACK : 255 - 2 * _BLACK]
    peaks, steps = np.convolve(counts, np.ones(2 * _NOISE + 1), "same"), np.abs(np.diff(sides))
    abrupt = np.count_nonzero(steps == 2) > 2 * np.count_nonzero(steps == 1)
    return bool((peaks.max() < 0.4 * counts.sum() and np.count_nonzero(counts) > 32) or abrupt)


def _ambiguous(canvas: Canvas) -> InputError:
    return InputError(
        f"{canvas.name} holds {canvas.main_values()}, not black, grey and white: say which is which with ",
        Keyword("labels", "BACKGROUND,UNKNOWN,FOREGROUND"),
        ", or give a mask or a cut-out as ",
        Keyword("mask"),
    )


def _greys(canvas: Canvas) -> Bytes:
    """One channel, in which colour and transparency have become what they stand for."""
    tones = canvas.tones()
    lowest, greys = channel_range(tones)
    painted = np.True_ if canvas.opacity is None else canvas.opacity > 127
    if tones.shape[2] > 1 and (coloured := (greys - lowest > COLOURFUL) & painted).any():
        if not _marks_unknown(tones, coloured, (greys <= _BLACK) & painted, (lowest >= _WHITE) & painted):
            raise _ambiguous(canvas)
        greys = np.where(coloured, np.uint8(UNKNOWN), greys)
    elif _lost_in_eight_bits(canvas.paint, greys):
        raise _ambiguous(canvas)
    return greys if canvas.opacity is None else _fill_clear(greys, canvas.opacity, canvas.name)


def _lost_in_eight_bits(paint: np.ndarray, greys: Bytes) -> bool:
    """Whether these are labels such as 0, 1 and 2, which 16 bits show as all black and floats as white."""
    if paint.dtype.kind == "f":
        return bool(paint.max() > 1.5)
    return bool(paint.dtype != np.uint8 and not greys.any() and paint.any())


def _marks_unknown(tones: Bytes, coloured: Mask, black: Mask, white: Mask) -> bool:
    """Whether there is one flat colour beside black and white, which leaves it only one meaning."""
    if min(black.mean(), white.mean()) < 0.002:
        return False
    sample = tones[coloured][:: np.count_nonzero(coloured) // 10_000 + 1].astype(np.float32)
    typical = np.median(sample, axis=0)
    flat = np.abs(sample - typical).max(axis=1) <= 3 * _NOISE
    hues, hue = sample - sample.mean(axis=1, keepdims=True), typical - typical.mean()
    same_hue = hues @ hue > 0.9 * np.linalg.norm(hues, axis=1) * np.linalg.norm(hue)
    return bool(flat.mean() > 0.5 and same_hue.mean() > 0.98)


def _fill_clear(greys: Bytes, opacity: Bytes, name: str) -> Bytes:
    """The clear part of a layer is the region that was not painted."""
    if _grey_levels(_flat_counts(opacity)) and np.ptp(greys[opacity > _NOISE]) <= _NOISE:
        return opacity  # the trimap is the alpha channel itself
    painted = opacity > 127
    if (painted & (greys <= _BLACK)).any() or not _grey_levels(_flat_counts(greys * painted)):
        return np.where(painted, greys, np.uint8(UNKNOWN))
    notify(f"{name} has grey but no black, so its clear part was taken as background")
    return greys * painted


def _classify(greys: Bytes, canvas: Canvas) -> Trimap:
    black, white = greys == 0, greys == 255
    between = greys.size - np.count_nonzero(black) - np.count_nonzero(white)
    if between == np.count_nonzero(greys == UNKNOWN):
        return trimap_of(white, black)

    counts = np.bincount(greys.ravel(), minlength=256)
    values = np.flatnonzero(counts).tolist()
    if len(values) > 4:
        return _classify_noisy(greys, counts, canvas)
    dark = [value for value in values if value <= _BLACK]
    light = [value for value in values if value >= _WHITE]
    middle = len(values) - len(dark) - len(light)
    if middle == 0 and len(values) == 3 and dark and light and _NOISE < values[1] < 255 - _NOISE:
        dark, light = values[:1], values[2:]  # a very dark or very light grey
    elif (
        (not dark and values[0] < _DARK)
        or (middle == 0 and len(values) > bool(dark) + bool(light))
        or (middle > 1 and not (dark and light))
    ):
        raise _ambiguous(canvas)
    return trimap_of(greys >= min(light, default=256), greys <= max(dark, default=-1))


def _flat_counts(greys: Bytes) -> np.ndarray:
    """How much of each value fills regions, as opposed to lining edges."""
    return np.bincount(greys[dilate(greys, 1) - erode(greys, 1) <= 2 * _NOISE], minlength=256)


def _grey_levels(flat_counts: np.ndarray) -> list[int]:
    """The greys among them. The noise around a black or a white is not one."""
    counts = flat_counts.copy()
    for side in (counts, counts[::-1]):
        peak = int(side[: _BLACK + _NOISE].argmax())
        side[: max(_BLACK, peak + 2 * _NOISE if peak <= _BLACK else 0) + 1] = 0
    counts = np.convolve(counts, [1, 2, 3, 4, 3, 2, 1], "same")
    levels, least = [], max(counts.max() / 20, 16)
    while counts.max() >= least:
        levels.append(int(counts.argmax()))
        counts[max(levels[-1] - _BLACK, 0) : levels[-1] + _BLACK] = 0
    return levels


def _classify_noisy(greys: Bytes, counts: np.ndarray, canvas: Canvas) -> Trimap:
    """Each pixel takes the nearest level. One that is close to none goes with its neighbours."""
    flat = _flat_counts(greys)
    found = _grey_levels(flat)
    levels = found or [UNKNOWN]
    on_a_level = np.abs(np.arange(256)[:, None] - levels[:2]).min(axis=1) <= _NOISE
    on_a_level[: _BLACK + 1] = on_a_level[_WHITE:] = True
    if counts[on_a_level].sum() < 0.6 * greys.size:
        raise InputError(
            f"{canvas.name} does not look like a trimap, which is flat black, grey and white: "
            "if it is a soft mask, use ",
            Keyword("mask"),
        )
    dark, light = min(levels), max(levels)
    # Ringing reaches black and white in any lossy file, so only flat regions show that they were painted.
    has_black, has_white = (
        part.sum() > 0.001 * flat.sum() for part in (flat[: min(_BLACK + 1, dark // 2)], flat[_WHITE:])
    )
    incomplete = (len(found) > 1 and not (has_black and has_white)) or (dark < _DARK and not has_black)
    if incomplete or counts[dark // 2 :].sum() == 0:
        raise _ambiguous(canvas)

    foreground, background = greys > (light + 255) // 2, greys < (dark + 1) // 2
    doubtful = (greys > dark // 4) & (greys < dark - dark // 4)
    doubtful |= (greys > light + (255 - light) // 4) & (greys < 255 - (255 - light) // 4)
    for known in (foreground, background):
        around = count_around(known, 1)
        np.copyto(known, around > 4, where=doubtful)
        known[around - known == 8] = True  # specks, which are ringing too
        known[around == 1] = False
    return trimap_of(foreground & ~background, background & ~foreground)
