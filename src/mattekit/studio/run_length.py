"""Trimaps as they travel: `[grey, length, grey, length, …]` in row order. Twelve megapixels take about 100 KB."""

import numpy as np

from mattekit.errors import InputError
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Trimap


def to_runs(trimap: Trimap) -> list[int]:
    flat = trimap.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    return np.stack([flat[starts], np.diff(starts, append=flat.size)], axis=1).ravel().tolist()


def from_runs(runs: list[int], height: int, width: int) -> Trimap:
    greys, lengths = runs[::2], runs[1::2]
    if len(greys) != len(lengths) or sum(lengths) != height * width or min(lengths) < 1:
        raise InputError(f"the guide does not cover the picture's {width}×{height} pixels")
    if not {BACKGROUND, UNKNOWN, FOREGROUND}.issuperset(greys):
        raise InputError(f"the guide may hold only {BACKGROUND}, {UNKNOWN} and {FOREGROUND}")
    return np.repeat(np.array(greys, np.uint8), lengths).reshape(height, width)
