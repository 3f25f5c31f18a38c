"""What framing is asked to do. Checking it loads nothing heavy."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from mattekit.errors import OptionError

if TYPE_CHECKING:
    from mattekit.framing.placement import Placement
    from mattekit.types import Alpha


@dataclass(frozen=True)
class Framing:
    """A canvas for the subject. Make one with `Framing.of`.

    Attributes:
        size: the canvas's width and height, or `None` for one that fits the subject at its own scale.
        margin: on each side of the tighter direction: pixels or, below 1, a share of the canvas.
    """

    size: tuple[int, int] | None = None
    margin: float = 0

    @classmethod
    def of(cls, size: str | Sequence[int] | None = None, margin: str | float | None = None) -> Framing:
        """Check a size such as "800x600" or (800, 600), and a margin such as 20, "20", 0.05 or "5%"."""
        framing = cls(None if size is None else _size(size), 0 if margin is None else _margin(margin))
        if framing.size and 2 * framing.margin >= min(framing.size) and framing.margin >= 1:
            width, height = framing.size
            raise OptionError(f"a margin of {framing.margin} pixels leaves no room on {width}×{height}")
        return framing

    def place(self, alpha: Alpha, shadow: Alpha | None = None, name: str = "the picture") -> Placement:
        """Where the subject with this matte goes. A canvas without a size makes room for its shadow too."""
        from mattekit.framing.placement import place

        return place(self, alpha, shadow, name)


def _size(size: Any) -> tuple[int, int]:
    sides = size
    if isinstance(size, str):
        match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", size)
        sides = [int(side) for side in match.groups()] if match else None
    try:
        width, height = sides
    except (TypeError, ValueError):
        width = height = None
    if not all(isinstance(side, Integral) and int(side) > 0 for side in (width, height)):
        raise OptionError(f"the size is a width and a height in pixels, such as 2000x1500, not {size!r}")
    return int(width), int(height)


def _margin(margin: Any) -> float:
    value = margin
    if isinstance(margin, str):
        if share := re.fullmatch(r"\s*(\d{1,2}(?:\.\d*)?|\.\d+)\s*%\s*", margin):
            value = float(share[1]) / 100
        elif re.fullmatch(r"\s*\d{1,9}\s*", margin):
            value = int(margin)
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if number.is_integer() and number >= 0:
            return int(number)
        if 0 < number < 0.5:
            return number
    raise OptionError(
        f"the margin is whole pixels, such as 40, or a share below half, such as 8%, not {margin!r}"
    )
