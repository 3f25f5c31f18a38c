"""Local tangent space alignment (Li et al., section III-B; Zhang and Zha 2004)."""

from mattekit.methods.manifold.eigen import leading_eigenvectors
from mattekit.methods.manifold.matrices import centred, row_products, transposed
from mattekit.types import Doubles


def embed(windows: Doubles, dimensions: int) -> Doubles:
    """Coordinates in a window's tangent space: the leading principal components of its colours."""
    colours = centred(windows)
    _, axes = leading_eigenvectors(row_products(colours, colours), dimensions)
    return row_products(axes, transposed(colours))
