"""The studio's HTTP interface. Handlers are plain functions, so each runs on a thread of its own."""

import asyncio
import json
import pathlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Depends, Header, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse

from mattekit.guides import Guides
from mattekit.guides.base import Edge
from mattekit.io.folders import is_hidden, named_as_pictures
from mattekit.methods import METHODS
from mattekit.runtime.cancelling import Cancellation
from mattekit.studio.archives import Archives
from mattekit.studio.cells import Cells, outlined
from mattekit.studio.editing import Editor
from mattekit.studio.given import Given
from mattekit.studio.guard import UPLOAD_LIMIT
from mattekit.studio.library import Library, OpenPicture
from mattekit.studio.notices import sentence
from mattekit.studio.paintings import Paintings, tag_of
from mattekit.studio.rendering import Renderer, check_mattable
from mattekit.studio.requests import IDENTITY, Click, Edit, Exact, Export, Matting, Subject, View
from mattekit.studio.run_length import from_runs, to_runs
from mattekit.studio.subjects import Subjects
from mattekit.studio.views import Sheet, Shown, in_view

router = APIRouter(prefix="/api")

Result = TypeVar("Result")


@dataclass(frozen=True)
class Studio:
    """All that one server holds."""

    given: Given
    paintings: Paintings
    library: Library
    renderer: Renderer
    subjects: Subjects = field(default_factory=Subjects)
    archives: Archives = field(default_factory=Archives)


async def _studio(request: Request) -> Studio:
    return request.app.state.studio


async def _body(request: Request) -> bytes:
    return await request.body()


Current = Annotated[Studio, Depends(_studio)]
Body = Annotated[bytes, Depends(_body)]
Identity = Annotated[str, Path(pattern=IDENTITY)]


async def _opened(studio: Current, identity: Identity) -> OpenPicture:
    return studio.library.get(identity)


Opened = Annotated[OpenPicture, Depends(_opened)]


async def _editor(studio: Current, opened: Opened) -> Editor:
    return Editor(
        opened, lambda edge: from_runs(studio.subjects.of(opened, edge).runs.tolist(), opened.shape)
    )


Editing = Annotated[Editor, Depends(_editor)]


async def _while_wanted(request: Request, work: Callable[[], Result]) -> Result:
    """Do slow work on a thread, and stop it if the page gives up the request, whose body has been read."""
    given_up = Cancellation()
    leaving = asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: given_up.cancel())
    try:
        with given_up.governing():
            return await run_in_threadpool(work)
    finally:
        leaving.cancel()


def _cells(cells: Cells) -> Response:
    return JSONResponse({"runs": to_runs(cells)})


def _layer(opened: OpenPicture, shown: Shown) -> Response:
    headers = {"X-Layer": json.dumps({"sheet": shown.sheet._asdict(), "region": shown.region})}
    return Response(shown.png(opened.picture), headers=headers, media_type="image/png")


@router.get("/settings")
def settings(studio: Current) -> dict[str, Any]:
    return {
        "methods": [{"name": name, "summary": method.summary} for name, method in METHODS.items()],
        "upload_limit": UPLOAD_LIMIT,
        "pictures": studio.given.names,
    }


@router.get("/given/{index}")
def given(studio: Current, index: int) -> Response:
    return Response(studio.given.read(index), media_type="application/octet-stream")


@router.post("/listing")
def pictures_among(names: list[str]) -> list[int]:
    """Which of the files in a folder of the browser's are its pictures. Only their names are looked at."""
    files = {pathlib.Path(name): index for index, name in enumerate(names)}
    shown = (path for path in files if not any(map(is_hidden, path.parts)))
    return [files[path] for path in named_as_pictures(shown)]


@router.post("/pictures")
def open_picture(studio: Current, name: str, data: Body, passing: bool = False) -> dict[str, Any]:
    opened = studio.library.open(data, name, passing)
    return {"id": opened.id, "width": opened.shape[1], "height": opened.shape[0]}


@router.post("/pictures/{identity}/photo")
def photo(opened: Opened, view: View) -> Response:
    return _layer(opened, in_view(opened.picture.pixels(), Sheet(*opened.shape[::-1]), view))


@router.post("/pictures/{identity}/subject")
def subject(studio: Current, opened: Opened, asked: Subject) -> Response:
    runs, doubt = studio.subjects.of(opened, asked.edge)
    return JSONResponse({"runs": runs.tolist(), "doubt": doubt and sentence(doubt)})


@router.post("/pictures/{identity}/guides/{kind}")
def load_guide(
    opened: Opened, kind: Literal["trimap", "mask"], name: str, data: Body, edge: Edge = "auto"
) -> Response:
    selection = (Guides.of(data) if kind == "trimap" else Guides.of(mask=data, edge=edge)).select(opened)
    check_mattable(selection.trimap, name)
    return _cells(outlined(selection))


@router.post("/pictures/{identity}/study", status_code=204)
def study(editor: Editing) -> None:
    editor.study()


@router.post("/pictures/{identity}/click")
def click(opened: Opened, editor: Editing, asked: Click) -> Response:
    cells = from_runs(asked.step.runs, opened.shape)
    return _cells(editor.click(cells, asked.step.edge, asked.adds, asked.point, asked.box))


@router.post("/pictures/{identity}/strokes")
def follow_strokes(opened: Opened, editor: Editing, asked: Edit) -> Response:
    return _cells(editor.follow_strokes(from_runs(asked.step.runs, opened.shape), asked.step.edge))


@router.post("/pictures/{identity}/edge")
def set_edge(opened: Opened, editor: Editing, asked: Edit) -> Response:
    return _cells(editor.with_edge(from_runs(asked.step.runs, opened.shape), asked.step.edge))


@router.post("/pictures/{identity}/solids")
def find_solid_parts(opened: Opened, editor: Editing, asked: Edit) -> Response:
    return _cells(editor.with_solid_parts(from_runs(asked.step.runs, opened.shape)))


@router.post("/pictures/{identity}/plate", status_code=204)
def check_plate(studio: Current, opened: Opened, asked: Matting) -> None:
    studio.renderer.check_plate(opened, asked)


@router.post("/pictures/{identity}/preview")
def preview(studio: Current, opened: Opened, asked: Matting) -> Response:
    return _layer(opened, studio.renderer.preview(opened, asked))


@router.post("/pictures/{identity}/exact")
async def exact(request: Request, studio: Current, opened: Opened, asked: Exact) -> Response:
    return await _while_wanted(
        request, lambda: _layer(opened, in_view(*studio.renderer.exact(opened, asked), asked.view))
    )


@router.post("/pictures/{identity}/export")
async def export(request: Request, studio: Current, opened: Opened, asked: Export) -> Response:
    def work() -> Response:
        contents = studio.renderer.export(opened, asked)
        if asked.archive is None:
            return Response(contents, media_type="application/octet-stream")
        studio.archives.add(asked.archive, asked.name, contents)
        return Response(status_code=204)

    return await _while_wanted(request, work)


@router.post("/archive")
def begin_archive(studio: Current) -> str:
    return studio.archives.begin()


@router.get("/archive/{identity}")
def archive(studio: Current, identity: Identity) -> Response:
    return FileResponse(studio.archives.path(identity), media_type="application/zip")


@router.get("/paintings/{identity}")
def load_painting(studio: Current, identity: Identity, pixels: int) -> Response:
    contents = studio.paintings.load(identity, pixels)
    return Response(contents, headers={"ETag": tag_of(contents)}, media_type="application/json")


@router.put("/paintings/{identity}")
def save_painting(
    studio: Current, identity: Identity, contents: Body, if_match: Annotated[str, Header()]
) -> Response:
    studio.paintings.save(identity, contents, replacing=if_match)
    return Response(status_code=204, headers={"ETag": tag_of(contents)})
