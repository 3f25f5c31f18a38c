"""The pictures that are open, known by their content."""

import dataclasses
import hashlib
import threading
from collections import OrderedDict
from typing import Final, Generic, TypeVar

from mattekit.guides import PictureCache
from mattekit.imaging.resampling import resize
from mattekit.io import Picture, read_picture

_WORKED_ON: Final = 4  # a picture, its plate, a background, and the picture before
_PASSING: Final = 2

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """Holds the few values used last, so that memory stays bounded."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._lock = capacity, threading.Lock()
        self._values: OrderedDict[Key, Value] = OrderedDict()

    def get(self, key: Key) -> Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def put(self, key: Key, value: Value) -> Value:
        with self._lock:
            self._values[key] = value
            while len(self._values) > self._capacity:
                self._values.popitem(last=False)
        return value


class NotOpenError(LookupError):
    """The page should send the picture again."""


class OpenPicture(PictureCache):
    def __init__(self, identity: str, picture: Picture) -> None:
        super().__init__(picture)
        self.id = identity
        self.shape: tuple[int, int] = picture.colours.shape[0], picture.colours.shape[1]

    def reduced(self, shape: tuple[int, int]) -> PictureCache:
        def reduce() -> PictureCache:
            colours, alpha = self.picture.colours, self.picture.alpha
            alpha = None if alpha is None else resize(alpha, *shape)
            return PictureCache(
                dataclasses.replace(self.picture, colours=resize(colours, *shape), alpha=alpha)
            )

        return self.remembered(("reduced", shape), reduce)


class Library:
    """A folder's pictures only pass through, and do not push out those that are being worked on."""

    def __init__(self) -> None:
        self._worked_on, self._passing = (Recent[str, OpenPicture](size) for size in (_WORKED_ON, _PASSING))

    def open(self, data: bytes, name: str, passing: bool = False) -> OpenPicture:
        identity = hashlib.sha256(data).hexdigest()[:32]
        opened = self._find(identity) or OpenPicture(identity, read_picture(data, name))
        return (self._passing if passing else self._worked_on).put(identity, opened)

    def get(self, identity: str) -> OpenPicture:
        if opened := self._find(identity):
            return opened
        raise NotOpenError("the picture is no longer open: open it again")

    def _find(self, identity: str) -> OpenPicture | None:
        return self._worked_on.get(identity) or self._passing.get(identity)
