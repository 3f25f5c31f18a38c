"""Matting data sets, read as their authors distribute them."""

import os
from dataclasses import replace

from mattekit.datasets.composited import composited
from mattekit.datasets.examples import Dataset, Example, Scene
from mattekit.datasets.folders import existing_folder
from mattekit.datasets.foregrounds import Cutout, Foreground, open_foregrounds
from mattekit.datasets.photographed import aim_500, alphamatting, plain
from mattekit.errors import InputError, OptionError
from mattekit.messages import Keyword

__all__ = ["Cutout", "Dataset", "Example", "Foreground", "Scene", "open_dataset", "open_foregrounds"]


def open_dataset(
    path: str | os.PathLike[str],
    trimap_set: str | None = None,
    *,
    backgrounds: str | os.PathLike[str] | None = None,
    labels: str | None = None,
    needs_trimaps: bool = True,
) -> Dataset:
    """The pictures to score in a folder. Missing files are refused here; pixels are read by `load`.

    Args:
        path: alphamatting.com, Composition-1k, Distinctions-646, Transparent-460, AIM-500, or a folder that
            holds `image/`, `alpha/` and `trimap/`, and perhaps `foreground/` and `background/`.
        trimap_set: which of alphamatting.com's trimap sets; by default the first.
        backgrounds: the PASCAL VOC pictures, for the sets that are composited; by default sought in `path`.
        labels: the trimaps' background, unknown and foreground, as in "0,1,2", if not black, grey and white.
        needs_trimaps: if not, plain folders may lack `trimap/`, and trimaps are then made from the true mattes.
    """
    root = existing_folder(path)
    scenery = None if backgrounds is None else existing_folder(backgrounds)
    dataset = (
        alphamatting(root, trimap_set)
        or composited(root, scenery)
        or plain(root, needs_trimaps)
        or aim_500(root)
    )
    if dataset is None:
        raise InputError(
            f"{root} is not a data set that mattekit knows: give a folder with image/, alpha/ and trimap/, "
            "or the whole of alphamatting.com, Composition-1k, Distinctions-646, Transparent-460 or AIM-500"
        )
    if trimap_set is not None and dataset.trimap_set is None:
        raise OptionError(f"{root} has only one set of trimaps: leave out ", Keyword("trimap_set"))
    if scenery and dataset[0].image:
        raise OptionError(f"the pictures in {root} need no compositing: leave out ", Keyword("backgrounds"))
    return replace(dataset, root=root, examples=[replace(example, labels=labels) for example in dataset])
