"""Which of the files given, or of a folder's, are pictures. None is decoded."""

import functools
import os
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from mattekit.batch.journal import recorded_outputs
from mattekit.errors import InputError
from mattekit.io.decoding import count_pixels
from mattekit.io.folders import has_picture_extension, list_files, named_as_pictures
from mattekit.notices import notify

ByStem: TypeAlias = dict[str, list[Path]]
"""A stem is a file's name without its extension, after any subfolders."""


def pictures_in(folder: Path, excluding: Collection[Path] = ()) -> ByStem:
    return _pictures(_stems(list_files(folder, excluding=excluding), folder))


def pictures_among(images: Sequence[Path], excluding: Collection[Path]) -> ByStem:
    """One folder's pictures, or those of several files and folders, as if they lay together in one."""
    files: list[tuple[str, Path]] = []
    for path in dict.fromkeys(images):
        if not path.is_dir():
            if not has_picture_extension(path):  # a misspelt folder; a missing picture fails alone
                check_readable(path)
            files.append((path.stem, path))
        elif len(images) == 1 or not any(same_file(path, other) for other in excluding):
            inside = _without_outputs(list_files(path, excluding=excluding), path)
            files += _stems(inside, path, prefix=[] if len(images) == 1 else [path.resolve().name])
    return _pictures(files)


def check_readable(path: Path) -> None:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def identity_of(path: Path) -> Hashable | None:
    """The same under every name of a file: a link's, or another case where the file system ignores case."""
    try:
        status = path.stat()
    except OSError:
        return None
    # On Windows, some network and cloud drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())


def same_file(one: Path, other: Path) -> bool:
    return (identity := identity_of(one)) is not None and identity == identity_of(other)


def _stems(files: Iterable[Path], folder: Path, prefix: Sequence[str] = ()) -> Iterator[tuple[str, Path]]:
    return (("/".join((*prefix, *path.parts[len(folder.parts) : -1], path.stem)), path) for path in files)


def _without_outputs(files: list[Path], folder: Path) -> list[Path]:
    """What an earlier batch wrote into a subfolder is no picture of this one."""

    @functools.cache
    def outputs(below: Path) -> set[Path]:
        return set() if below == folder else recorded_outputs(below) | outputs(below.parent)

    _say_ignored([path for path in files if path in outputs(path.parent)], "made by an earlier batch")
    return [path for path in files if path not in outputs(path.parent)]


def _pictures(named: Iterable[tuple[str, Path]]) -> ByStem:
    """A file with no picture's extension counts if it holds a picture and is no other's sidecar or raw."""
    files: ByStem = defaultdict(list)
    for stem, path in named:
        files[stem].append(path)
    pictures = {
        stem: named_as_pictures(paths) or [p for p in paths if count_pixels(p)]
        for stem, paths in files.items()
    }
    ignored = [files[stem][0] for stem, paths in pictures.items() if not paths]
    _say_ignored(ignored, "not in a format that mattekit reads")
    return {stem: paths for stem, paths in pictures.items() if paths}


def _say_ignored(files: Sequence[Path], reason: str) -> None:
    if files:
        notify(f"ignoring {files[0]}{f' and {len(files) - 1} more' if len(files) > 1 else ''}: {reason}")
