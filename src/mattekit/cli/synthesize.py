"""`synthesize`: write generated scenes as a data set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mattekit.errors import OptionError, needs_extra


def synthesize(
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for the set; made if missing.")],
    photos: Annotated[Path, Option(metavar="DIR", help="Photographs for backgrounds and textures.")],
    count: Annotated[int, Option(metavar="N", help="How many scenes.")],
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same scenes.")] = 0,
    size: Annotated[int, Option(metavar="PIXELS", help="The side of each scene, from 64 to 1024.")] = 512,
    threads: Annotated[int | None, Option(metavar="N", help="By default, every core.")] = None,
) -> None:
    """Make pictures of hair, fur, foliage, nets, glass and smoke, with exact mattes.

    Writes image/, alpha/, trimap/, foreground/ and background/, which `evaluate` and `train --data` read.
    """
    if count < 1:
        raise OptionError(f"--count must be at least 1, not {count}")

    from rich.console import Console
    from rich.progress import Progress

    from mattekit.runtime.threads import set_threads

    with needs_extra("train", "synthesize"):
        from mattekit.training.generator import Generator
        from mattekit.training.generator.writing import write_scenes

    set_threads(threads)
    generator = Generator(photos, seed)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Drawing", total=count)
        write_scenes(generator, out, count, size, lambda: bar.advance(task))
