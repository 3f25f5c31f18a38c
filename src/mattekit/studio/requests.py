"""What the page may ask for."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, Field, FiniteFloat

from mattekit.guides.base import Edge

IDENTITY = "^[0-9a-f]{32}$"
Identity: TypeAlias = Annotated[str, Field(pattern=IDENTITY)]


class Step(BaseModel):
    """A picture's selection, with the settings that belong to it."""

    runs: list[int]
    transparent: bool = False
    edge: Edge = "auto"
    plate: Identity | None = None


class View(BaseModel):
    """Left, top, right and bottom in the picture's pixels, and how many of the screen's show each of those."""

    region: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    scale: Annotated[FiniteFloat, Field(gt=0)]


class Frame(BaseModel):
    size: tuple[int, int] | None
    margin: float


class Look(BaseModel):
    """What is made of the matte."""

    kind: Literal["cutout", "matte", "trimap"]
    # Only these two forms of background, since any other text would be taken for a file's path.
    colour: Annotated[str, Field(pattern="^#[0-9a-f]{6}$")] | None = None
    scene: Identity | None = None
    shadow: bool = False
    framing: Frame | None = None


class Subject(BaseModel):
    edge: Edge = "auto"


class Edit(BaseModel):
    step: Step


class Click(Edit):
    point: tuple[int, int] | None = None
    box: tuple[int, int, int, int] | None = None
    adds: bool = True


class Matting(Edit):
    method: str = "auto"


class Output(Matting):
    look: Look


class Exact(Output):
    view: View


class Export(Output):
    """The file comes back, or goes under `name` into an `archive`."""

    format: str = "png"
    archive: Identity | None = None
    name: str = ""
