"""One run of training for one of the guides' networks, from its folders to its ONNX file."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import torch

from mattekit.errors import OptionError, needs_extra
from mattekit.models.hub import fetch
from mattekit.models.table import DINOV2, EDGES, FINDER, SAM, SOLIDS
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
    EncodedLessons,
    FreshFinderLessons,
    Lessons,
    encode_views,
    finder_loss,
    for_finder,
    solids_loss,
)
from mattekit.training.selection.networks import EdgeNetwork, Finder, SolidsNetwork
from mattekit.training.selection.solid_views import SolidViews
from mattekit.training.selection.views import Views

_NETWORKS = {  # each with its shipped weights, its rate and its exporter
    "finder": (Finder, FINDER, 1.5e-3, files.export_finder),
    "edges": (EdgeNetwork, EDGES, 3e-3, files.export_edges),
    "solids": (SolidsNetwork, SOLIDS, 4e-3, files.export_solids),
}
_MOST_WORKERS = 5  # each holds all the photographs


def train(
    which: Literal["finder", "edges", "solids"],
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
    if which == "solids" and rendered is None:
        raise OptionError("solids learns from rendered glass: give --rendered")
    make, shipped, rate, export = _NETWORKS[which]
    torch.manual_seed(seed)
    cv2.setNumThreads(0)
    network = make()
    if start is not None:
        files.start_from(network, shipped.path if start == "shipped" else Path(start))
    items = read_labelled(labelled)  # a wrong folder is named before anything slow
    open_views = partial(_views, labelled, photos, list_renders(rendered)[1] if rendered else [], seed)
    run.mkdir(parents=True, exist_ok=True)
    with open_machine(RunConfig(workers=0), device, threads) as machine, ExitStack() as stack:
        lessons: Lessons
        if which == "edges":
            lessons = EdgeLessons(Crops(items, photos, seed), machine.device)
        elif which == "finder" and machine.device.type == "cuda":
            with needs_extra("train", "training the finder on a GPU"):
                from mattekit.training.selection.encoders import Encoders
            machine = replace(machine, workers=min(available_cores(), _MOST_WORKERS))
            lessons = FreshFinderLessons(open_views, Encoders(fetch(DINOV2), fetch(SAM)), views, machine)
            stack.callback(lessons.pool.close)
        else:
            report(f"encoding {views} views, or those that are not in {run} yet")
            if which == "solids" and rendered:
                encode = SolidViews(items, photos, rendered, seed).encoded
                encoded = encode_views(encode, views, run / f"solid-views-{seed}")
                lessons = EncodedLessons(encoded, solids_loss, machine.device, seed, 16)
            else:
                encoded = encode_views(partial(for_finder, open_views()), views, run / f"views-{seed}")
                lessons = EncodedLessons(encoded, finder_loss, machine.device, seed, 6)
        checkpoint = run / f"{which}.safetensors"
        fit(
            network,
            lessons,
            machine,
            minutes=minutes,
            rate=rate,
            checkpoint=checkpoint,
            report=report,
        )
    export(network, exported := run / f"{which}.onnx")
    return exported


def _views(labelled: Path, photos: Path, renders: list[Path], seed: int) -> Views:
    return Views(read_labelled(labelled), Photos(photos), seed, renders)
