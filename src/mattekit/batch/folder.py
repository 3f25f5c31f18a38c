"""The Python function for many pictures."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Unpack

from mattekit.batch.run import Batch, Outcome
from mattekit.job import JobOptions

Location = str | os.PathLike[str]
Progress = Callable[[Outcome, int], None]


def process_folder(
    images: Location | Iterable[Location],
    output: Location,
    *,
    boxes: Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[JobOptions],
) -> list[Outcome]:
    """Write each picture's cut-out, matte or trimap under `output`, unless it is up to date there.

    A picture that fails is an `Outcome`, not an exception. The outcomes come in the pictures' order.

    Args:
        images: a folder, or several files.
        output: the folder to write into.
        boxes: a CSV file that gives each picture its own box: image,x0,y0,x1,y1.
        overwrite: replace outputs that were retouched, and other files that have an output's name.
        jobs: pictures at a time. By default, as many as the cores and the memory allow.
        threads: threads for each picture.
        scheduler: the address of a `dask.distributed` scheduler whose workers share the storage.
        progress: called with each outcome as it arrives, and the number of pictures.
        options: `product` (cutout, alpha or trimap), the arguments of `cutout`, and the command's output options,
            such as `background`, `format` and `depth`. A guide is a folder whose files pair with the pictures by
            stem, or one file for all.

    Example:
        >>> outcomes = mattekit.process_folder(["photo.png"], "cutouts", mask="mask.png", format="webp")
        >>> [(outcome.output.name, outcome.status) for outcome in outcomes]
        [('photo.webp', 'done')]
    """
    batch = Batch(
        [Path(images)] if isinstance(images, str | os.PathLike) else list(map(Path, images)),
        Path(output),
        options,
        boxes=None if boxes is None else Path(boxes),
        overwrite=overwrite,
        jobs=jobs,
        threads=threads,
        scheduler=scheduler,
    )
    outcomes = {}
    with closing(batch.run()) as arriving:
        for outcome in arriving:
            outcomes[outcome.image] = outcome
            if progress:
                progress(outcome, len(batch.items))
    return [outcomes[item.image] for item in batch.items]
