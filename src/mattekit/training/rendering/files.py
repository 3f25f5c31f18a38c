"""A rendered object, and its file."""

import io
import zipfile
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

from mattekit.datasets.folders import existing_folder
from mattekit.errors import InputError
from mattekit.io.atomic import write_bytes
from mattekit.training.generator.stage import Field

RENDER_VERSION: Final = 1


class Render(NamedTuple):
    """Before a backdrop B, in linear light, the pixel at p shows `light + through · B(p + shift)`."""

    light: Field
    through: Field
    shift: Field
    """x and y, in pixels."""
    clear: bool
    """Whether light passes through any of it, and not only between its parts."""


def list_renders(folder: Path) -> tuple[list[Path], list[Path]]:
    """The heads of hair, and the rest. If there are none of one sort, the other stands in."""
    paths = sorted(existing_folder(folder).glob("[!.]*.npz"))
    if not paths:
        raise InputError(f"{folder} holds no rendered objects: write some with mattekit render")
    hair = [path for path in paths if path.stem.endswith("head")]
    return hair or paths, sorted(set(paths) - set(hair)) or paths


def write_render(path: Path, render: Render) -> None:
    planes = np.dstack([render.light, render.through, render.shift.clip(-2000, 2000)]).astype(np.float16)
    contents = io.BytesIO()
    np.savez_compressed(contents, version=RENDER_VERSION, planes=planes, clear=render.clear)
    write_bytes(path, contents.getvalue())


def read_render(path: Path) -> Render:
    """The planes are in half precision."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            if (version := stored["version"]) == RENDER_VERSION:
                light, through, shift = np.split(stored["planes"], [3, 6], axis=2)
                return Render(light, through, shift, bool(stored["clear"]))
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a file that mattekit render wrote") from error
    raise InputError(f"{path} has version {version}, and this mattekit reads {RENDER_VERSION}")
