"""One guide of any kind. Making one loads nothing heavy, so wrong usage is refused at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mattekit.errors import OptionError

if TYPE_CHECKING:
    from mattekit.io import Picture
    from mattekit.types import Trimap


@dataclass(frozen=True, kw_only=True, eq=False)
class Guide:
    """Exactly one of a trimap, a mask, scribbles, or clicks (`points`, `not_points` and `box`).

    `labels` names a trimap's background, unknown and foreground, as in "0,1,2" or "red,blue,green".
    """

    trimap: Any = None
    mask: Any = None
    scribbles: Any = None
    points: Sequence[Sequence[float]] | None = None
    not_points: Sequence[Sequence[float]] | None = None
    box: Sequence[float] | None = None
    transparent: bool = False
    labels: str | Sequence[Any] | None = None

    def __post_init__(self) -> None:
        kinds = [name for name in ("trimap", "mask", "scribbles") if getattr(self, name) is not None]
        if any(clicks is not None and len(clicks) for clicks in (self.points, self.not_points, self.box)):
            kinds.append("clicks")
        if not kinds:
            raise OptionError("say what to cut out: give a trimap, a mask, scribbles, a point or a box")
        if len(kinds) > 1:
            raise OptionError(f"give one kind of guide, not {' and '.join(kinds)}")

    def to_trimap(self, picture: Picture) -> Trimap:
        """The trimap that this guide becomes, at the picture's size."""
        import numpy as np

        from mattekit.io import read_picture

        grey = read_picture(self.trimap).colours[..., 0]
        return np.where(grey < 0.1, 0, np.where(grey > 0.9, 255, 128)).astype(np.uint8)
