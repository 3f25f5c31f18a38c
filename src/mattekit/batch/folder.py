"""The Python function for whole folders."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Unpack

from mattekit.batch.run import Batch, Outcome
from mattekit.job import Job, JobOptions

Location = str | os.PathLike[str]
Progress = Callable[[Outcome, int], None]


def process_folder(
    images: Location,
    output: Location,
    *,
    jobs: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[JobOptions],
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
    batch = Batch(
        Path(images), Path(output), Job.of(**options), jobs=jobs, threads=threads, scheduler=scheduler
    )
    outcomes = {}
    with closing(batch.run()) as arriving:
        for outcome in arriving:
            outcomes[outcome.image] = outcome
            if progress:
                progress(outcome, len(batch.items))
    return [outcomes[item.image] for item in batch.items]
