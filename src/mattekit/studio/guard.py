"""Who may talk to the studio. Other pages in the user's browser can reach a loopback port too."""

import secrets
from typing import Final

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_LIMIT: Final = 512 * 2**20
PAGE_PATH: Final = "/page"
"""The page's own scripts and styles, which hold nothing of the user's and so need no token."""

_HEADERS: Final = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Middleware that checks Host, Origin, the token and the body's size before anything is read."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = [name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        headers = request.headers
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse(f"The studio answers only its own page, at {self._hosts[0]}.", 403)
        token = headers.get("x-token") or request.query_params.get("token", "")
        public = request.scope["path"].startswith(f"{PAGE_PATH}/")
        if not public and not secrets.compare_digest(token.encode(), self._token):
            return PlainTextResponse(
                "This address is incomplete, or is from an earlier run of the studio. "
                "Open the one that mattekit studio printed. Your painting is kept.",
                403,
            )
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > UPLOAD_LIMIT:
            return PlainTextResponse(f"The file is over the studio's limit of {UPLOAD_LIMIT >> 20} MiB.", 413)
        return None
