"""Whole pictures for the finder: the photographs reframed, and their subjects staged as shops do."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mattekit.training.generator.photos import Photos
from mattekit.training.generator.placing import Placing
from mattekit.training.generator.stage import Field, Stage, blur
from mattekit.training.rendering.files import read_render
from mattekit.training.rendering.scenes import layer_of, placed, stand_glass
from mattekit.training.selection.labelled import Bytes, Labelled
from mattekit.training.selection.staging import develop, floats, over, scenery, sweep, wires

SIDE = 512
_ROUND = 5  # views, of which three are photographs and two are staged
_SHARES = {"products": 52, "moved": 24, "posed": 22, "empty": 2}  # of the staged views
_RENDERED = 18  # on top of those


class View(NamedTuple):
    """A square picture and its matte, in which see-through parts count as solid.

    Attributes:
        clear: those parts, or `None` if that is not known.
        rough: whether the matte is right only in the large.
    """

    picture: Bytes
    alpha: Field
    clear: Field | None
    rough: bool = False


class Views:
    """An endless set. Each is a pure function of its index, and every photograph comes once before any twice."""

    def __init__(
        self, labelled: Sequence[Labelled], photos: Photos, seed: int, renders: Sequence[Path] = ()
    ) -> None:
        self._labelled = [labelled[index] for index in np.random.default_rng(seed).permutation(len(labelled))]
        # A see-through subject would bring its old background along.
        self._good = [
            item for item in labelled if not item.rough and len(item.outline) and item.clear is None
        ]
        self._renders, self._shares = renders, _SHARES | {"rendered": _RENDERED * bool(renders)}
        self._whole = [item for item in self._good if item.is_whole] or self._good
        self._photos, self._seed = photos, seed

    def view(self, index: int) -> View:
        stage = Stage(np.random.default_rng([self._seed, index]), self._photos, SIDE)
        rounds, place = divmod(index, _ROUND)
        if place < 3:
            repeats, which = divmod(3 * rounds + place, len(self._labelled))
            item = self._labelled[which]
            reframe = _reframing(stage, item, mirror=bool((repeats + which) % 2), boldly=repeats > 0)
            pixels, parts = reframe(item.photo), reframe(0 * item.alpha if item.clear is None else item.clear)
            return View(develop(stage, pixels[..., :3]), pixels[..., 3], parts, item.rough)
        behind = sweep(stage) if stage.chance(0.65) else scenery(stage)
        clear: Field | None = 0 * stage.ones
        match stage.choose(self._shares):
            case "rendered":
                return self._rendered(stage, behind)
            case "products":
                layer = self._products(stage)
                if stage.chance(0.22):
                    layer, clear = _wired(stage, layer), None
                behind = _grounded(stage, layer, behind)
            case "moved":
                item = self._good[stage.count(0, len(self._good) - 1)]
                layer = _reframing(stage, item, mirror=stage.chance(0.5), boldly=True)(item.cut_out())
            case "posed":
                layer, behind = self._posed(stage)
            case _:
                layer, behind = stage.layer, sweep(stage)
        return View(develop(stage, over(layer, behind)), layer[..., 3], clear)

    def _rendered(self, stage: Stage, behind: Field) -> View:
        """Glass or wirework."""
        render = read_render(self._renders[stage.count(0, len(self._renders) - 1)])
        height, width = render.light.shape[:2]
        scale, stretch = SIDE * stage.uniform(0.5, 0.92) / max(height, width), stage.spread(0.8, 1.25)
        render = placed(
            stage, render, Placing(complex(width, height) / 2, stage.place(0.04), scale, 0, stretch)
        )
        stage.layer = layer_of(render)
        stage.background = _grounded(stage, stage.layer, behind)
        covered: Field = (render.through[..., 1] < 0.98).view(np.uint8)
        if render.clear:
            stand_glass(stage, render)
        else:
            covered = cv2.morphologyEx(covered, cv2.MORPH_CLOSE, np.ones((45, 45), np.uint8))
        clear = covered * (blur(render.through[..., 1].copy(), 2) > 0.15)
        clear = cv2.morphologyEx(clear, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
        picture = develop(stage, blur(over(stage.layer, stage.background), 0.5))
        return View(picture, covered.astype(np.float32), clear.astype(np.float32))

    def _posed(self, stage: Stage) -> tuple[Field, Field]:
        """An upright subject before a wide thing that the frame cuts, as people pose before a car."""

        def pick(items: Sequence[Labelled], sign: int) -> tuple[Labelled, Sequence[int]]:
            drawn = [items[index] for index in stage.rng.integers(len(items), size=10)]
            boxes = [(item, cv2.boundingRect(item.alpha)) for item in drawn]
            return max(boxes, key=lambda pair: sign * min(pair[1][3] / pair[1][2], 3) + stage.uniform(0, 0.4))

        item, (x, y, width, height) = pick(self._good, 1)
        tall = SIDE * stage.uniform(0.6, 0.92)
        down, across = tall / height, min(tall * width / height * stage.spread(0.75, 1.5), 0.7 * SIDE) / width
        small = cv2.resize(
            item.cut_out()[y : y + height, x : x + width],
            None,
            fx=across,
            fy=down,
            interpolation=cv2.INTER_AREA,
        )
        top = (SIDE - len(small)) * (stage.uniform(0.3, 0.9) if y + height < len(item.alpha) else 1)
        shift = np.array(
            [[1.0, 0, round((SIDE - small.shape[1]) * stage.uniform(0.25, 0.75))], [0, 1, round(top)]]
        )
        other, (x, y, width, height) = pick(self._whole, -1)
        kept = max(round(width * stage.uniform(0.45, 0.8)), 2)
        left, margin = x + stage.count(0, max(width - kept, 0)), round(height * stage.uniform(0.05, 0.4))
        part = other.photo[max(y - margin, 0) : y + height + margin, left : left + kept, :3]
        return floats(cv2.warpAffine(small, shift, (SIDE, SIDE))), floats(cv2.resize(part, (SIDE, SIDE)))

    def _products(self, stage: Stage) -> Field:
        """One thing, or a few in a row, which are often alike."""
        count, layer, cut_out = stage.choose({1: 65, 2: 25, 3: 10}), stage.layer, None
        alike, stretch = stage.chance(0.6), stage.spread(0.75, 1.33)
        for place in stage.rng.permutation(count):
            if cut_out is None or not alike:
                item = self._whole[stage.count(0, len(self._whole) - 1)]
                x, y, width, height = cv2.boundingRect(item.alpha)
                cut_out = _restyled(stage, floats(item.cut_out()[y : y + height, x : x + width]))
            fill = stage.uniform(0.45, 0.95) if count == 1 else stage.uniform(0.8, 1.15)
            scale = fill * SIDE / max(width * stretch * count, height * (1 if count == 1 else 1.4))
            size = max(round(width * scale * stretch), 2), max(round(height * scale), 2)
            small = cv2.resize(cut_out, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
            centre = (
                SIDE * complex((place + 0.7) / (count + 0.4), 0.5)
                + 0.12 * (SIDE - max(size)) * stage.scatter(1)[0]
            )
            tilt = stage.uniform(-40, 40) * stage.chance(0.25)
            matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), tilt, 1)
            matrix[:, 2] += centre.real - size[0] / 2, centre.imag - size[1] / 2
            layer = over(
                cv2.warpAffine(small[:, :: stage.choose({1: 1, -1: 1})], matrix, (SIDE, SIDE)), layer
            )
        return layer


def _wired(stage: Stage, layer: Field) -> Field:
    if (inside := np.argwhere(layer[..., 3] > 0.5)).size:
        for y, x in inside[stage.rng.integers(len(inside), size=stage.count(1, 2))]:
            layer = over(layer, wires(stage, complex(x, y), stage.uniform(70, 170)))
    return layer


def _reframing(stage: Stage, item: Labelled, *, mirror: bool, boldly: bool) -> Callable[[Bytes], Field]:
    """Each side of the frame moves part of the way to the subject, and now and then into it."""
    height, width = item.alpha.shape
    x, y, across, down = cv2.boundingRect(item.alpha) if len(item.outline) else (0, 0, width, height)
    gaps = np.array([x, y, width - x - across, height - y - down])
    moves = gaps * stage.uniforms(0, 0.95, 4) * stage.chance(0.85 if boldly else 0.35)
    if boldly and stage.chance(0.3):
        side = stage.choose({0: 1, 1: 1, 2: 1, 3: 4})
        moves[side] = gaps[side] + stage.uniform(0.05, 0.35) * (across, down)[side % 2]
    left, top, right, bottom = moves.astype(int)

    def reframe(pixels: Bytes) -> Field:
        part = pixels[top : height - bottom, left : width - right][:, :: -1 if mirror else 1]
        interpolation = cv2.INTER_AREA if min(part.shape[:2]) > SIDE else cv2.INTER_LINEAR
        return floats(cv2.resize(part, (SIDE, SIDE), interpolation=interpolation))

    return reframe


def _restyled(stage: Stage, layer: Field) -> Field:
    """Many products are white, or clear, before a white backdrop. Few of the photographs are."""
    colours, alpha = layer[..., :3], layer[..., 3:]
    if stage.chance(0.15):
        grey = colours.mean(axis=2, keepdims=True)
        mean = grey.sum() / alpha.sum()
        colours = np.repeat(
            stage.uniform(0.75, 0.95) * alpha + stage.uniform(0.15, 0.5) * (grey - mean * alpha), 3, 2
        )
    elif stage.chance(0.3):
        colours = colours[..., stage.rng.permutation(3)]
    return np.dstack([np.clip(colours, 0, alpha), alpha]).astype(np.float32)


def _grounded(stage: Stage, layer: Field, behind: Field) -> Field:
    """The backdrop with the layer's shadows, and perhaps its reflection."""
    alpha = np.ascontiguousarray(layer[..., 3])
    _, top, _, height = cv2.boundingRect((alpha > 0.5).view(np.uint8))
    floor = top + height

    def shadow(matrix: list[list[float]], softness: float, darkness: float) -> Field:
        return 1 - darkness * blur(cv2.warpAffine(alpha, np.array(matrix), (SIDE, SIDE)), softness)[..., None]

    if stage.chance(0.5):  # on a wall, or on a table seen from above
        shift = stage.spread(3, 35) * np.exp(1j * stage.uniform(-0.3, 3.4))
        behind = behind * shadow(
            [[1, 0, shift.real], [0, 1, shift.imag]], stage.spread(1, 14), stage.uniform(0.15, 0.7)
        )
    if stage.chance(0.55):  # along the floor
        lean, flat = stage.uniform(-1.2, 1.2), stage.uniform(-0.25, 0.4)
        foot = floor - stage.uniform(0, 0.06) * height
        matrix = [[1, lean, -lean * foot], [0, flat, foot * (1 - flat)]]
        behind = behind * shadow(matrix, stage.spread(1, 12), stage.uniform(0.2, 0.75))
    if stage.chance(0.15):
        mirrored = cv2.warpAffine(layer, np.array([[1.0, 0, 0], [0, -1, 2 * floor - 3]]), (SIDE, SIDE))
        fading = np.exp(np.minimum(floor - stage.grid().imag, 0) / stage.spread(25, 200))[..., None]
        behind = over(blur(mirrored, stage.spread(0.6, 4)) * fading * stage.uniform(0.15, 0.6), behind)
    return behind.astype(np.float32)
