"""A file of prompts for SAM, one line for each photograph, and the mattes that they make."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mattekit.errors import InputError
from mattekit.guides.clicks import Segmenter, likeliest
from mattekit.imaging.regions import region_areas, region_peaks
from mattekit.io import list_pictures, read_picture, write_picture
from mattekit.io.atomic import write_bytes
from mattekit.training.selection.teacher import teach
from mattekit.types import Alpha, Colours, Floats, Mask

_SIDE, _FAR = 256, 20.0  # of SAM's logits; a logit that nothing outweighs
_SPECK_AREA, _SPECK_LOGIT = 60, 2.5


class Part(BaseModel):
    """One prompt, in per cent of the width and height. An empty one is the whole picture."""

    model_config = ConfigDict(extra="forbid")
    box: tuple[float, float, float, float] | None = None
    points: list[tuple[float, float]] = []
    not_points: list[tuple[float, float]] = []
    candidate: int | None = Field(None, ge=0, le=3)
    remove: bool = False


class Shape(BaseModel):
    """A box, the ellipse in it, or a polygon, in per cent of the width and height."""

    model_config = ConfigDict(extra="forbid")
    box: tuple[float, float, float, float] = (0, 0, 100, 100)
    round: bool = False
    polygon: list[tuple[float, float]] = []
    remove: bool = False

    def corners(self) -> Floats:
        left, top, right, bottom = self.box
        if self.round:
            turn = np.linspace(0, 2 * np.pi, 60)
            spans = (1 + np.stack([np.cos(turn), np.sin(turn)], axis=1)) / 2 * [right - left, bottom - top]
            return np.asarray(spans + np.array([left, top]), np.float32)
        return np.array(
            self.polygon or [(left, top), (right, top), (right, bottom), (left, bottom)], np.float32
        )


class Label(BaseModel):
    """The parts are added, or removed, in order. With none, the picture has no subject."""

    model_config = ConfigDict(extra="forbid")
    version: Literal[1] = 1
    picture: str
    parts: list[Part] = []
    see_through: list[Shape] = []
    fill: bool = False
    hairy: bool = False
    use: Literal["good", "rough", "aside"] = "good"


def read_labels(path: Path) -> list[Label]:
    labels = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            labels += [Label.model_validate(json.loads(line))] if line.strip() else []
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f"{path}, line {number}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}"
            ) from error
        except ValueError as error:
            raise InputError(f"{path}, line {number} is not JSON") from error
    return labels


def find_pictures(labels: Sequence[Label], folders: Sequence[Path]) -> dict[str, Path]:
    pictures = {path.name: path for folder in folders for path in list_pictures(folder)}
    if missing := [label.picture for label in labels if label.picture not in pictures]:
        raise InputError(f"{len(missing)} labelled pictures are in none of the folders, first {missing[0]}")
    return pictures


def write_matte(label: Label, picture: Path, output: Path) -> None:
    """Add to `output`/USE/image and alpha. A matte that is there already is left, so a run can be resumed."""
    image, matte = (
        output / label.use / "image" / picture.name,
        output / label.use / "alpha" / f"{picture.stem}.png",
    )
    if not matte.exists():
        for path in (image, matte):
            path.parent.mkdir(parents=True, exist_ok=True)
        colours = read_picture(picture).shown()
        alpha = teach(colours, logits_of(label, colours), hairy=label.hairy)
        write_bytes(image, picture.read_bytes())
        if label.see_through:
            (clear := output / label.use / "clear").mkdir(exist_ok=True)
            write_picture(clear / matte.name, see_through(label, alpha), depth=8)
        write_picture(matte, alpha, depth=8)


def see_through(label: Label, alpha: Alpha) -> Alpha:
    """The shapes, on the subject and in its holes: SAM leaves a wheel filled, empty or in patches."""
    drawn = np.zeros(alpha.shape, np.uint8)
    for shape in label.see_through:
        corners = np.rint(shape.corners() * alpha.shape[::-1] / 100).astype(np.int32)
        cv2.fillPoly(drawn, [corners], int(not shape.remove))
    return np.multiply(drawn, (alpha > 0.5) | _holes(alpha <= 0.5), dtype=np.float32)


def _holes(outside: Mask) -> Mask:
    return region_peaks(np.pad(outside.astype(np.float32), 1, constant_values=2))[1:-1, 1:-1] == 1


def logits_of(label: Label, colours: Colours) -> Floats:
    logits = np.full((_SIDE, _SIDE), -_FAR, np.float32)
    if not label.parts:
        return logits
    segmenter, scale = Segmenter(colours), np.array(colours.shape[1::-1]) / 100
    for part in label.parts:
        own = np.full_like(logits, _FAR)
        if part.box or part.points:
            points, not_points = (
                [tuple(scale * point) for point in given] for given in (part.points, part.not_points)
            )
            candidates, scores = segmenter.candidates(
                points, not_points, part.box and tuple(np.tile(scale, 2) * part.box)
            )
            own = candidates[likeliest(candidates, scores) if part.candidate is None else part.candidate]
        logits = np.minimum(logits, -own) if part.remove else np.maximum(logits, own)
    for sign in (1, -1):
        side = np.maximum(sign * logits, 0)
        logits[(side > 0) & (region_areas(side > 0) < _SPECK_AREA) & (region_peaks(side) < _SPECK_LOGIT)] = (
            -3 * sign
        )
    if label.fill:
        logits[_holes(logits <= 0)] = 3
    return logits
