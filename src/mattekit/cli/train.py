"""`mattekit train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from mattekit.errors import OptionError, needs_extra


def train(
    run: Annotated[Path, Argument(help="The folder for checkpoints and curves.")],
    photos: Annotated[Path, Option(metavar="DIR", help="Photographs for backgrounds and textures.")],
    preset: Annotated[Literal["compact", "paper"], Option(help="The network and its recipe.")] = "compact",
    data: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Your own foregrounds and mattes. May be repeated.")
    ] = None,
    pulled: Annotated[Path | None, Option(metavar="DIR", help="What mattekit pull wrote.")] = None,
    rendered: Annotated[Path | None, Option(metavar="DIR", help="What mattekit render wrote.")] = None,
    validate: Annotated[
        list[str] | None,
        Option(metavar="DIR[:TRIMAP_SET]", help="A set to score. May be repeated; all pick the best."),
    ] = None,
    config: Annotated[Path | None, Option(metavar="F.toml", help="Changes to the preset.")] = None,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="WEIGHTS",
            help="Start from 'shipped', 'shipped-sheer', 'shipped-plate', 'imagenet', a model or a run.",
        ),
    ] = None,
    steps: Annotated[int | None, Option(min=1, metavar="N", help="The length of the whole run.")] = None,
    minutes: Annotated[
        float | None,
        Option(min=0, metavar="M", help="A time budget for the whole run; the schedule fits it."),
    ] = None,
    pause_after: Annotated[
        float | None, Option(min=0, metavar="M", help="Save and stop after this many minutes.")
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="S", help="Sets the first weights and the data.")
    ] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")] = "auto",
    threads: Annotated[int | None, Option(min=1, metavar="N", help="Threads for each process.")] = None,
    workers: Annotated[
        int | None, Option(min=0, metavar="N", help="Processes that make data for each.")
    ] = None,
) -> None:
    """Train TransMatting. The same command again resumes the run."""
    with needs_extra("train", "training"):
        from mattekit.training import loop
        from mattekit.training.config import PRESETS, changed, read_changes

    settings = PRESETS[preset]
    if config is not None:
        settings = changed(settings, read_changes(config), config)
        if config.resolve() == (run / loop.SETTINGS).resolve():
            raise OptionError(f"the run writes {config}: copy it to another name, and give that")
    options: dict[str, dict[str, float | None]] = {
        "schedule": {"steps": steps, "minutes": minutes},
        "run": {"seed": seed, "workers": workers},
    }
    given = {
        table: {key: value for key, value in values.items() if value is not None}
        for table, values in options.items()
    }
    loop.train(
        run,
        changed(settings, given),
        photos=photos,
        data=data or (),
        pulled=pulled,
        rendered=rendered,
        validate=validate or (),
        start=start,
        device=device,
        threads=threads,
        pause_after=pause_after,
    )
