"""Scenes as a data set on disk."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from numpy.typing import NDArray

from mattekit import io
from mattekit.errors import OptionError, OutputError
from mattekit.io.atomic import PARTIAL_PREFIX
from mattekit.runtime.threads import parallel_map
from mattekit.training.generator.scenes import Generator, check_size

_FOLDERS = ("foreground", "background", "trimap", "alpha", "image")  # a set is recognised by the last


def write_scenes(
    generator: Generator, out: Path, count: int, size: int, progress: Callable[[], None]
) -> None:
    """Write the first `count` scenes. The folders appear in `out` only when every scene is in them."""

    def write(draft: Path, index: int) -> None:
        scene = generator.sample(index, size)
        pictures: list[NDArray[Any]] = [
            scene.foreground,
            scene.background,
            scene.trimap,
            scene.alpha,
            scene.colours,
        ]
        for folder, pixels in zip(_FOLDERS, pictures, strict=True):
            depth = 16 if folder == "alpha" else 8
            io.write_picture(draft / folder / f"{index:06d}-{scene.kind}.png", pixels, depth=depth)
        progress()

    check_size(size)
    try:
        if taken := [folder for folder in _FOLDERS if (out / folder).exists()]:
            raise OptionError(f"{out / taken[-1]} already exists: choose a new folder for the set")
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=out) as name:
            draft = Path(name)
            for folder in _FOLDERS:
                (draft / folder).mkdir()
            parallel_map(lambda index: write(draft, index), range(count))
            for folder in _FOLDERS:
                (draft / folder).rename(out / folder)
    except OSError as error:
        raise OutputError(f"cannot write to {out}: {error.strerror}") from error
