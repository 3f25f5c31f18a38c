"""One picture, from its inputs to its output. The functions, the command, batches, the studio and evaluation run it.

Each stage is a method that takes the last one's result: trimap, matte, colours, finished pixels, a file's bytes.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias, TypedDict, get_args

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError, OptionError
from mattekit.framing import Framing
from mattekit.guides import GuideOptions, Guides, PictureCache, Selection
from mattekit.io import Picture, Source, encode_picture, exr, read_picture
from mattekit.io.background import background_file, background_picture, is_transparent, read_background
from mattekit.io.formats import format_named
from mattekit.io.samples import check_size
from mattekit.messages import Keyword
from mattekit.methods import resolve
from mattekit.methods.base import Clues, Method, Solved
from mattekit.models.session import make_room
from mattekit.needs import Footprint, Part
from mattekit.result import Result
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Floats, Trimap

if TYPE_CHECKING:
    from mattekit.backdrop.separation import Separation

Product: TypeAlias = Literal["cutout", "alpha", "trimap"]
Image: TypeAlias = "Source | PictureCache"

_PICTURE_BYTES = 100  # for each pixel: the picture, its guide, its matte and its layers
_PLATE_BYTES, _CANVAS_BYTES = 30, 70


class FramingOptions(TypedDict, total=False):
    """The keywords that put the subject on a canvas of its own."""

    crop: bool
    size: str | Sequence[int] | None
    margin: str | float | None


class MatteOptions(GuideOptions, FramingOptions, total=False):
    """The keywords of `estimate_alpha`."""

    plate: Source | None


class CutoutOptions(MatteOptions, total=False):
    """The keywords of `cutout`."""

    shadow: bool
    despill: bool


class JobOptions(CutoutOptions, total=False):
    """The keywords of `Job.of` and `process_folder`: the guides', and one for each other field of `Job`."""

    trimap: Source | None
    product: Product
    method: str | Method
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
        shadow: keep the shadow that it casts on a plain backdrop or a plate.
        despill: take a coloured backdrop's hue out of opaque pixels too.
        crop, size, margin: see `frame`. Any of them asks for framing.
        background: a colour or a picture to put the cut-out on.
        format, depth, keep_metadata: of the file that `render` gives.
    """

    paired_options: ClassVar = ("plate",)
    shared_options: ClassVar = ("background",)

    guides: Guides
    method: Method
    product: Product = "cutout"
    plate: Source | None = None
    shadow: bool = False
    despill: bool = False
    crop: bool = False
    size: str | Sequence[int] | None = None
    margin: str | float | None = None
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
        if self.product != "cutout" and (self.shadow or self.despill):
            raise OptionError("only a cut-out takes ", Keyword("shadow" if self.shadow else "despill", True))
        if (framing := self.framing) and self.product == "trimap":
            raise OptionError("a trimap keeps its picture's size, and cannot be framed")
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
        if framing and framing.size:
            check_size(*framing.size[::-1], "the canvas")
            format.check_size(*framing.size[::-1])
        if format.name == "exr":
            exr.library()

    @property
    def framing(self) -> Framing | None:
        asked = self.crop or self.size is not None or self.margin is not None
        return Framing.of(self.size, self.margin) if asked else None

    def trimap(self, image: Image) -> Trimap:
        return self.guides.finished(PictureCache.of(image)).trimap

    def matte(self, image: Image) -> Alpha:
        cache = PictureCache.of(image)
        matte = _keeping_holes(self._separation(cache).matte, cache.picture)
        if not (framing := self.framing):
            return matte
        placement = framing.place(matte, name=cache.picture.name)
        return placement.layer(placement.without_specks(matte))

    def result(self, image: Image) -> Result:
        """The cut-out's layers."""
        cache, framing = PictureCache.of(image), self.framing
        picture, placement = cache.picture, None
        # First, so that a bad one fails at once.
        background = None if self.background is None else background_picture(self.background)
        separation = self._separation(cache)
        make_room(separation.matte.size)
        subject = separation.subject(self.despill)
        shadow = separation.shadow() if self.shadow else None
        shadow = None if shadow is None else _keeping_holes(shadow, picture)
        if framing:
            placement = framing.place(subject[..., 3], shadow, picture.name)
            subject, shadow = placement.cutout(subject), None if shadow is None else placement.shadow(shadow)
        canvas = dataclasses.replace(picture, colours=subject[..., :3], alpha=None)
        behind = None if background is None else read_background(background, canvas)
        return Result(picture, placement, subject, shadow, behind)

    def cutout(self, image: Image) -> Floats:
        """The subject's own colours with straight alpha, whatever the background."""
        return dataclasses.replace(self, background=None, format="png", depth=None).result(image).flat()

    def pixels(self, image: Image) -> NDArray[Any]:
        """The finished product."""
        if self.product == "trimap":
            return self.trimap(image)
        return self.matte(image) if self.product == "alpha" else self.result(image).flat()

    def render(self, image: Image) -> bytes:
        """The output file's contents."""
        cache, format = PictureCache.of(image), format_named(self.format)
        if not self.framing:
            format.check_size(*cache.picture.colours.shape[:2])
        depth = self.depth or (format.depths[0] if self.product == "trimap" else None)
        result = self.result(cache) if format.layered and self.product == "cutout" else None
        return encode_picture(
            result.flat() if result else self.pixels(cache),
            self.format,
            like=cache.picture,
            depth=depth,
            keep_metadata=self.keep_metadata,
            layers=result.layers() if result else None,
        )

    def parts(self) -> list[Part]:
        inner: list[Part] = [self.guides] if self.product == "trimap" else [self._matting_guides, self.method]
        return [self, *(part for each in inner for part in each.parts())]

    def own_footprint(self) -> Footprint:
        size = self.framing.size if self.framing else None
        return Footprint(
            models=_CANVAS_BYTES * math.prod(size) if size else 0,
            per_pixel=_PICTURE_BYTES + (0 if self.plate is None else _PLATE_BYTES),
        )

    def shared_files(self) -> dict[str, Path]:
        files = super().shared_files()
        if not background_file(self.background):  # a colour's name is text too
            files.pop("background", None)
        return files

    @property
    def _matting_guides(self) -> Guides:
        return self.guides.keeping_solid() if self.method.needs_foreground else self.guides

    def _separation(self, cache: PictureCache) -> "Separation":
        from mattekit.backdrop.separation import Separation, find_backdrop

        plate = None if self.plate is None else read_picture(self.plate, "the plate")
        trimap = (selection := self._matting_guides.finished(cache)).trimap
        unknown = np.count_nonzero(trimap == UNKNOWN)
        if unknown == trimap.size:
            raise self._all_unknown()
        picture, shown, corrects = (
            cache.picture,
            cache.shown(),
            self.method.heeds_backdrop or plate is not None,
        )
        # Before the matte, so that a wrong plate is refused quickly.
        backdrop = (
            find_backdrop(picture, shown, trimap, plate) if corrects or self.shadow or self.despill else None
        )
        behind = (
            functools.partial(backdrop.behind, shown, trimap) if backdrop and backdrop.photographed else None
        )
        matte, glass = (
            self.method.solve(shown, trimap, Clues(behind, selection.see_through))
            if unknown
            else Solved((trimap == FOREGROUND).astype(np.float32))
        )
        separation = Separation(picture, shown, matte, backdrop)
        if corrects:
            separation.correct(trimap, glass)
        return separation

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
