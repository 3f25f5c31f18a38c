"""The folder of photographs that backgrounds and textures are cut from."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mattekit import io
from mattekit.errors import InputError
from mattekit.io.samples import to_depth
from mattekit.types import Colours

_LONGEST_SIDE = 1024


class Photos:
    """Photographs in name order, decoded when first used."""

    def __init__(self, folder: Path) -> None:
        self.paths = io.list_pictures(folder)
        if not self.paths:
            raise InputError(f"{folder} holds no pictures: give a folder of photographs")

    def crop(self, rng: np.random.Generator, size: int, scale: float) -> Colours:
        """A square from some photograph enlarged by `scale`, mirrored where the photograph is too small."""
        photo = _decode(self.paths[rng.integers(len(self.paths))])
        height, width = photo.shape[:2]
        side = max(round(size / scale), 2)
        top, left = rng.integers(max(height - side, 0) + 1), rng.integers(max(width - side, 0) + 1)
        part: NDArray[Any] = photo[top : top + side, left : left + side]
        part = cv2.copyMakeBorder(part, 0, side - part.shape[0], 0, side - part.shape[1], cv2.BORDER_REFLECT)
        if rng.random() < 0.5:
            part = cv2.flip(part, 1)
        interpolation = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_CUBIC
        return cv2.resize(part, (size, size), interpolation=interpolation) * np.float32(1 / 255)


@lru_cache(maxsize=1200)
def _decode(path: Path) -> NDArray[np.uint8]:
    photo = to_depth(io.read_picture(path).colours, 8)
    shrink = _LONGEST_SIDE / max(photo.shape)
    if shrink < 1:
        height, width = (max(round(side * shrink), 1) for side in photo.shape[:2])
        photo = cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(photo, np.uint8)
