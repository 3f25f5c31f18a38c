"""One picture, from its inputs to its output. The functions, the command, batches, the studio and evaluation run it.

Each stage is a method that takes the last one's result: trimap, matte, colours, finished pixels, a file's bytes.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError, OptionError
from mattekit.guides import GuideOptions, Guides, PictureCache, Selection
from mattekit.imaging.layers import blend, with_alpha
from mattekit.io import Picture, Source, encode_picture, exr, read_picture
from mattekit.io.background import background_file, is_transparent, read_background
from mattekit.io.formats import format_named
from mattekit.io.layers import Layer, subject_layers
from mattekit.messages import Keyword
from mattekit.methods import resolve
from mattekit.methods.base import Method
from mattekit.needs import Footprint, Part
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Trimap

Product: TypeAlias = Literal["cutout", "alpha", "trimap"]
Image: TypeAlias = "Source | PictureCache"

_PICTURE_BYTES = 100  # for each pixel: the picture, its guide, its matte and its layers


class JobOptions(GuideOptions, total=False):
    """The keywords of `Job.of` and `process_folder`: the guides', and one for each other field of `Job`."""

    trimap: Source | None
    product: Product
    method: str | Method
    plate: Source | None
    background: Source | Sequence[float] | None
    format: str
    depth: int | None
    keep_metadata: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Job(Part):
    """Everything but the picture that decides a result. Making one checks it, and loads nothing heavy.

    Attributes:
        product: what `pixels` and `render` give.
        plate: the same view without the subject.
        background: a colour or a picture to put the cut-out on.
        format, depth, keep_metadata: of the file that `render` gives.
    """

    paired_options: ClassVar = ("plate",)
    shared_options: ClassVar = ("background",)

    guides: Guides
    method: Method
    product: Product = "cutout"
    plate: Source | None = None
    background: Source | Sequence[float] | None = None
    format: str = "png"
    depth: int | None = None
    keep_metadata: bool = False

    @classmethod
    def of(
        cls, trimap: Source | Selection | None = None, method: str | Method = "auto", **options: Any
    ) -> Self:
        """From `JobOptions`. Those that are not its own fields go to `Guides.of`."""
        own = {
            field.name: options.pop(field.name) for field in dataclasses.fields(cls) if field.name in options
        }
        if unknown := options.keys() - GuideOptions.__optional_keys__:
            raise TypeError(f"there is no option {min(unknown)!r}")
        return cls(guides=Guides.of(trimap, **options), method=resolve(method), **own)

    def __post_init__(self) -> None:
        if is_transparent(self.background):
            object.__setattr__(self, "background", None)
        if self.product not in get_args(Product):
            raise OptionError(f"the product is cutout, alpha or trimap, not {self.product!r}")
        if self.background is not None and self.product != "cutout":
            raise OptionError("only a cut-out takes a background")
        if isinstance(self.background, str):
            background_file(self.background)
        if self.product != "trimap" and self.guides.manner.transparent and self.method.needs_foreground:
            raise OptionError(
                Keyword("transparent", True),
                f" leaves no known foreground, so {self.method.name} could only return a constant: "
                "use the method auto",
            )
        format = format_named(self.format)
        format.check(self.depth, alpha=self.product == "cutout" and self.background is None)
        if format.name == "exr":
            exr.library()

    def trimap(self, image: Image) -> Trimap:
        return self.guides.trimap(PictureCache.of(image))

    def matte(self, image: Image) -> Alpha:
        cache = PictureCache.of(image)
        return _keeping_holes(self._matte(cache), cache.picture)

    def cutout(self, image: Image) -> Floats:
        """The subject's own colours with straight alpha, at the picture's size."""
        from mattekit import foreground

        cache = PictureCache.of(image)
        matte = self._matte(cache)
        colours = foreground.estimate_foreground(cache.picture.colours, matte)
        return with_alpha(colours, _keeping_holes(matte, cache.picture))

    def pixels(self, image: Image) -> NDArray[Any]:
        """The finished product."""
        cache = PictureCache.of(image)
        if self.product == "trimap":
            return self.trimap(cache)
        if self.product == "alpha":
            return self.matte(cache)
        if self.background is None:
            return self.cutout(cache)
        behind = read_background(self.background, cache.picture)  # first, so that a bad one fails at once
        rgba = self.cutout(cache)
        return blend(rgba[..., :3], rgba[..., 3], behind)

    def render(self, image: Image) -> bytes:
        """The output file's contents."""
        cache, format = PictureCache.of(image), format_named(self.format)
        format.check_size(*cache.picture.colours.shape[:2])
        depth = self.depth or (format.depths[0] if self.product == "trimap" else None)
        layered = format.layered and self.product == "cutout"
        pixels, layers = self._layers(cache) if layered else (self.pixels(cache), None)
        return encode_picture(
            pixels,
            self.format,
            like=cache.picture,
            depth=depth,
            keep_metadata=self.keep_metadata,
            layers=layers,
        )

    def parts(self) -> list[Part]:
        return [self, *self.guides.parts()] if self.product == "trimap" else super().parts()

    def own_footprint(self) -> Footprint:
        return Footprint(per_pixel=_PICTURE_BYTES)

    def shared_files(self) -> dict[str, Path]:
        files = super().shared_files()
        if not background_file(self.background):  # a colour's name is text too
            files.pop("background", None)
        return files

    def _layers(self, cache: PictureCache) -> tuple[Floats, list[Layer]]:
        """The finished pixels, and the layers that add up to them."""
        behind = None if self.background is None else read_background(self.background, cache.picture)
        rgba = self.cutout(cache)
        layers = subject_layers(cache.picture.pixels(), rgba)
        if behind is None:
            return rgba, layers
        return blend(rgba[..., :3], rgba[..., 3], behind), [Layer("Background", behind), *layers]

    def _matte(self, cache: PictureCache) -> Alpha:
        plate = self._plate(cache.picture)
        trimap = self.guides.trimap(cache)
        unknown = np.count_nonzero(trimap == UNKNOWN)
        if unknown == 0:
            return (trimap == FOREGROUND).astype(np.float32)
        if unknown == trimap.size:
            raise self._all_unknown()
        if plate is None:
            return self.method.matte(cache.shown(), trimap)
        return self.method.matte_with_plate(cache.shown(), trimap, plate)

    def _plate(self, picture: Picture) -> Colours | None:
        return None if self.plate is None else read_picture(self.plate, "the plate").shown()

    def _all_unknown(self) -> InputError:
        name = self.guides.first.name
        if self.guides.manner.transparent:
            return InputError(
                f"{name} has no background, so with ",
                Keyword("transparent", True),
                " it is all unknown: mark some background",
            )
        return InputError(
            f"{name} is all unknown: mark some background in black and some foreground in white"
        )


def _keeping_holes(matte: Alpha, picture: Picture) -> Alpha:
    """What was transparent stays so. Its colours were never mixed with a background, so this comes last."""
    return matte if picture.alpha is None else matte * picture.alpha
