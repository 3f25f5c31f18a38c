"""What the network for solid parts learns from: whole subjects, each with a map of where nothing shows through."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

import cv2
import numpy as np

from mattekit.errors import InputError
from mattekit.guides.solids import SIDE, close_look
from mattekit.imaging.filters import dilate, erode
from mattekit.imaging.resampling import distance_across, resize
from mattekit.training.generator import Generator
from mattekit.training.generator.camera import record
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.placing import by_chance
from mattekit.training.generator.scenes import Sample, open_stage, shoot
from mattekit.training.generator.sheer import sheer
from mattekit.training.generator.stage import Stage
from mattekit.training.generator.trimaps import make_trimap
from mattekit.training.generator.vapour import vapour
from mattekit.training.real.scenes import Part, regraded
from mattekit.training.rendering.scenes import RenderedScenes
from mattekit.training.selection.labelled import Labelled
from mattekit.training.selection.lessons import Encoded
from mattekit.training.selection.staging import floats
from mattekit.types import BACKGROUND, Alpha, Colours, Mask, Trimap

_STREAM: Final = 9
_SIZES: Final = 224, 256, 288, 352
_OPAQUE: Final = 0.95
_ROUGH_OUTLINE: Final = 0.02  # of the side: how far the outline of a labelled see-through part may be off


class _Shown(NamedTuple):
    colours: Colours
    trimap: Trimap
    solid: Mask
    trust: Alpha


def is_kept_out(item: Labelled) -> bool:
    """A fifth of the photographs are left for scoring."""
    return zlib.crc32(item.matte.stem.encode()) % 5 == 0


class SolidViews:
    """An endless set. Each is a pure function of the files, the seed and its index."""

    def __init__(self, labelled: Sequence[Labelled], photos: Path, rendered: Path, seed: int) -> None:
        items = [item for item in labelled if not is_kept_out(item) and len(item.outline)]
        self._clear = [item for item in items if item.clear is not None]
        self._solid = [item for item in items if item.clear is None and not item.rough]
        if not self._clear or not self._solid:
            raise InputError("solids learns from photographs with and without see_through parts: label more")
        self._photos, self._seed = Photos(photos), seed
        self._rendered = RenderedScenes(rendered, photos, seed, 1, self)
        self._generated = Generator(photos, seed, 1)

    def encoded(self, index: int) -> Encoded:
        """The network's inputs, and its targets in eight bits."""
        rng = np.random.default_rng([self._seed, index, _STREAM])
        while (shown := self._shown(int(rng.integers(1 << 40)))).trimap.max() == BACKGROUND:
            pass
        subject = shown.trimap != BACKGROUND
        part, inputs = close_look(shown.colours, subject)
        # Rims and glints are solid too, but they are the matting network's to draw.
        targets = {"solid": dilate(erode(shown.solid, 2), 2), "trust": shown.trust * subject}
        return inputs, {
            name: cv2.convertScaleAbs(resize(plane[part], SIDE, SIDE), alpha=255)
            for name, plane in targets.items()
        }

    def part(self, stage: Stage, *, whole: bool) -> Part:
        """A real solid thing, to stand among rendered glass. Otherwise all that looks real would be solid."""
        colours, alpha, _ = _placed(stage, self._solid)
        return Part(colours, alpha, stage.ones)

    def _veiled(self, stage: Stage) -> Sample:
        """Smoke or a veil before a real solid thing, which is then no part of the subject."""
        draw = stage.choose({vapour: 4, sheer: 1})
        return shoot(stage, _placed(stage, self._solid)[0], draw, draw.__name__, faint=True)

    def _shown(self, index: int) -> _Shown:
        stage = open_stage(self._photos, self._seed, index, _SIZES[index % len(_SIZES)], _STREAM)
        source = stage.choose({"rendered": 45, "generated": 14, "veiled": 13, "clear": 17, "solid": 11})
        if source not in ("clear", "solid"):
            drawn = self._rendered if source == "rendered" else self._generated
            scene = self._veiled(stage) if source == "veiled" else drawn.sample(index, stage.size)
            return _Shown(scene.colours, scene.trimap, scene.alpha > _OPAQUE, stage.ones)
        colours, alpha, clear = _placed(stage, self._clear if source == "clear" else self._solid)
        trust = np.where(distance_across(clear) > _ROUGH_OUTLINE * stage.size, 1, 0.15).astype(np.float32)
        trimap = make_trimap(stage, np.maximum(alpha, clear))
        return _Shown(record(stage, colours), trimap, (alpha > _OPAQUE) & ~clear, trust)


def _placed(stage: Stage, items: Sequence[Labelled]) -> tuple[Colours, Alpha, Mask]:
    """A photograph whose subject about fills the stage, with its matte and its see-through parts."""
    item = items[stage.count(0, len(items) - 1)]
    left, top, width, height = cv2.boundingRect(item.outline)
    scale = stage.size * stage.spread(0.7, 1.25) / max(width, height, max(item.alpha.shape) / 4)
    placing = by_chance(stage, complex(left + width / 2, top + height / 2), stage.place(0.06), scale)
    photo = placing.moved(stage, floats(item.photo)).clip(0, 1)
    clear = 0 * stage.ones if item.clear is None else placing.moved(stage, floats(item.clear))
    return regraded(stage, np.ascontiguousarray(photo[..., :3])), photo[..., 3].copy(), clear > 0.5
