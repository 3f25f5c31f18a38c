"""A new background, from a colour or a picture."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mattekit.errors import OptionError
from mattekit.io.colour import change_profile, linear_to_srgb, srgb_to_linear
from mattekit.io.picture import Picture, Source, read_picture
from mattekit.types import Colours


def parse_colour(text: str) -> tuple[int, ...] | None:
    """The 8-bit sRGB value of an opaque CSS colour, rrggbb or R,G,B; `None` if the text is none of them."""
    from PIL import ImageColor

    text = re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", text.strip())
    try:
        colour = ImageColor.getrgb(f"rgb({text})" if text[:1].isdigit() else text)
    except ValueError:
        return None
    return colour[:3] if max(colour) <= 255 and colour[3:] in ((), (255,)) else None


def is_transparent(background: object) -> bool:
    """Whether this asks for no background at all."""
    return isinstance(background, str) and background.strip().lower() == "transparent"


def background_file(background: object) -> Path | None:
    """The file that a background names, if any. Text that is neither a colour nor a file is refused."""
    if isinstance(background, str) and parse_colour(background) is None:
        if not os.path.lexists(background):
            raise OptionError(
                f"the background {background!r} is neither a file nor a colour such as white, '#ff8800' "
                "or 255,136,0"
            )
        return Path(background)
    return Path(background) if isinstance(background, os.PathLike) else None


def background_picture(background: Source | Sequence[float]) -> Picture:
    """The background as it was given. A colour is one pixel."""
    source: Any = background
    if isinstance(source, str):
        source = background_file(source) or parse_colour(source)
    if isinstance(source, tuple | list | np.ndarray) and np.shape(source) == (3,):
        source = np.reshape(source, (1, 1, 3))
    return read_picture(source, "the background")


def read_background(background: Source | Sequence[float], like: Picture) -> Colours:
    """The background at the size and in the colour space of `like`. A colour is a read-only view."""
    picture = background_picture(background)
    colours = picture.colours
    if picture.alpha is not None:  # as viewers show it: on white
        colours = 1 + picture.alpha[..., None] * (colours - 1)
    height, width = like.colours.shape[:2]
    if colours.shape[:2] not in ((1, 1), (height, width)):
        colours = _cover(colours, height, width)
    if (picture.linear, picture.profile) != (like.linear, like.profile):
        colours = linear_to_srgb(colours) if picture.linear else colours
        colours = change_profile(colours, picture.shown_profile(), like.shown_profile())
        colours = srgb_to_linear(colours) if like.linear else colours
    return np.broadcast_to(colours, (height, width, 3))


def _cover(colours: Colours, height: int, width: int) -> Colours:
    from mattekit.imaging.resampling import resize

    scale = min(colours.shape[0] / height, colours.shape[1] / width)
    rows, columns = (
        min(math.ceil(side * scale), whole)
        for side, whole in zip((height, width), colours.shape[:2], strict=True)
    )
    top, left = (colours.shape[0] - rows) // 2, (colours.shape[1] - columns) // 2
    return resize(colours[top : top + rows, left : left + columns], height, width)
