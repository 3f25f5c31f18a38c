"""Go through a data set once, scoring every method's matte of each picture."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mattekit import io, metrics
from mattekit.datasets import Dataset, Example
from mattekit.datasets.examples import ScoredRegion
from mattekit.datasets.folders import find_all
from mattekit.errors import InputError, OptionError
from mattekit.evaluation.guiding import FROM_FILES, GUIDES, GuideName
from mattekit.evaluation.panels import draw_panels, panel_side
from mattekit.evaluation.results import Evaluation, Result, ScoredPicture, Whole
from mattekit.evaluation.timing import timed_matte, warm_up
from mattekit.guides.base import Edge
from mattekit.io.stems import MASK_TAGS, tags_for
from mattekit.job import Job
from mattekit.messages import Keyword
from mattekit.methods import resolve
from mattekit.methods.base import Method
from mattekit.metrics.comparison import check_size
from mattekit.notices import doubt_among, notify
from mattekit.types import Alpha, Trimap


def evaluate(
    dataset: Dataset,
    methods: Mapping[str, str | Method] | None = None,
    predictions: Mapping[str, str | os.PathLike[str]] | None = None,
    *,
    guide: GuideName = "trimap",
    guides: str | os.PathLike[str] | None = None,
    edge: Edge = "auto",
    region: ScoredRegion | None = None,
    illustrated: bool = False,
    progress: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Score every picture, or raise an error that names the first that cannot be.

    Args:
        dataset: from `mattekit.datasets.open_dataset`.
        methods: our methods, by the names that they take in the results.
        predictions: folders of finished mattes, likewise. Files are paired with pictures by stem.
        guide: what the methods are given: the set's trimap, a mask or scribbles from a folder, the true matte's
            box or innermost point, or none.
        guides: that folder; by default `mask/` or `scribbles/` in the data set.
        edge: as for `mattekit.cutout`.
        region: the pixels to score; by default as the set's published tables do, or all without its trimaps.
        illustrated: keep the small pictures that `render_report` shows.
        progress: called after each picture.
    """
    ours = {name: resolve(method) for name, method in (methods or {}).items()}
    stems = [example.name for example in dataset]
    theirs = {name: find_all(Path(folder), stems, MASK_TAGS) for name, folder in (predictions or {}).items()}
    region = region or (dataset.region if guide == "trimap" else "whole")
    _check_request([*ours, *theirs], region, guide)
    given = guide_files(dataset, guide, guides) if ours else []
    for method in ours.values():
        warm_up(method)
    side = panel_side(len(dataset)) if illustrated else None
    pictures = []
    for index, example in enumerate(dataset):
        files = {name: paths[index] for name, paths in theirs.items()}
        truth, trimap = example.load_truth()
        with _naming(example.alpha):
            options = GUIDES[guide](truth, trimap, given[index] if given else None) if ours else {}
        jobs = {name: Job.of(method=method, edge=edge, **options) for name, method in ours.items()}
        scored = trimap if region == "unknown" else None
        pictures.append(_score_picture(example, truth, scored, jobs, files, side))
        progress()
    return Evaluation(dataset, region, pictures, guide, edge)


def guide_files(dataset: Dataset, guide: GuideName, folder: str | os.PathLike[str] | None) -> list[Path]:
    """Each picture's mask or scribbles, if those are the guide."""
    if guide not in FROM_FILES:
        if folder is not None:
            raise OptionError(
                Keyword("guides"), " holds masks or scribbles: say which with ", Keyword("guide")
            )
        return []
    stems = [example.name for example in dataset]
    return find_all(Path(folder or dataset.root / guide), stems, tags_for(guide))


def _check_request(names: Sequence[str], region: str, guide: str) -> None:
    if guide not in GUIDES:
        raise OptionError(f"the guide must be one of {', '.join(GUIDES)}, not {guide!r}")
    if not names or len(set(names)) < len(names):
        raise OptionError("give at least one method or folder of predictions, each under a name of its own")
    if region not in ("unknown", "whole"):
        raise OptionError(f"the region must be unknown or whole, not {region!r}")


def _score_picture(
    example: Example,
    truth: Alpha,
    trimap: Trimap | None,
    jobs: dict[str, Job],
    files: dict[str, Path],
    side: int | None,
) -> ScoredPicture:
    """Without a trimap, the whole picture is scored."""
    picture = example.load_picture(truth) if jobs else None
    results: dict[str, Result] = {}
    mattes: dict[str, Alpha] = {}

    def add(name: str, alpha: Alpha, seconds: float | None = None, doubt: str | None = None) -> None:
        with _naming(example.trimap or example.alpha):
            scores = metrics.score(alpha, truth, trimap)
        whole = (
            None
            if trimap is not None
            else Whole(1000 * scores.sad / truth.size, _overlap(alpha, truth), doubt)
        )
        results[name] = Result(scores, seconds, whole)
        if side:
            mattes[name] = alpha

    for name, job in jobs.items():
        assert picture
        with _naming(example.image or example.name):
            alpha, seconds, notices = timed_matte(job, picture)
        for notice in notices:
            notify(f"{example.name}: ", notice, kind=type(notice))
        add(name, alpha, seconds, doubt_among(notices))
    for name, path in files.items():
        alpha = io.read_matte(path)
        check_size(alpha, path, truth, example.alpha)
        add(name, alpha)
    return ScoredPicture(example, results, draw_panels(example.load(), mattes, side) if side else None)


def _overlap(alpha: Alpha, truth: Alpha) -> float:
    """The intersection over the union of the pixels that are more than half opaque."""
    found, wanted = alpha > 0.5, truth > 0.5
    union = np.count_nonzero(found | wanted)
    return float(np.count_nonzero(found & wanted) / union) if union else 1.0


@contextmanager
def _naming(source: Path | str) -> Iterator[None]:
    """Say which picture is meant in an error about arrays."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: ", error.message) from error
