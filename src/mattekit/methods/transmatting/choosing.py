"""Which network mattes a picture: `sheer` for glass, and `compact` for hair, solid things and smoke.

Where little can be seen, smoke is likely to be dense and glass to be clear, and one small network that learns both
does worse on each. Where most of the subject is unknown, what the two pool from the whole of it says which to believe.
Given a plate, `plate` takes the place of `compact`, which never learnt to read one.
"""

import json
import math
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from mattekit.imaging.filters import ramp
from mattekit.imaging.regions import extent, region_peaks
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.methods.base import Clues, Solved
from mattekit.methods.transmatting.inputs import Inputs
from mattekit.methods.transmatting.runner import Runner, levels
from mattekit.methods.transmatting.scales import Survey, is_see_through, shrunk, survey
from mattekit.methods.transmatting.tiling import rounded
from mattekit.models.table import MATTING, PLATE, SHEER
from mattekit.solvers.stencil import occupied_cells
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Mask, Trimap

Part: TypeAlias = tuple[slice, slice]

_ALL: Final = slice(None), slice(None)
_REACH = 0.07, 0.045  # of the long side: where a see-through part's share ends, and where it is whole
_PIXELS, _SHARE_PIXELS = 160**2, 300**2
_BROAD = 48  # pixels from a known one, at the heart of a part that is judged by itself
_MOST_PARTS = 4
_MOST_SOLID = 0.25  # known foreground over unknown, where parts are judged


class Choice(NamedTuple):
    """A logistic regression on `whole_features`, which `recipes/fit_choices.py` writes.

    Attributes:
        dense, sheer: the logits from which one network is believed alone. Between them, the two mattes are mixed.
    """

    path: Path
    dense: float
    sheer: float

    def sheer_share(self, colours: Colours, trimap: Trimap, device: str) -> float:
        weights, bias = _regression(self.path)
        return float(ramp(whole_features(colours, trimap, device) @ weights + bias, self.dense, self.sheer))


VAPOUR: Final = Choice(Path(__file__).with_name("vapour.json"), -1.0, -3.0)
"""With no known foreground: smoke and light, or anything else. Smoke suffers more from a mistake."""
GLASS: Final = Choice(Path(__file__).with_name("glass.json"), -0.5, 0.5)
"""With some: glass, or a wide band round hair, wire or a solid thing."""


def by_the_right_network(
    matte: Callable[[Runner, Colours, Trimap, Colours | None, Survey], Alpha],
    colours: Colours,
    trimap: Trimap,
    clues: Clues,
    weights: str | os.PathLike[str] | None,
    device: str,
) -> Solved:
    """`matte` with the user's own weights, or else with one or both of the shipped networks."""
    found = survey(colours, trimap)
    whole, anchored = is_see_through(trimap, found), trimap.max() == FOREGROUND
    behind = cache(clues.plate) if clues.plate else None  # two networks may ask for it

    def run(path: str | os.PathLike[str], opaque: bool = False, part: Part = _ALL) -> Alpha:
        runner = Runner(path, device, opaque)
        plate = (
            np.ascontiguousarray(behind()[part]) if behind and runner.model().metadata.takes_plate else None
        )
        seen = np.ascontiguousarray(colours[part]), np.ascontiguousarray(trimap[part])
        return matte(runner, *seen, plate, found if part == _ALL else survey(*seen))

    if weights is not None:
        return Solved(run(weights, not whole))
    dense = (PLATE if clues.plate else MATTING).path
    see_through = clues.see_through
    if see_through is None and not whole:
        see_through = _glass_parts(colours, trimap, found, device)
    if see_through is not None and anchored:
        share, part = _around(see_through, trimap)
        if not np.any(share < 0.999, where=trimap == UNKNOWN):
            return Solved(run(SHEER.path), 1)
        alpha = run(dense, opaque=True)
        alpha[part] += share[part] * (run(SHEER.path, part=part) - alpha[part])
        return Solved(alpha, share)
    sheer = float(whole)
    if whole and see_through is None and trimap.min() == BACKGROUND:
        sheer = (GLASS if anchored else VAPOUR).sheer_share(colours, trimap, device)
    if sheer == 1:
        return Solved(run(SHEER.path), 1)
    alpha = run(dense, opaque=anchored)
    return Solved(alpha + sheer * (run(SHEER.path) - alpha) if sheer else alpha, sheer)


def _glass_parts(colours: Colours, trimap: Trimap, found: Survey, device: str) -> Mask | None:
    """Broad unknown parts that are glass, in a subject that is otherwise thin: a bulb on its wire.

    Beside a large solid subject, such a part is too often hair for the regression to be believed.
    """
    broad = _BROAD * found.softness
    if found.strokes or found.deepest < broad:
        return None
    if np.count_nonzero(trimap == FOREGROUND) > _MOST_SOLID * np.count_nonzero(trimap == UNKNOWN):
        return None
    black, white = levels(colours, trimap, stretches=True)  # or haze would pass for glass
    step = math.ceil(math.sqrt(trimap.size / _SHARE_PIXELS))
    depth = step * distance_to(occupied_cells(trimap != UNKNOWN, step))
    peaks, glass = region_peaks(np.where(depth >= broad, depth, np.float32(0))), np.zeros(depth.shape, bool)
    for peak in np.unique(peaks)[:0:-1][:_MOST_PARTS]:
        body = distance_to(peaks == peak) < broad / step
        part = tuple(
            slice(span.start * step, span.stop * step) for span in extent(body, round(peak / step / 2))
        )
        shown = (colours[part] - black) / (white - black)
        if trimap[part].min() == BACKGROUND and GLASS.sheer_share(shown, trimap[part], device) > 0.5:
            glass |= body
    return glass if glass.any() else None


def _around(see_through: Mask, trimap: Trimap) -> tuple[Alpha, Part]:
    """The sheer network's share of each pixel, and the part of the picture that it must see."""
    small = resize(see_through, *shape_within(trimap.shape, _SHARE_PIXELS)) > 0
    share = resize(ramp(distance_to(small) / max(small.shape), *_REACH), *trimap.shape)
    part = extent(share > 0, max(trimap.shape) // 12)
    return share, _ALL if (trimap[part] == UNKNOWN).all() else part


def whole_features(colours: Colours, trimap: Trimap, device: str = "cpu") -> Floats:
    """What both networks pool from a small copy of the subject."""
    part = extent(trimap != BACKGROUND, max(max(trimap.shape) // 16, 1))
    colours, trimap = shrunk(colours[part], trimap[part], max(math.sqrt(trimap[part].size / _PIXELS), 1))
    inputs = Inputs.hinted(colours.clip(0, 1), trimap)
    rows, columns = (slice(0, rounded(length)) for length in trimap.shape)
    return np.concatenate(
        [Runner(each.path, device).model().matte(inputs, rows, columns)[1] for each in (MATTING, SHEER)]
    )


@cache
def _regression(path: Path) -> tuple[Floats, float]:
    stored = json.loads(path.read_bytes())
    return np.array(stored["weights"], np.float32), stored["bias"]
