"""The studio's HTTP interface. Handlers are plain functions, so each runs on a thread of its own."""

import importlib.util
import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import JSONResponse

from mattekit.guides import Guides, Selection
from mattekit.imaging.resampling import resize
from mattekit.job import Job
from mattekit.methods import METHODS, resolve
from mattekit.studio.guard import UPLOAD_LIMIT
from mattekit.studio.library import Library, OpenPicture
from mattekit.studio.paintings import Paintings
from mattekit.studio.requests import IDENTITY, Clicks, Detail, Export, Matting, Painting, View
from mattekit.studio.run_length import from_runs, to_runs
from mattekit.studio.views import Layer
from mattekit.types import Trimap

router = APIRouter(prefix="/api")


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Studio:
    """All that one server holds. `argument` is the picture named on the command line."""

    library: Library
    paintings: Paintings
    argument: File | None


async def _studio(request: Request) -> Studio:
    return request.app.state.studio


async def _upload(request: Request, name: str) -> File:
    return File(name, await request.body())


Current = Annotated[Studio, Depends(_studio)]
Upload = Annotated[File, Depends(_upload)]
Identity = Annotated[str, Path(pattern=IDENTITY)]


async def _opened(studio: Current, identity: Identity) -> OpenPicture:
    return studio.library.get(identity)


Opened = Annotated[OpenPicture, Depends(_opened)]


def _trimap(opened: OpenPicture, asked: Matting) -> Trimap:
    return from_runs(asked.runs, *opened.picture.colours.shape[:2])


def _guide(trimap: Trimap) -> Response:
    return JSONResponse({"runs": to_runs(trimap)})


def _layer(opened: OpenPicture, layer: Layer) -> Response:
    headers = {"X-Region": json.dumps(layer.region)}
    return Response(opened.views.encode(layer), headers=headers, media_type="image/png")


@router.get("/settings")
def settings(studio: Current) -> dict[str, Any]:
    return {
        "methods": [{"name": name, "summary": method.summary} for name, method in METHODS.items()],
        "can_select": all(importlib.util.find_spec(name) for name in ("torch", "transformers")),
        "upload_limit": UPLOAD_LIMIT,
        "argument": studio.argument and studio.argument.name,
    }


@router.get("/argument")
def argument(studio: Current) -> Response:
    if studio.argument is None:
        raise HTTPException(404, "no picture was named on the command line")
    return Response(studio.argument.data, media_type="application/octet-stream")


@router.post("/pictures")
def open_picture(studio: Current, file: Upload) -> dict[str, Any]:
    opened = studio.library.open(file.data, file.name)
    return {"id": opened.id, "width": opened.views.whole.right, "height": opened.views.whole.bottom}


@router.post("/pictures/{identity}/photo")
def photo(opened: Opened, view: View) -> Response:
    return _layer(opened, opened.views.photo(view.within(opened.views.whole), view.scale))


@router.post("/pictures/{identity}/preview")
def preview(opened: Opened, asked: Matting) -> Response:
    return _layer(opened, opened.views.preview(_trimap(opened, asked), resolve(asked.method)))


@router.post("/pictures/{identity}/detail")
def detail(opened: Opened, asked: Detail) -> Response:
    region, scale = asked.view.within(opened.views.whole), asked.view.scale
    return _layer(opened, opened.views.detail(_trimap(opened, asked), resolve(asked.method), region, scale))


@router.post("/pictures/{identity}/guides/{kind}")
def load_guide(opened: Opened, kind: Literal["trimap", "mask"], file: Upload) -> Response:
    guides = Guides.of(file.data) if kind == "trimap" else Guides.of(mask=file.data)
    return _guide(guides.trimap(opened.cache))


@router.post("/pictures/{identity}/selection")
def select(opened: Opened, clicks: Clicks) -> Response:
    return _guide(opened.select(clicks))


@router.post("/pictures/{identity}/edge")
def find_edge(opened: Opened, asked: Matting) -> Response:
    """Take the preview's matte as a mask, which leaves only a band around the edge unknown."""
    rough = opened.views.preview(_trimap(opened, asked), resolve(asked.method)).pixels[..., 3]
    rough = (2 * rough - 0.5).clip(0, 1)  # strokes leave a haze far from the edge, which is no part of it
    return _guide(Guides.of(mask=resize(rough, *opened.picture.colours.shape[:2])).trimap(opened.cache))


@router.post("/pictures/{identity}/export")
def export(studio: Current, opened: Opened, asked: Export) -> Response:
    """Runs the command's own job, so the bytes are the command's."""
    job = Job.of(
        Selection(_trimap(opened, asked)),
        asked.method,
        product="alpha" if asked.kind == "matte" else asked.kind,
        format=asked.format,
        background=studio.library.get(asked.scene).picture if asked.scene else asked.colour,
    )
    return Response(job.render(opened.cache), media_type="application/octet-stream")


@router.get("/paintings/{identity}")
def load_painting(studio: Current, identity: Identity) -> Response:
    return JSONResponse(studio.paintings.load(identity))


@router.put("/paintings/{identity}", status_code=204)
def save_painting(studio: Current, identity: Identity, painting: Painting) -> None:
    studio.paintings.save(identity, painting.model_dump_json())
