"""The edits that need a model. Each takes the selection so far, and leaves it as it was away from what it changes.

They look at a small copy of the picture, since an outline is only as fine as the band that is drawn around it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

import numpy as np

from mattekit.errors import InputError
from mattekit.guides import PictureCache, Selection
from mattekit.guides.band import JUDGED_PIXELS, trimap_from_mask
from mattekit.guides.base import Edge
from mattekit.guides.correcting import outline_of, redrawn
from mattekit.guides.solids import solid_parts
from mattekit.imaging.filters import dilate
from mattekit.imaging.regions import extent, region_areas
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.imaging.trimaps import scale_trimap, trimap_of
from mattekit.notices import notify
from mattekit.studio.cells import (
    BLANK,
    INNER,
    KEEP,
    LABEL,
    OUTER,
    PAINTED,
    REMOVE,
    SHEER,
    SOLID,
    UNKNOWN,
    Cells,
    cells_of,
    greys,
)
from mattekit.studio.library import OpenPicture
from mattekit.types import Mask

_RIM: Final = 2  # by which two outlines of one thing may differ
_MENDING: Final = 1 / 6  # of the longer side: how far a click on the unknown reaches
_BAND: Final = 1 / 128  # and what it leaves unknown along the outline
_MOST_CLICKS: Final = 8
_STRAY: Final = 0.2  # of a stroke: it is allowed to overshoot by this much

_RANK = np.zeros(LABEL + 1, np.uint8)  # how surely each label is a part of the subject
_RANK[[OUTER, UNKNOWN, INNER, KEEP, SHEER, SOLID]] = 1, 2, 3, 4, 4, 4

_DOUBTED: Final = [UNKNOWN, INNER, OUTER]  # and not by hand

Box = tuple[int, int, int, int]


class Editor:
    """Edits one picture's cells.

    Args:
        cache: the picture.
        subject: gives the cells of its subject, as that is found with no guide.
    """

    def __init__(self, cache: OpenPicture, subject: Callable[[Edge], Cells]) -> None:
        self._cache, self._subject = cache, subject
        self._shape, self._small_shape = cache.shape, shape_within(cache.shape, JUDGED_PIXELS)

    def study(self) -> None:
        """Do now what the first click would wait for."""
        self._small().segmenter()

    def click(
        self, cells: Cells, edge: Edge, adds: bool, point: tuple[int, int] | None, box: Box | None
    ) -> Cells:
        """With the thing at `point` or in `box`, or without it."""
        small = self._sampled(cells)
        if (small == BLANK).any():
            if not adds or self._strokes(small)[0].any():
                cells = self.follow_strokes(cells, edge)
            else:
                cells = np.where(cells == BLANK, np.uint8(REMOVE), cells)
            small = self._sampled(cells)
        before, painted = self._inside(small), small >= PAINTED
        mended = np.zeros_like(before)
        if box:
            right, bottom = self._place(*box[2:])
            corners = (*self._place(*box[:2]), right + 1, bottom + 1)
            after = before | self._boxed(corners) if adds else self._without(before, corners)
            if not adds:  # scraps of unknown go too
                mended = self._box(corners) & np.isin(small, _DOUBTED) & _clear_of(after)
        elif point:
            after, mended = self._clicked(small, before, adds, self._place(*point))
        else:
            raise InputError("a click needs a point or a box")
        changed = (after != before) | mended
        if not changed.any():
            notify(
                "that adds nothing: drag a box round it, or paint it with Keep"
                if adds
                else "that takes nothing away: drag a box round it, or paint it with Remove"
            )
            return cells
        # Paint stays, unless it is the very thing that was clicked.
        is_clicked_paint = point and (painted & changed)[self._place(*point)[::-1]]
        over_paint = is_clicked_paint or painted[changed].mean() > 0.5

        def is_allowed(old: Cells, new: Cells) -> Mask:
            further = (np.greater if adds else np.less)(_RANK[new], _RANK[old & LABEL])
            return further if over_paint else further & (old < PAINTED)

        return self._redrawn(cells, before, after, edge, is_allowed, mended)

    def follow_strokes(self, cells: Cells, edge: Edge) -> Cells:
        """Take Keep and Remove strokes as clicks on what they lie on. What is unmarked starts from the subject."""
        small = self._sampled(cells)
        keep, remove = self._strokes(small)
        if (small == BLANK).any():
            cells = np.where(cells < PAINTED, self._start(keep, edge), cells)
            small = self._sampled(cells)
        inside, unpainted = self._inside(small), small < PAINTED
        before = distance_to(inside & unpainted) < distance_to(
            ~inside & unpainted
        )  # as it was under the paint
        after, tried = before, np.zeros_like(before)
        for _ in range(_MOST_CLICKS):
            for strokes, wrong, role in ((keep, ~after, "points"), (remove, after, "not_points")):
                unheeded = (region_areas(strokes & wrong) > _STRAY * region_areas(strokes)) & ~tried
                if unheeded.any():
                    y, x = np.unravel_index(_heart(unheeded), unheeded.shape)
                    tried[y, x] = True
                    after = self._corrected(after, **{role: [(int(x), int(y))]})
                    break
            else:
                break
        after = (after | keep) & ~remove
        return self._redrawn(cells, before, after, edge, lambda old, _: old < PAINTED)

    def with_edge(self, cells: Cells, edge: Edge) -> Cells:
        """Draw the band again all round. Paint stays."""
        if (cells == BLANK).any():
            return cells
        inside = self._inside(cells)
        new = cells_of(trimap_from_mask(self._cache.shown(), inside.astype(np.float32), edge), inside)
        return np.where((cells < PAINTED) & (cells != SHEER), new, cells)

    def with_solid_parts(self, cells: Cells) -> Cells:
        """Mark the lids and labels of a transparent subject. What was painted or loaded as a trimap stays as it is."""
        small = self._sampled(cells)
        if not (np.isin(small, [INNER, OUTER]).any() and (small == KEEP).any()):
            return cells
        solid = solid_parts(self._cache.shown(), greys()[cells], self._inside(small).astype(np.float32))
        return cells if solid is None else np.where(solid & (cells == KEEP), np.uint8(SOLID), cells)

    def _start(self, keep: Mask, edge: Edge) -> Cells:
        """The picture's subject, if it has one and the Keep strokes lie on it; otherwise nothing."""
        with suppress(InputError):
            subject = self._subject(edge)
            if not keep.any() or (_RANK[self._sampled(subject)[keep]] > _RANK[UNKNOWN]).mean() >= 0.5:
                return subject
        return np.full(self._shape, REMOVE, np.uint8)

    def _small(self) -> PictureCache:
        return self._cache.reduced(self._small_shape)

    def _place(self, x: int, y: int) -> tuple[int, int]:
        if not (0 <= y < self._shape[0] and 0 <= x < self._shape[1]):
            raise InputError("that is outside the picture")
        return x * self._small_shape[1] // self._shape[1], y * self._small_shape[0] // self._shape[0]

    def _sampled(self, cells: Cells) -> Cells:
        return _nearest(cells, self._small_shape)

    def _strokes(self, small: Cells) -> tuple[Mask, Mask]:
        return (small == PAINTED | KEEP) | (small == PAINTED | SOLID), small == PAINTED | REMOVE

    def _inside(self, cells: Cells) -> Mask:
        """The outline so far, at the size of the cells. Where they do not say, a rough matte does."""
        ranks = _RANK[cells & LABEL]
        inside, open_ = ranks > _RANK[UNKNOWN], ranks == _RANK[UNKNOWN]
        if open_.any():
            rough = outline_of(Selection(greys()[self._sampled(cells)]), self._small().shown())
            inside |= open_ & (resize(rough, *cells.shape) > 0.5)
        return inside

    def _corrected(self, inside: Mask, **prompt: Any) -> Mask:
        return self._small().segmenter().corrected(inside.astype(np.float32), **prompt) > 0.5

    def _clicked(self, small: Cells, before: Mask, adds: bool, place: tuple[int, int]) -> tuple[Mask, Mask]:
        """The new outline, and what was unknown but is now certain.

        A click on the unknown means that the matte is wrong there, with a hole or a scrap.
        """
        doubted = np.zeros_like(before)
        if small[place[::-1]] in _DOUBTED:
            doubted[place[::-1]] = True
            doubted = np.isin(small, _DOUBTED) & (distance_to(doubted) < _MENDING * max(small.shape))
        if adds:
            taken = self._corrected(before & ~doubted, points=[place])
            after = before | taken
        else:
            taken = ~self._corrected(before | doubted, not_points=[place])
            after = before & ~taken
        if doubted.any():
            doubted &= taken & _clear_of(after != adds)
        return after, doubted

    def _box(self, box: Box) -> Mask:
        within = np.zeros(self._small_shape, bool)
        within[box[1] : box[3], box[0] : box[2]] = True
        return within

    def _boxed(self, box: Box) -> Mask:
        """The thing in a box."""
        return self._corrected(np.zeros(self._small_shape, bool), box=box) & self._box(box)

    def _without(self, inside: Mask, box: Box) -> Mask:
        """Less the thing in the box, and less any piece that the box holds whole."""
        boxed = self._box(box)
        pieces = inside & boxed
        whole = pieces & (region_areas(pieces) == region_areas(inside))
        if np.count_nonzero(whole) >= np.count_nonzero(pieces) / 2:
            return inside & ~whole
        rest = inside & ~whole & ~(dilate(self._boxed(box), _RIM) & pieces)
        return rest & (region_areas(rest & dilate(boxed, 4 * _RIM)) < region_areas(rest))

    def _redrawn(
        self,
        cells: Cells,
        before: Mask,
        after: Mask,
        edge: Edge,
        is_allowed: Callable[[Cells, Cells], Mask],
        certain: Mask | None = None,
    ) -> Cells:
        """The cells, with those of a new outline where that is allowed, and near where it has moved from `before`."""
        so_far, colours = greys()[self._sampled(cells)], self._small().shown()
        trimap = redrawn(so_far, before.astype(np.float32), after.astype(np.float32), colours, edge).trimap
        if certain is not None:
            trimap = np.where(certain, trimap_of(after, ~after), trimap)
        near = dilate((trimap != so_far) | (after != before), _RIM)
        if not near.any():
            return cells
        rows, columns = (_sources(*lengths) for lengths in zip(self._small_shape, self._shape, strict=True))
        small_part = extent(near)
        part = tuple(
            slice(*np.searchsorted(sources, [span.start, span.stop]))
            for sources, span in zip((rows, columns), small_part, strict=True)
        )
        cells = cells.copy()
        shape = cells[part].shape
        new = cells_of(scale_trimap(trimap[small_part], *shape), _nearest(after[small_part], shape))
        differs = _nearest(near[small_part], shape) & (new != cells[part])
        old, new = cells[part][differs], new[differs]
        cells[part][differs] = np.where(is_allowed(old, new), new, old)
        return cells


def _clear_of(mask: Mask) -> Mask:
    return distance_to(mask) > _BAND * max(mask.shape)


def _sources(length: int, count: int) -> np.ndarray:
    """For each of `count` pixels, the one of `length` that its centre lies on."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def _nearest(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cells.take(_sources(len(cells), shape[0]), axis=0).take(_sources(cells.shape[1], shape[1]), axis=1)


def _heart(mask: Mask) -> int:
    """The index of a pixel deep inside a mask. A stroke has many, of which this is the middle one."""
    depth = np.minimum(distance_to(~mask), mask.size).ravel()
    deepest = np.flatnonzero(depth >= 0.8 * depth.max())
    return int(deepest[len(deepest) // 2])
