"""One picture, with what is costly to work out about it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

from mattekit.io import Picture, Source, read_picture
from mattekit.types import Colours

if TYPE_CHECKING:
    from mattekit.guides.clicks import Segmenter
    from mattekit.guides.subject import Found

Value = TypeVar("Value")


class PictureCache:
    """Whoever keeps one across jobs, as the studio does, pays for each thing once. Threads may share it."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @classmethod
    def of(cls, image: Source | PictureCache) -> PictureCache:
        return image if isinstance(image, PictureCache) else cls(read_picture(image))

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` returned the first time that `key` was asked for. Nobody may change it."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = make()
            return self._values[key]

    def shown(self) -> Colours:
        """`Picture.shown`, which is what guides and methods look at."""
        return self.remembered("shown", self.picture.shown)

    def segmenter(self) -> Segmenter:
        from mattekit.guides import clicks

        return self.remembered("segmenter", lambda: clicks.Segmenter(self.shown()))

    def subject(self) -> Found:
        from mattekit.guides import subject

        return self.remembered("subject", lambda: subject.find_subject(self.shown(), self.picture.name))
