"""What the PAMM methods have in common: the framework's options, and their checks."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from mattekit.errors import OptionError
from mattekit.methods.base import Method
from mattekit.needs import Footprint

if TYPE_CHECKING:
    from mattekit.types import Alpha, Colours, Doubles, Trimap

_SYSTEM_BYTES = 550  # for each unknown pixel, with 3×3 windows


@dataclass(frozen=True, kw_only=True)
class PatchMethod(Method):
    """What all PAMM methods share.

    Attributes:
        window: the side of a window: odd, from 3 to `largest_window`.
        spacing: the distance between window centres, at most `window`.
        epsilon: the ridge on each window's affine fit, for colours in 0..1.
        solver: `multigrid` solves without bounds and clips; `nesterov` is the paper's projected method.
        iterations: a fixed number of solver steps. By default multigrid runs until it has converged, and
            nesterov takes the paper's 250.
    """

    needs_foreground: ClassVar[bool] = True
    largest_window: ClassVar[int] = 9

    window: int = 3
    spacing: int = 1
    epsilon: float = 1e-7
    solver: Literal["multigrid", "nesterov"] = "multigrid"
    iterations: int | None = None

    def __post_init__(self) -> None:
        self._check_count("window", 3, self.largest_window)
        if self.window % 2 == 0:
            raise OptionError(f"{self.name}: window must be odd, not {self.window}")
        self._check_count("spacing", 1, self.window)
        self._check_number("epsilon", 1e-12, 1e3)
        if self.solver not in ("multigrid", "nesterov"):
            raise OptionError(f"there is no solver {self.solver!r}: choose multigrid or nesterov")
        if self.iterations is not None:
            self._check_count("iterations", 1, 1_000_000)

    def _check_count(self, option: str, least: int, most: int) -> None:
        object.__setattr__(self, option, self._count(option, getattr(self, option), least, most))

    def _count(self, option: str, value: Any, least: int, most: int) -> int:
        """A plain int, whatever kind of integer was given, so that kernels compile once."""
        if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
            raise OptionError(
                f"{self.name}: {option} must be a whole number from {least} to {most}, not {value!r}"
            )
        return int(value)

    def _check_number(self, option: str, least: float, most: float) -> None:
        value = getattr(self, option)
        if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
            raise OptionError(
                f"{self.name}: {option} must be a number from {least:g} to {most:g}, not {value!r}"
            )
        object.__setattr__(self, option, float(value))

    @abstractmethod
    def blocks(self, windows: Doubles) -> Doubles:
        """Colours (batches × 3 × pixels × LANES) to local blocks (batches × pixels × pixels × LANES)."""

    def matte(self, colours: Colours, trimap: Trimap) -> Alpha:
        from mattekit.methods.manifold.matting import matte

        return matte(self, colours, trimap)

    def own_footprint(self) -> Footprint:
        """Every pixel is taken to be unknown. Guessing high costs little: idle cores join a large picture."""
        neighbours = (2 * self.window - 1) ** 2  # that share a window with a pixel
        return Footprint(per_pixel=_SYSTEM_BYTES * neighbours // 25)


@dataclass(frozen=True, kw_only=True)
class EmbeddingMethod(PatchMethod):
    """A method that asks alpha to be affine in some embedding of each window's colours."""

    @abstractmethod
    def embed(self, windows: Doubles) -> Doubles:
        """Colours (batches × 3 × pixels × LANES) to coordinates (batches × dimensions × pixels × LANES)."""

    def blocks(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold.affine import affine_blocks

        return affine_blocks(self.embed(windows), self.epsilon)

    @property
    def _most_dimensions(self) -> int:
        return self.window**2 - 2  # with one more, any alpha would fit


@dataclass(frozen=True, kw_only=True)
class GraphMethod(EmbeddingMethod):
    """An embedding of the graph that links each colour of a window to its `neighbours` nearest."""

    neighbours: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("neighbours", 1, self.window**2 - 1)
