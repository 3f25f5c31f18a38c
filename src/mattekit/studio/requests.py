"""What the page may ask for."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, Field, JsonValue

from mattekit.errors import InputError
from mattekit.studio.views import Region

IDENTITY = "^[0-9a-f]{32}$"
Point: TypeAlias = tuple[int, int]


class View(BaseModel):
    """A part of the picture, and how many screen pixels show each of its own."""

    region: tuple[int, int, int, int]
    scale: Annotated[float, Field(ge=1e-6, le=1)]

    def within(self, whole: Region) -> Region:
        region = Region(*self.region).grown(0, whole)
        if region.left >= region.right or region.top >= region.bottom:
            raise InputError("the view is outside the picture")
        return region


class Matting(BaseModel):
    runs: list[int]
    method: str = "auto"


class Detail(Matting):
    view: View


class Export(Matting):
    kind: Literal["cutout", "matte", "trimap"]
    format: str = "png"
    # Only these two forms of background, since any other text would be taken for a file's path.
    colour: Annotated[str, Field(pattern="^#[0-9a-f]{6}$")] | None = None
    scene: Annotated[str, Field(pattern=IDENTITY)] | None = None


class Clicks(BaseModel):
    points: list[Point] = []
    not_points: list[Point] = []
    box: tuple[int, int, int, int] | None = None


class Painting(BaseModel):
    version: int
    time: int
    step: dict[str, JsonValue]
