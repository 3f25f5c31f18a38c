"""The options of each PAMM method. Numerics are imported on use, so that listing methods stays light."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from mattekit.errors import OptionError
from mattekit.methods.base import Method

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mattekit.types import Alpha, Colours, Doubles, Trimap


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


@dataclass(frozen=True, kw_only=True)
class ClosedForm(EmbeddingMethod):
    """Levin's matting Laplacian: the embedding is the colours themselves."""

    name: ClassVar[str] = "closed-form"
    summary: ClassVar[str] = "alpha is affine in each window's colours (Levin et al.)"

    def embed(self, windows: Doubles) -> Doubles:
        return windows


@dataclass(frozen=True, kw_only=True)
class LLE(PatchMethod):
    """Locally linear embedding.

    Attributes:
        regularisation: the ridge on a window's Gram matrix is this times its trace, plus `epsilon`.
        smoothness: the weight of alpha's variance in each window. Less is closer to the paper, and slower.
    """

    name: ClassVar[str] = "lle"
    summary: ClassVar[str] = "a pixel's alpha is the mix of its neighbours' that rebuilds its colour"

    regularisation: float = 1e-4
    smoothness: float = 1e-5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_number("regularisation", 1e-9, 1e3)
        self._check_number("smoothness", 1e-9, 1e3)

    def blocks(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import lle

        return lle.blocks(windows, self.regularisation, self.epsilon, self.smoothness)


@dataclass(frozen=True, kw_only=True)
class LTSA(EmbeddingMethod):
    """Local tangent space alignment, with 1 or 2 `dimensions`. With 3 it is closed-form."""

    name: ClassVar[str] = "ltsa"
    summary: ClassVar[str] = "alpha is affine in each window's leading principal components"

    dimensions: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("dimensions", 1, 3)

    def embed(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import ltsa

        return ltsa.embed(windows, self.dimensions)


@dataclass(frozen=True, kw_only=True)
class LE(GraphMethod):
    """Laplacian eigenmaps. An edge weighs `exp(−d²/t)`, where t is `bandwidth` × the window's mean d²."""

    name: ClassVar[str] = "le"
    summary: ClassVar[str] = "alpha is affine in the Laplacian eigenmap of each window's colours"

    neighbours: int = 7
    dimensions: int = 3
    bandwidth: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("dimensions", 1, self._most_dimensions)
        self._check_number("bandwidth", 1e-3, 1e3)

    def embed(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import le

        return le.embed(windows, self.neighbours, self.dimensions, self.bandwidth)


@dataclass(frozen=True, kw_only=True)
class MVU(GraphMethod):
    """Maximum variance unfolding: a semidefinite programme for every window."""

    name: ClassVar[str] = "mvu"
    summary: ClassVar[str] = "alpha is affine in the maximum variance unfolding of each window's colours"
    largest_window: ClassVar[int] = 5  # the work grows as the twelfth power of the side

    neighbours: int = 5
    dimensions: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("dimensions", 1, self._most_dimensions)

    def embed(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import mvu

        return mvu.embed(windows, self.neighbours, self.dimensions)


@dataclass(frozen=True, kw_only=True)
class Isomap(GraphMethod):
    """ISOMAP matting. With every other pixel a neighbour and 3 `dimensions`, it is closed-form."""

    name: ClassVar[str] = "isomap"
    summary: ClassVar[str] = "alpha is affine in coordinates that keep geodesic distances between colours"

    neighbours: int = 7
    dimensions: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("dimensions", 1, self._most_dimensions)

    def embed(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import isomap

        return isomap.embed(windows, self.neighbours, self.dimensions)


@dataclass(frozen=True, kw_only=True)
class CasISO(GraphMethod):
    """Cascade ISOMAP. `dimensions` holds those of its two stages: the paper's 3-4-2 is `(4, 2)`."""

    name: ClassVar[str] = "casiso"
    summary: ClassVar[str] = "isomap applied twice"

    neighbours: int = 7
    dimensions: tuple[int, int] = (3, 3)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.dimensions, tuple | list) or len(self.dimensions) != 2:
            raise OptionError(
                f"casiso: dimensions must be a pair, not {self.dimensions!r}: the paper's 3-4-2 is (4, 2)"
            )
        stages = tuple(self._count("dimensions", each, 1, self._most_dimensions) for each in self.dimensions)
        object.__setattr__(self, "dimensions", stages)

    def embed(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import isomap

        first, second = self.dimensions
        return isomap.embed(isomap.embed(windows, self.neighbours, first), self.neighbours, second)


@dataclass(frozen=True, kw_only=True)
class CustomEmbedding(EmbeddingMethod):
    """Your own part model.

    Attributes:
        function: takes colours (windows × pixels × 3, float64, pixels in row order) and returns coordinates
            (windows × pixels × dimensions) on about the same scale. Several threads call it at once.
    """

    name: ClassVar[str] = "custom"
    summary: ClassVar[str] = "alpha is affine in an embedding of your own"

    function: Callable[[Doubles], ArrayLike]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise OptionError(f"custom: function must be callable, not a {type(self.function).__name__}")

    def embed(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import custom

        return custom.embed(windows, self.function)
