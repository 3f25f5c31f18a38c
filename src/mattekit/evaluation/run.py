"""Go through a data set once, scoring every method's matte of each picture."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from mattekit import io, metrics
from mattekit.datasets import Dataset, Example
from mattekit.datasets.examples import Region
from mattekit.datasets.folders import find_all
from mattekit.errors import InputError, OptionError
from mattekit.evaluation.panels import draw_panels, panel_side
from mattekit.evaluation.results import Evaluation, Result, ScoredPicture
from mattekit.evaluation.timing import timed_matte, warm_up
from mattekit.methods import resolve
from mattekit.methods.base import Method
from mattekit.metrics.comparison import check_size
from mattekit.types import Alpha


def evaluate(
    dataset: Dataset,
    methods: Mapping[str, str | Method] | None = None,
    predictions: Mapping[str, str | os.PathLike[str]] | None = None,
    *,
    region: Region | None = None,
    illustrated: bool = False,
    progress: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Score every picture, or raise an error that names the first that cannot be.

    Args:
        dataset: from `mattekit.datasets.open_dataset`.
        methods: our methods, by the names that they take in the results.
        predictions: folders of finished mattes, likewise. Files are paired with pictures by stem.
        region: the pixels to score; by default, as the set's published tables do.
        illustrated: keep the small pictures that `render_report` shows.
        progress: called after each picture.
    """
    ours = {name: resolve(method) for name, method in (methods or {}).items()}
    stems = [example.name for example in dataset]
    theirs = {name: find_all(Path(folder), stems) for name, folder in (predictions or {}).items()}
    region = region or dataset.region
    _check_request([*ours, *theirs], region)
    for method in ours.values():
        warm_up(method)
    side = panel_side(len(dataset)) if illustrated else None
    pictures = []
    for index, example in enumerate(dataset):
        files = {name: paths[index] for name, paths in theirs.items()}
        pictures.append(_score_picture(example, ours, files, region, side))
        progress()
    return Evaluation(dataset, region, pictures)


def _check_request(names: Sequence[str], region: str) -> None:
    if not names or len(set(names)) < len(names):
        raise OptionError("give at least one method or folder of predictions, each under a name of its own")
    if region not in ("unknown", "whole"):
        raise OptionError(f"the region must be unknown or whole, not {region!r}")


def _score_picture(
    example: Example, methods: dict[str, Method], files: dict[str, Path], region: Region, side: int | None
) -> ScoredPicture:
    scene = example.load() if methods or side else None
    truth, trimap = (scene.alpha, scene.trimap) if scene else example.load_truth()
    results: dict[str, Result] = {}
    mattes: dict[str, Alpha] = {}

    def add(name: str, alpha: Alpha, seconds: float | None) -> None:
        with _naming(example.trimap or example.alpha):
            results[name] = Result(
                metrics.score(alpha, truth, trimap if region == "unknown" else None), seconds
            )
        if side:
            mattes[name] = alpha

    for name, method in methods.items():
        assert scene
        with _naming(example.image or example.name):
            alpha, seconds = timed_matte(method, scene.colours, trimap)
        add(name, alpha, seconds)
    for name, path in files.items():
        alpha = io.read_matte(path)
        check_size(alpha, path, truth, example.alpha)
        add(name, alpha, None)
    return ScoredPicture(example, results, draw_panels(scene, mattes, side) if scene and side else None)


@contextmanager
def _naming(source: Path | str) -> Iterator[None]:
    """Say which picture is meant in an error about arrays."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: ", error.message) from error
