"""The time that a method takes, without the costs that a process pays only once."""

import time

import numpy as np
from numba.core.event import install_recorder

from mattekit.methods.base import Method
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Trimap

_WARM_UP_SIDE = 48


def warm_up(method: Method) -> None:
    """Matte a small picture, so that the method imports its libraries and loads its model."""
    ramp = np.tile(np.linspace(0, 1, _WARM_UP_SIDE, dtype=np.float32), (_WARM_UP_SIDE, 1))
    trimap = np.select([ramp < 1 / 3, ramp > 2 / 3], [BACKGROUND, FOREGROUND], UNKNOWN).astype(np.uint8)
    method.matte(np.dstack([ramp, ramp.T, ramp * ramp.T]), trimap)


def timed_matte(method: Method, colours: Colours, trimap: Trimap) -> tuple[Alpha, float]:
    """A matte and its wall time in seconds. A run that compiled or loaded a kernel is repeated."""
    for _ in range(2):
        with install_recorder("numba:compiler_lock") as compiler:
            start = time.perf_counter()
            alpha = method.matte(colours, trimap)
            seconds = time.perf_counter() - start
        if not compiler.buffer:
            break
    return alpha, seconds
