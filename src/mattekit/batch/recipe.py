"""What is done to one picture. The command, local workers and a cluster's all run this."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mattekit import pipeline
from mattekit.errors import OptionError
from mattekit.guides import Guide
from mattekit.io import encode_picture, read_picture
from mattekit.io.background import background_file, read_background
from mattekit.io.formats import format_named
from mattekit.methods.base import Method

Product = Literal["cutout", "alpha", "trimap"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything but the picture that decides an output's bytes. Making one checks it."""

    product: Product
    guide: Guide
    method: Method
    format: str = "png"
    depth: int | None = None
    background: str | Path | Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if self.product not in ("cutout", "alpha", "trimap"):
            raise OptionError(f"the product is cutout, alpha or trimap, not {self.product!r}")
        if self.background is not None and self.product != "cutout":
            raise OptionError("only a cut-out takes a background")
        background_file(self.background)
        format_named(self.format).check(
            self.depth, alpha=self.product == "cutout" and self.background is None
        )

    def inputs(self, image: Path) -> list[Path]:
        """Every file that the output depends on."""
        weights = getattr(self.method, "weights", None)
        guide = self.guide.trimap or self.guide.mask or self.guide.scribbles
        return [Path(path) for path in (image, guide, background_file(self.background), weights) if path]

    def render(self, image: Path) -> bytes:
        """The output file's contents."""
        picture, depth = read_picture(image), self.depth
        if self.product == "trimap":
            pixels: Any = self.guide.to_trimap(picture)
            depth = depth or format_named(self.format).depths[0]
        elif self.product == "alpha":
            pixels = pipeline.guided_alpha(picture, self.guide, self.method)
        elif self.background is None:
            pixels = pipeline.guided_cutout(picture, self.guide, self.method)
        else:
            behind = read_background(self.background, picture)  # first, so that a bad one fails at once
            pixels = pipeline.guided_cutout(picture, self.guide, self.method)
            pixels = pipeline.blend(pixels[..., :3], pixels[..., 3], behind)
        return encode_picture(pixels, self.format, like=picture, depth=depth)
