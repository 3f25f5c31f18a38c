"""Clicks and a box, checked."""

import math
from dataclasses import dataclass
from typing import Any, Self

from mattekit.errors import InputError, OptionError

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Prompt:
    """Coordinates are pixels of the upright picture, from its top left corner, x first."""

    points: tuple[Numbers, ...]
    not_points: tuple[Numbers, ...]
    box: Numbers | None

    @classmethod
    def of(cls, points: Any, not_points: Any, box: Any) -> Self:
        """From lists or arrays, any of which may be `None`. A box may be given by any two opposite corners."""
        if box is not None:
            x0, y0, x1, y1 = _numbers(box, 4, "a box is four numbers, (x0, y0, x1, y1)")
            if x0 == x1 or y0 == y1:
                raise OptionError(f"the box {_text((x0, y0, x1, y1))} has no area: give two opposite corners")
            box = (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        return cls(_pairs(points), _pairs(not_points), box)

    def __bool__(self) -> bool:
        return bool(self.points or self.box)

    def check_inside(self, shape: tuple[int, ...], name: str) -> None:
        height, width = shape[:2]
        picture = f"{name}, which is {width}×{height}"
        for x, y in self.points + self.not_points:
            if not (0 <= x < width and 0 <= y < height):
                raise InputError(
                    f"the point {_text((x, y))} is outside {picture}: give X,Y from the top left"
                )
        if self.box and not (min(self.box) >= 0 and self.box[2] <= width and self.box[3] <= height):
            raise InputError(f"the box {_text(self.box)} reaches outside {picture}")


def _pairs(points: Any) -> tuple[Numbers, ...]:
    form = "points are a list of pairs, as in [(x, y)]"
    try:
        return () if points is None else tuple(_numbers(point, 2, form) for point in points)
    except TypeError:
        raise OptionError(f"{form}, not {points!r}") from None


def _numbers(values: Any, count: int, form: str) -> Numbers:
    try:
        numbers = () if isinstance(values, str) else tuple(map(float, values))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise OptionError(f"{form}, not {' '.join(repr(values).split())}")
    return numbers


def _text(numbers: Numbers) -> str:
    return ",".join(f"{number:g}" for number in numbers)
