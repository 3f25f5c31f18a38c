"""The options of `cutout`, `alpha` and `trimap`. One that is named as a keyword of the job goes to it as it is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from mattekit.methods import METHODS


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False, readable=False)


@dataclass(frozen=True)
class Request:
    """The command line, as typed."""

    image: Annotated[Path, Argument(metavar="IMAGE", help="A picture, or a folder of them.", readable=False)]
    output: Annotated[str, _option("OUT", "The file to write, or the folder.", "--output", "-o")]
    trimap: Annotated[Path | None, _option("F", "Black is background, white foreground, grey unknown.")] = (
        None
    )
    mask: Annotated[Path | None, _option("F", "A rough mask, or another tool's cut-out.")] = None
    scribbles: Annotated[Path | None, _option("F", "White strokes keep, black strokes remove.")] = None
    point: Annotated[list[str] | None, _option("X,Y", "A click on the object. May be repeated.")] = None
    not_point: Annotated[list[str] | None, _option("X,Y", "A click off the object. May be repeated.")] = None
    box: Annotated[str | None, _option("X0,Y0,X1,Y1", "A box around the object.")] = None
    edge: Annotated[
        Literal["auto", "hard", "soft"] | None,
        _option("auto|hard|soft", "hard keeps a product's outline crisp; soft searches wide for hair."),
    ] = None
    invert: Annotated[bool, _option("", "The mask's subject is black.", "--invert")] = False
    transparent: Annotated[bool, _option("", "The object is glass, smoke or a veil.", "--transparent")] = (
        False
    )
    labels: Annotated[
        str | None,
        _option("B,U,F", "A trimap's background, unknown and foreground, as in 0,1,2."),
    ] = None
    background: Annotated[
        str | None, _option("COLOUR|IMAGE", "Put the cut-out on white, '#ff8800', 255,136,0 or a picture.")
    ] = None
    method: Annotated[str, _option("M", f"One of {', '.join(METHODS)}. The default is auto.")] = "auto"
    solver: Annotated[Literal["multigrid", "nesterov"] | None, Option(help="For the patch methods.")] = None
    weights: Annotated[Path | None, _option("FILE", "A model from `mattekit export`.")] = None
    device: Annotated[Literal["cpu", "cuda"] | None, Option(help="Where the network runs.")] = None
    depth: Annotated[int | None, _option("8|16|32", "Bits per channel. By default, the picture's.")] = None
    threads: Annotated[int | None, _option("N", "Threads for one picture. By default, every core.")] = None
    format: Annotated[str | None, _option("EXT", "Folders: png (the default), tif, webp, exr or jpg.")] = None
    jobs: Annotated[int | None, _option("N", "Folders: pictures at a time. By default, all that fit.")] = None
    scheduler: Annotated[str | None, _option("ADDRESS", "Folders: run on this Dask cluster.")] = None
    json: Annotated[str | None, _option("FILE|-", "Folders: write each outcome as a line of JSON.")] = None
