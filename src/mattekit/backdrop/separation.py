"""One picture's subject, parted from its backdrop: the matte, the subject's colours and its shadow."""

import numpy as np

from mattekit.backdrop.casts import remove_casts
from mattekit.backdrop.estimate import Backdrop, plain_backdrop
from mattekit.backdrop.plate import plate_backdrop
from mattekit.backdrop.scene import Scene
from mattekit.backdrop.screen import remove_spill, spills
from mattekit.backdrop.shadow import cast_shadow, kept_shadow
from mattekit.backdrop.unmixing import Unmixer
from mattekit.errors import InputError
from mattekit.foreground import estimate_cutout
from mattekit.io import Picture
from mattekit.io.background import read_background
from mattekit.io.colour import linear_to_srgb, srgb_to_linear
from mattekit.notices import notify
from mattekit.types import UNKNOWN, Alpha, Colours, Floats, Trimap

_PROPORTIONS = 0.02  # by which a plate's may differ, since alignment makes up for a little


def find_backdrop(picture: Picture, shown: Colours, trimap: Trimap, plate: Picture | None) -> Backdrop | None:
    """What is behind the subject, if a plate shows it or it is plain. `shown` is `picture.shown()`."""
    if plate is None:
        return plain_backdrop(shown, trimap)
    (height, width), (rows, columns) = trimap.shape, plate.colours.shape[:2]
    if abs(rows * width / (columns * height) - 1) > _PROPORTIONS:
        raise InputError(
            f"{plate.name} is {columns}×{rows} but {picture.name} is {width}×{height}: "
            "a plate must show the same view"
        )
    colours = np.ascontiguousarray(read_background(plate, picture))
    return plate_backdrop(shown, trimap, linear_to_srgb(colours) if picture.linear else colours, plate.name)


class Separation:
    """The backdrop's work is all done on the colours as they are shown, like the method's.

    Attributes:
        matte: the method's, or after `correct` a better one.
    """

    def __init__(self, picture: Picture, shown: Colours, matte: Alpha, backdrop: Backdrop | None) -> None:
        self.matte, self._picture, self._shown, self._backdrop = matte, picture, shown, backdrop
        self._unmixer: Unmixer | None = None
        self._is_corrected = False

    def correct(self, trimap: Trimap, glass: Alpha | float = 0) -> None:
        """Bring the matte, and from now on the colours, into line with the backdrop, as far as it is known.

        Glass mirrors a pale backdrop's own colour, and would be taken for that or for a shadow. So as far as the
        method judged a pixel to be `glass`, only a screen's hue or a plate can correct it.
        """
        self._is_corrected = True
        if not (self._backdrop and self._backdrop.exact and (trimap == UNKNOWN).any()):
            return
        own, shadow = self.matte, kept_shadow(self._shown, trimap, self.matte, self._backdrop)
        given = self.matte if shadow is None else self.matte * (1 - shadow)
        self._unmixer = Unmixer(Scene(self._shown, trimap, given, self._backdrop))
        self.matte = self._unmixer.matte()
        if shadow is not None:
            np.minimum(self.matte, given, out=self.matte, where=shadow > 0)
        if np.any(glass) and not (self._backdrop.photographed or spills(self._backdrop.colour)):
            self.matte += glass * (own - self.matte)

    def subject(self, despill: bool) -> Floats:
        """Its own colours, and alpha. Opaque pixels keep theirs exactly, unless `despill` takes the backdrop's hue."""
        picture, colour = self._picture, self._backdrop.colour if self._backdrop else None
        if despill and not spills(colour):
            notify("no spill was removed, since the backdrop is not one strong colour")
            despill = False
        as_shown = self._unmixer is not None or despill
        mixed = self._shown if as_shown else picture.colours
        rgba = estimate_cutout(mixed, self.matte)
        if self._unmixer:
            self._unmixer.clean(rgba, self.matte)
        elif self._is_corrected:
            remove_casts(rgba, mixed, linear=picture.linear and not as_shown)
        if despill and colour is not None:
            remove_spill(rgba, self.matte, colour)
        if as_shown and picture.linear:
            colours = rgba[..., :3]
            colours[...] = np.where(colours == self._shown, picture.colours, srgb_to_linear(colours))
        if picture.alpha is not None:  # last, since a hole's colours were never mixed with a background
            rgba[..., 3] *= picture.alpha
        return rgba

    def shadow(self) -> Alpha | None:
        """The alpha of a black layer that goes under the subject, or `None` if the backdrop is not known."""
        if self._backdrop is None:
            notify("no shadow was kept, since the backdrop is not plain")
            return None
        shadow = cast_shadow(self._shown, self.matte, self._backdrop)
        return 1 - srgb_to_linear(1 - shadow[..., None])[..., 0] if self._picture.linear else shadow
