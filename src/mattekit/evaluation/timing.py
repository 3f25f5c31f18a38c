"""The time that a method takes, without the costs that a process pays only once."""

import time

import numpy as np

from mattekit.io import Picture
from mattekit.job import Job
from mattekit.methods.base import Method
from mattekit.notices import Notice, listening
from mattekit.runtime.compiler import linked_kernels
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha

_WARM_UP_SIDE = 48


def warm_up(method: Method) -> None:
    """Matte a small picture, so that the method imports its libraries and loads its model."""
    ramp = np.tile(np.linspace(0, 1, _WARM_UP_SIDE, dtype=np.float32), (_WARM_UP_SIDE, 1))
    trimap = np.select([ramp < 1 / 3, ramp > 2 / 3], [BACKGROUND, FOREGROUND], UNKNOWN).astype(np.uint8)
    method.matte(np.dstack([ramp, ramp.T, ramp * ramp.T]), trimap)


def timed_matte(job: Job, picture: Picture) -> tuple[Alpha, float, list[Notice]]:
    """A matte, its wall time in seconds, and its notices. A run that compiled or loaded a kernel is repeated."""
    job.load_models()
    for _ in range(2):
        notices: list[Notice] = []
        linked = linked_kernels()
        with listening(notices.append):
            start = time.perf_counter()
            alpha = job.matte(picture)
            seconds = time.perf_counter() - start
        if linked_kernels() == linked:
            break
    return alpha, seconds, notices
