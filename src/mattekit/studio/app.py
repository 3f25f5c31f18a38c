"""The application: the page, the routes, the guard, and every failure as a plain sentence."""

import mimetypes
from concurrent.futures import CancelledError
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mattekit.errors import MattingError
from mattekit.studio.guard import PAGE_PATH, Guard
from mattekit.studio.library import NotOpenError
from mattekit.studio.notices import Notices, sentence
from mattekit.studio.paintings import ChangedSinceError
from mattekit.studio.routes import Studio, router

_PAGE = Path(__file__).parent / "page"


def create_app(studio: Studio, port: int, token: str) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise, which stops modules
    app = FastAPI(openapi_url=None)
    app.state.studio = studio
    app.include_router(router)
    app.get("/")(lambda: FileResponse(_PAGE / "index.html"))
    app.mount(PAGE_PATH, StaticFiles(directory=_PAGE))
    expected = MattingError, NotOpenError, ChangedSinceError, CancelledError, MemoryError, ClientDisconnect
    for kind in (*expected, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Notices)
    app.add_middleware(Guard, port=port, token=token)
    return app


def _explain(_: Request, error: Exception) -> PlainTextResponse:
    text: str
    match error:
        case MattingError():
            status, text = 400, error.message
        case NotOpenError():
            status, text = 410, str(error)
        case ChangedSinceError():
            status, text = 412, str(error)
        case CancelledError() | ClientDisconnect():
            status, text = 499, "cancelled"  # nobody is listening
        case MemoryError():
            status, text = 507, "out of memory: close other programs, or use a smaller picture"
        case HTTPException():
            status, text = error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            status, text = (
                422,
                f"the request is malformed at {'.'.join(map(str, first['loc']))}: {first['msg']}",
            )
        case _:
            status, text = 500, "mattekit met a fault of its own. The terminal has the details"
    return PlainTextResponse(sentence(text), status)
