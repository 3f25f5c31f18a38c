"""The shadow that a subject casts: how much darker its backdrop is than the light would make it."""

import numpy as np

from mattekit.backdrop.estimate import DARK, Backdrop
from mattekit.backdrop.points import dot, length
from mattekit.imaging.filling import Surface, filled
from mattekit.imaging.filters import box_blur, dilate, erode, ramp
from mattekit.imaging.regions import region_peaks, regions_touching
from mattekit.imaging.resampling import distance_to, resize
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Trimap

_SIDE = 720  # pixels along the longer side of the copy in which shadows are found
_FAINTEST, _DEEP = 0.025, 0.06  # darkness that may be the paper's own; what a shadow reaches near its subject
_NEAR, _OPEN, _FADING, _FARTHEST = 0.03, 0.15, 0.25, 0.5  # distances from the subject, over the longer side
_GENTLE = 0.025  # the most that a soft shadow's darkness changes from pixel to pixel, where it begins


class Shade:
    """A small copy of a picture, as darkness against its backdrop.

    Attributes:
        alpha: the matte at that size.
        darkness: 0 in full light, 1 in black, and negative where it is brighter than the backdrop.
        tint: how far each colour is from any shade of the backdrop's.
    """

    def __init__(self, colours: Colours, alpha: Alpha, backdrop: Backdrop) -> None:
        size = [max(round(side * min(_SIDE / max(alpha.shape), 1)), 1) for side in alpha.shape]
        self.alpha = resize(alpha, *size)
        y, x = (
            (np.arange(new, dtype=np.float32) + 0.5) * old / new - 0.5
            for new, old in zip(size, alpha.shape, strict=True)
        )
        lit = backdrop.under(_unshadowed(backdrop, self.alpha), y, x) + DARK / 5
        seen = resize(colours, *size).transpose(2, 0, 1) + DARK / 5
        share = dot(seen, lit) / dot(lit, lit)
        self.darkness, self.tint = 1 - share, length(seen - share * lit)


def _unshadowed(backdrop: Backdrop, alpha: Alpha) -> Floats:
    """The light if the subject were not there: a stiff surface that rests on the brighter, farther cells."""
    cells = backdrop.grid.cells
    base = np.minimum(distance_to(resize(alpha, *cells) > 0.02) / (_OPEN * max(cells)), 1) ** 2 + np.float32(
        1e-6
    )
    surface, weights = Surface(cells, 5, 3e-2), base
    for _ in range(6):
        light = surface.fit(backdrop.light, weights)
        miss = (backdrop.light - light).mean(axis=2)
        weights = base / (1 + (miss / np.where(miss < 0, 0.01, 0.1)) ** 2)
    return light


def cast_shadow(colours: Colours, alpha: Alpha, backdrop: Backdrop) -> Alpha:
    """The alpha of the black layer that, under the cut-out, darkens any background as the subject did its own."""
    shade = Shade(colours, alpha, backdrop)
    if shade.alpha.max() <= 0.02:
        return np.zeros_like(alpha)
    distance = distance_to(shade.alpha > 0.02) / max(shade.alpha.shape)
    # It goes on under the subject's rim, which would otherwise be a bright outline.
    clear = ramp(shade.alpha, 0.1, 0) * ramp(shade.tint, 0.16, 0.08)
    darkness = box_blur(filled(shade.darkness[..., None], clear, 0.5)[..., 0], 1)
    # What the light's estimate misses far from the subject, it may miss near it too.
    far = darkness[distance >= min(_OPEN, distance.max() / 2)]
    floor = max(_FAINTEST, 2 * float(np.quantile(np.abs(far), 0.8)))
    darkness = np.maximum(darkness - floor * ramp(darkness, 8 * floor, floor), 0) * dilate(
        shade.alpha < 0.5, 3
    )
    # Only what reaches the subject is its shadow; marks on the paper and dark corners are not.
    depth = region_peaks(np.where(distance < _NEAR, darkness, np.minimum(darkness, np.float32(1e-6))))
    darkness *= ramp(depth, _DEEP / 2, _DEEP) * ramp(distance, _FARTHEST, _FADING)
    return resize(darkness.clip(0, 1), *alpha.shape)


def kept_shadow(colours: Colours, trimap: Trimap, alpha: Alpha, backdrop: Backdrop) -> Alpha | None:
    """The share of each pixel's α that is a shadow, taken by a method for a faint part of a solid subject.

    A shadow has the backdrop's hue, fades gently into it, and lies beside a crisp outline. Smoke has no solid
    part, hair is not smooth, and a blurred edge is not crisp.
    """
    if not (trimap == FOREGROUND).any():
        return None
    shade = Shade(colours, alpha, backdrop)
    smooth, noise = box_blur(shade.darkness, 1), np.sqrt(np.median(backdrop.doubt))
    gentle = (_slope(smooth) < _GENTLE + 0.06 * smooth) & (np.abs(shade.darkness - smooth) < 0.02 + 2 * noise)
    gentle &= shade.tint < 0.03 + 0.1 * smooth
    faint = gentle & (shade.alpha < 0.7)
    broad = erode(faint, 2)  # so that a gap in the outline lets nothing through
    outer = regions_touching(broad, shade.alpha == 0)
    dim = outer & (smooth > _FAINTEST)
    if not shade.alpha[dim].any():
        return None
    dim = outer & dilate(dim, 8)  # its last, faint fringe
    rim = dilate(outer, 2) & ~dilate(outer, 1) & dilate(shade.alpha > 0.5, 3)
    crisp = filled(dilate(~gentle, 3)[..., None], rim, 200)[..., 0]
    shadow = box_blur((dilate(dim, 2) | dilate(dim, 4) & faint).astype(np.float32), 1) * ramp(crisp, 0.3, 0.5)
    return resize(shadow, *alpha.shape) * (trimap == UNKNOWN)


def _slope(values: Floats) -> Floats:
    padded = np.pad(values, 1, mode="edge")
    down, across = padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]
    return np.sqrt(down * down + across * across) / 2
