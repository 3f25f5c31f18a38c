"""The Python function for whole folders."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from mattekit.batch.recipe import Product, Recipe
from mattekit.batch.run import Batch, Outcome
from mattekit.guides import Guide
from mattekit.methods import resolve
from mattekit.methods.base import Method

Location = str | os.PathLike[str]
Progress = Callable[[Outcome, int], None]


def process_folder(
    images: Location,
    output: Location,
    *,
    product: Product = "cutout",
    trimap: Location | None = None,
    mask: Location | None = None,
    scribbles: Location | None = None,
    points: Sequence[Sequence[float]] | None = None,
    not_points: Sequence[Sequence[float]] | None = None,
    box: Sequence[float] | None = None,
    transparent: bool = False,
    labels: str | Sequence[Any] | None = None,
    method: str | Method = "auto",
    background: Location | Sequence[float] | None = None,
    format: str = "png",
    depth: int | None = None,
    jobs: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Write each picture's `product` (cutout, alpha or trimap) under `output`, unless it is up to date there.

    A picture that fails is an `Outcome`, not an exception. The outcomes come in the pictures' order.

    Args:
        trimap: a folder whose files pair with the pictures by stem, or one file for all. So are `mask` and
            `scribbles`. The other guide arguments are those of `make_trimap`.
        jobs: pictures at a time. By default, as many as the cores and the memory allow.
        threads: threads for each picture.
        scheduler: the address of a `dask.distributed` scheduler whose workers share the storage.
        progress: called with each outcome as it arrives, and the number of pictures.
    """
    guide = Guide(
        trimap=trimap, mask=mask, scribbles=scribbles, points=points, not_points=not_points, box=box,
        transparent=transparent, labels=labels,
    )  # fmt: skip
    recipe = Recipe(
        product=product,
        guide=guide,
        method=resolve(method),
        format=format,
        depth=depth,
        background=background,
    )
    batch = Batch(Path(images), Path(output), recipe, jobs=jobs, threads=threads, scheduler=scheduler)
    outcomes = {}
    with closing(batch.run()) as arriving:
        for outcome in arriving:
            outcomes[outcome.image] = outcome
            if progress:
                progress(outcome, len(batch.items))
    return [outcomes[item.image] for item in batch.items]
