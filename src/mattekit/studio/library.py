"""The pictures that are open, known by their content."""

import hashlib
import threading
from collections import OrderedDict
from typing import Final

from mattekit.guides import Guides, PictureCache
from mattekit.io import read_picture
from mattekit.studio.requests import Clicks
from mattekit.studio.views import Views
from mattekit.types import Trimap

_CAPACITY: Final = 3


class NotOpenError(LookupError):
    """The page should send the picture again."""


class OpenPicture:
    """One picture, and what is costly to work out about it."""

    def __init__(self, identity: str, data: bytes, name: str) -> None:
        self.id, self.data = identity, data
        self.picture = read_picture(data, name)
        self.views = Views(self.picture)
        self.cache = PictureCache(self.picture)

    def select(self, clicks: Clicks) -> Trimap:
        """The trimap for some clicks. Only the first call pays for encoding the picture."""
        return Guides.of(points=clicks.points, not_points=clicks.not_points, box=clicks.box).trimap(
            self.cache
        )


class Library:
    """Holds the few pictures used last, so that memory stays bounded."""

    def __init__(self) -> None:
        self._pictures: OrderedDict[str, OpenPicture] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, data: bytes, name: str) -> OpenPicture:
        identity = hashlib.sha256(data).hexdigest()[:32]
        try:
            return self.get(identity)
        except NotOpenError:
            opened = OpenPicture(identity, data, name)
        with self._lock:
            self._pictures[identity] = opened
            while len(self._pictures) > _CAPACITY:
                self._pictures.popitem(last=False)
        return opened

    def get(self, identity: str) -> OpenPicture:
        with self._lock:
            if identity not in self._pictures:
                raise NotOpenError("the picture is no longer open: open it again")
            self._pictures.move_to_end(identity)
            return self._pictures[identity]
