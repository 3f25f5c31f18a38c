"""The options of the methods that run the network."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from mattekit.errors import OptionError
from mattekit.methods.base import Clues, Method, Solved
from mattekit.models.table import MATTING
from mattekit.needs import Footprint

if TYPE_CHECKING:
    from mattekit.methods.transmatting.runner import Runner
    from mattekit.methods.transmatting.scales import Survey
    from mattekit.types import Alpha, Colours, Trimap


@dataclass(frozen=True, kw_only=True)
class TransMatting(Method):
    """The network, run once at the picture's own resolution.

    Attributes:
        weights: a model written by `mattekit export`; by default the shipped one that suits the trimap.
        device: where the network runs.
    """

    name: ClassVar[str] = "transmatting"
    summary: ClassVar[str] = "the tri-token transformer, in one pass (Cai et al.)"
    shared_options: ClassVar = ("weights",)

    weights: str | os.PathLike[str] | None = None
    device: Literal["cpu", "cuda"] = "cpu"

    def __post_init__(self) -> None:
        if self.device not in ("cpu", "cuda"):
            raise OptionError(f"there is no device {self.device!r}: choose cpu or cuda")
        if not isinstance(self.weights, str | os.PathLike | None):
            raise OptionError(f"weights must be the path of an exported model, not {self.weights!r}")

    def matte(self, colours: Colours, trimap: Trimap) -> Alpha:
        return self.solve(colours, trimap, Clues()).alpha

    def solve(self, colours: Colours, trimap: Trimap, clues: Clues) -> Solved:
        from mattekit.methods.transmatting.choosing import by_the_right_network

        return by_the_right_network(self._matte, colours, trimap, clues, self.weights, self.device)

    def own_footprint(self) -> Footprint:
        return Footprint(models=300 << 20)  # the buffers for one tile

    def load_own_models(self) -> None:
        from mattekit.methods.transmatting.runner import Runner

        Runner(MATTING.path if self.weights is None else self.weights, self.device).model()

    def _matte(
        self, runner: Runner, colours: Colours, trimap: Trimap, plate: Colours | None, found: Survey
    ) -> Alpha:
        return runner.matte(colours, trimap, plate=plate)


@dataclass(frozen=True, kw_only=True)
class Auto(TransMatting):
    """The default: PAMM and the network together."""

    name: ClassVar[str] = "auto"
    summary: ClassVar[str] = "PAMM guides the network, at the scales that the trimap calls for"
    heeds_backdrop: ClassVar[bool] = True

    def _matte(
        self, runner: Runner, colours: Colours, trimap: Trimap, plate: Colours | None, found: Survey
    ) -> Alpha:
        from mattekit.methods.transmatting.scales import multiscale_matte

        return multiscale_matte(runner, colours, trimap, plate, found)
