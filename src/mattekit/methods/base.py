"""What every method is: a frozen set of options that can turn a picture and its trimap into a matte."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from mattekit.needs import Part

if TYPE_CHECKING:
    from mattekit.types import Alpha, Colours, Trimap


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
