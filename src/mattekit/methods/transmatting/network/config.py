"""The network's sizes and switches. Presets and the paper's ablations are values of one class."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Final, Literal

from mattekit.errors import OptionError
from mattekit.methods.transmatting.hints import HINTS_VERSION, PLATELESS_HINTS

STAGES: Final = 4
COARSEST_STRIDE: Final = 32
NEIGHBOURHOOD: Final = 5
"""The side of what fusion pools nearby, in cells of the coarsest grid: 160 pixels."""
IMAGE_MEAN: Final = 0.45  # ImageNet's, over all three channels
IMAGE_DEVIATION: Final = 0.225

PerStage = tuple[int, int, int, int]


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The defaults are the paper's network. docs/training.md describes each field."""

    hints: bool = False
    plates: bool = False
    concatenate_trimap: bool = False
    batch_norm: bool = True

    detail_width: int = 32
    extractor_width: int = 64
    extractor_kernel: int = 7
    extractor_depth: int = 3
    extractor_tokens: bool = True

    widths: PerStage = (96, 192, 384, 768)
    depths: PerStage = (2, 2, 6, 2)
    heads: PerStage = (3, 6, 12, 24)
    window: int = 7
    mlp_ratio: int = 4
    merging: Literal["patches", "convolution"] = "patches"
    token_stages: tuple[int, ...] = (1, 2, 3, 4)

    fusion: bool = True
    fusion_local: bool = True
    fusion_global: bool = True
    pool_over: Literal["everything", "nearby"] = "everything"
    link_kernel: int = 3

    decoder_widths: PerStage = (256, 128, 64, 32)
    decoder_depths: PerStage = (2, 3, 3, 2)
    head_depth: int = 1
    head_gain: bool = False

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            numbers = [n for n in (value if isinstance(value, tuple) else [value]) if type(n) is int]
            least = 0 if "depth" in name else 1
            if any(number < least for number in numbers):
                raise OptionError(f"network.{name} must be at least {least}, not {value}")
        if any(width % heads for width, heads in zip(self.widths, self.heads, strict=True)):
            raise OptionError(f"network.heads {self.heads} must divide network.widths {self.widths}")
        if any(stage > STAGES for stage in self.token_stages):
            raise OptionError(f"network.token_stages counts from 1 to {STAGES}, not {self.token_stages}")
        if not self.extractor_kernel % 2 or not self.link_kernel % 2:
            raise OptionError("network.extractor_kernel and network.link_kernel must be odd")

    @property
    def hints_version(self) -> int | None:
        return (HINTS_VERSION if self.plates else PLATELESS_HINTS) if self.hints else None

    @property
    def tile_alignment(self) -> int:
        """Moving a picture by a multiple of this leaves every window over the same pixels."""
        return COARSEST_STRIDE * self.window


PAPER: Final = NetworkConfig()

COMPACT: Final = NetworkConfig(
    hints=True,
    batch_norm=False,
    detail_width=16,
    extractor_width=32,
    extractor_kernel=3,
    extractor_depth=1,
    widths=(48, 64, 96, 128),
    depths=(1, 2, 2, 2),
    heads=(1, 2, 3, 4),
    window=4,
    mlp_ratio=2,
    merging="convolution",
    pool_over="nearby",
    link_kernel=1,
    decoder_widths=(96, 64, 48, 32),
    decoder_depths=(2, 2, 1, 1),
    head_gain=True,
)

_NO_TOKENS: dict[str, Any] = {"concatenate_trimap": True, "extractor_tokens": False, "token_stages": ()}

ABLATIONS: Final[dict[str, dict[str, Any]]] = {
    "baseline": {**_NO_TOKENS, "fusion": False},
    "tokens": {"fusion": False},
    "fusion": _NO_TOKENS,
    "both": {},
}
"""The rows of the paper's ablation, as changes to a preset."""
