"""`mattekit label` and `mattekit train-guide`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from mattekit.errors import needs_extra


def label(
    labels: Annotated[Path, Argument(help="Prompts for SAM, a line of JSON for each picture.")],
    photos: Annotated[list[Path], Option(metavar="DIR", help="Where the pictures are. May be repeated.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for pictures and mattes.")
    ],
) -> None:
    """Turn prompts into mattes to train on. The same command again resumes."""
    from rich.progress import track

    with needs_extra("train", "labelling"):
        from mattekit.training.selection.labels import find_pictures, read_labels, write_matte

    chosen = read_labels(labels)
    pictures = find_pictures(chosen, photos)
    for one in track(chosen, "labelling"):
        write_matte(one, pictures[one.picture], output)


def train_guide(
    network: Annotated[
        Literal["finder", "edges", "solids"],
        Argument(help="It finds the subject, its trimap or its solid parts."),
    ],
    run: Annotated[Path, Argument(help="The folder for the checkpoint and the ONNX file.")],
    labelled: Annotated[Path, Option(metavar="DIR", help="What mattekit label wrote.")],
    photos: Annotated[Path, Option(metavar="DIR", help="Photographs for backgrounds and textures.")],
    rendered: Annotated[Path | None, Option(metavar="DIR", help="What mattekit render wrote.")] = None,
    minutes: Annotated[float, Option(min=0.001, metavar="M", help="The time to learn for.")] = 30,
    views: Annotated[int, Option(min=1, metavar="N", help="Pictures to encode, up to 2.3 MB each.")] = 3500,
    start: Annotated[
        str | None, Option("--from", metavar="WEIGHTS", help="Start from 'shipped', or a run's file.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="S", help="Sets the first weights and the data.")] = 0,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")] = "auto",
    threads: Annotated[int | None, Option(min=1, metavar="N", help="By default, every core.")] = None,
) -> None:
    """Train one of the networks that select the subject."""
    with needs_extra("train", "training"):
        from mattekit.training.selection.run import train

    def report(line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    exported = train(
        network, run, labelled=labelled, photos=photos, rendered=rendered, minutes=minutes, views=views,
        start=start, seed=seed, device=device, threads=threads, report=report,
    )  # fmt: skip
    report(f"wrote {exported}")
