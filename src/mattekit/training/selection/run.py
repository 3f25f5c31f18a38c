"""One run of training for the finder or the edge network, from its folders to its ONNX file."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import torch

from mattekit.errors import needs_extra
from mattekit.models.hub import fetch
from mattekit.models.table import DINOV2, EDGES, FINDER, SAM
from mattekit.runtime.threads import available_cores
from mattekit.training.config import RunConfig
from mattekit.training.generator.photos import Photos
from mattekit.training.machine import open_machine
from mattekit.training.rendering.files import list_renders
from mattekit.training.selection import files
from mattekit.training.selection.crops import Crops
from mattekit.training.selection.fitting import fit
from mattekit.training.selection.labelled import read_labelled
from mattekit.training.selection.lessons import (
    EdgeLessons,
    FinderLessons,
    FreshFinderLessons,
    Lessons,
    encode_views,
)
from mattekit.training.selection.networks import EdgeNetwork, Finder
from mattekit.training.selection.views import Views

_RATES = {"finder": 1.5e-3, "edges": 3e-3}
_MOST_WORKERS = 5  # each holds all the photographs


def train(
    which: Literal["finder", "edges"],
    run: Path,
    *,
    labelled: Path,
    photos: Path,
    rendered: Path | None = None,
    minutes: float,
    views: int,
    start: str | None,
    seed: int,
    device: str,
    threads: int | None,
    report: Callable[[str], object],
) -> Path:
    """Returns the exported file. `start` is "shipped", a checkpoint or an exported file."""
    finds = which == "finder"
    torch.manual_seed(seed)
    cv2.setNumThreads(0)
    network = Finder() if finds else EdgeNetwork()
    if start is not None:
        files.start_from(network, (FINDER if finds else EDGES).path if start == "shipped" else Path(start))
    read_labelled(labelled)  # a wrong folder is named before anything slow
    open_views = partial(_views, labelled, photos, list_renders(rendered)[1] if rendered else [], seed)
    run.mkdir(parents=True, exist_ok=True)
    with open_machine(RunConfig(workers=0), device, threads) as machine, ExitStack() as stack:
        lessons: Lessons
        if not finds:
            lessons = EdgeLessons(Crops(read_labelled(labelled), photos, seed), machine.device)
        elif machine.device.type == "cuda":
            with needs_extra("train", "training the finder on a GPU"):
                from mattekit.training.selection.encoders import Encoders
            machine = replace(machine, workers=min(available_cores(), _MOST_WORKERS))
            lessons = FreshFinderLessons(open_views, Encoders(fetch(DINOV2), fetch(SAM)), views, machine)
            stack.callback(lessons.pool.close)
        else:
            report(f"encoding {views} views, or those that are not in {run} yet")
            lessons = FinderLessons(
                encode_views(open_views(), views, run / f"views-{seed}"), machine.device, seed
            )
        checkpoint = run / f"{which}.safetensors"
        fit(
            network,
            lessons,
            machine,
            minutes=minutes,
            rate=_RATES[which],
            checkpoint=checkpoint,
            report=report,
        )
    (files.export_finder if finds else files.export_edges)(network, exported := run / f"{which}.onnx")
    return exported


def _views(labelled: Path, photos: Path, renders: list[Path], seed: int) -> Views:
    return Views(read_labelled(labelled), Photos(photos), seed, renders)
