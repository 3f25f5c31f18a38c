"""What a strongly coloured backdrop reveals: whatever has its hue is likely to be it, seen through or spilt.

This is Vlahos's assumption (see Smith and Blinn, "Blue Screen Matting", 1996), for a screen of any hue. For pure
green the key is green less the larger of red and blue, so that yellow and cyan count as the subject's own.
"""

import math
from typing import NamedTuple

import numpy as np

from mattekit.backdrop.points import chroma, colours_at, dot, for_each, length
from mattekit.backdrop.scene import Scene
from mattekit.imaging.filters import ramp
from mattekit.types import Alpha, Colours, Floats, Indices

_WEDGE = 1 / math.tan(math.radians(60))  # hues within that angle of the screen's are the screen's
_TINTED, _STRONG = 0.04, 0.16  # the chroma from which a backdrop spills, and from which it is a screen

# These are shares of the screen's chroma.
_OWN_HUE = 0.2  # a subject that holds more than this cannot be keyed, and none at all from twice as much
_SPILL = 0.3  # what an opaque surface may reflect of it

_GREY = 0.03  # the chroma up to which a subject is taken to have none
_SHEER = 0.15  # the part of a subject that must show the screen through it to be a veil or a glass


class Key:
    """How much of the screen's chroma some colours hold, as shares of it.

    Attributes:
        screen, strength: that chroma, and its length.
        along: all of it, which is what shows through if the subject is grey.
        certain: the part that no subject of another hue can explain. With `sheer` at 1, that is all of it.
    """

    def __init__(self, colours: Floats, behind: Floats, sheer: Floats | float = 0) -> None:
        self.screen, own = chroma(behind), chroma(colours)
        self.strength = length(self.screen) + np.float32(1e-3)
        self.along = dot(own, self.screen) / self.strength**2
        aside = length(own - self.along * self.screen) / self.strength
        self.certain = self.along - _WEDGE * (1 - sheer) * aside

    def excess(self, allowed: Floats | float = 0) -> Floats:
        """What to take from the colours so that they hold no more than `allowed`, and stay as bright."""
        return np.maximum(self.certain - allowed, 0) * self.screen


class Verdict(NamedTuple):
    """What the subject around each of some pixels is like, each from 0 to 1.

    Attributes:
        trust: how far the key can tell it from the screen.
        allowed: how much of the screen's chroma its own colours hold.
        grey: whether it has no colour, which makes the key exact.
        sheer: whether it is a veil or a glass, in which cyan and yellow are the screen showing through too.
    """

    trust: Floats
    allowed: Floats
    grey: Floats
    sheer: Floats

    def most_alpha(self, key: Key, noise: Floats, opaque: Floats) -> Floats:
        """The α above which the screen's hue would stay in the subject. What seems `opaque` may keep its spill."""
        keyed = (1 - key.certain + noise / key.strength + _SPILL * opaque * (1 - self.sheer)) / (
            1 - self.allowed
        )
        return 1 - self.trust * (1 - keyed)


class Screen:
    """How a scene's subject stands to its screen, from place to place."""

    @classmethod
    def of(cls, scene: Scene) -> "Screen | None":
        """`None` if the backdrop is no screen."""
        colour = scene.backdrop.colour
        return None if colour is None or length(chroma(colour)) <= _STRONG else cls(scene, colour)

    def __init__(self, scene: Scene, colour: Floats) -> None:
        sample, key = scene.sample, Key(scene.sample.seen, scene.sample.behind)
        veiled = ramp(key.along, 0.2, 0.4) * (1 - sample.banded) * (sample.given < 0.95)
        sheer = ramp(scene.nearby(veiled[None], sample.given, 200), _SHEER / 3, _SHEER)

        # No mixture is more saturated than the screen, unless the subject has that hue too.
        beyond = key.certain > 1.1 + 3 * np.sqrt(sample.variance) / key.strength
        own = scene.solid | beyond & (sample.given > 0.5) & (key.strength > _STRONG)
        own &= np.count_nonzero(own) > 0.005 * len(own)
        strict = Key(sample.seen, sample.behind, scene.grid.read(sheer, sample.y, sample.x)[0])
        peaks = scene.nearby(own * np.stack([key.certain, strict.certain]).clip(0, 1) ** 4, own, 8)
        hue, allowed = np.minimum(1.5 * np.maximum(peaks, 0) ** 0.25, 0.95).transpose(2, 0, 1)
        trust = ramp(length(chroma(colour)), _STRONG, 1.3 * _STRONG) * ramp(hue, 2 * _OWN_HUE, _OWN_HUE)

        if_grey = np.where(scene.solid, 1, np.clip(1 - key.along, 0, 1))
        tint = length(chroma(sample.seen) - (1 - if_grey) * key.screen) / np.maximum(if_grey, 0.05)
        grey = ramp(scene.nearby(tint[None], if_grey**4, 8), 2 * _GREY, _GREY)
        self._grid, self._cells = scene.grid, np.dstack([trust, allowed, grey, sheer])

    def at(self, y: Indices, x: Indices, behind: Floats) -> Verdict:
        trust, allowed, grey, sheer = self._grid.read(self._cells, y, x)
        trust *= ramp(
            length(chroma(behind)), _STRONG / 4, _STRONG / 2
        )  # a plate may show something else here
        return Verdict(trust, allowed, grey, sheer)


def spills(colour: Floats | None) -> bool:
    """Whether a backdrop of this colour can be told from the subject by its hue."""
    return colour is not None and bool(length(chroma(colour)) > _TINTED)


def remove_spill(colours: Colours, alpha: Alpha, colour: Floats) -> None:
    """Take the hue of a backdrop of this colour out of the whole subject, in place."""

    def clean(y: Indices, x: Indices) -> None:
        own = colours_at(colours, y, x)
        despilt = own - Key(own, colour[:, None]).excess()
        colours[y, x, :3] = np.clip(despilt, 0, np.maximum(own.max(axis=0), 1)).T

    for_each(alpha > 0, clean)
