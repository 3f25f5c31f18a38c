"""The arrays that pass between layers. Each is C-contiguous, and nobody changes one that they were given."""

from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Colours: TypeAlias = NDArray[np.float32]
"""H×W×3, finite, 0..1. Float pictures may go above 1."""

Alpha: TypeAlias = NDArray[np.float32]
"""H×W, 0..1."""

Trimap: TypeAlias = NDArray[np.uint8]
"""H×W, holding only `BACKGROUND`, `UNKNOWN` and `FOREGROUND`."""

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]

BACKGROUND: Final = 0
UNKNOWN: Final = 128
FOREGROUND: Final = 255
