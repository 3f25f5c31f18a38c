"""The colours F and B in I = αF + (1 − α)B, given the picture I and its matte α.

The plan is that of Germer et al., "Fast Multi-Level Foreground Estimation", 2020: smooth layers that explain
the picture, relaxed from coarse to fine. Here a coarse cell keeps the normal equations of its pixels, not
their mean, so the coarse levels do nearly all the work and only mixed pixels are relaxed at full size.
"""

from typing import TypeAlias

import numpy as np

from mattekit.imaging.layers import interleave
from mattekit.imaging.resampling import read_only, resize
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.threads import parallel_ranges
from mattekit.types import Alpha, Colours, Floats, Indices

Single: TypeAlias = np.float32

_CELL = 4  # pixels along the side of a cell on the finest coarse level
_BAND = 64  # rows that one thread finishes at a time
# The pull of each neighbouring cell on F and on B, against a cell's own pixels. Detail seen through smoke or
# glass is more likely the background's, so the foreground is held smoother.
_PULLS = np.array([0.04, 0.01], np.float32)
_LOOSENING = 0.8  # of the pulls at each coarser level, where neighbours lie farther apart
_BASE_TRUST = np.float32(0.03)  # the weight of a neighbour in which the layer cannot be seen
_SWEEPS = 2
_ZERO, _ONE = np.float32(0), np.float32(1)  # plain literals would turn the kernels' arithmetic into doubles


def estimate_colours(colours: Colours, alpha: Alpha) -> tuple[Colours, Colours]:
    """The foreground and the background. Each is the picture where only it shows, and smooth where hidden."""
    foreground, background = (np.empty(colours.shape, np.float32) for _ in range(2))
    _estimate_layers(colours, alpha, foreground, background)
    return foreground, background


def estimate_foreground(colours: Colours, alpha: Alpha) -> Colours:
    """`estimate_colours(colours, alpha)[0]`, without the memory for the background."""
    _estimate_layers(colours, alpha, foreground := np.empty(colours.shape, np.float32))
    return foreground


def estimate_cutout(colours: Colours, alpha: Alpha) -> Floats:
    """The foreground with alpha as its fourth channel, without the memory for a separate foreground."""
    _estimate_layers(colours, alpha, rgba := np.empty((*alpha.shape, 4), np.float32))
    return rgba


def _coarse_layers(colours: Colours, alpha: Alpha) -> tuple[Floats, Single]:
    """Each cell's F and B, and the brightest that a colour may be."""
    height, width = alpha.shape
    moments = np.empty((-(-height // _CELL), -(-width // _CELL), 9), np.float32)

    def gather(start: int, stop: int) -> float:
        _gather_moments(colours, alpha, moments, start, stop)
        return float(colours[start * _CELL : stop * _CELL].max())

    brightest = max(parallel_ranges(gather, len(moments), _BAND // _CELL))
    ceiling = np.float32(1 if brightest <= 1 else np.inf)
    return _solve_cells(moments, _PULLS, ceiling), ceiling


def _estimate_layers(colours: Colours, alpha: Alpha, *layers: Floats) -> None:
    """Fill in the foreground, and the background if it is given. A fourth channel takes alpha."""
    colours, alpha = read_only(colours), read_only(alpha)
    height, width = alpha.shape
    cells, ceiling = _coarse_layers(colours, alpha)

    def finish(start: int, stop: int) -> None:
        top, bottom = max(start - 2 * _SWEEPS, 0), min(stop + 2 * _SWEEPS, height)  # so bands leave no seams
        band = np.empty((2, bottom - top, width, 3), np.float32)
        _spread_cells(cells, top, np.empty((cells.shape[1] + 2, 6), np.float32), band)
        mixed = np.empty((2, (bottom - top) * width // 2 + 1, 2), np.int32)
        _relax_pixels(colours[top:bottom], alpha[top:bottom], ceiling, mixed, band[0], band[1])
        for layer, rows in zip(layers, band, strict=False):
            if layer.shape[2] == 4:
                interleave(rows[start - top : stop - top], alpha[start:stop], layer[start:stop])
            else:
                layer[start:stop] = rows[start - top : stop - top]

    parallel_ranges(finish, height, _BAND)


def _solve_cells(moments: Floats, pulls: Floats, ceiling: Single) -> Floats:
    """Each cell's F and B, as six channels, starting from the answer for cells twice the size."""
    height, width = moments.shape[:2]
    if height * width > 1:
        halved = resize(moments, (height + 1) // 2, (width + 1) // 2)
        cells = resize(_solve_cells(halved, pulls * _LOOSENING, ceiling), height, width)
    else:  # the mean colour of each layer, or of the picture if the layer shows nowhere
        shown = np.repeat(moments[..., :2] + moments[..., 1:3], 3, axis=2)
        mean = np.tile(moments[..., 3:6] + moments[..., 6:], 2)
        cells = np.divide(moments[..., 3:], shown, out=mean, where=shown > 1e-12)
    _relax_cells(moments, pulls, ceiling, cells)
    return cells


@kernel
def _gather_moments(colours: Colours, alpha: Alpha, moments: Floats, start: int, stop: int) -> None:
    """Each cell's means of α², αβ, β², αI and βI, where β = 1 − α."""
    height, width = alpha.shape
    for row in range(start, stop):
        for column in range(moments.shape[1]):
            aa = ab = bb = a_red = a_green = a_blue = b_red = b_green = b_blue = _ZERO
            for down in range(_CELL):
                y = np.uint64(min(row * _CELL + down, height - 1))
                for across in range(_CELL):
                    x = np.uint64(min(column * _CELL + across, width - 1))
                    a, b = alpha[y, x], _ONE - alpha[y, x]
                    red, green, blue = colours[y, x, 0], colours[y, x, 1], colours[y, x, 2]
                    aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
                    a_red, a_green, a_blue = a_red + a * red, a_green + a * green, a_blue + a * blue
                    b_red, b_green, b_blue = b_red + b * red, b_green + b * green, b_blue + b * blue
            sums = (aa, ab, bb, a_red, a_green, a_blue, b_red, b_green, b_blue)
            for index in range(9):
                moments[row, column, index] = sums[index] / np.float32(_CELL * _CELL)


@kernel
def _relax_cells(moments: Floats, pulls: Floats, ceiling: Single, cells: Floats) -> None:
    """Red-black Gauss-Seidel: each cell solves for the F and B that suit its pixels and its neighbours."""
    height, width = cells.shape[0], cells.shape[1]
    pull_f, pull_b, four = pulls[0], pulls[1], np.float32(4)
    for half_sweep in range(2 * _SWEEPS):
        for y in range(height):
            for column in range((y + half_sweep) & 1, width, 2):
                x = np.uint32(column)
                up, down, left, right = _neighbours(np.uint32(y), x, height, width)
                aa, ab, bb = (
                    moments[y, x, 0] + four * pull_f,
                    moments[y, x, 1],
                    moments[y, x, 2] + four * pull_b,
                )
                scale = _ONE / (aa * bb - ab * ab)
                for f in range(3):
                    b = f + 3
                    front = cells[up, x, f] + cells[down, x, f] + cells[y, left, f] + cells[y, right, f]
                    back = cells[up, x, b] + cells[down, x, b] + cells[y, left, b] + cells[y, right, b]
                    front = moments[y, x, 3 + f] + pull_f * front
                    back = moments[y, x, 3 + b] + pull_b * back
                    cells[y, x, f] = min(max((bb * front - ab * back) * scale, _ZERO), ceiling)
                    cells[y, x, b] = min(max((aa * back - ab * front) * scale, _ZERO), ceiling)


@kernel
def _spread_cells(cells: Floats, top: int, line: Floats, band: Floats) -> None:
    """Interpolate the cells' F and B over the rows from `top`. `line` has a spare cell at each end."""
    rows, columns = cells.shape[0], cells.shape[1]
    for y in range(band.shape[1]):
        place = max((top + y + 0.5) / _CELL - 0.5, 0.0)
        above, below = int(place), min(int(place) + 1, rows - 1)
        down = np.float32(place - above)
        for cell in range(columns + 2):
            x = np.uint64(min(max(cell - 1, 0), columns - 1))
            for c in range(6):
                line[cell, c] = cells[above, x, c] + down * (cells[below, x, c] - cells[above, x, c])
        for column in range(band.shape[2]):
            shifted = column + _CELL // 2
            left, right = np.uint64(shifted // _CELL), np.uint64(shifted // _CELL + 1)
            across = (np.float32(shifted % _CELL) + np.float32(0.5)) / np.float32(_CELL)
            for c in range(3):
                band[0, y, column, c] = line[left, c] + across * (line[right, c] - line[left, c])
                band[1, y, column, c] = line[left, c + 3] + across * (line[right, c + 3] - line[left, c + 3])


@kernel
def _relax_pixels(
    colours: Colours, alpha: Alpha, ceiling: Single, mixed: Indices, fore: Floats, back: Floats
) -> None:
    """Give each mixed pixel its neighbours' F and B, moved as little as it takes to explain its own colour.

    The first pass makes each pixel agree with the picture, and lists the red and the black mixed pixels.
    """
    height, width = alpha.shape
    reds = blacks = 0
    for row in range(height):
        for column in range(width):
            a = alpha[row, column]
            if a == 0:
                for c in range(3):
                    back[row, column, c] = colours[row, column, c]
            elif a == 1:
                for c in range(3):
                    fore[row, column, c] = colours[row, column, c]
            else:
                for c in range(3):
                    f, g = _explain(
                        colours[row, column, c], a, fore[row, column, c], back[row, column, c], ceiling
                    )
                    fore[row, column, c], back[row, column, c] = f, g
                black = (row + column) & 1
                place = blacks if black else reds
                mixed[black, place, 0], mixed[black, place, 1] = row, column
                reds, blacks = reds + 1 - black, blacks + black
    for half_sweep in range(2 * _SWEEPS):
        black = half_sweep & 1
        for place in range(blacks if black else reds):
            y, x = np.uint32(mixed[black, place, 0]), np.uint32(mixed[black, place, 1])
            up, down, left, right = _neighbours(y, x, height, width)
            a, a0, a1, a2, a3 = alpha[y, x], alpha[up, x], alpha[down, x], alpha[y, left], alpha[y, right]
            f0, f1, f2, f3 = _trust(a0, a1, a2, a3)
            g0, g1, g2, g3 = _trust(_ONE - a0, _ONE - a1, _ONE - a2, _ONE - a3)
            for c in range(3):
                f = f0 * fore[up, x, c] + f1 * fore[down, x, c]
                f += f2 * fore[y, left, c] + f3 * fore[y, right, c]
                g = g0 * back[up, x, c] + g1 * back[down, x, c]
                g += g2 * back[y, left, c] + g3 * back[y, right, c]
                fore[y, x, c], back[y, x, c] = _explain(colours[y, x, c], a, f, g, ceiling)


@subroutine
def _neighbours(y: np.uint32, x: np.uint32, height: int, width: int) -> tuple[np.uint32, ...]:
    """The rows above and below and the columns beside. Unsigned indices spare numba its test for negatives."""
    up, down = np.uint32(y - (y > 0)), np.uint32(y + (y + 1 < height))
    return up, down, np.uint32(x - (x > 0)), np.uint32(x + (x + 1 < width))


@subroutine
def _trust(first: Single, second: Single, third: Single, fourth: Single) -> tuple[Single, ...]:
    """Weights that sum to 1, for four neighbours in which a layer has these opacities."""
    first, second = _BASE_TRUST + first * first, _BASE_TRUST + second * second
    third, fourth = _BASE_TRUST + third * third, _BASE_TRUST + fourth * fourth
    scale = _ONE / (first + second + third + fourth)
    return first * scale, second * scale, third * scale, fourth * scale


@subroutine
def _explain(colour: Single, a: Single, f: Single, g: Single, ceiling: Single) -> tuple[Single, Single]:
    """The foreground and background nearest to `f` and `g` that mix to `colour`, then clipped."""
    b = _ONE - a
    miss = (colour - a * f - b * g) * (_ONE / (a * a + b * b))
    return min(max(f + a * miss, _ZERO), ceiling), min(max(g + b * miss, _ZERO), ceiling)
