"""Pieces of a staged photograph: backdrops, thin parts, and the camera. Layers are premultiplied RGBA floats."""

import cv2
import numpy as np

from mattekit.training.generator.materials import hsv
from mattekit.training.generator.stage import Field, Stage, blur
from mattekit.training.selection.labelled import Bytes


def floats(pixels: Bytes) -> Field:
    return np.multiply(pixels, 1 / 255, dtype=np.float32)


def over(layer: Field, behind: Field) -> Field:
    """`behind` may be a picture or another layer."""
    return layer[..., : behind.shape[2]] + (1 - layer[..., 3:]) * behind


def sweep(stage: Stage) -> Field:
    """A studio's paper, unevenly lit, perhaps with a table's edge across it."""
    match stage.choose({"white": 4, "pale": 3, "any": 3}):
        case "white":
            colour = np.full(3, stage.uniform(0.9, 1.1))
        case "pale":
            colour = hsv(stage.uniform(0, 1), stage.uniform(0, 0.15), stage.uniform(0.6, 0.98))
        case _:
            colour = hsv(stage.uniform(0, 1), stage.uniform(0, 0.85), stage.uniform(0.02, 0.95))
    paper = np.exp(stage.spread(0.003, 0.15) * stage.swell(stage.spread(200, 600)))[..., None] * colour
    if stage.chance(0.3):
        tilt = stage.uniform(-0.3, 0.3) * stage.chance(0.4)
        height = stage.grid().imag + tilt * stage.grid().real - stage.uniform(0.4, 0.85) * stage.size
        table = np.clip(height / stage.spread(1, 60), 0, 1)[..., None]
        paper *= 1 + table * (stage.uniform(-0.35, 0.1) + 0.06 * stage.normals(3))
    return np.clip(paper, 0, 1).astype(np.float32)


def scenery(stage: Stage) -> Field:
    """Part of a photograph, enlarged so that little of it looks like a subject."""
    picture = stage.photos.crop(stage.rng, stage.size, stage.spread(0.9, 2.5))
    return blur(picture, stage.spread(1, 7)) if stage.chance(0.55) else picture


def wires(stage: Stage, centre: complex, reach: float) -> Field:
    """A layer with a spoked wheel, a loop or some legs: thin parts, which SAM's masks fill in or lose."""
    cover = np.zeros(stage.ones.shape, np.uint8)

    def stroke(points: np.ndarray, width: float) -> None:
        places = np.rint(16 * np.stack([points.real, points.imag], axis=1)).astype(np.int32)
        cv2.polylines(cover, [places], False, 255, max(round(width), 1), cv2.LINE_AA, 4)

    turn, squash = np.exp(1j * stage.angle()), stage.uniform(0.4, 1)

    def ring(angles: np.ndarray) -> np.ndarray:
        return centre + reach * turn * (np.cos(angles) + 1j * squash * np.sin(angles))

    kind, whole_turn = stage.choose({"wheel": 2, "loop": 1, "legs": 2}), np.linspace(0, 2 * np.pi, 80)
    if kind != "legs":
        stroke(ring(whole_turn), reach * stage.spread(0.02, 0.14))
    if kind != "loop":
        count = stage.count(5, 24) if kind == "wheel" else stage.count(1, 4)
        width = stage.spread(0.6, 40 / count if kind == "wheel" else 9)
        for tip in ring(np.arange(count) * 2 * np.pi / count + 0.1 * stage.normals(count)):
            stroke(np.array([centre + 0.03 * reach * stage.scatter(1)[0], tip]), width)
    alpha = blur(floats(cover), 0.5)[..., None]
    colour = hsv(stage.uniform(0, 1), stage.uniform(0, 1) ** 3, stage.spread(0.05, 0.9))
    shine = np.exp(stage.uniform(0.05, 0.4) * stage.swell(stage.spread(5, 40)))[..., None]
    return np.dstack([np.minimum(colour * shine, 1) * alpha, alpha]).astype(np.float32)


def develop(stage: Stage, colours: Field) -> Bytes:
    """Another exposure, tint and compression."""
    saturation = 0 if stage.chance(0.05) else stage.uniform(0.6, 1.25)
    gain = stage.spread(0.75, 1.2) * np.exp(0.04 * stage.normals(3, 1))
    matrix = np.column_stack(
        [gain * (saturation * np.eye(3) + (1 - saturation) / 3), [stage.uniform(0, 0.05)] * 3]
    )
    colours = cv2.transform(np.ascontiguousarray(colours), matrix) if stage.chance(0.7) else colours
    if stage.chance(0.2):
        colours = colours + stage.spread(0.004, 0.025) * stage.normals(*colours.shape[:2], 1)
    stored = cv2.convertScaleAbs(np.maximum(colours, 0), alpha=255)
    if stage.chance(0.35):
        _, data = cv2.imencode(".jpg", stored[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, stage.count(55, 95)])
        stored = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
    return stored
