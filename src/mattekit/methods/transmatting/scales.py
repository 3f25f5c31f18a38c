"""The default method: PAMM and the networks, at the scales that a picture calls for.

A network sees some hundred pixels around it and learnt from edges a few pixels wide. Where the unknown band
is wider or the picture softer than that, a smaller copy is matted first, and the network then redraws that matte
against each larger copy in turn, up to the picture itself, so that no hair is lost to the shrinking. That is also
how a wide glass comes to be judged as one thing. Round a solid subject, a loose trimap is first drawn tighter.
"""

import math
from typing import NamedTuple

import numpy as np

from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import scale_trimap
from mattekit.methods.transmatting.narrowing import LEAST_LOOSE, narrowed
from mattekit.methods.transmatting.runner import Runner
from mattekit.solvers.stencil import occupied_cells
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Trimap

# The mean distance from an unknown pixel to a known one that one pass handles well. Glass and smoke are
# unknown for their detail, which shrinking would lose. Elsewhere a wide region leaves the very outline to find.
_DETAIL_DEPTH, _OUTLINE_DEPTH = 56.0, 22.0
_SEE_THROUGH_DEPTH = 24.0
_STROKES_COVER = 0.2  # of the picture, at most
_LARGEST_STEP = 4.5  # what the second pass was trained on
_SMALLEST_STEP = 1.5
_LOOSE_STEP = 3.0  # at most, and once, to find an outline: more would lose the threads of a net

# Edge widths as `_edge_width` measures them. A soft picture holds no detail to lose on the way, and each pass
# over it adds error, so it is shrunk in one step until it is as crisp as the crispest photographs.
_SOFT_EDGE, _CRISP_EDGE = 9.0, 2.3
_SMALL_PICTURE = 400_000  # pixels; softness does not shrink a picture below this
_BLOCK_BLUR = 10.0  # what averaging in blocks adds to the square of that width
_OUTLINE_PIXELS = 80_000  # of the copy on which an outline is found
_SAMPLES, _EDGE_SAMPLES = 120_000, 10_000


def multiscale_matte(
    runner: Runner, colours: Colours, trimap: Trimap, plate: Colours | None, found: "Survey"
) -> Alpha:
    """A network that takes no hints has no way to be given a coarser matte, so it runs once."""
    if not runner.model().metadata.takes_hints:
        return runner.matte(colours, trimap, plate=plate)
    whole = _Copy(colours, trimap, plate)
    if runner.opaque and found.crisp_depth > LEAST_LOOSE:
        most = math.inf if found.strokes else _LOOSE_STEP * found.softness
        factor = min(max(math.sqrt(trimap.size / _OUTLINE_PIXELS), 1), most)
        small = whole.shrunk(factor)
        outline = _climbed(runner, small, survey(*small[:2]), seeks_outline=found.strokes)
        tighter = narrowed(trimap, small.trimap, outline, found.crisp_depth, strokes=found.strokes)
        if tighter is not trimap:
            whole, found = whole._replace(trimap=tighter), survey(colours, tighter)
    return _climbed(runner, whole, found, seeks_outline=runner.opaque)


class _Copy(NamedTuple):
    """A picture at one size."""

    colours: Colours
    trimap: Trimap
    plate: Colours | None

    def shrunk(self, factor: float) -> "_Copy":
        colours, trimap = shrunk(self.colours, self.trimap, factor)
        return _Copy(colours, trimap, None if self.plate is None else resize(self.plate, *trimap.shape))


def _climbed(runner: Runner, copy: _Copy, found: "Survey", *, seeks_outline: bool) -> Alpha:
    """The matte from ever larger copies, given this one's survey."""
    colours, trimap, plate = copy
    if (factor := found.reduction(seeks_outline)) < _SMALLEST_STEP:
        return runner.matte(colours, trimap, plate=plate, defers=runner.opaque)
    small = copy.shrunk(factor)
    matte = _climbed(runner, small, survey(*small[:2]), seeks_outline=seeks_outline and found.softness > 1)
    del small
    coarse = resize(matte, *trimap.shape)
    np.copyto(coarse, trimap == FOREGROUND, where=trimap != UNKNOWN)
    return runner.matte(colours, trimap, coarse, plate)


class Survey(NamedTuple):
    """A trimap's unknown region.

    Attributes:
        depth: the mean distance from its pixels to a known one.
        softness: how many times the picture could shrink there and lose nothing.
        strokes: whether the known regions are mere strokes.
        deepest: the greatest such distance.
    """

    depth: float = 0
    softness: float = 1
    strokes: bool = False
    deepest: float = 0

    @property
    def crisp_depth(self) -> float:
        """`depth`, once a soft picture has been shrunk."""
        return self.depth / self.softness

    def reduction(self, seeks_outline: bool = False) -> float:
        """How many times smaller the next copy should be."""
        if self.softness > 1:
            return self.softness
        needed = self.depth / (_OUTLINE_DEPTH if self.strokes else _DETAIL_DEPTH)
        loose = min(self.depth / _OUTLINE_DEPTH, _LOOSE_STEP) if seeks_outline else 1
        return min(max(needed, loose, 1), _LARGEST_STEP)


def is_see_through(trimap: Trimap, found: Survey) -> bool:
    """Whether most of the subject is left unknown, in depth, as glass and smoke are. Hair is a band round it."""
    foreground = np.count_nonzero(trimap == FOREGROUND)
    if not foreground or foreground > np.count_nonzero(trimap == UNKNOWN):
        return not foreground
    return bool(not found.strokes and trimap.min() == BACKGROUND and found.crisp_depth > _SEE_THROUGH_DEPTH)


def survey(colours: Colours, trimap: Trimap) -> Survey:
    stride = math.ceil(math.sqrt(trimap.size / _SAMPLES))
    unknown = trimap[::stride, ::stride] == UNKNOWN
    known = occupied_cells(trimap != UNKNOWN, stride)  # sampling would miss thin strokes
    if not (unknown.any() and known.any()):
        return Survey()
    softness, room = 1.0, math.sqrt(trimap.size / _SMALL_PICTURE)
    if room >= _SMALLEST_STEP:
        rows, columns = np.nonzero(unknown)
        if (width := _edge_width(colours, stride * rows, stride * columns)) > _SOFT_EDGE:
            softness = min(width / _CRISP_EDGE, room)
    depths = stride * (distance_to(known)[unknown] + 0.5)
    strokes = 1 - unknown.mean() < _STROKES_COVER and (trimap.min(), trimap.max()) == (BACKGROUND, FOREGROUND)
    return Survey(float(depths.mean()), softness, strokes, float(depths.max()))


def _edge_width(colours: Colours, rows: np.ndarray, columns: np.ndarray) -> float:
    """The height of the strongest edges at some pixels over their slope.

    Between single pixels, grain is as steep as a soft edge. Between blocks of 2×2 it is a quarter as steep.
    """
    (height, width), pixels = colours.shape[:2], colours.reshape(-1, 3)
    every = len(rows) // _EDGE_SAMPLES + 1

    def blocks(down: int, across: int) -> Colours:
        ys = (np.minimum(rows[::every] + down + k, height - 1) for k in (0, 1))
        xs = [np.minimum(columns[::every] + across + k, width - 1) for k in (0, 1)]
        return np.mean([pixels.take(y * width + x, axis=0) for y in ys for x in xs], axis=0)

    def strongest_change(step: int) -> float:
        changes = np.abs(np.stack([blocks(step, 0), blocks(0, step)]) - here) @ np.ones(3, np.float32)
        return float(np.quantile(changes, 0.99))

    here = blocks(0, 0)
    return math.sqrt(max((2 * strongest_change(32) / max(strongest_change(2), 1e-3)) ** 2 - _BLOCK_BLUR, 1))


def shrunk(colours: Colours, trimap: Trimap, factor: float) -> tuple[Colours, Trimap]:
    height, width = (max(round(length / factor), min(length, 2)) for length in trimap.shape)
    return resize(colours, height, width), scale_trimap(trimap, height, width)
