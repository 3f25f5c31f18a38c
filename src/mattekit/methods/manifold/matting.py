"""The PAMM framework (Li et al., algorithm 1): model the parts, align them, solve."""

from typing import Protocol

import numpy as np

from mattekit.errors import InputError
from mattekit.methods.manifold.alignment import align
from mattekit.runtime.lanes import BRICK
from mattekit.solvers import cg
from mattekit.solvers.multigrid import Multigrid
from mattekit.solvers.stencil import System
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Doubles, Trimap


class PartModel(Protocol):
    """What the framework asks of a method."""

    @property
    def name(self) -> str: ...
    @property
    def window(self) -> int: ...
    @property
    def spacing(self) -> int: ...
    @property
    def solver(self) -> str: ...
    @property
    def iterations(self) -> int | None: ...
    def blocks(self, windows: Doubles) -> Doubles: ...


def matte(method: PartModel, colours: Colours, trimap: Trimap) -> Alpha:
    """The matte that `method`'s part model gives."""
    if not (trimap == UNKNOWN).any():
        return (trimap == FOREGROUND).astype(np.float32)
    for label, region in ((FOREGROUND, "foreground"), (BACKGROUND, "background")):
        if not (trimap == label).any():
            raise InputError(
                f"the trimap has no known {region}, so {method.name} could only return a constant: "
                f"mark some {region}, or use the method auto"
            )

    height, width = trimap.shape
    if min(height, width) < method.window:  # a strip is repeated until a window fits
        padding = [(0, max(method.window - length, 0)) for length in trimap.shape]
        padded = np.pad(colours, [*padding, (0, 0)], mode="edge"), np.pad(trimap, padding, mode="edge")
        return np.ascontiguousarray(matte(method, *padded)[:height, :width])

    system = align(colours, trimap, method.blocks, method.window, method.spacing)
    if method.solver == "nesterov":
        from mattekit.solvers import nesterov

        return system.to_alpha(nesterov.solve(system, method.iterations))
    strict = _is_mostly_flat(colours, system)
    result = cg.solve(system, Multigrid(system, colours), iterations=method.iterations, strict=strict)
    return system.to_alpha(result.solution)


def _is_mostly_flat(colours: Colours, system: System) -> bool:
    """Whether most unknown pixels have exactly their neighbour's colour, as in artwork and no photograph."""
    rows, columns = BRICK * system.bricks.T
    return bool((colours[rows, columns] == colours[rows, columns - 1]).all(axis=1).mean() > 0.5)
