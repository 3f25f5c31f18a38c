"""The picture or the folder that was named on the command line. The page asks for its files by number."""

import os
from pathlib import Path

from mattekit.errors import InputError
from mattekit.io import list_pictures
from mattekit.studio.guard import UPLOAD_LIMIT


class Given:
    def __init__(self, path: Path | None) -> None:
        self.is_folder = path is not None and path.is_dir()
        self._paths = [] if path is None else list_pictures(path) if self.is_folder else [path]
        if path and not self._paths:
            raise InputError(f"there are no pictures in {path}")
        names = [
            each.relative_to(path).as_posix() if path and self.is_folder else each.name
            for each in self._paths
        ]
        self.names = [os.fsencode(name).decode(errors="replace") for name in names]
        # A single picture is read once, since it may be a pipe.
        self._only = _read(path, self.names[0]) if path and not self.is_folder else None

    def read(self, index: int) -> bytes:
        if not 0 <= index < len(self._paths):
            raise InputError("no such picture was named on the command line")
        return _read(self._paths[index], self.names[index]) if self._only is None else self._only


def _read(path: Path, name: str) -> bytes:
    try:
        if path.stat().st_size > UPLOAD_LIMIT:
            raise InputError(f"{name} is over the studio's limit of {UPLOAD_LIMIT >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
