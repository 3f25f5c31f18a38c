"""What every method is: a frozen set of options that can turn a picture and its trimap into a matte."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from mattekit.needs import Part

if TYPE_CHECKING:
    from mattekit.types import Alpha, Colours, Mask, Trimap


class Clues(NamedTuple):
    """What else is known of a picture.

    Attributes:
        plate: works out what a plate shows behind each pixel.
        see_through: the parts that a guide takes for glass or wirework, at any size.
    """

    plate: Callable[[], Colours] | None = None
    see_through: Mask | None = None


class Solved(NamedTuple):
    """A matte, and from 0 to 1, for all of it or for each pixel, how far it was judged as glass."""

    alpha: Alpha
    glass: Alpha | float = 0


@dataclass(frozen=True, kw_only=True)
class Method(Part, ABC):
    """Subclasses import their numerics inside `matte`, so that listing them loads nothing heavy.

    Attributes:
        needs_foreground: whether it can only spread known alpha, and so cannot matte glass.
        heeds_backdrop: whether a plain backdrop corrects its matte. A plate corrects any method's.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    needs_foreground: ClassVar[bool] = False
    heeds_backdrop: ClassVar[bool] = False

    @abstractmethod
    def matte(self, colours: Colours, trimap: Trimap) -> Alpha:
        """The matte of a checked picture and trimap of one size. Known pixels come back exactly."""

    def solve(self, colours: Colours, trimap: Trimap, clues: Clues) -> Solved:
        """The same, for a method that can use more than the trimap."""
        return Solved(self.matte(colours, trimap))
