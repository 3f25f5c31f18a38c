"""A new background, from a colour or a picture."""

import math
import os
import re
from pathlib import Path

import numpy as np

from mattekit.errors import OptionError
from mattekit.io.colour import change_profile, linear_to_srgb, srgb_to_linear
from mattekit.io.picture import Picture, Source, read_picture
from mattekit.types import Colours

_NAMED = {  # as in CSS
    "white": "ffffff", "silver": "c0c0c0", "grey": "808080", "gray": "808080", "black": "000000",
    "red": "ff0000", "maroon": "800000", "orange": "ffa500", "yellow": "ffff00", "olive": "808000",
    "lime": "00ff00", "green": "008000", "cyan": "00ffff", "aqua": "00ffff", "teal": "008080",
    "blue": "0000ff", "navy": "000080", "magenta": "ff00ff", "fuchsia": "ff00ff", "purple": "800080",
    "pink": "ffc0cb", "brown": "a52a2a", "beige": "f5f5dc", "ivory": "fffff0", "gold": "ffd700",
    "skyblue": "87ceeb", "lightblue": "add8e6", "lightgrey": "d3d3d3", "lightgray": "d3d3d3",
}  # fmt: skip


def parse_colour(text: str) -> tuple[int, ...] | None:
    """The 8-bit sRGB colour of a name, #rgb, #rrggbb or R,G,B; `None` if the text is none of them."""
    text = text.strip().lower()
    if digits := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", _NAMED.get(text, text)):
        return tuple(bytes.fromhex(digits[1] or "".join(digit * 2 for digit in digits[2])))
    if numbers := re.fullmatch(r"(\d{1,3}), *(\d{1,3}), *(\d{1,3})", text):
        colour = tuple(map(int, numbers.groups()))
        return colour if max(colour) <= 255 else None
    return None


def background_file(background: Source) -> Path | None:
    """The file that a background names, if any. Text that is neither a colour nor a file is refused."""
    if isinstance(background, str) and parse_colour(background) is None:
        if not os.path.lexists(background):
            raise OptionError(
                f"the background {background!r} is neither a file nor a colour such as white, '#ff8800' "
                "or 255,136,0"
            )
        return Path(background)
    return Path(background) if isinstance(background, os.PathLike) else None


def read_background(background: Source, like: Picture) -> Colours:
    """The background at the size and in the colour space of `like`. A colour is a read-only view."""
    if isinstance(background, str):
        background = background_file(background) or parse_colour(background)
    if isinstance(background, tuple | list | np.ndarray) and np.shape(background) == (3,):
        background = np.reshape(background, (1, 1, 3))
    picture = read_picture(background, "the background")
    colours = picture.colours
    if picture.alpha is not None:  # as viewers show it: on white
        colours = 1 + picture.alpha[..., None] * (colours - 1)
    height, width = like.colours.shape[:2]
    if colours.shape[:2] not in ((1, 1), (height, width)):
        colours = _cover(colours, height, width)
    if picture.linear and not like.linear:
        colours = linear_to_srgb(colours)
    colours = change_profile(colours, picture.profile, like.profile)
    if like.linear and picture.depth < 32:
        colours = srgb_to_linear(colours)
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
