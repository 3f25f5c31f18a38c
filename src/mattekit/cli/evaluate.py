"""`evaluate`: score methods, or other tools' mattes, over a data set."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from mattekit.cli.messages import one_line
from mattekit.errors import OptionError
from mattekit.methods import METHODS, resolve
from mattekit.methods.base import Method

if TYPE_CHECKING:
    from mattekit.evaluation import Evaluation


def evaluate(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="The data set's folder.")],
    method: Annotated[
        list[str] | None,
        Option(metavar="M", help=f"One of {', '.join(METHODS)}. May be repeated. The default is auto."),
    ] = None,
    predictions: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Finished mattes, paired by stem. May be repeated.")
    ] = None,
    guide: Annotated[
        Literal["trimap", "mask", "scribbles", "box", "point", "none"],
        Option(help="What the methods are given. A box or a point comes from the true matte."),
    ] = "trimap",
    guides: Annotated[
        Path | None,
        Option(metavar="DIR", help="The masks or scribbles. By default, mask/ or scribbles/ in DATASET."),
    ] = None,
    edge: Annotated[Literal["auto", "hard", "soft"], Option(help="As for cutout.")] = "auto",
    trimap_set: Annotated[
        str | None, Option(metavar="NAME", help="For alphamatting.com. By default, the first.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="B,U,F", help="The trimaps' background, unknown and foreground: 0,1,2.")
    ] = None,
    backgrounds: Annotated[
        Path | None, Option(metavar="DIR", help="PASCAL VOC, for composited sets. By default, in DATASET.")
    ] = None,
    region: Annotated[
        Literal["unknown", "whole"] | None,
        Option(
            help="The pixels to score. By default unknown, but whole for Distinctions-646 and for other guides."
        ),
    ] = None,
    json: Annotated[Path | None, Option(metavar="F", help="Write every figure as JSON.")] = None,
    report: Annotated[Path | None, Option(metavar="F.html", help="Write a page with the pictures.")] = None,
    solver: Annotated[Literal["multigrid", "nesterov"] | None, Option(help="For the patch methods.")] = None,
    weights: Annotated[Path | None, Option(metavar="FILE", help="A model from `mattekit export`.")] = None,
    device: Annotated[Literal["cpu", "cuda"] | None, Option(help="Where the network runs.")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="By default, every core.")] = None,
) -> None:
    """Score mattes against a data set's true ones: SAD, MSE, gradient and connectivity.

    DATASET holds image/, alpha/ and trimap/, or is one of alphamatting.com, Composition-1k, Distinctions-646,
    Transparent-460 and AIM-500 as distributed.
    """
    methods = _methods(
        method or ([] if predictions else ["auto"]), solver=solver, weights=weights, device=device
    )
    folders = _named_folders(predictions or [], taken=list(methods))
    if json and report and os.path.realpath(json) == os.path.realpath(report):
        raise OptionError(f"--json and --report are both {json}: give each its own file")

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from mattekit import evaluation
    from mattekit.datasets import open_dataset
    from mattekit.datasets.folders import by_stem
    from mattekit.evaluation.run import guide_files
    from mattekit.io.atomic import check_output, write_bytes
    from mattekit.runtime.threads import set_threads

    set_threads(threads)
    unused = region != "unknown" and (guide != "trimap" or (region == "whole" and not methods))
    examples = open_dataset(
        dataset, trimap_set, backgrounds=backgrounds, labels=labels, needs_trimaps=not unused
    )
    mattes = [path for folder in folders.values() for path in by_stem(folder).values()]
    mattes += guide_files(examples, guide, guides) if methods else []
    for output in filter(None, (json, report)):
        check_output(output, [*examples.files, *mattes, *filter(None, [weights])])

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Scoring", total=len(examples))
        found = evaluation.evaluate(
            examples,
            methods,
            folders,
            guide=guide,
            guides=guides,
            edge=edge,
            region=region,
            illustrated=bool(report),
            progress=lambda: bar.advance(task),
        )
    if json:
        write_bytes(json, found.to_json().encode())
    if report:
        write_bytes(report, evaluation.render_report(found).encode(errors="backslashreplace"))
    _print_table(found)


def _methods(names: list[str], **options: Any) -> dict[str, Method]:
    """Each option goes to those of the methods that take it, and one of them must."""
    methods = {name: resolve(name) for name in names}
    for option, value in options.items():
        if value is None:
            continue
        if not methods:
            raise OptionError(f"--{option} does nothing to finished mattes: add --method, or leave it out")
        takers = [name for name, method in methods.items() if hasattr(method, option)]
        for name in takers or names:  # if none takes it, `resolve` says which methods would
            methods[name] = resolve(methods[name], **{option: value})
    return methods


def _named_folders(folders: list[Path], taken: list[str]) -> dict[str, Path]:
    """Each folder under its own name, or under its path where that name is not enough."""
    names = [Path(os.path.abspath(folder)).name for folder in folders]  # noqa: PTH100 (a link keeps its name)
    uses = Counter([*names, *taken])
    return {name if uses[name] == 1 else f"{path}/": path for name, path in zip(names, folders, strict=True)}


def _print_table(found: Evaluation) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    figures = (Column(heading, justify="right") for heading in found.headings)
    table = Table("Method", *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for summary in found.summaries():
        table.add_row(
            f"  {summary.transparency}" if summary.transparency else one_line(summary.method), *summary.cells
        )
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)  # never cut a figure short
    console.print(one_line(found.title))
    console.print(table)
