"""Crops for the edge network: a picture, a mask that fails as segmenters' masks do, and the truth."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from mattekit.io.samples import to_depth
from mattekit.training.generator import Generator
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.stage import Field, Stage, blur, depth_in
from mattekit.training.selection.labelled import Bytes, Labelled
from mattekit.training.selection.staging import develop, floats, over, scenery, sweep, wires

SIDE = 160
_SCENES, _SCENE_SIDE = 2500, 224  # drawing a scene takes longer than learning from it, so each is used again


class Crops:
    """An endless set. Each crop is a pure function of its index."""

    def __init__(self, labelled: Sequence[Labelled], photos: Path, seed: int) -> None:
        self._items = [item for item in labelled if not item.rough and len(item.outline)]
        self._photos, self._seed = Photos(photos), seed
        self._generator = Generator(photos, seed)
        self._scene = lru_cache(_SCENES)(self._draw)
        self._cut_out = lru_cache(len(self._items))(lambda index: self._items[index].cut_out())

    def crop(self, index: int) -> tuple[Field, Field]:
        """SIDE×SIDE×4 of picture and mask, and the matte."""
        stage = Stage(np.random.default_rng([self._seed, index]), self._photos, SIDE)
        which = stage.count(0, len(self._items) - 1)
        item, filled = self._items[which], False
        match stage.choose({"photograph": 50, "moved": 29, "drawn": 17, "wires": 4}):
            case "photograph":
                pixels = _near_edge(stage, item.photo, item)
            case "moved":
                pixels = _near_edge(stage, self._cut_out(which), item)
                behind = sweep(stage) if stage.chance(0.3) else scenery(stage)
                if stage.chance(0.25):
                    cast = np.roll(pixels[..., 3], (stage.count(0, 12), stage.count(-10, 10)), (0, 1))
                    behind = behind * (
                        1 - stage.uniform(0.2, 0.8) * blur(cast, stage.spread(1, 8))[..., None]
                    )
                pixels[..., :3] = over(pixels, behind)
            case "drawn":
                top, left = stage.rng.integers(_SCENE_SIDE - SIDE + 1, size=2)
                scene = self._scene(stage.count(0, _SCENES - 1))[top : top + SIDE, left : left + SIDE]
                pixels, filled = floats(np.rot90(scene, stage.count(0, 3))), stage.chance(0.25)
            case _:
                pixels, filled = wires(stage, stage.place(0.6), stage.uniform(70, 200)), stage.chance(0.6)
                pixels[..., :3] = over(pixels, sweep(stage) if stage.chance(0.7) else scenery(stage))
        alpha = np.ascontiguousarray(pixels[..., 3])
        colours = floats(develop(stage, pixels[..., :3]))
        return np.dstack([colours, spoiled(stage, _filled(stage, alpha) if filled else alpha)]), alpha

    def _draw(self, index: int) -> Bytes:
        while (sample := self._generator.sample(index, _SCENE_SIDE)).kind == "vapour":  # it has no outline
            index += _SCENES
        return to_depth(np.dstack([sample.colours, sample.alpha]), 8)


def _near_edge(stage: Stage, pixels: Bytes, item: Labelled) -> Field:
    """A crop at about the scale at which the network is run. Half lie high up, where hair is."""
    choices = item.outline[stage.rng.integers(len(item.outline), size=stage.choose({1: 1, 3: 1}))]
    x, y = choices[choices[:, 1].argmin()] + stage.uniforms(-50, 50, 2)
    scale = float(np.clip(stage.spread(550, 1000) / max(pixels.shape), 0.7, 1.3))
    matrix = cv2.getRotationMatrix2D((float(x), float(y)), stage.uniform(-20, 20), scale)
    matrix[0] *= stage.choose({1: 1, -1: 1})
    matrix[:, 2] += SIDE / 2 - matrix @ [x, y, 1]
    return floats(
        cv2.warpAffine(pixels, matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    )


def _filled(stage: Stage, alpha: Field) -> Field:
    """A segmenter takes a net, a veil or a wheel's spokes for a solid thing."""
    square = np.ones((stage.count(5, 25),) * 2, np.uint8)
    return cv2.morphologyEx((alpha > 0.12).view(np.uint8), cv2.MORPH_CLOSE, square).astype(np.float32)


def spoiled(stage: Stage, alpha: Field) -> Field:
    """A mask that lacks detail, wanders off the edge, and may be soft or in doubt."""
    if stage.chance(0.15):  # another matting tool's
        return blur(np.clip(0.5 + (alpha - 0.5) * stage.spread(1, 2.5), 0, 1), stage.spread(0.5, 2.5))
    inside = blur(alpha, stage.spread(0.5, 5)) > stage.uniform(0.35, 0.65)
    if inside.all() or not inside.any():
        return inside.astype(np.float32)
    signed = blur(np.where(inside, depth_in(inside) - 0.5, 0.5 - depth_in(~inside)), 0.8)
    error = stage.spread(0.15, 2) * (stage.swell(stage.spread(8, 50)) + 0.6 * stage.normals(1))
    if stage.chance(0.3):  # a bite or a lump
        bumps = stage.swell(stage.spread(15, 70))
        error += stage.spread(3, 18) * (bumps - np.clip(bumps, -0.7, 0.7))
    if stage.chance(0.35):
        return (signed + error > 0).astype(np.float32)
    width = stage.spread(1, 6) + np.abs(error) * stage.uniform(0, 3) * stage.chance(0.6)
    mask = np.clip(0.5 + (signed + error) / width, 0, 1)
    if stage.chance(0.12):  # broad grey areas mean doubt, not transparency
        doubt = np.clip(stage.swell(stage.spread(25, 80)) - 0.3, 0, 1) * stage.uniform(0.2, 0.6)
        mask += doubt * (1 - 2 * mask)
    return mask.astype(np.float32)
