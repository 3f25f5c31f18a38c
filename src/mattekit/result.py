"""A cut-out as the layers that it is made of, and the ways to hand them over."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mattekit.imaging.layers import blend, over_shadow, with_alpha
from mattekit.io import Picture
from mattekit.io.layers import Layer, subject_layers
from mattekit.types import Alpha, Colours, Floats

if TYPE_CHECKING:
    from mattekit.framing.placement import Placement


@dataclass(frozen=True, eq=False)
class Result:
    """The layers, each at the size of the canvas.

    Attributes:
        picture: the photograph, at its own size.
        placement: how it went onto the canvas, if it was framed.
        subject: its own colours with straight alpha.
        shadow: the alpha of a black layer under the subject.
        background: the new one.
    """

    picture: Picture
    placement: "Placement | None"
    subject: Floats
    shadow: Alpha | None
    background: Colours | None

    def flat(self) -> Floats:
        """H×W×4 with straight alpha, or H×W×3 on a background."""
        rgba = self.subject if self.shadow is None else over_shadow(self.subject, self.shadow)
        return rgba if self.background is None else blend(rgba[..., :3], rgba[..., 3], self.background)

    def layers(self) -> list[Layer]:
        """What adds up to `flat()`, lowest first."""
        under = [] if self.background is None else [Layer("Background", self.background)]
        if self.shadow is not None:
            under.append(
                Layer("Shadow", with_alpha(np.zeros((*self.shadow.shape, 3), np.float32), self.shadow))
            )
        return [*under, *self._subject_layers()]

    def _subject_layers(self) -> list[Layer]:
        photograph, placement = self.picture.pixels(), self.placement
        if placement is None:
            return subject_layers(photograph, self.subject)
        rows, columns = placement.rows, placement.columns
        if rows.scale != 1:
            part = rows.covered, columns.covered
            return subject_layers(
                placement.layer(photograph)[part],
                self.subject[part],
                columns.covered.start,
                rows.covered.start,
            )
        # Unscaled, the photograph stays whole and untouched, and reaches beyond the canvas.
        whole = np.zeros((rows.source, columns.source, 4), np.float32)
        whole[rows.seen, columns.seen] = self.subject[rows.covered, columns.covered]
        return subject_layers(photograph, whole, round(columns.offset), round(rows.offset))
