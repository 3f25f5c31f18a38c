"""What the library has to say about work that went on all the same."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mattekit.messages import Message, Phrase


class Notice(Message):
    """Something that was assumed or adjusted, such as that a trimap was scaled."""


class Doubt(Notice):
    """Why a person should look at a result before using it."""


Listener = Callable[[Notice], object]

_listener: ContextVar[Listener] = ContextVar("listener", default=logging.getLogger("mattekit").warning)


def notify(*phrases: Phrase, kind: type[Notice] = Notice) -> None:
    """Tell whoever is `listening` in this thread, or else the logger `mattekit`."""
    _listener.get()(kind(*phrases))


def doubt_among(notices: Iterable[Notice]) -> str | None:
    return "; ".join(notice for notice in notices if isinstance(notice, Doubt)) or None


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hand `listener` each notice that this thread or task gives inside the block, in place of logging it.

    Example:
        >>> heard = []
        >>> with mattekit.notices.listening(heard.append):
        ...     rgba = mattekit.cutout("photo.png", "trimap.png")
        >>> heard
        []
    """
    before = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(before)
