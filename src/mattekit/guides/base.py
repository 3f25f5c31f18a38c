"""A selection, and the two things that a guide can do: start one, or correct one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from mattekit.guides.cache import PictureCache
from mattekit.needs import Part
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Mask, Trimap

Edge: TypeAlias = Literal["auto", "hard", "soft"]


@dataclass(frozen=True, eq=False)
class Selection:
    """What is chosen so far. Nobody changes its arrays.

    Attributes:
        trimap: at the picture's size.
        mask: the outline that the trimap was drawn around, at any size; `None` if the trimap came first.
        see_through: the parts that are glass or wirework, if any are known to be, at any size.
    """

    trimap: Trimap
    mask: Alpha | None = None
    see_through: Mask | None = None

    def inverted(self) -> "Selection":
        swapped = np.full(256, UNKNOWN, np.uint8)
        swapped[[BACKGROUND, FOREGROUND]] = FOREGROUND, BACKGROUND
        return Selection(swapped[self.trimap], None if self.mask is None else 1 - self.mask)


@dataclass(frozen=True, kw_only=True)
class Manner:
    """The options that qualify every guide.

    Attributes:
        edge: how wide to search around an outline: `hard` for products, `soft` for hair.
        invert: the first guide gives what to remove.
        transparent: the subject is glass, smoke or a veil, so only its solid parts are known foreground.
    """

    edge: Edge = "auto"
    invert: bool = False
    transparent: bool = False

    @property
    def opens_glass(self) -> bool:
        return self.edge != "hard"


class SolidManner(Manner):
    """For a method that needs known foreground, which opening glass might leave it without."""

    @property
    def opens_glass(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True, eq=False)
class Guide(Part, ABC):
    """Subclasses import their numerics when they run.

    Attributes:
        outlines: whether it gives an outline, around which `edge` sets the unknown band.
    """

    outlines: ClassVar[bool] = False

    @abstractmethod
    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        """What this guide selects by itself."""

    def select_rest(self, cache: PictureCache, manner: Manner) -> Selection:
        """All that it does not."""
        return self.select(cache, manner).inverted()

    def solid_parts(self, selection: Selection, cache: PictureCache) -> Mask | None:
        """Of a transparent subject, at the picture's size. A guide that needs no download cannot tell them."""
        return None

    def load_selecting_models(self, manner: Manner) -> None:
        """Load what `select` and `solid_parts` need beyond its own models."""

    @property
    def name(self) -> str:
        """What messages call the trimap that it gives."""
        return "the trimap"


@dataclass(frozen=True, kw_only=True, eq=False)
class Corrector(Guide):
    """A guide that may also follow another."""

    @abstractmethod
    def correct(self, selection: Selection, cache: PictureCache, manner: Manner) -> Selection:
        """The selection with this guide's changes. Away from them, its trimap is as it was."""
