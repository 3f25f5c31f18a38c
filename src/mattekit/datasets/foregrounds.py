"""Foregrounds with their mattes, for training: the training halves of the public sets, and plain folders."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mattekit import io
from mattekit.datasets.examples import read_colours
from mattekit.datasets.folders import existing_folder, paired
from mattekit.errors import InputError
from mattekit.types import Alpha, Colours

# Each set's training half: the name of its folder, and the (foregrounds, mattes) folders in that.
_TRAINING_HALVES = (
    ("Training_set", "Adobe-licensed images/fg", "Adobe-licensed images/alpha"),
    ("Training_set", "Other/fg", "Other/alpha"),
    ("Train", "FG", "GT"),
    ("Train", "fg", "alpha"),
)


class Cutout(NamedTuple):
    colours: Colours
    alpha: Alpha


@dataclass(frozen=True)
class Foreground:
    """The files of one object."""

    name: str
    colours: Path
    alpha: Path

    def load(self) -> Cutout:
        alpha = io.read_matte(self.alpha)
        return Cutout(read_colours(self.colours, alpha, self.alpha), alpha)


def open_foregrounds(path: str | os.PathLike[str]) -> list[Foreground]:
    """The objects to train on in a folder. A public set's test half is never among them."""
    return [
        Foreground(name, colours, alpha)
        for folders in _folders(existing_folder(path))
        for name, (colours, alpha) in paired(*folders).items()
    ]


def _folders(root: Path) -> list[tuple[Path, Path]]:
    halves = [
        (folder / colours, folder / alpha)
        for half, colours, alpha in _TRAINING_HALVES
        for folder in (root / half, root / "Combined_Dataset" / half, root)
        if folder.resolve().name == half and (folder / alpha).is_dir()
    ]
    if halves:
        return halves
    if (root / "foreground").is_dir():
        return [(root / "foreground", root / "alpha")]
    if (root / "image").is_dir():
        logging.getLogger("mattekit").warning(
            "%s has no foreground/ folder, so its pictures stand in, with the old background in soft edges",
            root,
        )
        return [(root / "image", root / "alpha")]
    raise InputError(
        f"{root} holds nothing to train on: give alpha/ with foreground/ or image/, "
        "or the training half of Composition-1k, Distinctions-646 or Transparent-460"
    )
