"""Finding the pictures in a folder."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from mattekit.errors import InputError

PICTURE_EXTENSIONS = {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".webp", ".gif", ".heic", ".heif", ".hif"),
    *(".avif", ".exr", ".psd", ".psb", ".bmp", ".tga", ".ppm", ".pgm", ".pbm", ".pnm"),
}
_LAYERED = (".psd", ".psb")
_SYSTEM_NAMES = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"),
    *("__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"),
}


def has_picture_extension(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_EXTENSIONS


def _without_working_files(paths: list[Path]) -> list[Path]:
    """A Photoshop document beside a picture of the same stem is that picture's working file."""
    exported = {path.with_suffix("") for path in paths if path.suffix.lower() not in _LAYERED}
    return [
        path for path in paths if path.suffix.lower() not in _LAYERED or path.with_suffix("") not in exported
    ]


def is_hidden(name: str) -> bool:
    """Whether a file or a folder is hidden, or is the system's own."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def named_as_pictures(files: Iterable[Path]) -> list[Path]:
    """Those that have a picture's extension, in any letter case, and are no other's working file."""
    return _without_working_files(list(filter(has_picture_extension, files)))


def list_pictures(folder: str | os.PathLike[str], *, recursive: bool = True) -> list[Path]:
    """Those of `list_files` that are `named_as_pictures`."""
    return named_as_pictures(list_files(folder, recursive=recursive))


def list_files(
    folder: str | os.PathLike[str], *, recursive: bool = True, excluding: Collection[Path] = ()
) -> list[Path]:
    """A folder's files, sorted, without hidden and system files or those in the subfolders `excluding`."""
    try:
        return list(_walk(Path(folder), recursive, {os.path.realpath(path) for path in excluding}))
    except OSError as error:
        raise InputError(f"cannot list {error.filename}: {error.strerror}") from error


def _walk(folder: Path, recursive: bool, barred: set[str]) -> Iterator[Path]:
    barred = barred | {os.path.realpath(folder)}  # a link back to an ancestor would never end
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        if is_hidden(entry.name):
            continue
        path = folder / entry.name
        if not entry.is_dir():
            yield path
        elif recursive and os.path.realpath(path) not in barred:
            yield from _walk(path, recursive, barred)
