"""The homography from a picture to its plate, found on the known background.

A coarse search over shifts, turns and zooms is refined level by level with Lucas and Kanade's method. Both
compare only fine detail, which a change of exposure merely scales.
"""

import itertools
import math

import numpy as np

from mattekit.imaging.filters import box_blur
from mattekit.imaging.resampling import resize
from mattekit.imaging.sampling import sample
from mattekit.types import Colours, Doubles, Floats, Mask

_COARSEST, _FINEST = 96, 1400  # pixels along the longer side
_STEP = 2.8  # from level to level, at most
_TURNS, _ZOOMS = (0, -4, 4, -8, 8), (1, 0.93, 1.07)  # degrees; factors
_REACH = 0.3  # of each side
_GUESSES = 3
_POINTS = 3000
_ROUNDS = 20
_FLAT = 0.003  # detail of this size may be noise
_GAIN = 0.9  # a move must shrink the mismatch to this, or the camera is taken to have stood still


def align(colours: Colours, known: Mask, plate: Colours) -> Doubles:
    """The matrix that takes a picture's (x, y, 1) to its plate's. Each runs from −1 to 1 across its picture."""
    height, width = known.shape
    finest = min(max(height, width), _FINEST)
    count = max(math.ceil(math.log(finest / _COARSEST, _STEP)), 0)
    levels, ours, theirs, share = [], _grey(colours), _grey(plate), known.astype(np.float32)
    for side in np.geomspace(finest, min(_COARSEST, finest), count + 1):
        size = [max(round(length * side / max(height, width)), 2) for length in known.shape]
        ours, theirs, share = (resize(each, *size) for each in (ours, theirs, share))
        levels.append(_Level(ours, theirs, share > 0.99))
    guesses = [np.eye(3), *levels[-1].search()]
    for level in reversed(levels):  # the worse half drops out at each
        guesses = sorted(map(level.refine, guesses), key=level.mismatch)[: max(len(guesses) // 2, 1)]
    for level in levels:  # the finest may show nothing but noise
        if level.mismatch(guesses[0]) < _GAIN * min(level.mismatch(np.eye(3)), level.mismatch(None)):
            return guesses[0]
    return np.eye(3)


def to_unit(place: np.ndarray, length: int) -> np.ndarray:
    return (2 * place + 1) / length - 1


def to_pixels(unit: np.ndarray, length: int) -> np.ndarray:
    return ((unit + 1) * length - 1) / 2


def project(matrix: Doubles, x: np.ndarray, y: np.ndarray) -> tuple[Doubles, Doubles]:
    across, down, depth = (row[0] * x + row[1] * y + row[2] for row in matrix)
    depth = np.maximum(depth, 0.1)
    return across / depth, down / depth


def detail(grey: Floats, known: Mask) -> Floats:
    """What is left of the known pixels without their local mean; 0 elsewhere."""
    weight = known.astype(np.float32)
    return np.multiply(grey - box_blur(grey * weight, 3) / np.maximum(box_blur(weight, 3), 1e-6), weight)


def _grey(colours: Colours) -> Floats:
    return np.divide(colours[..., 0] + colours[..., 1] + colours[..., 2], 3)


class _Level:
    def __init__(self, picture: Floats, plate: Floats, known: Mask) -> None:
        self._known, self._picture = known, detail(picture, known)
        self._plate = (plate - box_blur(plate, 3))[..., None]
        # The most telling pixel of each block, so that no one corner of the picture decides.
        block = min(math.ceil(math.sqrt(known.sum() / _POINTS)) or 1, *known.shape)
        down, across = (length // block for length in known.shape)
        blocks = np.abs(self._picture[: down * block, : across * block]).reshape(down, block, across, block)
        best = blocks.transpose(0, 2, 1, 3).reshape(down, across, -1).argmax(axis=2)
        y, x = np.indices(best.shape) * block + np.divmod(best, block)
        y, x = y[known[y, x]], x[known[y, x]]
        self._values, self._x, self._y = (
            self._picture[y, x],
            to_unit(x, known.shape[1]),
            to_unit(y, len(known)),
        )

    def _read(self, x: Doubles, y: Doubles, right: float = 0, down: float = 0) -> Floats:
        height, width = self._known.shape
        return sample(self._plate, to_pixels(y, height) + down, to_pixels(x, width) + right, cubic=True)[0]

    def search(self) -> list[Doubles]:
        """The few shifts, turns and zooms at which the two correlate best."""
        (height, width), found = self._known.shape, []
        padded = [length + math.ceil(_REACH * length) for length in (height, width)]
        shifts = [
            np.r_[0 : int(_REACH * length) + 1, -int(_REACH * length) : 0] for length in (height, width)
        ]
        rows, columns = np.indices((height, width)).reshape(2, -1)

        def squashed(fine: Floats) -> Floats:  # strong edges count no more than faint ones
            return np.divide(fine, np.abs(fine) + 5 * _FLAT).reshape(height, width)

        ours = np.fft.rfft2([squashed(self._picture), self._known.astype(np.float32)], padded).conj()
        for turn, zoom in itertools.product(np.radians(_TURNS), _ZOOMS):
            cos, sin = zoom * math.cos(turn), zoom * math.sin(turn)
            matrix = np.array([[cos, -sin * height / width, 0], [sin * width / height, cos, 0], [0, 0, 1]])
            theirs = squashed(self._read(*project(matrix, to_unit(columns, width), to_unit(rows, height))))
            product, energy = np.fft.irfft2(ours * np.fft.rfft2([theirs, theirs**2], padded), padded)
            scores = (product / np.sqrt(np.abs(energy) + 1))[np.ix_(*shifts)]
            row, column = np.unravel_index(scores.argmax(), scores.shape)
            shift = [[1, 0, 2 * shifts[1][column] / width], [0, 1, 2 * shifts[0][row] / height], [0, 0, 1]]
            found.append((scores.max(), matrix @ shift))
        return [matrix for _, matrix in sorted(found, key=lambda each: -each[0])[:_GUESSES]]

    def refine(self, matrix: Doubles) -> Doubles:
        """Robust Gauss-Newton steps from `matrix`."""
        height, width = self._known.shape
        for _ in range(_ROUNDS if len(self._values) > 16 else 0):
            x, y, miss, gain = self._compare(matrix)
            across = gain * (self._read(x, y, right=0.5) - self._read(x, y, right=-0.5)) * (width / 2)
            down = gain * (self._read(x, y, down=0.5) - self._read(x, y, down=-0.5)) * (height / 2)
            inward = -(across * x + down * y)
            slopes = np.stack(
                [across * x, across * y, across, down * x, down * y, down, inward * x, inward * y]
            )
            spread = 2 * np.median(np.abs(miss)) + _FLAT
            weighted = slopes * ((np.maximum(np.abs(x), np.abs(y)) < 1) / (1 + (miss / spread) ** 2))
            damping = 10 * (_FLAT * max(height, width)) ** 2  # holds still what the detail does not decide
            step = np.linalg.solve(weighted @ slopes.T + damping * np.eye(8), weighted @ miss)
            matrix = (np.eye(3) + np.append(step, 0).reshape(3, 3)) @ matrix
            if np.abs(step).max() * max(height, width) < 0.05:
                break
        return matrix

    def mismatch(self, matrix: Doubles | None) -> float:
        """How much of the picture's detail is left unexplained; with no matrix, all of it."""
        miss = self._values if matrix is None else self._compare(matrix)[2]
        return float(np.abs(miss).sum() + _FLAT * len(miss))

    def _compare(self, matrix: Doubles) -> tuple[Doubles, Doubles, Floats, float]:
        """Where the points fall on the plate, what its detail misses of theirs, and the gain that it needs."""
        x, y = project(matrix, self._x, self._y)
        there = self._read(x, y)
        gain = float(np.clip((self._values @ there) / (there @ there + 1e-12), 0.5, 2))
        return x, y, self._values - gain * there, gain
