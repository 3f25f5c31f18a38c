"""A matte from a photograph, with a map of where it is good enough to learn from.

Before a plain or blurred backdrop of another colour, a converged closed-form solve gives hair its true density.
Hard edges are the network's, which leaves no haze beside them.
"""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from mattekit.datasets.folders import find_all
from mattekit.errors import InputError, OptionError
from mattekit.foreground import estimate_foreground
from mattekit.guides import PictureCache
from mattekit.imaging.filling import filled
from mattekit.imaging.filters import colour_length, dilate, erode, ramp
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.imaging.trimaps import scale_trimap, trimap_of
from mattekit.io import list_pictures, write_picture
from mattekit.io.atomic import writing
from mattekit.job import Job
from mattekit.methods.manifold.options import ClosedForm
from mattekit.methods.transmatting.options import Auto
from mattekit.training.generator.stage import Field, blur
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Mask, Trimap

_FOLDERS = ("image", "trust", "alpha")  # the last marks a picture as done
_MOST_PIXELS = 2_000_000
_HAZE = 0.015  # that closed-form leaves at both ends of the range


def plan(photos: Sequence[Path], masks: Path | None, output: Path) -> list[tuple[Path, Path | None]]:
    """Each photograph and its mask. Nothing that is read may lie where results are written."""
    pictures: dict[str, Path] = {}
    for path in (path for given in photos for path in (list_pictures(given) if given.is_dir() else [given])):
        if pictures.setdefault(path.stem, path) != path:
            raise InputError(f"{pictures[path.stem]} and {path} share a stem: remove one")
    if not pictures:
        raise InputError(f"{photos[0]} holds no pictures")
    found = find_all(masks, list(pictures)) if masks else []
    for path in (*pictures.values(), *found):
        if path.parent.resolve() in {(output / folder).resolve() for folder in _FOLDERS}:
            raise OptionError(f"{path} would be overwritten: choose another folder for the output")
    return list(zip_longest(pictures.values(), found))


def write_pulled(picture: Path, mask: Path | None, output: Path) -> None:
    """Add to `output`/image, trust and alpha. One that is there already is left, so a run can be resumed."""
    paths = [output / folder / f"{picture.stem}.png" for folder in _FOLDERS]
    if paths[-1].exists():
        return
    cache = PictureCache.of(picture)
    colours, trimap = cache.shown(), Job.of(mask=mask).trimap(cache)
    size = shape_within(colours.shape, _MOST_PIXELS)
    colours = resize(colours, *size)
    alpha, trust = pull(colours, scale_trimap(trimap, *size))
    for path, pixels in zip(paths, (colours, trust, alpha), strict=True):
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_picture(path, pixels, depth=8)


def pull(colours: Colours, trimap: Trimap) -> tuple[Alpha, Alpha]:
    """The matte, and from 0 to 1 how far each of its pixels is to be trusted."""
    if not np.isin([BACKGROUND, UNKNOWN, FOREGROUND], trimap).all():
        return (trimap == FOREGROUND).astype(np.float32), np.zeros(trimap.shape, np.float32)
    first = Auto().matte(colours, trimap)
    mixed = (first > 0.02) & (first < 0.98)
    hairy = ramp(blur(mixed.astype(np.float32), 3), 0.35, 0.6)
    # A band that is tight at hard edges, and generous in hair, where strays reach past the first trimap.
    unknown = dilate(mixed | (dilate(first, 1) - erode(first, 1) > 0.5), 1) | (distance_to(hairy > 0.5) < 7)
    band = trimap_of(~unknown & (first > 0.5), ~unknown & (first <= 0.5))
    if not np.isin([BACKGROUND, FOREGROUND], band).all():
        return first, np.zeros_like(first)
    solved = ramp(ClosedForm().matte(colours, band), _HAZE, 1 - _HAZE)
    agreed = 1 - ramp(_nearby(np.abs(solved - first), unknown), 0.08, 0.16)
    alpha = first + agreed * np.minimum(blur(dilate(hairy, 4), 2), 1) * (solved - first)

    behind = filled(colours, band == BACKGROUND, 1)
    own = estimate_foreground(colours, alpha)
    contrast = _nearby(colour_length(own - behind), unknown)
    # Where the backdrop is smooth, the one filled in under the subject's edge must recompose the photograph.
    miss = _nearby(
        colour_length(colours - behind - alpha[..., None] * (own - behind)), unknown & (alpha < 0.5)
    )
    sound = agreed * ramp(contrast, 0.08, 0.2) * (1 - ramp(miss / (contrast + 1e-3), 0.08, 0.2))
    return alpha, 1 - (1 - sound) * blur(dilate(unknown, 2).astype(np.float32), 1)


def _nearby(values: Field, among: Mask) -> Field:
    weights = among.astype(np.float32)
    return blur(values * weights, 6) / (blur(weights, 6) + 1e-4)
