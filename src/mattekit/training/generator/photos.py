"""The folder of photographs that backgrounds and textures are cut from."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.types import Colours

_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"}
_LONGEST_SIDE = 1024


class Photos:
    """Photographs in name order, decoded when first used."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder: give a folder of photographs")
        self.paths = sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
        )
        if not self.paths:
            raise InputError(f"{folder} holds no JPEG, PNG, WebP, TIFF or BMP photographs")

    def crop(self, rng: np.random.Generator, size: int, scale: float) -> Colours:
        """A square from some photograph enlarged by `scale`, mirrored where the photograph is too small."""
        photo = _decode(self.paths[rng.integers(len(self.paths))])
        height, width = photo.shape[:2]
        side = max(round(size / scale), 2)
        top, left = rng.integers(max(height - side, 0) + 1), rng.integers(max(width - side, 0) + 1)
        part = photo[top : top + side, left : left + side]
        part = cv2.copyMakeBorder(part, 0, side - part.shape[0], 0, side - part.shape[1], cv2.BORDER_REFLECT)
        if rng.random() < 0.5:
            part = cv2.flip(part, 1)
        interpolation = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_CUBIC
        return cv2.resize(part, (size, size), interpolation=interpolation) * np.float32(1 / 255)


@lru_cache(maxsize=400)
def _decode(path: Path) -> NDArray[np.uint8]:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    photo = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
    if photo is None:
        raise InputError(f"{path} is damaged or not a picture: take it out of the folder")
    shrink = _LONGEST_SIDE / max(photo.shape)
    if shrink < 1:
        height, width = (max(round(side * shrink), 1) for side in photo.shape[:2])
        photo = cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(photo, np.uint8)
