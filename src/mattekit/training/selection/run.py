"""One run of training for the finder or the edge network, from its folders to its ONNX file."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import cv2
import torch

from mattekit.models.table import EDGES, FINDER
from mattekit.training.config import RunConfig
from mattekit.training.generator.photos import Photos
from mattekit.training.machine import open_machine
from mattekit.training.selection import files
from mattekit.training.selection.crops import Crops
from mattekit.training.selection.fitting import fit
from mattekit.training.selection.labelled import read_labelled
from mattekit.training.selection.lessons import EdgeLessons, FinderLessons, Lessons, encode_views
from mattekit.training.selection.networks import EdgeNetwork, Finder
from mattekit.training.selection.views import Views

_RATES = {"finder": 1.5e-3, "edges": 3e-3}


def train(
    which: Literal["finder", "edges"],
    run: Path,
    *,
    labelled: Path,
    photos: Path,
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
    items = read_labelled(labelled)
    run.mkdir(parents=True, exist_ok=True)
    with open_machine(RunConfig(workers=0), device, threads) as machine:
        lessons: Lessons
        if finds:
            report(f"encoding {views} views, or those that are not in {run} yet")
            encoded = encode_views(Views(items, Photos(photos), seed), views, run / f"views-{seed}")
            del items  # the photographs are not needed again, and the features need their room
            lessons = FinderLessons(encoded, machine.device, seed)
        else:
            lessons = EdgeLessons(Crops(items, photos, seed), machine.device)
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
