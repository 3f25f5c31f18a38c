"""A file of prompts for SAM, one line for each photograph, and the mattes that they make."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mattekit.errors import InputError
from mattekit.guides.clicks import Segmenter, likeliest
from mattekit.imaging.regions import region_areas, region_peaks
from mattekit.io import list_pictures, read_picture, write_picture
from mattekit.io.atomic import write_bytes
from mattekit.training.selection.teacher import teach
from mattekit.types import Colours, Floats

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


class Label(BaseModel):
    """The parts are added, or removed, in order. With none, the picture has no subject."""

    model_config = ConfigDict(extra="forbid")
    version: Literal[1] = 1
    picture: str
    parts: list[Part] = []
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
        write_picture(matte, alpha, depth=8)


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
        outside = np.pad((logits <= 0).astype(np.float32), 1, constant_values=2)
        logits[region_peaks(outside)[1:-1, 1:-1] == 1] = 3
    return logits
