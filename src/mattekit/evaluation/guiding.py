"""What an evaluation tells the job about each picture."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, Literal, TypeAlias

import numpy as np

from mattekit.errors import InputError
from mattekit.guides import Selection
from mattekit.imaging.resampling import distance_to
from mattekit.types import Alpha, Mask, Trimap

GuideName: TypeAlias = Literal["trimap", "mask", "scribbles", "box", "point", "none"]

FROM_FILES: Final = ("mask", "scribbles")
"""The guides that a folder holds. The others come from the set's own trimaps and true mattes."""


def _subject(truth: Alpha, level: float) -> Mask:
    """Where the matte passes a share of its own peak, since smoke may be nowhere half opaque."""
    if not truth.any():
        raise InputError("its true matte is empty, so there is nothing to click on")
    return truth > level * truth.max()


def _tight_box(truth: Alpha) -> tuple[int, ...]:
    subject = _subject(truth, 0.1)
    rows, columns = (np.flatnonzero(subject.any(axis=axis)) for axis in (1, 0))
    return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1


def _innermost_point(truth: Alpha) -> tuple[int, int]:
    depth = distance_to(np.pad(~_subject(truth, 0.5), 1, constant_values=True))[1:-1, 1:-1]
    y, x = divmod(int(depth.argmax()), truth.shape[1])
    return x, y


GUIDES: Final[dict[GuideName, Callable[[Alpha, Trimap, Path | None], dict[str, Any]]]] = {
    "trimap": lambda truth, trimap, file: {"trimap": Selection(trimap)},
    "mask": lambda truth, trimap, file: {"mask": file},
    "scribbles": lambda truth, trimap, file: {"scribbles": file},
    "box": lambda truth, trimap, file: {"box": _tight_box(truth)},
    "point": lambda truth, trimap, file: {"points": [_innermost_point(truth)]},
    "none": lambda truth, trimap, file: {},
}
"""Each guide's options, from a picture's true matte, its trimap and its file in the folder of guides."""
