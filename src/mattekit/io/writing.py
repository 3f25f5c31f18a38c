"""A caller's array to a path, a file object or a PIL image."""

import os
from io import TextIOBase
from typing import IO, TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray

from mattekit.errors import OptionError
from mattekit.io import icc
from mattekit.io.arrays import from_array
from mattekit.io.atomic import write_bytes, writing
from mattekit.io.encoding import encode_picture, for_display
from mattekit.io.formats import extension_of, format_named
from mattekit.io.picture import Picture, name_of
from mattekit.io.samples import check_finite

if TYPE_CHECKING:
    from PIL import Image


def write_picture(
    path: str | os.PathLike[str] | IO[bytes],
    pixels: ArrayLike,
    *,
    like: Picture | None = None,
    depth: int | None = None,
    format: str | None = None,
    keep_metadata: bool = False,
) -> None:
    """Write a matte, a picture or a cut-out. A path gets the whole file or nothing.

    Args:
        path: a path, or a binary file object, which is left open.
        pixels: H×W, H×W×3, or H×W×4 with straight alpha.
        like: the picture that they came from. The file takes its depth, profile, resolution, creator and
            copyright. A cut-out written as PSD also takes its pixels, under a layer mask.
        depth: 8, 16, or 32 for floats.
        format: "png", "jpg" and so on. By default the name's extension, or PNG for a file object without one.
        keep_metadata: also keep the camera, the time, the place and the rest of `like`'s metadata.

    Example:
        >>> from io import BytesIO
        >>> file = BytesIO()
        >>> write_picture(file, np.zeros((2, 3, 4)), format="webp")
        >>> file.getvalue()[8:12]
        b'WEBP'
    """
    named = isinstance(path, str | os.PathLike)
    if not named and (isinstance(path, TextIOBase) or not hasattr(path, "write")):
        raise OptionError(
            f"cannot write to {type(path).__name__}: give a path, or a file opened in binary mode"
        )
    name = name_of(path, "the file")
    format = format or (extension_of(name) if named or os.path.splitext(name)[1] else "png")  # noqa: PTH122
    highlights = format_named(format).name == "exr" or 32 in (depth, like and like.depth)
    array = _checked(pixels, f"the array for {name}", highlights)
    data = encode_picture(array, format, like=like, depth=depth, keep_metadata=keep_metadata)
    if isinstance(path, str | os.PathLike):
        write_bytes(path, data)
        return
    with writing(name):
        try:
            while (written := path.write(data)) and written < len(data):  # an unbuffered file may take a part
                data = data[written:]
        except ValueError as error:  # it is closed
            raise OSError(error) from error


def to_pil(pixels: ArrayLike, *, like: Picture | None = None) -> "Image.Image":
    """A matte, a picture or a cut-out as an eight-bit PIL image, in the mode L, RGB or RGBA.

    Args:
        pixels: H×W, H×W×3, or H×W×4 with straight alpha.
        like: the picture that they came from. Its profile and resolution go into the image's `info`.

    Example:
        >>> to_pil(np.full((2, 3, 4), 0.2)).getpixel((0, 0))
        (51, 51, 51, 51)
    """
    from PIL import Image

    array, profile = for_display(_checked(pixels, "the array", bool(like and like.depth == 32)), like, 8)
    image = Image.fromarray(array[..., 0].copy() if array.shape[2] == 1 else array.copy())
    if icc.describes(profile, b"RGB "):
        image.info["icc_profile"] = profile
    if like and like.resolution:
        image.info["dpi"] = like.resolution
    return image


def _checked(pixels: ArrayLike, name: str, highlights: bool) -> NDArray[Any]:
    array = from_array(pixels, name, highlights=highlights).pixels
    check_finite(array, name)
    return array[..., [0, 0, 0, 1]] if array.shape[2] == 2 else array  # grey and alpha
