"""The layouts that ship foregrounds and a list of backgrounds, which the foregrounds share in order."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mattekit.datasets.examples import MADE_TRIMAP_MARGIN, Dataset, Example, ScoredRegion
from mattekit.datasets.folders import (
    by_stem,
    find_all,
    folder_holding,
    paired,
    read_names,
    refuse_missing,
)
from mattekit.errors import InputError

_PUBLISHED_SHARE = 20


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a set keeps its test half, and what is in that folder.

    `composite_name` takes a foreground's stem, and the background's place in its share and in the list.
    """

    name: str
    halves: tuple[str, ...]
    foregrounds: str
    alphas: str
    trimaps: str
    foreground_list: str
    background_list: str
    composite_name: Callable[[str, int, int], str] = lambda stem, place, index: f"{stem}_{place}"
    region: ScoredRegion = "unknown"
    ships_trimaps: bool = True
    numbered_in_order: bool = False


LAYOUTS = (
    Layout(
        name="Composition-1k",
        halves=("Test_set", "Combined_Dataset/Test_set"),
        foregrounds="Adobe-licensed images/fg",
        alphas="Adobe-licensed images/alpha",
        trimaps="Adobe-licensed images/trimaps",
        foreground_list="test_fg_names.txt",
        background_list="test_bg_names.txt",
    ),
    Layout(
        name="Distinctions-646",
        halves=("Test",),
        foregrounds="FG",
        alphas="GT",
        trimaps="Trimap",
        foreground_list="fg_test.txt",
        background_list="bg_test.txt",
        composite_name=lambda stem, place, index: f"{stem.split('_')[0]}_{index}",
        region="whole",
        ships_trimaps=False,
        numbered_in_order=True,
    ),
    Layout(
        name="Transparent-460",
        halves=("Test",),
        foregrounds="fg",
        alphas="alpha",
        trimaps="trimap",
        foreground_list="transparent-460-test-fg-names.txt",
        background_list="transparent-460-test-bg-names.txt",
    ),
)


def composited(root: Path, backgrounds: Path | None) -> Dataset | None:
    """The set in `root`, if it is one of these. Backgrounds are sought under `root` unless given."""
    for layout in LAYOUTS:
        for half in (root / name for name in (*layout.halves, "")):
            if (half / layout.background_list).is_file():
                return _read(layout, half, root, backgrounds)
    return None


def _read(layout: Layout, half: Path, root: Path, backgrounds: Path | None) -> Dataset:
    objects = paired(half / layout.foregrounds, half / layout.alphas)
    listed = read_names(half / layout.background_list)
    if layout.numbered_in_order and not (half / layout.foreground_list).exists():
        stems = [f"test_{number}" for number in range(max(len(objects), len(listed) // _PUBLISHED_SHARE))]
    else:
        stems = [Path(name).stem for name in read_names(half / layout.foreground_list)]
    refuse_missing(half / layout.foregrounds, (stem for stem in stems if stem not in objects))
    share, left_over = divmod(len(listed), len(stems))
    if left_over:
        raise InputError(
            f"the {len(listed)} backgrounds in {half / layout.background_list} "
            f"cannot be shared equally among {len(stems)} foregrounds"
        )
    owners = [stem for stem in stems for _ in range(share)]
    names = [layout.composite_name(stem, index % share, index) for index, stem in enumerate(owners)]
    if len(set(names)) < len(names):
        raise InputError(f"{half / layout.foreground_list} lists a foreground twice")
    trimaps = _trimaps(layout, half / layout.trimaps, owners, names)
    rows = zip(
        names, map(objects.__getitem__, owners), trimaps, _backgrounds(listed, root, backgrounds), strict=True
    )
    examples = [
        Example(name=name, foreground=foreground, alpha=alpha, trimap=trimap, background=background)
        for name, (foreground, alpha), trimap, background in rows
    ]
    return Dataset(
        layout.name,
        examples,
        layout.region,
        lists=(half / layout.foreground_list, half / layout.background_list),
    )


def _trimaps(layout: Layout, folder: Path, owners: list[str], names: list[str]) -> Sequence[Path | None]:
    if not layout.ships_trimaps and not folder.is_dir():
        logging.getLogger("mattekit").info(
            "%s ships no trimaps, so they are made from the true mattes with a margin of %d pixels; "
            "put your own in %s",
            layout.name,
            MADE_TRIMAP_MARGIN,
            folder,
        )
        return [None] * len(names)
    one_for_each_foreground = by_stem(folder).keys() <= set(owners)
    return find_all(folder, owners if one_for_each_foreground else names)


def _backgrounds(names: list[str], root: Path, given: Path | None) -> Sequence[Path | None]:
    folder = folder_holding(names[0], given or root) or given
    if folder is None:
        return [None] * len(names)  # enough to score another tool's mattes
    refuse_missing(folder, (name for name in names if not (folder / name).is_file()))
    return [folder / name for name in names]
