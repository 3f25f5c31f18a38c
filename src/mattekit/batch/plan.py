"""Which picture goes with which guide, and where its output goes. No picture is decoded."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mattekit.errors import InputError, OptionError
from mattekit.io.decoding import count_pixels
from mattekit.io.folders import has_picture_extension, list_files
from mattekit.notices import notify


@dataclass(frozen=True, slots=True)
class Item:
    """One picture's files. `matches` holds, for each paired option, all that match it: there should be one."""

    image: Path
    matches: Mapping[str, Sequence[Path]]
    output: Path


def plan(images: Path, paired: Mapping[str, Path], output: Path, extension: str) -> list[Item]:
    """Pair a folder's pictures with each option's folder of files, or with its one file for all."""
    folders = [path for path in paired.values() if path.is_dir()]
    if os.path.realpath(output) in map(os.path.realpath, [images, *folders]):
        raise OptionError(f"the output folder {output} is also an input: choose another")
    pictures = _by_stem(images, excluding=[output, *folders])
    for path in paired.values():
        if path not in folders:
            _check_readable(path)
            pictures = _without(pictures, path)
    if not pictures:
        raise InputError(f"there are no pictures in {images}")
    _refuse_shared_outputs(pictures, output, extension)
    indices = {name: GuideIndex(path, excluding=[output, images, *folders]) for name, path in paired.items()}
    return [
        Item(
            paths[0],
            {name: index.find(stem) for name, index in indices.items()},
            output / f"{stem}.{extension}",
        )
        for stem, paths in pictures.items()
    ]


class GuideIndex:
    """The guide files for each stem, which includes its subfolders."""

    def __init__(self, guides: Path | None, *, excluding: Collection[Path] = ()) -> None:
        self._shared = [guides] if guides and not guides.is_dir() else []
        self._exact = _by_stem(guides, excluding) if guides and not self._shared else {}
        self._folded: dict[str, list[Path]] = defaultdict(list)
        for stem, paths in self._exact.items():
            self._folded[stem.casefold()] += paths

    def find(self, stem: str) -> list[Path]:
        return self._shared or self._exact.get(stem) or self._folded.get(stem.casefold(), [])


def only_guide(image: Path, matches: Sequence[Path], folder: Path) -> Path:
    if not matches:
        raise InputError(f"{image} has no guide of the same stem in {folder}")
    if len(matches) > 1:
        raise InputError(f"{image} has several guides ({', '.join(map(str, matches))}): keep one")
    return matches[0]


def _by_stem(folder: Path, excluding: Collection[Path]) -> dict[str, list[Path]]:
    """A file with no picture's extension counts if it holds a picture and is no other's sidecar or raw."""
    files: dict[str, list[Path]] = defaultdict(list)
    for path in list_files(folder, excluding=excluding):
        files["/".join((*path.parts[len(folder.parts) : -1], path.stem))].append(path)
    pictures = {
        stem: list(filter(has_picture_extension, paths)) or [p for p in paths if count_pixels(p)]
        for stem, paths in files.items()
    }
    if ignored := [files[stem][0] for stem, paths in pictures.items() if not paths]:
        more = f" and {len(ignored) - 1} more" if len(ignored) > 1 else ""
        notify(f"ignoring {ignored[0]}{more}: not in a format that mattekit reads")
    return {stem: paths for stem, paths in pictures.items() if paths}


def _check_readable(guide: Path) -> None:
    try:
        guide.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot read {guide}: {error.strerror}") from error


def _without(pictures: dict[str, list[Path]], guide: Path) -> dict[str, list[Path]]:
    """One guide for all may lie among its pictures."""
    real = os.path.realpath(guide)
    kept = {
        stem: [path for path in paths if path.name != guide.name or os.path.realpath(path) != real]
        for stem, paths in pictures.items()
    }
    return {stem: paths for stem, paths in kept.items() if paths}


def _refuse_shared_outputs(pictures: dict[str, list[Path]], output: Path, extension: str) -> None:
    sharers: dict[str, list[Path]] = defaultdict(list)
    for stem, paths in pictures.items():
        sharers[stem if sys.platform == "linux" else stem.casefold()] += (
            paths  # as their file systems compare
        )
    if clashes := [(stem, paths) for stem, paths in sharers.items() if len(paths) > 1]:
        stem, paths = clashes[0]
        more = f" ({len(clashes) - 1} more outputs clash too)" if len(clashes) > 1 else ""
        raise OptionError(
            f"{' and '.join(map(str, paths))} would share the output {output / stem}.{extension}: "
            f"rename one{more}"
        )
