"""Runs the command's own job, once for both the screen and the export."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from mattekit import types
from mattekit.backdrop.separation import Separation, find_backdrop
from mattekit.errors import InputError
from mattekit.guides import PictureCache, Selection
from mattekit.imaging.resampling import shape_within
from mattekit.imaging.trimaps import scale_trimap
from mattekit.io import Picture
from mattekit.job import Job
from mattekit.methods import resolve
from mattekit.studio.cells import KEEP, LABEL, PAINTED, SHEER, SOLID, greys
from mattekit.studio.library import Library, OpenPicture
from mattekit.studio.requests import Export, Matting, Output
from mattekit.studio.run_length import from_runs
from mattekit.studio.views import Sheet, Shown
from mattekit.types import Floats, Mask, Trimap

PREVIEW_PIXELS: Final = (100_000, 64_000, 40_000)
"""A preview has the largest of these sizes whose unknown pixels are no more than the smallest."""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Resumed(Job):
    """A job that shares its slow stages with the others of one picture, selection and method."""

    stages: PictureCache

    def _separation(self, cache: PictureCache) -> Separation:
        def separate() -> Separation:
            separation = Job._separation(self, cache)
            subject = separation.subject(self.despill)
            separation.subject = lambda despill: subject  # type: ignore[method-assign]
            return separation

        # A shadow needs the backdrop, which not every method looks for.
        return self.stages.remembered(self.shadow or self.method.heeds_backdrop, separate)


class _Last:
    """One value, which is dropped before the next is made."""

    def __init__(self) -> None:
        self._key: object = None
        self._value: Any = None

    def of(self, key: object, make: Callable[[], Any]) -> Any:
        if key != self._key:
            self._key = self._value = None
            self._value, self._key = make(), key
        return self._value


class Renderer:
    """Works at full size on one request at a time, since each takes all the cores and much memory."""

    def __init__(self, library: Library) -> None:
        self._library, self._turn = library, threading.Lock()
        self._stages, self._pixels = _Last(), _Last()

    def preview(self, opened: OpenPicture, asked: Matting) -> Shown:
        """The whole cut-out, small enough to follow each stroke."""
        trimap = _mattable(opened, asked)
        unknown = np.mean(trimap[::4, ::4] == types.UNKNOWN)
        pixels = max(size for size in PREVIEW_PIXELS if size * unknown <= min(PREVIEW_PIXELS))
        shape = shape_within(opened.shape, pixels)
        job = Job.of(
            Selection(scale_trimap(trimap, *shape), see_through=_see_through(opened, asked)), asked.method
        )
        return Shown.whole(job.cutout(opened.reduced(shape)), Sheet(*opened.shape[::-1]))

    def exact(self, opened: OpenPicture, asked: Output) -> tuple[Floats, Sheet]:
        """The pixels that `export` encodes."""
        with self._job(opened, asked) as job:
            return self._pixels.of((job.stages, asked.look), lambda: _finished(job, opened))

    def check_plate(self, opened: OpenPicture, asked: Matting) -> None:
        find_backdrop(opened.picture, opened.shown(), _trimap(opened, asked), self._picture(asked.step.plate))

    def export(self, opened: OpenPicture, asked: Export) -> bytes:
        if asked.look.kind == "trimap":
            job = Job.of(Selection(_trimap(opened, asked)), product="trimap", format=asked.format)
            return job.render(opened)
        with self._job(opened, asked, asked.format) as job:
            return job.render(opened)

    @contextmanager
    def _job(self, opened: OpenPicture, asked: Output, format: str = "png") -> Iterator[_Resumed]:
        step, look = asked.step, asked.look
        options: dict[str, Any] = {
            "product": "alpha" if look.kind == "matte" else "cutout",
            "background": self._picture(look.scene) or look.colour,
            "plate": self._picture(step.plate),
            "shadow": look.shadow,
            **(look.framing.model_dump() if look.framing else {}),
            "format": format,
        }
        selection = Selection(_mattable(opened, asked), see_through=_see_through(opened, asked))
        with self._turn:
            stages = self._stages.of((opened.id, step, asked.method), lambda: PictureCache(opened.picture))
            yield _Resumed.of(selection, asked.method, stages=stages, **options)

    def _picture(self, identity: str | None) -> Picture | None:
        return self._library.get(identity).picture if identity else None


def _finished(job: Job, opened: OpenPicture) -> tuple[Floats, Sheet]:
    if job.product == "cutout":
        result = job.result(opened)
        pixels, placement = result.flat(), result.placement
    else:
        pixels = job.matte(opened)
        unframed = replace(job, size=None, margin=None)
        placement = job.framing.place(unframed.matte(opened)) if job.framing else None
    if placement is None:
        return pixels, Sheet(*opened.shape[::-1])
    rows, columns = placement.rows, placement.columns
    return pixels, Sheet(columns.canvas, rows.canvas, columns.offset, rows.offset, rows.scale)


def check_mattable(trimap: Trimap, name: str) -> None:
    if trimap.min() == trimap.max() == types.UNKNOWN:
        raise InputError(f"{name} is all unknown, so nothing says what to keep or what to remove")


def _trimap(opened: OpenPicture, asked: Matting) -> Trimap:
    return from_runs(asked.step.runs, opened.shape, greys(asked.step.transparent))


def _see_through(opened: OpenPicture, asked: Matting) -> Mask | None:
    values = set(asked.step.runs[::2])
    # Solid parts were found because the rest is glass. With none, a transparent object may as well be smoke.
    labels = [SHEER, KEEP] if asked.step.transparent and SOLID in values else [SHEER]
    sheer = np.isin(np.arange(2 * PAINTED) & LABEL, labels)
    if values.isdisjoint(np.flatnonzero(sheer).tolist()):
        return None
    return from_runs(asked.step.runs, opened.shape, sheer.view(np.uint8)).view(bool)


def _mattable(opened: OpenPicture, asked: Matting) -> Trimap:
    trimap = _trimap(opened, asked)
    check_mattable(trimap, "the selection")
    if resolve(asked.method).needs_foreground and trimap.max() == types.UNKNOWN:
        raise InputError(
            f"the method {asked.method} needs some part that is solid: "
            "paint one with Keep, or choose auto under Advanced"
        )
    return trimap
