"""Each picture of a batch, with its own options and the place of its output."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mattekit.batch.listing import ByStem, pictures_among, same_file
from mattekit.batch.pairing import Pairing
from mattekit.errors import InputError, OptionError
from mattekit.io.stems import folded


@dataclass(frozen=True, slots=True)
class Item:
    image: Path
    stem: str
    output: Path


def plan(
    images: Sequence[Path],
    paired: Mapping[str, Path],
    output: Path,
    extension: str,
    boxes: Path | None = None,
) -> tuple[list[Item], Pairing]:
    """`images` is a folder, or several files and folders. `paired` holds each option's folder or file."""
    folders = [path for path in paired.values() if path.is_dir()]
    whole = [images[0]] if len(images) == 1 else []  # among several, it is only the shell's * that names it
    if any(same_file(output, folder) for folder in (*whole, *folders)):
        raise OptionError(f"the output folder {output} is also an input: choose another")
    pictures = pictures_among(images, excluding=[output, *folders])
    pairing = Pairing(pictures, paired, boxes, excluding=[output, *whole])
    if not pairing.pictures:
        raise InputError(f"there are no pictures {f'in {images[0]}' if whole else 'among those given'}")
    _refuse_shared_outputs(pairing.pictures, output, extension)
    items = [Item(paths[0], stem, output / f"{stem}.{extension}") for stem, paths in pairing.pictures.items()]
    return items, pairing


def _refuse_shared_outputs(pictures: ByStem, output: Path, extension: str) -> None:
    sharers: ByStem = defaultdict(list)
    for stem, paths in pictures.items():
        sharers[stem if sys.platform == "linux" else folded(stem)] += paths  # as their file systems compare
    if clashes := [(stem, paths) for stem, paths in sharers.items() if len(paths) > 1]:
        stem, paths = clashes[0]
        more = f" ({len(clashes) - 1} more outputs clash too)" if len(clashes) > 1 else ""
        raise OptionError(
            f"{' and '.join(map(str, paths))} would share the output {output / stem}.{extension}: "
            f"rename one{more}"
        )
