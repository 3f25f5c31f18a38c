"""What every method is: a frozen set of options that can turn a picture and its trimap into a matte."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from mattekit.types import Alpha, Colours, Trimap


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """Subclasses import their numerics inside `matte`, so that listing them loads nothing heavy."""

    name: ClassVar[str]
    summary: ClassVar[str]

    @abstractmethod
    def matte(self, colours: Colours, trimap: Trimap) -> Alpha:
        """The matte of a checked picture and trimap of one size. Known pixels come back exactly."""
