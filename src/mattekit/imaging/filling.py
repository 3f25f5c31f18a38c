"""Smooth values everywhere, from values that are known in places."""

import numpy as np

from mattekit.imaging.resampling import resize
from mattekit.types import Doubles, Floats, Mask


def push_pull(sums: Floats, full: float) -> Floats:
    """Fill the holes in weighted values from ever coarser copies (Gortler et al., 1996).

    The last channel is the weight. A cell that weighs `full` needs nothing from farther away.
    """
    height, width, _ = sums.shape
    weight = sums[..., -1:]
    if height * width <= 16:
        return np.broadcast_to(sums.sum(axis=(0, 1)) / weight.sum(), sums.shape).copy()
    coarser = push_pull(4 * resize(sums, (height + 1) // 2, (width + 1) // 2), full)
    lacking = np.maximum(full - weight, 0)
    return np.divide(sums + lacking * resize(coarser, height, width), weight + lacking, dtype=np.float32)


def filled(values: Floats | Mask, weights: Floats | Mask, full: float) -> Floats:
    """`push_pull` of H×W×C values and their H×W weights. If nothing has weight, all count alike."""
    weight = weights[..., None] + np.float32(1e-9)
    return np.ascontiguousarray(push_pull(np.dstack([values * weight, weight]), full)[..., :-1])


class Surface:
    """Penalised cubic splines over a grid (Eilers and Marx, 1996). They carry a vignette's curve across a hole.

    Args:
        shape: the grid's height and width.
        pieces: how many cubic pieces span each side.
        stiffness: the cost of departing from a quadratic, against a mean squared error.
    """

    def __init__(self, shape: tuple[int, ...], pieces: int, stiffness: float) -> None:
        self._down, self._across = (_splines(length, pieces) for length in shape[:2])
        steps = [np.diff(np.eye(pieces + 3), order, axis=0) for order in range(4)]
        costs = [step.T @ step for step in steps]
        bending, third = (sum(np.kron(costs[k], costs[n - k]) for k in range(n + 1)) for n in (2, 3))
        sloping = np.kron(costs[0], costs[1]) + np.kron(costs[1], costs[0])
        # The lower orders matter only where little is known, and keep the surface from running away there.
        self._penalty = stiffness * (third + 1e-2 * bending + 1e-5 * sloping)

    def fit(self, values: Floats, weights: Floats) -> Floats:
        """The surface nearest to H×W×C values. Their H×W weights must not all be 0."""
        down, across, count = self._down, self._across, self._down.shape[1]
        shares = weights / weights.sum(dtype=np.float64)
        pairs = [(basis[:, :, None] * basis[:, None]).reshape(len(basis), -1) for basis in (down, across)]
        normal = (pairs[0].T @ shares @ pairs[1]).reshape((count,) * 4).transpose(0, 2, 1, 3)
        right = down.T @ (values.transpose(2, 0, 1) * shares) @ across
        solved = np.linalg.solve(
            normal.reshape(count**2, -1) + self._penalty, right.reshape(len(right), -1).T
        )
        return np.ascontiguousarray(
            (down @ solved.T.reshape(right.shape) @ across.T).transpose(1, 2, 0), np.float32
        )


def _splines(length: int, pieces: int) -> Doubles:
    t = np.abs((np.arange(length)[:, None] + 0.5) * pieces / length - np.arange(-1, pieces + 2))
    return (np.maximum(2 - t, 0) ** 3 - 4 * np.maximum(1 - t, 0) ** 3) / 6
