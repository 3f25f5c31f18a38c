"""Scenes from pulled photographs: as they are, with wider trimaps, or moved before harder backgrounds."""

from pathlib import Path
from typing import Final, NamedTuple

import cv2
import numpy as np

from mattekit.datasets.folders import existing_folder, paired
from mattekit.errors import InputError
from mattekit.foreground import estimate_foreground
from mattekit.io import read_matte, read_picture
from mattekit.runtime.threads import parallel_map
from mattekit.training.generator.backgrounds import make_background
from mattekit.training.generator.camera import record
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.placing import by_chance, cast_shadow
from mattekit.training.generator.scenes import Sample, open_stage, shoot
from mattekit.training.generator.stage import Field, Points, Stage, blur
from mattekit.training.generator.trimaps import make_trimap
from mattekit.training.real.keying import stand_keyed
from mattekit.types import Alpha, Colours

_STREAM: Final = 5
_PLACES: Final = 64  # kept of each photograph's edge


class _Pulled(NamedTuple):
    image: Path
    alpha: Path
    trust: Path
    edge: Points
    """Trusted places, most of them in hair."""
    worth: float
    middle: complex
    extent: int


class Part(NamedTuple):
    """A stage's worth of a photograph."""

    colours: Colours
    alpha: Alpha
    trust: Alpha

    def layer(self) -> Field:
        """The subject's own colours, premultiplied."""
        return np.dstack([estimate_foreground(self.colours, self.alpha) * self.alpha[..., None], self.alpha])


class RealScenes:
    """An endless set of scenes, each a pure function of the files, the seed, its index and its size."""

    natural = True

    def __init__(self, folder: Path, photos: Path, seed: int, sheer_share: float = 0.42) -> None:
        self._photos, self._seed = Photos(photos), seed
        # Among see-through things, whole solid ones teach that not everything is.
        self._whole_share = 0.05 + 0.55 * sheer_share
        self._keyed_share = 0.6 * sheer_share
        images, trusts = (
            paired(existing_folder(folder / name), folder / "alpha") for name in ("image", "trust")
        )
        surveyed = parallel_map(
            lambda name: _survey(images[name][0], images[name][1], trusts[name][0]), list(images)
        )
        self._items = [item for item in surveyed if item]
        if not self._items:
            raise InputError(
                f"no matte in {folder} has an edge to trust: pull photographs with plainer backdrops"
            )

    def sample(self, index: int, size: int) -> Sample:
        stage = open_stage(self._photos, self._seed, index, size, _STREAM)
        if stage.chance(self._keyed_share):
            stage.linear = 0.3
            return shoot(stage, make_background(stage, crisp=True), self._keyed, "keyed")
        whole = stage.chance(self._whole_share)
        if stage.chance(0.5):
            stage.unanchored = 0.6 if whole else 0.04
            colours, alpha, trust = self.part(stage, whole=whole)
            colours = record(stage, colours)
            return Sample(colours, alpha, make_trimap(stage, alpha), colours, colours, "photograph", trust)

        def draw(stage: Stage) -> None:
            part = self.part(stage, whole=whole)
            stage.layer, stage.trust = part.layer(), np.maximum(part.trust, 0.3)
            stage.unanchored = 0.6 if whole else 0.04
            stage.linear = 0  # its alpha was solved in stored values
            if stage.chance(0.15):
                cast_shadow(stage, part.alpha)

        return shoot(stage, make_background(stage, crisp=False), draw, "moved")

    def _keyed(self, stage: Stage) -> None:
        stand_keyed(stage, *self.part(stage, whole=True)[:2])

    def part(self, stage: Stage, *, whole: bool) -> Part:
        """A whole subject, small, or else a close look at some of its edge."""
        if whole:
            item = self._items[stage.count(0, len(self._items) - 1)]
            point, scale = item.middle, stage.size * stage.spread(0.45, 1.4) / item.extent
        else:
            item = self._items[stage.choose({number: each.worth for number, each in enumerate(self._items)})]
            point = complex(stage.rng.choice(item.edge))
            scale = stage.spread(0.7, 1.6) if stage.chance(0.8) else stage.spread(1.6, 3.5)
        placing = by_chance(stage, point, stage.place(0.15), scale)
        mattes = np.dstack([read_matte(item.alpha), read_matte(item.trust)])
        alpha, trust = np.moveaxis(placing.moved(stage, mattes).clip(0, 1), 2, 0)
        colours = regraded(stage, placing.moved(stage, read_picture(item.image).colours))
        return Part(colours, np.where(alpha > 0.996, 1, np.where(alpha < 0.004, 0, alpha)), trust.copy())


def _survey(image: Path, alpha_file: Path, trust_file: Path) -> _Pulled | None:
    alpha, trust = read_matte(alpha_file), read_matte(trust_file)
    mixed = ((alpha > 0.05) & (alpha < 0.95) & (trust > 0.5)).astype(np.float32)
    weights = (mixed * blur(mixed, 4) ** 2).ravel().astype(np.float64)
    if not weights.any():
        return None
    places = np.searchsorted(weights.cumsum(), (np.arange(_PLACES) + 0.5) / _PLACES * weights.sum())
    rows, columns = np.divmod(places, alpha.shape[1])
    left, top, width, height = cv2.boundingRect((alpha > 0.05).view(np.uint8))
    middle = complex(left + width / 2, top + height / 2)
    return _Pulled(
        image, alpha_file, trust_file, columns + 1j * rows, weights.sum() ** 0.8, middle, max(width, height)
    )


def regraded(stage: Stage, colours: Colours) -> Colours:
    """Only affine changes, which leave the matte true."""
    saturation = 0 if stage.chance(0.06) else stage.uniform(0.6, 1.3)
    gain = stage.spread(0.7, 1.15) * np.exp(0.05 * stage.normals(3, 1))
    matrix = np.column_stack(
        [gain * (saturation * np.eye(3) + (1 - saturation) / 3), [stage.uniform(0, 0.06)] * 3]
    )
    return np.clip(cv2.transform(colours, matrix), 0, 1)
