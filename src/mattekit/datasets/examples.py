"""A data set, its examples, and how an example's files become arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mattekit import io
from mattekit.datasets.compositing import blend, cover
from mattekit.errors import InputError
from mattekit.imaging.resampling import distance_to
from mattekit.messages import Keyword
from mattekit.metrics.comparison import check_size, read_trimap_for
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Trimap

ScoredRegion: TypeAlias = Literal["unknown", "whole"]
Transparency: TypeAlias = Literal["totally transparent", "partly transparent"]

MADE_TRIMAP_MARGIN = 10
"""Where a set has no trimaps, a pixel is known if all within this many pixels are as clear or as opaque."""


class Scene(NamedTuple):
    """An example's arrays, all of one size. The last two are `None` where the set does not have them."""

    colours: Colours
    alpha: Alpha
    trimap: Trimap
    foreground: Colours | None
    background: Colours | None


@dataclass(frozen=True, kw_only=True)
class Example:
    """The files of one picture. Without an `image`, it is composited; without a `trimap`, one is made."""

    name: str
    alpha: Path
    trimap: Path | None
    image: Path | None = None
    foreground: Path | None = None
    background: Path | None = None
    transparency: Transparency | None = None
    labels: str | None = None

    @property
    def files(self) -> list[Path]:
        paths = (self.alpha, self.trimap, self.image, self.foreground, self.background)
        return [path for path in paths if path]

    def load_truth(self) -> tuple[Alpha, Trimap]:
        """The true matte and the trimap, which are all that scoring needs."""
        alpha = io.read_matte(self.alpha)
        if self.trimap is None:
            return alpha, _make_trimap(alpha)
        return alpha, read_trimap_for(self.trimap, alpha, self.alpha, self.labels)

    def load_picture(self, alpha: Alpha) -> io.Picture:
        """The picture as the command would read it, which must be the size of its true matte."""
        if self.image is None:
            return io.Picture(self.load().colours, name=self.name)
        picture = io.read_picture(self.image)
        check_size(picture.colours, self.image, alpha, self.alpha)
        return picture

    def load(self) -> Scene:
        alpha, trimap = self.load_truth()
        foreground = read_colours(self.foreground, alpha, self.alpha) if self.foreground else None
        if self.image:
            background = read_colours(self.background, alpha, self.alpha) if self.background else None
            return Scene(read_colours(self.image, alpha, self.alpha), alpha, trimap, foreground, background)
        if foreground is None or self.background is None:
            raise InputError(
                f"{self.name} is composited over a PASCAL VOC picture, and the data set's folder has none: "
                "name their folder with ",
                Keyword("backgrounds"),
            )
        background = cover(io.read_picture(self.background).colours, *alpha.shape)
        return Scene(blend(foreground, alpha, background), alpha, trimap, foreground, background)


@dataclass(frozen=True)
class Dataset(Sequence[Example]):
    """A sequence of examples, with the layout's name and the region that published tables score."""

    layout: str
    examples: list[Example]
    region: ScoredRegion = "unknown"
    trimap_set: str | None = None
    lists: tuple[Path, ...] = ()
    root: Path = Path()

    @property
    def files(self) -> set[Path]:
        """Every file that is read, so that no output replaces one."""
        return {*self.lists, *(path for example in self.examples for path in example.files)}

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: Any) -> Any:
        return self.examples[index]


def read_colours(path: Path, alpha: Alpha, alpha_path: Path) -> Colours:
    """A picture that must be the size of its matte, as methods see it."""
    colours = io.read_picture(path).shown()
    check_size(colours, path, alpha, alpha_path)
    return colours


def _make_trimap(alpha: Alpha) -> Trimap:
    trimap = np.full(alpha.shape, UNKNOWN, np.uint8)
    trimap[distance_to(alpha > 0) > MADE_TRIMAP_MARGIN] = BACKGROUND
    trimap[distance_to(alpha < 1) > MADE_TRIMAP_MARGIN] = FOREGROUND
    return trimap
