"""The α and F of I = αF + (1 − α)B, once B is known.

I − B points from B toward F, and only its length is in question. F must be a possible colour, which bounds α from
below. Before a screen it should not have the screen's hue, which bounds α from above. Between the two, a method's
matte is weighed against the colours of the subject's denser parts nearby, as in Chuang et al., "A Bayesian
Approach to Digital Matting", 2001.
"""

from typing import NamedTuple

import numpy as np

from mattekit.backdrop.points import colours_at, dot, for_each, length
from mattekit.backdrop.scene import Pixels, Scene
from mattekit.backdrop.screen import Key, Screen
from mattekit.imaging.filters import ramp
from mattekit.types import UNKNOWN, Alpha, Colours, Floats, Indices

_PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))  # a symmetric matrix's entries, diagonal first

# The lower bound.
_TOLERANCE, _BAND_TOLERANCE = 1.5, 0.06  # deviations of B's error; more for the halos beside an edge
_ROOM = 0.5  # a channel with less room than this before it clips would turn noise into α
_MOST_GAIN = 5  # on the method's α, where a shadow would explain the pixel as well
_SHADOW_TINT = 0.15  # how far from the backdrop's hue the light left in a deep shadow may be
_GLASS, _CLEAR, _SOLID = (
    1.2,
    0.15,
    0.8,
)  # glass's α over the least possible; the α at which it ceases to be glass

# The palette.
_DENSITY = 2.5  # a pixel's weight is this power of its α
_CELLS = 10  # opaque cells that make up one neighbourhood
_LEAST_VARIETY = 0.03
_PURITY = 15  # in a veil, how fast a colour's weight falls with the screen's chroma in it
_NEAREST = 0.1  # to B that F can be, unless known foreground says otherwise

# Deviations of the method's α: at 0 and 1, more at ½, and in a veil; the factor beside known foreground.
_SURE, _UNSURE, _VEILED, _ANCHORED = 0.08, 0.4, 0.3, 0.15
_ANCHORED_PLATE = 0.5  # a method errs more before a scene than before paper

_HAZE, _NOISE = 0.03, 6  # less α than this is none, in a pixel within so many deviations of B
# Where a plate's pattern is recognised: the deviations of B that count as noise, and F's least distance from B.
_MATCH, _CONTRAST = 1.5, 0.15
_PATCH, _SHARE = 3, 0.3  # the cells over which it is sought, and the share of their pixels that must match

_COLOUR_ERROR, _ALPHA_ERROR = 0.1, 0.05  # deviations of colours that were found without B, and of the final α


class _Prior(NamedTuple):
    """A first α, its deviation, and the least and the most that it can be."""

    alpha: Floats
    error: Floats
    least: Floats
    most: Floats


class Unmixer:
    """Learns the subject's colours from a scene's sample, and then solves each pixel by itself."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._screen = scene, Screen.of(scene)
        self._recognised = _recognised(scene) if scene.backdrop.photographed else None

    def matte(self) -> Alpha:
        """The method's matte, corrected in the unknown region."""
        scene, prior = self._scene, self._prior(self._scene.sample)
        palette = self._palette(self._weigh(scene.sample, prior, self._palette(prior.alpha)))
        matte = scene.alpha.copy()

        def solve(y: Indices, x: Indices) -> None:
            pixels = scene.pixels(y, x)
            matte[y, x] = self._weigh(pixels, self._prior(pixels), palette)

        for_each(scene.trimap == UNKNOWN, solve)
        return matte

    def clean(self, foreground: Colours, matte: Alpha) -> None:
        """Correct, in place, colours that were estimated without knowing B. Opaque pixels keep theirs."""
        backdrop = self._scene.backdrop

        def solve(y: Indices, x: Indices) -> None:
            a, behind, guess = matte[y, x], backdrop.at(y, x), colours_at(foreground, y, x)
            miss, contrast = (
                colours_at(self._scene.colours, y, x) - a * guess - (1 - a) * behind,
                guess - behind,
            )
            # The miss is shared out among F, B and α, by how far each may be wrong.
            even = (a * _COLOUR_ERROR) ** 2 + (1 - a) ** 2 * backdrop.variance(y, x) + np.float32(1e-12)
            slack = (4 * a * (1 - a) * _ALPHA_ERROR) ** 2
            miss -= contrast * (slack * dot(contrast, miss) / (even + slack * dot(contrast, contrast)))
            colours = guess + miss * (a * _COLOUR_ERROR**2 / even)
            if self._screen:
                verdict = self._screen.at(y, x, behind)
                key, grey = Key(colours, behind, verdict.sheer), verdict.grey * verdict.sheer
                # A grey veil should no more have the opposite hue than the screen's.
                colours -= verdict.trust * (
                    key.excess(verdict.allowed) + grey * key.along.clip(-0.1, 0) * key.screen
                )
            foreground[y, x, :3] = colours.clip(0, backdrop.ceiling).T

        for_each((matte > 0) & (matte < 1), solve)

    def _prior(self, pixels: Pixels) -> _Prior:
        seen, behind, given, noise = pixels.seen, pixels.behind, pixels.given, np.sqrt(pixels.variance)
        backdrop, loose = self._scene.backdrop, 1 - pixels.anchored

        def least_over(behind: Floats, slack: Floats | float = 0) -> Floats:
            room = np.maximum(np.where(seen > behind, backdrop.ceiling - behind, behind), _ROOM)
            excess = np.abs(seen - behind) - (_TOLERANCE * noise + _BAND_TOLERANCE * pixels.banded + slack)
            return np.clip((excess / room).max(axis=0), 0, 1)

        shade = np.minimum(dot(seen, behind) / (dot(behind, behind) + np.float32(1e-6)), 1)
        most = np.minimum(_MOST_GAIN * given + least_over(shade * behind, _SHADOW_TINT * (1 - shade)), 1)
        least = np.minimum(least_over(behind), most)
        alpha, error = np.maximum(given, least), np.zeros_like(given)
        if backdrop.photographed:  # glass shows as highlights and as darkening, the colours that need least α
            alpha += loose * ramp(given, _SOLID, _CLEAR) * (np.minimum(_GLASS * least, alpha) - alpha)
        if self._screen:
            verdict = self._screen.at(pixels.y, pixels.x, behind)
            key = Key(seen, behind, verdict.sheer)
            alpha += verdict.trust * verdict.grey * loose * (np.clip(1 - key.along, 0, most) - alpha)
            most = np.clip(
                verdict.most_alpha(key, noise, np.maximum(pixels.banded, ramp(given, 0.9, 1))), least, most
            )
            error = _VEILED * verdict.trust * verdict.sheer * (1 - pixels.banded)
        alpha = np.clip(alpha, least, most)
        anchored = _ANCHORED_PLATE if backdrop.photographed else _ANCHORED
        usual = (_SURE + _UNSURE * 4 * alpha * (1 - alpha)) * (anchored + (1 - anchored) * loose)
        return _Prior(alpha, np.maximum(usual, error), least, most)

    def _palette(self, alpha: Floats) -> Floats:
        """For each cell, the mean of the subject's colours around it, and their covariance."""
        scene, sample = self._scene, self._scene.sample
        alpha = np.where(scene.solid, 1, alpha)
        own = sample.behind + (sample.seen - sample.behind) / np.maximum(alpha, 0.02)
        own, weights = own.clip(0, scene.backdrop.ceiling), alpha**_DENSITY
        if self._screen:
            verdict = self._screen.at(sample.y, sample.x, sample.behind)
            impurity = np.clip(Key(own, sample.behind).along + 0.2, 0, 1)
            weights *= np.exp(-_PURITY * verdict.trust * verdict.sheer * (1 - verdict.grey) * impurity)
        cells = scene.nearby(np.vstack([own, *(own[i] * own[j] for i, j in _PAIRS)]), weights, _CELLS)
        for entry, (i, j) in enumerate(_PAIRS, 3):
            cells[..., entry] += (i == j) * _LEAST_VARIETY**2 - cells[..., i] * cells[..., j]
        return cells

    def _weigh(self, pixels: Pixels, prior: _Prior, palette: Floats) -> Floats:
        """The α that best suits both the prior and the palette."""
        nearby, change = self._scene.grid.read(palette, pixels.y, pixels.x), pixels.seen - pixels.behind
        contrast, spread, weight = nearby[:3] - pixels.behind, nearby[3:] * prior.alpha**2, 1 / prior.error**2
        spread[:3] += pixels.variance
        telling = solve_symmetric(spread, contrast)
        alpha = (dot(telling, change) + weight * prior.alpha) / (np.abs(dot(telling, contrast)) + weight)
        apart = (length(change) + np.sqrt(pixels.variance)) / (
            _NEAREST * (1 - pixels.anchored) + np.float32(1e-6)
        )
        alpha = np.minimum(alpha, apart)
        if self._recognised is not None:
            unexplained = np.maximum(length(change) - _MATCH * np.sqrt(pixels.variance), 0) / _CONTRAST
            seen = self._scene.grid.read(self._recognised, pixels.y, pixels.x)[0]
            alpha -= seen * np.maximum(alpha - unexplained, 0)
        alpha = np.clip(alpha, prior.least, prior.most)
        # What the method found wholly opaque or clear stays so, unless it is plainly not.
        slight = np.where(pixels.given > 0.5, np.float32(0.03), np.float32(0.01))
        step, whole = alpha - pixels.given, np.abs(pixels.given - 0.5) > 0.495
        alpha = np.where(whole, pixels.given + step * ramp(np.abs(step) / slight, 1, 2), alpha).clip(0, 1)
        return np.where((alpha > _HAZE) | (dot(change, change) > _NOISE**2 * pixels.variance), alpha, 0)


def _recognised(scene: Scene) -> Floats:
    """For each cell, how surely the plate's own pattern shows there. No subject repeats a pattern by chance."""
    sample, grey = scene.sample, scene.sample.behind.mean(axis=0)
    matches = length(sample.seen - sample.behind) < 2 * _MATCH * np.sqrt(sample.variance)
    values = np.stack([np.ones_like(grey), grey, grey * grey, sample.variance]) * matches
    sums = scene.nearby(values.astype(np.float32), np.ones_like(grey), _PATCH)
    share, (mean, square, noise) = sums[..., 0], (sums[..., k] / (sums[..., 0] + 1e-6) for k in (1, 2, 3))
    patterned = ramp((square - mean * mean) / (noise + 1e-8), 1, 4)
    return np.multiply(ramp(share, _SHARE, 2 * _SHARE), patterned, dtype=np.float32)[..., None]


def solve_symmetric(matrices: Floats, vectors: Floats) -> Floats:
    """N positive definite 3×3 systems by Cramer's rule. `matrices` is 6×N, in the order of `_PAIRS`."""
    scale = matrices[:3].max(axis=0)  # so that products of three stay in range
    a, b, c, ab, ac, bc = matrices / scale
    first = np.stack([b * c - bc * bc, ac * bc - ab * c, ab * bc - ac * b])
    second = np.stack([first[1], a * c - ac * ac, ab * ac - a * bc])
    third = np.stack([first[2], second[2], a * b - ab * ab])
    determinant = np.maximum(a * first[0] + ab * first[1] + ac * first[2], 1e-9) * scale
    return np.divide(np.stack([dot(row, vectors) for row in (first, second, third)]), determinant)
