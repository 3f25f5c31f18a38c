"""The options of each PAMM method."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from mattekit.methods.base import Method

if TYPE_CHECKING:
    from mattekit.types import Alpha, Colours, Doubles, Trimap


@dataclass(frozen=True, kw_only=True)
class PatchMethod(Method):
    """What all PAMM methods share.

    Attributes:
        window: the side of a window, odd.
        spacing: the distance between window centres.
        epsilon: the ridge on each window's affine fit, for colours in 0..1.
        solver: `multigrid` solves without bounds and clips; `nesterov` is the paper's projected method.
        iterations: a fixed number of solver steps. By default multigrid runs until it has converged, and
            nesterov takes the paper's 250.
    """

    window: int = 3
    spacing: int = 1
    epsilon: float = 1e-7
    solver: Literal["multigrid", "nesterov"] = "multigrid"
    iterations: int | None = None

    @abstractmethod
    def blocks(self, windows: Doubles) -> Doubles:
        """Part modelling: colours (batches × 3 × pixels × LANES) to blocks (batches × pixels × pixels × LANES)."""

    def matte(self, colours: Colours, trimap: Trimap) -> Alpha:
        from mattekit.methods.manifold.matting import matte

        return matte(self, colours, trimap)


@dataclass(frozen=True, kw_only=True)
class ClosedForm(PatchMethod):
    """Levin's matting Laplacian: the embedding is the colours themselves."""

    name: ClassVar[str] = "closed-form"
    summary: ClassVar[str] = "alpha is affine in each window's colours (Levin et al.)"

    def blocks(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold.affine import affine_blocks

        return affine_blocks(windows, self.epsilon)
