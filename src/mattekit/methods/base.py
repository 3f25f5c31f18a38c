"""What every method is: a frozen set of options that can turn a picture and its trimap into a matte."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from mattekit.errors import OptionError
from mattekit.messages import Keyword
from mattekit.needs import Part

if TYPE_CHECKING:
    from mattekit.types import Alpha, Colours, Trimap


@dataclass(frozen=True, kw_only=True)
class Method(Part, ABC):
    """Subclasses import their numerics inside `matte`, so that listing them loads nothing heavy.

    Attributes:
        needs_foreground: whether it can only spread known alpha, and so cannot matte glass.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    needs_foreground: ClassVar[bool] = False

    @abstractmethod
    def matte(self, colours: Colours, trimap: Trimap) -> Alpha:
        """The matte of a checked picture and trimap of one size. Known pixels come back exactly."""

    def matte_with_plate(self, colours: Colours, trimap: Trimap, plate: Colours) -> Alpha:
        """The same, given what lies behind each pixel."""
        raise OptionError(f"the method {self.name} takes no ", Keyword("plate"))
