"""Takes the notices that the command would print to the page whose request caused them."""

import json
import logging
from contextvars import ContextVar

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_heard: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def sentence(text: str) -> str:
    """A message as the page shows it. A file's name at its start keeps its case."""
    text = text.replace("use --mask", "use Load mask").replace(
        "with --labels", "with mattekit trimap --labels"
    )
    first = text.partition(" ")[0]
    return (
        (first.capitalize() if first.isalpha() and first.islower() else first)
        + text[len(first) :].removesuffix(".")
        + "."
    )


def withdraw(mention: str) -> None:
    """Drop this request's notices about something that the user knows nothing of."""
    heard = _heard.get() or []
    heard[:] = [notice for notice in heard if mention not in notice]


def _divert(record: logging.LogRecord) -> bool:
    heard = _heard.get()
    if heard is not None:
        heard.append(sentence(record.getMessage()))
    return heard is None


class Notices:
    """Middleware that returns a request's notices in the header X-Notices, as a JSON list in ASCII."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        logging.getLogger("mattekit").addFilter(_divert)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        heard: list[str] = []

        async def send_with_notices(message: Message) -> None:
            if message["type"] == "http.response.start" and heard:
                MutableHeaders(scope=message)["X-Notices"] = json.dumps(heard)
            await send(message)

        before = _heard.set(heard)
        try:
            await self._app(scope, receive, send_with_notices)
        finally:
            _heard.reset(before)
