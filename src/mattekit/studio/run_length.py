"""Cells as they travel: `[value, length, value, length, …]` in row order. Twelve megapixels take about 300 KB."""

import numpy as np

from mattekit.errors import InputError
from mattekit.studio.cells import LABEL, PAINTED, Cells


def to_runs(cells: Cells) -> list[int]:
    flat = cells.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    return np.stack([flat[starts], np.diff(starts, append=flat.size)], axis=1).ravel().tolist()


def check_runs(runs: list[int], pixels: int) -> None:
    values, lengths = runs[::2], runs[1::2]
    if not runs or len(values) != len(lengths) or sum(lengths) != pixels or min(lengths) < 1:
        raise InputError("the selection does not cover the picture")
    if min(values) < 0 or max(values) > LABEL | PAINTED:
        raise InputError("the selection holds values that mean nothing")


def from_runs(runs: list[int], shape: tuple[int, int], meaning: Cells | None = None) -> Cells:
    """The cells or, given a table of each value's `meaning`, that. Runs are far fewer than pixels to look up."""
    check_runs(runs, shape[0] * shape[1])
    values = np.array(runs[::2], np.uint8)
    return np.repeat(values if meaning is None else meaning[values], runs[1::2]).reshape(shape)
