"""The public guide options, and the order in which the guides that they name act."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypedDict, get_args

import numpy as np

from mattekit.errors import OptionError
from mattekit.guides.base import Corrector, Edge, Guide, Manner, Selection, SolidManner
from mattekit.guides.cache import PictureCache
from mattekit.guides.kinds import Clicks, FoundSubject, Ready, RoughMask, SavedTrimap, Strokes
from mattekit.io import Source
from mattekit.messages import Keyword
from mattekit.needs import Part
from mattekit.types import UNKNOWN


class GuideOptions(TypedDict, total=False):
    """The keywords, besides `trimap`, that say what to cut out. `mattekit.make_trimap` explains each."""

    mask: Source | None
    scribbles: Source | None
    points: Sequence[Sequence[float]] | None
    not_points: Sequence[Sequence[float]] | None
    box: Sequence[float] | None
    labels: str | Sequence[Any] | None
    edge: Edge
    invert: bool
    transparent: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Guides(Part):
    """The guide that starts the selection, then the clicks and the strokes that correct it."""

    first: Guide
    clicks: Corrector | None = None
    strokes: Corrector | None = None
    manner: Manner = Manner()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        edge = self.manner.edge
        if edge not in get_args(Edge):
            raise OptionError(Keyword("edge"), f" takes {', '.join(get_args(Edge))}, not {edge!r}")
        if edge != "auto" and not any(guide.outlines for guide in (self.first, *self._correctors)):
            raise OptionError(
                Keyword("edge"), " sets the band around an outline, and a trimap or scribbles draw their own"
            )

    @classmethod
    def of(
        cls,
        trimap: Source | Selection | None = None,
        *,
        mask: Source | None = None,
        scribbles: Source | None = None,
        points: Sequence[Sequence[float]] | None = None,
        not_points: Sequence[Sequence[float]] | None = None,
        box: Sequence[float] | None = None,
        labels: str | Sequence[Any] | None = None,
        **manner: Any,
    ) -> Self:
        """From `GuideOptions`. A `Selection` in place of the trimap is taken as it is."""
        if trimap is not None and mask is not None:
            raise OptionError("give either ", Keyword("trimap"), " or ", Keyword("mask"), ", not both")
        if labels is not None and trimap is None:
            raise OptionError(
                Keyword("labels"), " says what a trimap's values mean, so it needs ", Keyword("trimap")
            )
        given = Clicks(points=points, not_points=not_points, box=box)
        clicks = given if given.points or given.not_points or given.box else None
        strokes = None if scribbles is None else Strokes(scribbles=scribbles)
        first: Guide
        if isinstance(trimap, Selection):
            first = Ready(selection=trimap)
        elif trimap is not None:
            first = SavedTrimap(trimap=trimap, labels=labels)
        elif mask is not None:
            first = RoughMask(mask=mask)
        elif given.points or given.box:
            first, clicks = given, None
        elif strokes and not clicks:
            first, strokes = strokes, None
        else:
            first = FoundSubject()
        return cls(first=first, clicks=clicks, strokes=strokes, manner=Manner(**manner))

    def select(self, cache: PictureCache) -> Selection:
        start = self.first.select_rest if self.manner.invert else self.first.select
        selection = start(cache, self.manner)
        for guide in self._correctors:
            selection = replace(
                guide.correct(selection, cache, self.manner), see_through=selection.see_through
            )
        return selection

    def finished(self, cache: PictureCache) -> Selection:
        """What the method is given. Its trimap may be an array that `cache` or a `Ready` guide holds."""
        selection = self.select(cache)
        if not self.manner.transparent:
            return selection
        trimap = np.minimum(selection.trimap, UNKNOWN)
        if self.manner.invert or (solid := self.first.solid_parts(selection, cache)) is None:
            return replace(selection, trimap=trimap)
        np.copyto(trimap, selection.trimap, where=solid)
        return Selection(trimap, selection.mask, trimap == UNKNOWN)

    def keeping_solid(self) -> Self:
        return replace(self, manner=SolidManner(**asdict(self.manner)))

    def load_own_models(self) -> None:
        self.first.load_selecting_models(self.manner)

    @property
    def _correctors(self) -> list[Corrector]:
        return [guide for guide in (self.clicks, self.strokes) if guide]
