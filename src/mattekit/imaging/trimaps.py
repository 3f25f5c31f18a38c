"""Making a trimap from its regions, and changing its size."""

import numpy as np

from mattekit.imaging.resampling import area_taps, distance_to, read_only, resize
from mattekit.runtime.compiler import kernel
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Floats, Indices, Mask, Trimap

_LABELS = (UNKNOWN, BACKGROUND, FOREGROUND)  # where thin regions share a pixel, the last takes it


def trimap_of(foreground: Mask, background: Mask) -> Trimap:
    """The trimap with these known regions, which must not overlap."""
    trimap = (~background).view(np.uint8) * np.uint8(UNKNOWN)
    trimap += foreground.view(np.uint8) * np.uint8(FOREGROUND - UNKNOWN)
    return trimap


def scale_trimap(trimap: Trimap, height: int, width: int) -> Trimap:
    """A new trimap of another size.

    Enlarging keeps each border in its place. In shrinking, each pixel takes the region that most of it was, but
    thin lines and dots survive.
    """
    if trimap.shape == (height, width):
        return trimap.copy()
    if height * width >= trimap.size:
        levels = resize(trimap, height, width)
        return trimap_of(levels > FOREGROUND - 64, levels < 64)
    shares = _shares(trimap, height, width)
    small = trimap_of(shares[2] > 0.5, shares[1] > 0.5)
    for label, share in zip(_LABELS, shares, strict=True):
        small[(share > 0) & (distance_to(share > 0.5) > 2)] = label
    return small


def _shares(trimap: Trimap, height: int, width: int) -> Floats:
    """How much of each new pixel each label covers. It is `resize(trimap == label)` without the large copies."""
    source, shares = read_only(trimap, np.uint8), np.empty((len(_LABELS), height, width), np.float32)
    taps = *area_taps(trimap.shape[0], height), *area_taps(trimap.shape[1], width)

    def run(start: int, stop: int) -> None:
        line = np.empty(trimap.shape[1], np.float32)
        for label, share in zip(_LABELS, shares, strict=True):
            _share_rows(source, np.uint8(label), *taps, line, share, start, stop)

    parallel_ranges(run, height, rows_per_piece(trimap.shape[1]))
    return shares


@kernel
def _share_rows(
    trimap: Trimap,
    label: np.uint8,
    first_row: Indices,
    row_weights: Floats,
    first_column: Indices,
    column_weights: Floats,
    line: Floats,
    share: Floats,
    start: int,
    stop: int,
) -> None:
    zero = np.float32(0)
    for y in range(start, stop):
        for x in range(len(line)):
            line[x] = zero
        for tap in range(row_weights.shape[1]):
            row, weight = trimap[first_row[y] + tap], row_weights[y, tap]
            for x in range(len(line)):
                line[x] += weight if row[x] == label else zero
        for x in range(share.shape[1]):
            total = zero
            for tap in range(column_weights.shape[1]):
                total += column_weights[x, tap] * line[np.uint64(first_column[x] + tap)]
            share[y, x] = total
