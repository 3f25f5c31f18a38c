"""Scenes from rendered objects, with the background bent by their glass."""

from pathlib import Path
from typing import Final, Protocol

import cv2
import numpy as np

from mattekit.imaging.filters import ramp
from mattekit.training.generator import materials
from mattekit.training.generator.backgrounds import backdrop, make_background
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.placing import Placing, by_chance, cast_shadow
from mattekit.training.generator.scenes import Sample, open_stage, shoot
from mattekit.training.generator.stage import Field, Stage, blur
from mattekit.training.real.scenes import Part
from mattekit.training.rendering.files import Render, list_renders, read_render
from mattekit.types import Alpha

_STREAM: Final = 6
_GAMMA: Final = 2.2
_DARK, _PALE = np.float32(0.03), np.float32(0.7)  # two backdrops, in linear light


class Solids(Protocol):
    def part(self, stage: Stage, *, whole: bool) -> Part:
        """A real solid thing."""


class RenderedScenes:
    """An endless set of scenes, each a pure function of the files, the seed, its index and its size.

    Real solid things stand among the glass if there are any, as hands, flowers and fruit do.
    """

    natural = True

    def __init__(
        self,
        folder: Path,
        photos: Path,
        seed: int,
        sheer_share: float = 0.42,
        solids: Solids | None = None,
    ) -> None:
        self._hair, self._sheer = list_renders(folder)
        self._photos, self._seed, self._sheer_share, self._solids = Photos(photos), seed, sheer_share, solids

    def sample(self, index: int, size: int) -> Sample:
        stage = open_stage(self._photos, self._seed, index, size, _STREAM)
        paths = self._sheer if stage.chance(self._sheer_share) else self._hair
        path = paths[stage.count(0, len(paths) - 1)]
        render, kind = read_render(path), path.stem.rpartition("-")[2]
        if render.clear and stage.chance(0.45):
            background = _cloth(stage) if stage.chance(0.4) else backdrop(stage)
        else:
            background = make_background(stage, crisp=render.clear and stage.chance(0.3))

        def draw(stage: Stage) -> None:
            framed = _framed(stage, render, 0.1 if kind == "head" else 0.85 * self._sheer_share)
            if not render.clear:
                _stand(stage, framed, hair=kind == "head")
                return
            stand_glass(stage, framed)
            if self._solids and stage.chance(0.25):
                _add_solid(stage, self._solids)
            if stage.chance(0.45):
                _doubt_the_holes(stage)

        return shoot(stage, background, draw, kind, faint=render.clear)


def matte_of(light: Field, through: Field) -> Alpha:
    """The alpha that two photographs of glass would give, before a dark backdrop and a pale one.

    It is solved in stored values, as editors mix them, and so a highlight that hides the backdrop is opaque.
    """
    dark, pale = (_stored(light + through * level) for level in (_DARK, _PALE))
    return np.clip(1 - (pale - dark).mean(axis=2) / (_stored(_PALE) - _stored(_DARK)), 0, 1)


def layer_of(render: Render, exposure: float = 1) -> Field:
    """Premultiplied RGBA in stored values, which bends nothing. Hair's and wirework's alpha is what they cover."""
    light, through = exposure * render.light.astype(np.float32), render.through.astype(np.float32)
    if not render.clear:
        alpha = 1 - through[..., 1:2]
        return np.dstack([_stored(light / np.maximum(alpha, 1e-3)) * alpha, alpha])
    alpha = matte_of(light, through)[..., None]
    return np.dstack(
        [np.clip(_stored(light + through * _DARK) - (1 - alpha) * _stored(_DARK), 0, alpha), alpha]
    )


def _stored(linear: Field | np.float32) -> Field:
    return np.clip(linear, 0, 1) ** np.float32(1 / _GAMMA)


def placed(stage: Stage, render: Render, placing: Placing) -> Render:
    light, through, shift = (
        placing.moved(stage, plane.astype(np.float32), outside)
        for plane, outside in zip(render[:3], (0, 1, 0), strict=True)
    )
    return Render(light, through, cv2.transform(shift, placing.linear), render.clear)


def _framed(stage: Stage, render: Render, whole: float) -> Render:
    """All of the object with a chance of `whole`, as a first pass sees it, and otherwise a close look."""
    height, width = render.light.shape[:2]
    if stage.chance(whole):
        scale = stage.size * stage.spread(0.6, 1.25) / max(height, width)
        return placed(stage, render, by_chance(stage, complex(width, height) / 2, stage.place(0.1), scale))
    green = render.through[::4, ::4, 1]
    mixed = np.argwhere((green > 0.05) & (green < 0.95))
    y, x = 4 * stage.rng.choice(mixed) if len(mixed) else (height / 2, width / 2)
    return placed(stage, render, by_chance(stage, complex(x, y), stage.place(0.1), stage.spread(0.7, 1.9)))


def _stand(stage: Stage, render: Render, *, hair: bool) -> None:
    """Hair or wirework."""
    stage.layer = layer_of(render, stage.spread(0.15 if hair else 0.5, 1.6))
    if not hair:
        stage.unanchored = 0.35
        if stage.chance(0.8):
            _doubt_the_holes(stage)


def _doubt_the_holes(stage: Stage) -> None:
    """Few people mark the holes of a net, or the gap in a handle."""
    alpha, closing = stage.layer[..., 3], np.ones((stage.count(9, 51),) * 2, np.uint8)
    hull = cv2.morphologyEx((alpha > 0.02).view(np.uint8), cv2.MORPH_CLOSE, closing)
    stage.doubt = (hull > 0) & (alpha < 0.99)


def stand_glass(stage: Stage, render: Render) -> None:
    """Make a placed render the stage's layer, and bend the background behind it."""
    light, through, shift, _ = render
    around = np.array(cv2.mean(stage.background)[:3], np.float32) ** _GAMMA
    # The backdrop is part of the room too, and lights what scatters.
    light = light * stage.spread(0.3, 2) + stage.uniform(0, 0.3) * around * light.clip(0, 0.3)
    if stage.chance(0.35):  # in a light tent, rims mirror the backdrop's own colour and hardly show
        glassy = ramp(blur(through[..., 1].copy(), 2), 0, 0.15)[..., None]
        light = np.maximum(light, stage.uniform(0.5, 1) * around * (1 - through) * glassy)
    alpha = matte_of(light, through)
    if stage.chance(0.3):
        cast_shadow(stage, alpha)
    seen = _refracted(stage, shift * stage.spread(0.3, 1.2), alpha)
    picture = _stored(light + through * seen**_GAMMA)
    cover = alpha[..., None]
    stage.layer = np.dstack([np.clip(picture - (1 - cover) * seen, 0, cover), alpha])
    stage.background, stage.linear, stage.unanchored = seen, 0, 0.6


def _refracted(stage: Stage, shift: Field, alpha: Alpha) -> Field:
    """The background through the glass. Where that squeezes or frosts it, its detail is averaged away."""
    grid = stage.grid()
    places = np.dstack([grid.real, grid.imag]) + shift
    sharp, soft = (
        cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        for picture in (stage.background, blur(stage.background, stage.spread(2, 8)))
    )
    squeeze = np.hypot(np.gradient(shift[..., 0], axis=1), np.gradient(shift[..., 1], axis=0))
    share = np.clip(squeeze / 3 + 8 * alpha * stage.chance(0.12), 0, 1)[..., None]
    return np.clip(sharp + share * (soft - sharp), 0, 1)


def _add_solid(stage: Stage, solids: Solids) -> None:
    part = solids.part(stage, whole=True)
    scale, spot = stage.uniform(0.35, 0.7), stage.place(0.3)
    if np.concatenate([part.alpha[[0, -1]], part.alpha[:, [0, -1]].T]).mean() < 0.1:
        layer = by_chance(stage, stage.place(0), spot, scale).moved(stage, part.layer(), 0)
        front, back = (layer, stage.layer) if stage.chance(0.6) else (stage.layer, layer)
        stage.layer = front + (1 - front[..., 3:]) * back


def _cloth(stage: Stage) -> Field:
    """A backdrop with a weave and folds."""
    angle, grain = stage.angle(), stage.spread(0.8, 3)
    weave = sum(stage.noise(grain, stretch=stage.spread(1, 8), angle=angle + turn) for turn in (0, np.pi / 2))
    folds = stage.noise(stage.spread(15, 60), fractal=True, stretch=stage.spread(1, 8))
    light = np.exp(stage.spread(0.005, 0.15) * weave + stage.spread(0.01, 0.2) * folds)
    return np.clip(materials.lit(backdrop(stage), light), 0, 1)
