"""The options of each PAMM method. Numerics are imported on use, so that listing methods stays light."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from mattekit.errors import OptionError
from mattekit.methods.manifold.base import EmbeddingMethod, GraphMethod, PatchMethod

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mattekit.types import Doubles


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
        anchor: the weight of the closed-form block that keeps the system definite. Less is closer to the
            paper, and slower.
    """

    name: ClassVar[str] = "lle"
    summary: ClassVar[str] = "a pixel's alpha is the mix of its neighbours' that rebuilds its colour"

    regularisation: float = 1e-4
    anchor: float = 1e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_number("regularisation", 1e-9, 1e3)
        self._check_number("anchor", 1e-9, 1e3)

    def blocks(self, windows: Doubles) -> Doubles:
        from mattekit.methods.manifold import lle

        return lle.blocks(windows, self.regularisation, self.epsilon, self.anchor)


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
