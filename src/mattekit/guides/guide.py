"""One guide of any kind. Making one loads nothing heavy, so wrong usage is refused at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mattekit.errors import OptionError
from mattekit.guides.prompt import Prompt

if TYPE_CHECKING:
    from mattekit.io import Picture, Source
    from mattekit.types import Trimap


@dataclass(frozen=True, kw_only=True, eq=False)
class Guide:
    """Exactly one of a trimap, a mask, scribbles, or clicks (`points`, `not_points` and `box`).

    Attributes:
        transparent: the object is glass, smoke or a veil, so no part of it is known foreground.
        labels: a trimap's background, unknown and foreground, as in "0,1,2" or "red,blue,lime".
    """

    trimap: Source = None
    mask: Source = None
    scribbles: Source = None
    points: Sequence[Sequence[float]] | None = None
    not_points: Sequence[Sequence[float]] | None = None
    box: Sequence[float] | None = None
    transparent: bool = False
    labels: str | Sequence[Any] | None = None

    def __post_init__(self) -> None:
        kinds = [name for name in ("trimap", "mask", "scribbles") if getattr(self, name) is not None]
        if self._prompt():
            kinds.append("clicks")
        if not kinds:
            raise OptionError("say what to cut out: give a trimap, a mask, scribbles, a point or a box")
        if len(kinds) > 1:
            raise OptionError(f"give one kind of guide, not {' and '.join(kinds)}")
        if self.labels is not None:
            from mattekit.guides.labels import parse_labels

            if self.trimap is None:
                raise OptionError("--labels says what a trimap's values mean, so it needs --trimap")
            parse_labels(self.labels)

    def _prompt(self) -> Prompt:
        return Prompt.of(self.points, self.not_points, self.box)

    def to_trimap(self, picture: Picture) -> Trimap:
        """The trimap that this guide becomes: a new array of the picture's size."""
        from mattekit.types import FOREGROUND, UNKNOWN

        if self.trimap is not None:
            from mattekit.guides.trimaps import read_trimap

            trimap = read_trimap(self.trimap, picture, self.labels, self.transparent)
        elif self.scribbles is not None:
            from mattekit.guides.scribbles import read_scribbles

            trimap = read_scribbles(self.scribbles, picture, self.transparent)
        else:
            from mattekit.guides import band, clicks, masks

            colours = picture.shown()
            if self.mask is not None:
                mask = masks.read_mask(self.mask, picture)
            else:
                self._prompt().check_inside(colours.shape, picture.name)  # before the slow part
                mask = clicks.Segmenter(colours).mask(self.points, self.not_points, self.box)
            trimap = band.trimap_from_mask(colours, mask)
        if self.transparent:
            trimap[trimap == FOREGROUND] = UNKNOWN
        return trimap
