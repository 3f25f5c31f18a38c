"""The default method: PAMM and the network, at the scales that a picture calls for.

The network sees some hundred pixels around it and learnt from edges a few pixels wide. Where the unknown band is
wider or the picture softer than that, a smaller copy is matted first, and the network then redraws that matte
against each larger copy in turn, up to the picture itself, so that no hair is lost to the shrinking.
"""

import math

import numpy as np

from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import scale_trimap
from mattekit.methods.transmatting.runner import Runner
from mattekit.solvers.stencil import occupied_cells
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Trimap

# The mean distance from an unknown pixel to a known one that one pass handles well. Someone who drew a
# trimap left a wide region unknown for its fine detail, such as a net's; strokes leave the very outline to find.
_TRIMAP_DEPTH, _STROKES_DEPTH = 56.0, 22.0
_STROKES_COVER = 0.2  # of the picture, at most
_LARGEST_STEP = 4.5  # what the second pass was trained on
_SMALLEST_STEP = 1.5

# Edge widths as `_edge_width` measures them. A soft picture holds no detail to lose on the way, and each pass
# over it adds error, so it is shrunk in one step until it is as crisp as the crispest photographs.
_SOFT_EDGE, _CRISP_EDGE = 7.0, 2.3
_SMALL_PICTURE = 400_000  # pixels; softness does not shrink a picture below this
_SAMPLES = 120_000


def multiscale_matte(runner: Runner, colours: Colours, trimap: Trimap) -> Alpha:
    """A network that takes no hints has no way to be given a coarser matte, so it runs once."""
    factor = reduction(colours, trimap) if runner.model().metadata.takes_hints else 1.0
    if factor < _SMALLEST_STEP:
        return runner.matte(colours, trimap)
    coarse = resize(multiscale_matte(runner, *shrunk(colours, trimap, factor)), *trimap.shape)
    np.copyto(coarse, trimap == FOREGROUND, where=trimap != UNKNOWN)
    return runner.matte(colours, trimap, coarse)


def reduction(colours: Colours, trimap: Trimap) -> float:
    """How many times smaller the next copy should be."""
    stride = math.ceil(math.sqrt(trimap.size / _SAMPLES))
    unknown = trimap[::stride, ::stride] == UNKNOWN
    known = occupied_cells(trimap != UNKNOWN, stride)  # sampling would miss thin strokes
    if not (unknown.any() and known.any()):
        return 1.0
    room = math.sqrt(trimap.size / _SMALL_PICTURE)
    if room >= _SMALLEST_STEP:
        rows, columns = np.nonzero(unknown)
        if (width := _edge_width(colours, stride * rows, stride * columns)) > _SOFT_EDGE:
            return min(width / _CRISP_EDGE, room)
    depth = stride * (float(distance_to(known)[unknown].mean()) + 0.5)
    strokes = 1 - unknown.mean() < _STROKES_COVER and (trimap.min(), trimap.max()) == (BACKGROUND, FOREGROUND)
    return min(max(depth / (_STROKES_DEPTH if strokes else _TRIMAP_DEPTH), 1), _LARGEST_STEP)


def _edge_width(colours: Colours, rows: np.ndarray, columns: np.ndarray) -> float:
    """The height of the strongest edges at some pixels over their slope. Noise moves neither much."""
    here, (height, width) = colours[rows, columns], colours.shape[:2]

    def strongest_change(step: int) -> float:
        below = colours[np.minimum(rows + step, height - 1), columns]
        beside = colours[rows, np.minimum(columns + step, width - 1)]
        return float(np.quantile(np.abs(np.stack([below, beside]) - here).sum(axis=2), 0.99))

    return strongest_change(32) / max(strongest_change(1), 1e-3)


def shrunk(colours: Colours, trimap: Trimap, factor: float) -> tuple[Colours, Trimap]:
    height, width = (max(round(length / factor), min(length, 2)) for length in trimap.shape)
    return resize(colours, height, width), scale_trimap(trimap, height, width)
