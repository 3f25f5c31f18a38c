"""The formats that can be written, and what each holds."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from mattekit.errors import OptionError, OutputError
from mattekit.messages import Keyword


@dataclass(frozen=True)
class Format:
    """`options` go to the libvips saver of the same name."""

    name: str
    depths: tuple[int, ...]
    options: dict[str, Any]
    has_alpha: bool = True
    longest_side: int = 10_000_000
    layered: bool = False

    def check(self, depth: int | None, *, alpha: bool) -> None:
        """Refuse a request that the format cannot meet."""
        if alpha and not self.has_alpha:
            raise OptionError(
                f"{self.name.upper()} has no transparency: write PNG, TIFF, WebP or EXR, or give ",
                Keyword("background"),
            )
        if depth is not None and depth not in self.depths:
            depths = " or ".join(map(str, self.depths))
            raise OptionError(f"{self.name.upper()} takes a depth of {depths}, not {depth}")

    def check_size(self, height: int, width: int) -> None:
        if max(height, width) > self.longest_side:
            raise OutputError(
                f"{self.name.upper()} holds at most {self.longest_side} pixels a side, "
                f"not {width}×{height}: write TIFF"
            )


_TIFF = Format("tiff", (8, 16, 32), {"compression": "deflate", "level": 2, "resunit": "inch"})
_JPEG = Format("jpeg", (8,), {"Q": 95}, has_alpha=False, longest_side=65_500)

FORMATS: Final = {
    "png": Format("png", (8, 16), {"compression": 2, "filter": "up"}),
    "tif": _TIFF,
    "tiff": _TIFF,
    "webp": Format(
        "webp", (8,), {"lossless": True, "exact": True, "effort": 1, "Q": 25}, longest_side=16_383
    ),
    "exr": Format("exr", (16, 32), {}),
    "psd": Format("psd", (8, 16, 32), {}, longest_side=30_000, layered=True),
    "jpg": _JPEG,
    "jpeg": _JPEG,
}


def format_named(extension: str) -> Format:
    try:
        return FORMATS[extension.lower().lstrip(".")]
    except KeyError:
        raise OptionError(f"cannot write the format {extension!r}: choose {', '.join(FORMATS)}") from None


def extension_of(path: str | os.PathLike[str]) -> str:
    """The extension of an output, which must name a format."""
    extension = Path(path).suffix.lower().lstrip(".")
    if extension not in FORMATS:
        raise OptionError(f"cannot write {path}: its name must end in one of .{', .'.join(FORMATS)}")
    return extension
