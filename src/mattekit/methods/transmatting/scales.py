"""The default method: PAMM and the network, at the scales that a picture calls for.

The network sees some hundred pixels around it and learnt from edges a few pixels wide. Where the unknown band is
wider or the picture softer than that, a smaller copy is matted first, and the network then redraws that matte
against each larger copy in turn, up to the picture itself, so that no hair is lost to the shrinking.
"""

import math

import numpy as np

from mattekit.methods.transmatting.runner import Runner
from mattekit.resampling import distance_to, resize
from mattekit.solvers.stencil import occupied_cells
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Trimap

# The mean distance from an unknown pixel to a known one that one pass handles well. Someone who drew a
# trimap left a wide region unknown for its fine detail, such as a net's; strokes leave the very outline to find.
_TRIMAP_DEPTH, _STROKES_DEPTH = 56.0, 22.0
_STROKES_COVER = 0.2  # of the picture, at most
_EDGE_WIDTH = 3.5  # of a sharp photograph, as `_edge_width` measures it
_SMALL_PICTURE = 400_000  # pixels; softness alone does not shrink a picture below this
_SMALLEST_STEP, _LARGEST_STEP = 1.5, 4.5  # what the second pass was trained on
_SAMPLES = 120_000


def multiscale_matte(runner: Runner, colours: Colours, trimap: Trimap) -> Alpha:
    """A network that takes no hints has no way to be given a coarser matte, so it runs once."""
    factor = reduction(colours, trimap) if runner.model().metadata.takes_hints else 1.0
    steps = math.ceil(math.log(factor, _LARGEST_STEP)) if factor >= _SMALLEST_STEP else 0
    copies = [(colours, trimap)]
    for _ in range(steps):
        copies.append(shrunk(*copies[-1], factor ** (1 / steps)))
    alpha = runner.matte(*copies.pop())
    for colours, trimap in reversed(copies):
        coarse = resize(alpha, *trimap.shape)
        np.copyto(coarse, trimap == FOREGROUND, where=trimap != UNKNOWN)
        alpha = runner.matte(colours, trimap, coarse)
    return alpha


def reduction(colours: Colours, trimap: Trimap) -> float:
    """How many times smaller the first copy should be."""
    stride = math.ceil(math.sqrt(trimap.size / _SAMPLES))
    unknown = trimap[::stride, ::stride] == UNKNOWN
    known = occupied_cells(trimap != UNKNOWN, stride)  # sampling would miss thin strokes
    if not (unknown.any() and known.any()):
        return 1.0
    depth = stride * (float(distance_to(known)[unknown].mean()) + 0.5)
    strokes = 1 - unknown.mean() < _STROKES_COVER and (trimap.min(), trimap.max()) == (BACKGROUND, FOREGROUND)
    factor = max(depth / (_STROKES_DEPTH if strokes else _TRIMAP_DEPTH), 1)
    room = math.sqrt(trimap.size / _SMALL_PICTURE)
    if room > max(factor, _SMALLEST_STEP):
        rows, columns = np.nonzero(unknown)
        factor = max(factor, min(_edge_width(colours, stride * rows, stride * columns) / _EDGE_WIDTH, room))
    return factor


def _edge_width(colours: Colours, rows: np.ndarray, columns: np.ndarray) -> float:
    """The height of the strongest edges at some pixels over their slope. Noise moves neither much."""
    here, (height, width) = colours[rows, columns], colours.shape[:2]

    def strongest_change(step: int) -> float:
        below = colours[np.minimum(rows + step, height - 1), columns]
        beside = colours[rows, np.minimum(columns + step, width - 1)]
        return float(np.quantile(np.abs(np.stack([below, beside]) - here).sum(axis=2), 0.99))

    return strongest_change(32) / max(strongest_change(1), 1e-3)


def shrunk(colours: Colours, trimap: Trimap, factor: float) -> tuple[Colours, Trimap]:
    """A smaller copy, in which each pixel takes the region that most of it was. Thin lines and dots survive."""
    size = [max(round(length / factor), min(length, 2)) for length in trimap.shape]
    shares = {label: resize(trimap == label, *size) for label in (UNKNOWN, BACKGROUND, FOREGROUND)}
    small = np.full(size, UNKNOWN, np.uint8)
    for label in (BACKGROUND, FOREGROUND):
        small[shares[label] > 0.5] = label
    for label, share in shares.items():
        small[(share > 0) & (distance_to(share > 0.5) > 2)] = label
    return resize(colours, *size), small
