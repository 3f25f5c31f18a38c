"""Photographs with their mattes, held in memory in eight bits."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from mattekit.datasets.folders import paired
from mattekit.errors import InputError
from mattekit.foreground import estimate_foreground
from mattekit.io import read_matte, read_picture
from mattekit.io.samples import to_depth, to_floats

Bytes: TypeAlias = NDArray[Any]

_LONGEST_SIDE = 1024


@dataclass(frozen=True)
class Labelled:
    """`rough` mattes are right in the large, and not to be trusted at their edges."""

    image: Path
    matte: Path
    rough: bool = False

    @cached_property
    def alpha(self) -> Bytes:
        return _shrunk(to_depth(read_matte(self.matte), 8))

    @cached_property
    def photo(self) -> Bytes:
        """H×W×4: the photograph as it is, and its matte."""
        colours = _shrunk(to_depth(read_picture(self.image).shown(), 8))
        if colours.shape[:2] != self.alpha.shape:
            raise InputError(f"{self.matte} is not the size of {self.image}")
        return np.dstack([colours, self.alpha])

    @cached_property
    def clear(self) -> Bytes | None:
        """Where the background shows through what the matte calls solid, if anywhere."""
        path = self.matte.parent.parent / "clear" / self.matte.name
        return _shrunk(to_depth(read_matte(path), 8)) if path.exists() else None

    def cut_out(self) -> Bytes:
        """H×W×4: the subject's own colours, premultiplied."""
        layer = self.photo * (self.alpha == 255)[..., None]
        layer.reshape(-1, 4)[self._rim[0]] = self._rim[1]
        return layer

    @cached_property
    def _rim(self) -> tuple[NDArray[np.intp], Bytes]:
        places = np.flatnonzero((self.alpha > 0) & (self.alpha < 255))
        alpha = to_floats(self.alpha)
        colours = estimate_foreground(to_floats(self.photo[..., :3]), alpha).reshape(-1, 3)[places]
        cover = alpha.reshape(-1, 1)[places]
        return places, to_depth(np.hstack([colours * cover, cover]), 8)

    @cached_property
    def outline(self) -> NDArray[np.int32]:
        """The (x, y) of pixels along the subject's edge."""
        inside = (self.alpha > 127).view(np.uint8)
        found = cv2.findNonZero(inside - cv2.erode(inside, np.ones((3, 3), np.uint8)))
        return np.zeros((0, 2), np.int32) if found is None else np.asarray(found, np.int32).reshape(-1, 2)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the frame leaves the subject uncut, so that it can stand anywhere."""
        border = np.concatenate([*self.alpha[[0, -1]], *self.alpha[:, [0, -1]].T])
        return bool(len(self.outline) and (border > 127).mean() < 0.004)


def read_labelled(folder: Path) -> list[Labelled]:
    """What `mattekit label` wrote for training. `rough` may be absent."""
    parts = ["good", "rough"] if (folder / "rough").is_dir() else ["good"]
    return [
        Labelled(image, matte, part == "rough")
        for part in parts
        for image, matte in paired(folder / part / "image", folder / part / "alpha").values()
    ]


def _shrunk(pixels: Bytes) -> Bytes:
    shrink = _LONGEST_SIDE / max(pixels.shape)
    return (
        cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) if shrink < 1 else pixels
    )
