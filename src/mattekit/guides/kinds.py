"""One class for each kind of guide. Reading files and finding outlines are their neighbours' work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mattekit.guides.base import Corrector, Guide, Manner, Selection
from mattekit.guides.cache import PictureCache
from mattekit.guides.prompt import Prompt
from mattekit.io import Source
from mattekit.io.picture import name_of
from mattekit.models.table import SAM
from mattekit.needs import Footprint
from mattekit.notices import Doubt, notify
from mattekit.types import UNKNOWN, Alpha, Mask


def _outlined(mask: Alpha, cache: PictureCache, manner: Manner) -> Selection:
    from mattekit.guides.band import trimap_from_mask

    return Selection(trimap_from_mask(cache.shown(), mask, manner.edge), mask)


def _opened(selection: Selection, cache: PictureCache, parts: Mask | None) -> Selection:
    from mattekit.guides.see_through import opened

    if parts is None:
        return selection
    trimap, parts = opened(cache.shown(), selection.trimap, parts)
    return Selection(trimap, selection.mask, parts)


def _solid_parts(selection: Selection, cache: PictureCache) -> Mask | None:
    from mattekit.guides.solids import solid_parts

    assert selection.mask is not None
    return solid_parts(cache.shown(), selection.trimap, selection.mask)


def _may_fetch() -> bool:
    """Whoever names a SAM of their own may have no way to fetch the finder's encoders."""
    from mattekit.guides.clicks import model_name

    return model_name() == SAM.repository


@dataclass(frozen=True, kw_only=True, eq=False)
class Ready(Guide):
    """A selection that is already clean and of the picture's size, such as the studio's painting."""

    selection: Selection

    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        return self.selection


@dataclass(frozen=True, kw_only=True, eq=False)
class SavedTrimap(Guide):
    """A trimap as somebody saved it. `labels` are its background, unknown and foreground, as in "0,1,2"."""

    paired_options: ClassVar = ("trimap",)

    trimap: Source
    labels: str | Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if self.labels is not None:
            from mattekit.guides.labels import parse_labels

            parse_labels(self.labels)

    @property
    def name(self) -> str:
        return name_of(self.trimap, "the trimap")

    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        from mattekit.guides.trimaps import read_trimap

        return Selection(read_trimap(self.trimap, cache.picture, self.labels, manner.transparent))


@dataclass(frozen=True, kw_only=True, eq=False)
class RoughMask(Guide):
    """A mask, or another tool's cut-out."""

    paired_options: ClassVar = ("mask",)
    outlines: ClassVar = True

    mask: Source

    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        from mattekit.guides.masks import own_trimap
        from mattekit.guides.see_through import grey_parts

        mask = self._read(cache)
        if (own := own_trimap(mask, cache.picture)) is not None:
            return Selection(own, mask)
        parts = grey_parts(cache.shown(), mask) if manner.opens_glass else None
        return _opened(_outlined(mask, cache, manner), cache, parts)

    def select_rest(self, cache: PictureCache, manner: Manner) -> Selection:
        # Inverted first, since a band knows which side is which.
        return _outlined(1 - self._read(cache), cache, manner)

    def _read(self, cache: PictureCache) -> Alpha:
        from mattekit.guides.masks import read_mask

        return read_mask(self.mask, cache.picture)


@dataclass(frozen=True, kw_only=True, eq=False)
class FoundSubject(Guide):
    """No guide at all: whatever the picture is of."""

    outlines: ClassVar = True

    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        found = cache.subject()
        if found.doubt:
            notify(found.doubt, kind=Doubt)
        parts = found.see_through if manner.opens_glass else None
        return _opened(_outlined(found.mask, cache, manner), cache, parts)

    def solid_parts(self, selection: Selection, cache: PictureCache) -> Mask | None:
        return _solid_parts(selection, cache)

    def own_footprint(self) -> Footprint:
        return Footprint(models=600 << 20)

    def load_own_models(self) -> None:
        from mattekit.guides import band, subject

        subject.load_model()
        band.load_model()

    def load_selecting_models(self, manner: Manner) -> None:
        from mattekit.guides import solids

        if manner.transparent:
            solids.load_model()


@dataclass(frozen=True, kw_only=True, eq=False)
class Clicks(Corrector):
    """Points on the subject, points off it, and a box around it."""

    outlines: ClassVar = True

    points: Sequence[Sequence[float]] | None = None
    not_points: Sequence[Sequence[float]] | None = None
    box: Sequence[float] | None = None

    def __post_init__(self) -> None:
        prompt = self._prompt()
        for name in ("points", "not_points", "box"):  # plain tuples, whatever was given
            object.__setattr__(self, name, getattr(prompt, name))

    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        from mattekit.guides.subject import see_through_within

        self._check_inside(cache)
        mask = cache.segmenter().mask(self.points, self.not_points, self.box)
        parts = see_through_within(cache.shown(), mask) if manner.opens_glass and _may_fetch() else None
        return self._confined(_opened(_outlined(mask, cache, manner), cache, parts))

    def correct(self, selection: Selection, cache: PictureCache, manner: Manner) -> Selection:
        from mattekit.guides.correcting import outline_of, redrawn

        self._check_inside(cache)
        before = Selection(selection.trimap, outline := outline_of(selection, cache.shown()))
        after = cache.segmenter().corrected(outline, self.points, self.not_points, self.box)
        return self._confined(redrawn(selection.trimap, outline, after, cache.shown(), manner.edge), before)

    def solid_parts(self, selection: Selection, cache: PictureCache) -> Mask | None:
        return _solid_parts(selection, cache) if _may_fetch() else None

    def own_footprint(self) -> Footprint:
        return Footprint(models=1100 << 20)

    def own_models(self) -> object:
        from mattekit.guides.clicks import model_name

        return Path(name) if Path(name := model_name()).is_dir() else name

    def load_own_models(self) -> None:
        from mattekit.guides import clicks

        clicks.load_model()

    def load_selecting_models(self, manner: Manner) -> None:
        from mattekit.guides import solids, subject

        if manner.opens_glass and _may_fetch():
            subject.load_model()
        if manner.transparent and _may_fetch():
            solids.load_model()

    def _prompt(self) -> Prompt:
        return Prompt.of(self.points, self.not_points, self.box)

    def _confined(self, selection: Selection, before: Selection | None = None) -> Selection:
        """A box adds nothing outside itself, unless a click there asks for it."""
        from mattekit.guides.correcting import confined

        if not (box := self.box) or not all(
            box[0] <= x <= box[2] and box[1] <= y <= box[3] for x, y in self.points or ()
        ):
            return selection
        return confined(selection, box, before)

    def _check_inside(self, cache: PictureCache) -> None:
        """Before the slow part."""
        self._prompt().check_inside(cache.picture.colours.shape, cache.picture.name)


@dataclass(frozen=True, kw_only=True, eq=False)
class Strokes(Corrector):
    """White strokes keep and black ones remove."""

    paired_options: ClassVar = ("scribbles",)

    scribbles: Source

    def select(self, cache: PictureCache, manner: Manner) -> Selection:
        from mattekit.guides.scribbles import read_scribbles

        return Selection(read_scribbles(self.scribbles, cache.picture, manner.transparent))

    def correct(self, selection: Selection, cache: PictureCache, manner: Manner) -> Selection:
        from mattekit.guides.correcting import outline_of, redrawn, spread_strokes
        from mattekit.guides.scribbles import read_strokes

        strokes, outline = read_strokes(self.scribbles, cache.picture), outline_of(selection, cache.shown())
        if (spread := spread_strokes(selection.trimap, outline, strokes, cache.shown())) is not None:
            selection = redrawn(selection.trimap, outline, spread, cache.shown(), manner.edge)
        return Selection(np.where(strokes == UNKNOWN, selection.trimap, strokes), selection.mask)
