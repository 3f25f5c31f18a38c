"""Finding a data set's files, so that none is missed or mistaken for another."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from mattekit import io
from mattekit.errors import InputError
from mattekit.io.stems import StemIndex

_MOST_NAMED = 5


def existing_folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path)
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    return folder


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts test_2 before test_10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def by_stem(folder: Path) -> dict[str, Path]:
    """A folder's pictures by their names without the suffix."""
    found: dict[str, Path] = {}
    for path in io.list_pictures(existing_folder(folder), recursive=False):
        if found.setdefault(path.stem, path) != path:
            raise InputError(f"{found[path.stem]} and {path.name} share a stem: remove one")
    return found


def find_all(folder: Path, stems: Sequence[str], tags: Collection[str] = ()) -> list[Path]:
    """The picture in `folder` for each stem, paired as in a batch."""
    index = StemIndex(by_stem(folder).items(), tags, taken=stems)
    found = {stem: index.find(stem) for stem in stems}
    refuse_missing(folder, (stem for stem, paths in found.items() if not paths))
    for stem, paths in found.items():
        if len(paths) > 1:
            raise InputError(f"{paths[0]} and {paths[1].name} both match {stem}: remove one")
    return [found[stem][0] for stem in stems]


def refuse_missing(folder: Path, names: Iterable[str]) -> None:
    if missing := list(dict.fromkeys(names)):
        more = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
        raise InputError(f"{folder} has no picture for {', '.join(missing[:_MOST_NAMED])}{more}")


def paired(*folders: Path) -> dict[str, tuple[Path, ...]]:
    """Each stem's file in every folder. A stem that one folder has, all must have."""
    first = StemIndex(by_stem(folders[0]).items())
    others = {stem for folder in folders[1:] for stem in by_stem(folder) if not first.find(stem)}
    stems = sorted({*by_stem(folders[0]), *others}, key=natural_order)
    if not stems:
        raise InputError(f"{folders[0]} holds no pictures")
    columns = [find_all(folder, stems) for folder in folders]
    return dict(zip(stems, zip(*columns, strict=True), strict=True))


def read_names(path: Path) -> list[str]:
    """The file names that a list holds, one a line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read the list {path}: {error}") from error
    if names := [line.strip() for line in lines if line.strip()]:
        return names
    raise InputError(f"the list {path} is empty")


def folder_holding(name: str, top: Path) -> Path | None:
    """The first folder at or under `top` that has a file of this name."""
    for folder, children, files in os.walk(top, followlinks=True):
        if name in files:
            return Path(folder)
        children.sort()
    return None
