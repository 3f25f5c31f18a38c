"""What is done to one picture. The command, local workers and a cluster's all run this."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mattekit import pipeline
from mattekit.errors import OptionError
from mattekit.guides import Guide
from mattekit.io import encode_picture, exr, read_picture
from mattekit.io.background import background_file, read_background
from mattekit.io.formats import format_named
from mattekit.methods import resolve
from mattekit.methods.base import Method
from mattekit.methods.transmatting.options import TransMatting

Product = Literal["cutout", "alpha", "trimap"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything but the picture that decides an output's bytes. Making one checks it."""

    product: Product
    guide: Guide
    method: Method
    format: str = "png"
    depth: int | None = None
    background: str | os.PathLike[str] | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.product not in ("cutout", "alpha", "trimap"):
            raise OptionError(f"the product is cutout, alpha or trimap, not {self.product!r}")
        if self.background is not None and self.product != "cutout":
            raise OptionError("only a cut-out takes a background")
        if (kind := self._guide_kind()) and not isinstance(getattr(self.guide, kind), str | os.PathLike):
            raise OptionError(f"{kind} must be the path of a folder or a file")
        if not isinstance(self.background, str | os.PathLike | None) and np.shape(self.background) != (3,):
            raise OptionError("the background must be a colour or the path of a picture")
        background_file(self.background)
        if self.product != "trimap":
            pipeline.check_pairing(self.guide, self.method)
        format = format_named(self.format)
        format.check(self.depth, alpha=self.product == "cutout" and self.background is None)
        if format.name == "exr":
            exr.library()

    @property
    def guide_file(self) -> Path | None:
        """The guide's file or folder. Clicks have none."""
        kind = self._guide_kind()
        return Path(getattr(self.guide, kind)) if kind else None

    def with_guide_file(self, path: Path) -> "Recipe":
        change: dict[Any, Any] = {self._guide_kind(): path}
        return replace(self, guide=replace(self.guide, **change))

    def _guide_kind(self) -> str | None:
        kinds = (kind for kind in ("trimap", "mask", "scribbles") if getattr(self.guide, kind) is not None)
        return next(kinds, None)

    def shared_files(self) -> list[Path]:
        """The files, beside a picture and its guide, that an output depends on."""
        weights = getattr(self.method, "weights", None)
        return [Path(path) for path in (background_file(self.background), weights) if path]

    def anchored(self) -> "Recipe":
        """The same with absolute paths, for workers that start in other folders."""
        weights, backdrop = getattr(self.method, "weights", None), background_file(self.background)
        recipe = replace(
            self,
            method=resolve(self.method, weights=Path(weights).absolute() if weights else None),
            background=backdrop.absolute() if backdrop else self.background,
        )
        return recipe.with_guide_file(self.guide_file.absolute()) if self.guide_file else recipe

    def load_models(self) -> None:
        """Load, once for each process, the models that every picture needs."""
        if self.product != "trimap" and isinstance(self.method, TransMatting):
            from mattekit.methods.transmatting.runner import Runner

            Runner(self.method.weights, self.method.device).model()
        if self.guide_file is None:
            from mattekit.guides import clicks

            clicks.load_model()

    def render(self, image: Path) -> bytes:
        """The output file's contents."""
        picture, depth = read_picture(image), self.depth
        format_named(self.format).check_size(*picture.colours.shape[:2])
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
