"""The layouts that ship finished pictures. Each reader returns `None` for a folder that is not its own."""

import json
from dataclasses import replace
from pathlib import Path

from mattekit.datasets.examples import Dataset, Example, Transparency
from mattekit.datasets.folders import existing_folder, find_all, natural_order, paired
from mattekit.errors import InputError, OptionError

# The TransMatting paper's reading of AIM-500's types (section 3): salient and opaque, salient and transparent
# or meticulous, and not salient.
_AIM_TYPES: dict[str, Transparency] = {
    "SO": "partly transparent",
    "STM": "totally transparent",
    "NS": "totally transparent",
}


def alphamatting(root: Path, trimap_set: str | None) -> Dataset | None:
    for size in ("lowres", "highres"):
        if (root / f"input_training_{size}").is_dir():
            trimaps = _trimap_folder(existing_folder(root / f"trimap_training_{size}"), trimap_set)
            examples = _examples(root / f"input_training_{size}", root / f"gt_training_{size}", trimaps)
            return Dataset("alphamatting.com", examples, trimap_set=trimaps.name)
    return None


def aim_500(root: Path) -> Dataset | None:
    if not (root / "original").is_dir():
        return None
    examples = _examples(root / "original", root / "mask", root / "trimap")
    index = root / "aim_category_type.json"
    try:
        entries = json.loads(index.read_bytes())
        types = [_AIM_TYPES[entries[example.name]["type"]] for example in examples]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{index} must give every picture's type (SO, STM or NS): {error!r}") from error
    typed = [replace(example, transparency=kind) for example, kind in zip(examples, types, strict=True)]
    return Dataset("AIM-500", typed, lists=(index,))


def plain(root: Path, needs_trimaps: bool) -> Dataset | None:
    if not (root / "image").is_dir():
        return None
    trimaps = [root / "trimap"] if needs_trimaps or (root / "trimap").is_dir() else []
    examples = _examples(root / "image", root / "alpha", *trimaps)
    names = [example.name for example in examples]
    foregrounds, backgrounds = (
        find_all(folder, names) if folder.is_dir() else [None] * len(names)
        for folder in (root / "foreground", root / "background")
    )
    layers = zip(examples, foregrounds, backgrounds, strict=True)
    return Dataset("plain folders", [replace(e, foreground=f, background=b) for e, f, b in layers])


def _examples(images: Path, alphas: Path, *trimaps: Path) -> list[Example]:
    return [
        Example(name=name, image=image, alpha=alpha, trimap=trimap[0] if trimap else None)
        for name, (image, alpha, *trimap) in paired(images, alphas, *trimaps).items()
    ]


def _trimap_folder(parent: Path, name: str | None) -> Path:
    folders = (path.name for path in parent.iterdir() if path.is_dir() and not path.name.startswith("."))
    names = sorted(folders, key=natural_order)
    if not names:
        raise InputError(f"{parent} holds no trimap sets, such as Trimap1/")
    if name is not None and name not in names:
        raise OptionError(f"{parent} has no trimap set {name!r}: choose one of {', '.join(names)}")
    return parent / (name or names[0])
