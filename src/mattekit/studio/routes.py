"""The studio's HTTP interface. Handlers are plain functions, so each runs on a thread of its own."""

import importlib.util
import json
import pathlib
import tempfile
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import JSONResponse

from mattekit.batch.recipe import Recipe
from mattekit.guides import Guide
from mattekit.imaging.resampling import resize
from mattekit.io import Source, write_picture
from mattekit.io.atomic import write_bytes
from mattekit.methods import METHODS, resolve
from mattekit.studio import notices
from mattekit.studio.guard import UPLOAD_LIMIT
from mattekit.studio.library import Library, OpenPicture
from mattekit.studio.paintings import Paintings
from mattekit.studio.requests import IDENTITY, Clicks, Detail, Export, Matting, Painting, View
from mattekit.studio.runs import from_runs, to_runs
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
    scratch: pathlib.Path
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
    guide = Guide(trimap=file.data) if kind == "trimap" else Guide(mask=file.data)
    return _guide(guide.to_trimap(opened.picture))


@router.post("/pictures/{identity}/selection")
def select(opened: Opened, clicks: Clicks) -> Response:
    return _guide(opened.select(clicks))


@router.post("/pictures/{identity}/edge")
def find_edge(opened: Opened, asked: Matting) -> Response:
    """Take the preview's matte as a mask, which leaves only a band around the edge unknown."""
    rough = opened.views.preview(_trimap(opened, asked), resolve(asked.method)).pixels[..., 3]
    rough = (2 * rough - 0.5).clip(0, 1)  # strokes leave a haze far from the edge, which is no part of it
    return _guide(Guide(mask=resize(rough, *opened.picture.colours.shape[:2])).to_trimap(opened.picture))


@router.post("/pictures/{identity}/export")
def export(studio: Current, opened: Opened, asked: Export) -> Response:
    """Runs the command's own recipe on files, so the bytes are the command's."""
    picture: Source = opened.picture
    with tempfile.TemporaryDirectory(dir=studio.scratch) as folder:
        trimap, scene = pathlib.Path(folder, "trimap.png"), pathlib.Path(folder, "scene")
        write_picture(trimap, _trimap(opened, asked))
        if asked.scene:
            write_bytes(scene, studio.library.get(asked.scene).data)
        recipe = Recipe(
            product="alpha" if asked.kind == "matte" else asked.kind,
            guide=Guide(trimap=trimap),
            method=resolve(asked.method),
            format=asked.format,
            background=scene if asked.scene else asked.colour,
        )
        exported = recipe.render(picture)
        notices.withdraw(folder)
    return Response(exported, media_type="application/octet-stream")


@router.get("/paintings/{identity}")
def load_painting(studio: Current, identity: Identity) -> Response:
    return JSONResponse(studio.paintings.load(identity))


@router.put("/paintings/{identity}", status_code=204)
def save_painting(studio: Current, identity: Identity, painting: Painting) -> None:
    studio.paintings.save(identity, painting.model_dump_json())
