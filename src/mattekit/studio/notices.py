"""Takes the notices that the command would print to the page whose request caused them."""

import json

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mattekit import messages
from mattekit.messages import Detail, Keyword, worded
from mattekit.notices import listening

_CONTROLS = {
    "mask": "Load mask",
    "trimap": "Load trimap",
    "background": "a background",
    "plate": "empty plate",
    "shadow": "Keep the shadow",
    "transparent": "Transparent object",
    "points": "a click",
    "not_points": "an Alt-click",
    "box": "a box",
    "labels": "an image editor that makes them black, grey and white",
}


def _control(keyword: Keyword) -> str:
    return _CONTROLS.get(keyword.name, f"the {keyword.name.replace('_', ' ')}")


def sentence(message: str) -> str:
    """A message as the page shows it, in the names of its controls. A file's name at its start keeps its case."""
    phrases = message.phrases if isinstance(message, messages.Message) else [message]
    text = "".join(worded(phrase, _control) for phrase in phrases if not isinstance(phrase, Detail))
    first = text.partition(" ")[0]
    return (
        (first.capitalize() if first.isalpha() and first.islower() else first)
        + text[len(first) :].removesuffix(".")
        + "."
    )


class Notices:
    """Middleware that returns a request's notices in the header X-Notices, as a JSON list in ASCII."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        heard: list[str] = []

        async def send_with_notices(message: Message) -> None:
            if message["type"] == "http.response.start" and heard:
                MutableHeaders(scope=message)["X-Notices"] = json.dumps(heard)
            await send(message)

        with listening(lambda notice: heard.append(sentence(notice))):
            await self._app(scope, receive, send_with_notices)
