"""The options of `cutout`, `alpha` and `trimap`, in the order and the groups of their help.

One that is named as a keyword of the job goes to it as it is.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from mattekit.methods import METHODS


def _option(group: str, metavar: str, text: str, *names: str) -> Any:
    return Option(
        *names, metavar=metavar, help=text, show_default=False, readable=False, rich_help_panel=group
    )


_output = partial(_option, "Output")
_subject = partial(_option, "What to cut out")
_framing = partial(_option, "Framing")
_backdrop = partial(_option, "The backdrop")
_batch = partial(_option, "Batches")
_machine = partial(_option, "This machine")
_method = partial(_option, "The papers' methods")


@dataclass(frozen=True)
class Request:
    """The command line, as typed."""

    images: Annotated[
        list[str], Argument(metavar="IMAGE", help="A picture, several, a folder, or - for standard input.")
    ]
    output: Annotated[str, _output("OUT", "A file, a folder, or - for standard output.", "--output", "-o")]
    background: Annotated[
        str | None, _output("COLOUR|IMAGE", "Put the cut-out on white, '#ff8800', 255,136,0 or a picture.")
    ] = None
    format: Annotated[
        str | None, _output("EXT", "For a folder or -: png (the default), tif, webp, psd, exr or jpg.")
    ] = None
    depth: Annotated[int | None, _output("8|16|32", "Bits per channel. By default, the picture's.")] = None
    keep_metadata: Annotated[bool, _output("", "Keep the camera, time and place too.", "--keep-metadata")] = (
        False
    )

    point: Annotated[list[str] | None, _subject("X,Y", "A click on the subject. May be repeated.")] = None
    not_point: Annotated[list[str] | None, _subject("X,Y", "A click off it. May be repeated.")] = None
    box: Annotated[str | None, _subject("X0,Y0,X1,Y1", "A box around it.")] = None
    mask: Annotated[Path | None, _subject("F", "A rough mask, or another tool's cut-out.")] = None
    scribbles: Annotated[Path | None, _subject("F", "White strokes keep, black strokes remove.")] = None
    trimap: Annotated[Path | None, _subject("F", "Black removes, white keeps, grey is unknown.")] = None
    edge: Annotated[
        Literal["auto", "hard", "soft"] | None,
        _subject("auto|hard|soft", "hard keeps a product's outline crisp; soft searches wide for hair."),
    ] = None
    transparent: Annotated[bool, _subject("", "It is glass, smoke or a veil.", "--transparent")] = False
    invert: Annotated[bool, _subject("", "Keep the other side, as for a mask in black.", "--invert")] = False
    labels: Annotated[
        str | None, _subject("B,U,F", "A trimap's background, unknown and foreground, as in 0,1,2.")
    ] = None

    crop: Annotated[bool, _framing("", "Trim to the subject.", "--crop")] = False
    size: Annotated[str | None, _framing("WxH", "Scale the subject to fit a canvas, and centre it.")] = None
    margin: Annotated[str | None, _framing("N|N%", "Leave this around it: pixels, or of the canvas.")] = None

    shadow: Annotated[bool, _backdrop("", "Keep the shadow on a plain backdrop.", "--shadow")] = False
    despill: Annotated[bool, _backdrop("", "Take a screen's colour off opaque parts.", "--despill")] = False
    plate: Annotated[Path | None, _backdrop("F", "The same view without the subject.")] = None

    boxes: Annotated[Path | None, _batch("F.csv", "A box for each picture: image,x0,y0,x1,y1.")] = None
    overwrite: Annotated[bool, _batch("", "Replace retouched outputs and other files.", "--overwrite")] = (
        False
    )
    json: Annotated[str | None, _batch("FILE|-", "Write each outcome as a line of JSON.")] = None
    jobs: Annotated[int | None, _batch("N", "Pictures at a time. By default, all that fit.")] = None
    scheduler: Annotated[str | None, _batch("ADDRESS", "Run on this Dask cluster.")] = None

    threads: Annotated[int | None, _machine("N", "Threads for one picture. By default, every core.")] = None
    device: Annotated[
        Literal["cpu", "cuda"] | None, _machine("cpu|cuda", "Where the matting network runs.")
    ] = None

    method: Annotated[str, _method("M", f"One of {', '.join(METHODS)}. The default is auto.")] = "auto"
    solver: Annotated[
        Literal["multigrid", "nesterov"] | None, _method("multigrid|nesterov", "For the patch methods.")
    ] = None
    weights: Annotated[Path | None, _method("FILE", "A model from `mattekit export`.")] = None
