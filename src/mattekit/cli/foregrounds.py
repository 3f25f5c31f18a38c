"""`mattekit pull` and `mattekit render`: foregrounds to train on."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mattekit.errors import InputError, needs_extra

_Output = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder for them; made if missing.")
]


def pull(
    photos: Annotated[list[Path], Argument(help="Photographs of solid subjects, or folders of them.")],
    output: _Output,
    masks: Annotated[
        Path | None, Option(metavar="DIR", help="A mask for each, by name. By default the subject is found.")
    ] = None,
) -> None:
    """Pull foregrounds from photographs, for train --pulled. The same command again resumes."""
    from rich.progress import track

    with needs_extra("train", "pulling foregrounds"):
        from mattekit.training.real.pulling import plan, write_pulled

    planned, refused = plan(photos, masks, output), 0
    for picture, mask in track(planned, "pulling"):
        try:
            write_pulled(picture, mask, output)
        except InputError as error:  # one picture with no subject should not stop a thousand
            refused += 1
            logging.getLogger("mattekit").warning(f"left out {picture.name}: {error}")
    if refused == len(planned):
        raise InputError("no foreground could be pulled")


def render(
    output: _Output,
    photos: Annotated[Path, Option(metavar="DIR", help="Photographs for rooms and labels.")],
    count: Annotated[int, Option(min=1, metavar="N", help="How many objects.")] = 850,
    seed: Annotated[int, Option(min=0, metavar="S", help="The same seed gives the same objects.")] = 0,
    size: Annotated[int, Option(min=32, max=2048, metavar="PIXELS", help="About the longer side.")] = 448,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")] = None,
) -> None:
    """Ray-trace glass, wirework and hair, for train --rendered. The same command again resumes."""
    from concurrent.futures import ProcessPoolExecutor
    from functools import partial
    from multiprocessing import get_context

    from rich.progress import track

    from mattekit.io.atomic import writing
    from mattekit.runtime.threads import available_cores

    with needs_extra("render", "rendering"):
        from mattekit.training.generator.photos import Photos
        from mattekit.training.rendering.objects import write_object

    rooms = Photos(photos)
    with writing(output):
        output.mkdir(parents=True, exist_ok=True)
    # Embree's wrapper holds the GIL, and libvips does not survive a fork.
    with ProcessPoolExecutor(min(workers or available_cores(), count), get_context("spawn")) as pool:
        done = pool.map(partial(write_object, rooms, seed, size=size, folder=output), range(count))
        for _ in track(done, "rendering", count):
            pass
