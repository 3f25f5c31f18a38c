"""One run of training for the finder or the edge network, from its folders to its ONNX file."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import torch
from torch import nn

from mattekit.errors import needs_extra
from mattekit.models.hub import fetch
from mattekit.models.table import DINOV2, EDGES, FINDER, GLASS, SAM, Shipped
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
    GlassLessons,
    Lessons,
    encode_views,
)
from mattekit.training.selection.networks import EdgeNetwork, Finder, GlassNetwork
from mattekit.training.selection.views import Views

_KINDS: dict[str, tuple[Callable[[], nn.Module], Shipped, float, Callable[[nn.Module, Path], None]]] = {
    "finder": (Finder, FINDER, 1e-3, files.export_finder),
    "edges": (EdgeNetwork, EDGES, 3e-3, files.export_edges),
    "glass": (GlassNetwork, GLASS, 2e-3, files.export_glass),
}
"""Each network, its shipped file, its rate, and what exports it."""
_GLASS_REPEATS = 4
_MOST_WORKERS = 5  # each holds all the photographs


def train(
    which: Literal["finder", "edges", "glass"],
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
    make, shipped, rate, export = _KINDS[which]
    torch.manual_seed(seed)
    cv2.setNumThreads(0)
    network = make()
    if start is not None:
        files.start_from(network, shipped.path if start == "shipped" else Path(start))
    read_labelled(labelled)  # a wrong folder is named before anything slow
    open_views = partial(_views, labelled, photos, list_renders(rendered)[1] if rendered else [], seed)
    run.mkdir(parents=True, exist_ok=True)
    with open_machine(RunConfig(workers=0), device, threads) as machine, ExitStack() as stack:
        lessons: Lessons
        if on_gpu := machine.device.type == "cuda":
            machine = replace(machine, workers=min(available_cores(), _MOST_WORKERS))
        if which == "edges":
            lessons = EdgeLessons(Crops(read_labelled(labelled), photos, seed), machine.device)
        elif which == "glass":
            lessons = GlassLessons(partial(open_views, _GLASS_REPEATS), views, machine, 64 if on_gpu else 8)
            stack.callback(lessons.pool.close)
        elif on_gpu:
            with needs_extra("train", "training the finder on a GPU"):
                from mattekit.training.selection.encoders import Encoders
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
            rate=rate,
            checkpoint=checkpoint,
            report=report,
        )
    export(network, exported := run / f"{which}.onnx")
    return exported


def _views(labelled: Path, photos: Path, renders: list[Path], seed: int, repeats: int = 2) -> Views:
    """Few photographs show anything see-through, so each of those comes `repeats` times as often."""
    items = read_labelled(labelled)
    items += [item for item in items if item.clear is not None] * (repeats - 1)
    return Views(items, Photos(photos), seed, renders)
