"""What each network learns from, and what it is scored on."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol, TypeAlias

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mattekit.guides.features import features
from mattekit.io.atomic import write_bytes
from mattekit.runtime.threads import parallel_map
from mattekit.training.machine import Machine
from mattekit.training.pool import Examples, Maker, Pool
from mattekit.training.selection.crops import Crops
from mattekit.training.selection.staging import floats
from mattekit.training.selection.views import View, Views
from mattekit.types import Floats

FEATURES = ("tokens", "fine", "middle", "coarse")
_MIXED = 0.04  # alpha this far from 0 and 1 must be left unknown
_DROPPED = 0.1  # of the coarse features' channels, so that few pictures are not learnt by heart


class Lessons(Protocol):
    def loss(self, network: nn.Module, step: int) -> Tensor:
        """The loss on one batch."""


Encoded: TypeAlias = tuple[dict[str, Floats], dict[str, np.ndarray]]
"""A view's features, and what it should be answered with."""


def encode_views(encode: Callable[[int], Encoded], count: int, folder: Path) -> list[Path]:
    """On a CPU the encoders are slow, so each view's features are kept, in eight bits."""

    def kept(index: int) -> Path:
        path = folder / f"{index}.npz"
        if not path.exists():
            found, arrays = encode(index)
            for name, values in found.items():
                step = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0).clip(1e-6) / 127
                arrays |= {name: np.rint(values / step).astype(np.int8), f"{name}_step": step}
            np.savez(contents := io.BytesIO(), allow_pickle=False, **arrays)
            write_bytes(path, contents.getvalue())
        return path

    folder.mkdir(parents=True, exist_ok=True)
    return parallel_map(kept, range(count))


def for_finder(views: Views, index: int) -> Encoded:
    view = views.view(index)
    return features(floats(view.picture)), _truth(view)


def _truth(view: View) -> dict[str, np.ndarray]:
    def stored(plane: np.ndarray, side: int) -> np.ndarray:
        return cv2.convertScaleAbs(cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA), alpha=255)

    return {
        "alpha": stored(view.alpha, 256),
        "clear": stored(0 * view.alpha if view.clear is None else view.clear, 64),
        "clear_known": np.array(view.clear is not None),
        "rough": np.array(view.rough),
    }


class EncodedLessons:
    """From views that were encoded beforehand."""

    def __init__(
        self,
        files: Sequence[Path],
        loss: Callable[[nn.Module, Examples], Tensor],
        device: torch.device,
        seed: int,
        batch: int,
    ) -> None:
        self._views = [
            {name: torch.from_numpy(array) for name, array in np.load(path).items()} for path in files
        ]
        self._loss, self._device, self._seed, self._batch = loss, device, seed, batch

    def loss(self, network: nn.Module, step: int) -> Tensor:
        epoch, place = divmod(step, max(len(self._views) // self._batch, 1))
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._views))
        views = [self._views[index] for index in order[place * self._batch :][: self._batch]]
        batch = {name: torch.stack([view[name] for view in views]).to(self._device) for name in views[0]}
        dtype = torch.bfloat16 if torch.is_autocast_enabled(self._device.type) else torch.float32
        for name in [name for name in batch if f"{name}_step" in batch]:
            batch[name] = (
                batch[name].to(dtype).mul_(_by_channel(batch[f"{name}_step"].to(dtype), batch[name]))
            )
        return self._loss(network, batch)


class FreshFinderLessons:
    """From a pool of views that a GPU encodes as they arrive."""

    def __init__(
        self,
        open_views: Callable[[], Views],
        encoders: nn.Module,
        size: int,
        machine: Machine,
        batch: int = 32,
    ) -> None:
        def encoded(parcel: Examples) -> Examples:
            with machine.autocast():
                found = encoders(parcel.pop("picture"))
            return parcel | {name: values.to(machine.precision) for name, values in found.items()}

        encoders.to(machine.device).eval()
        self.pool = Pool(partial(_view_maker, open_views), size, machine, parcel=batch // 2, prepare=encoded)
        self._batch = batch

    def loss(self, network: nn.Module, step: int) -> Tensor:
        places = self.pool.draw(self._batch)
        return finder_loss(network, {name: part[places] for name, part in self.pool.examples.items()})


def _view_maker(open_views: Callable[[], Views]) -> Maker:
    cv2.setNumThreads(0)
    views = open_views()

    def make(index: int) -> Examples:
        view = views.view(index)
        return {
            name: torch.from_numpy(array)
            for name, array in (_truth(view) | {"picture": view.picture}).items()
        }

    return make


def _by_channel(values: Tensor, like: Tensor) -> Tensor:
    return values.view(len(like), *[1] * (like.ndim - 2), -1)


def _drop_channels(values: Tensor) -> None:
    values *= _by_channel(
        functional.dropout(values.new_ones(len(values), values.shape[-1]), _DROPPED), values
    )


def solids_loss(network: nn.Module, batch: Examples) -> Tensor:
    _drop_channels(batch["tokens"])
    logits = network(batch["tokens"], batch["pixels"])[0][:, 0].float()
    entropy = functional.binary_cross_entropy_with_logits(logits, batch["solid"] / 255, reduction="none")
    trust = batch["trust"] / 255
    return ((trust * entropy).sum((1, 2)) / (trust.sum((1, 2)) + 300)).mean()


def finder_loss(network: nn.Module, batch: Examples) -> Tensor:
    for name in ("tokens", "coarse"):
        _drop_channels(batch[name])
    logits, clear, rough = (output.float() for output in network(*(batch[name] for name in FEATURES)))
    alpha, trusted = batch["alpha"][:, None] / 255, 1 - 0.6 * batch["rough"]
    return (
        trusted * (_entropy(logits, alpha) + 0.5 * _overlap_loss(logits, alpha))
        + 0.4 * _entropy(rough, functional.avg_pool2d(alpha, 8))
        + batch["clear_known"] * _entropy(clear, batch["clear"][:, None] / 255)
    ).mean()


def _entropy(logits: Tensor, alpha: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, alpha, reduction="none").mean((1, 2, 3))


def _overlap_loss(logits: Tensor, alpha: Tensor) -> Tensor:
    """1 − IoU, by which a small subject counts as much as a large one."""
    found = logits.sigmoid()
    return (found - alpha).abs().sum((1, 2, 3)) / (torch.maximum(found, alpha).sum((1, 2, 3)) + 500)


class EdgeLessons:
    def __init__(self, crops: Crops, device: torch.device, batch: int = 12) -> None:
        self._crops, self._device, self._batch = crops, device, batch

    def loss(self, network: nn.Module, step: int) -> Tensor:
        crops = [self._crops.crop(step * self._batch + slot) for slot in range(self._batch)]
        pixels, alpha, regions = (
            torch.from_numpy(np.stack(arrays)).to(self._device)
            for arrays in (*zip(*crops, strict=True), [_regions(alpha) for _, alpha in crops])
        )
        region_logits, alpha_logits = (output.float().contiguous() for output in network(pixels))
        return (
            functional.cross_entropy(region_logits, regions) + _entropy(alpha_logits, alpha[:, None]).mean()
        )


def _regions(alpha: np.ndarray) -> np.ndarray:
    """0, 1 and 2 for the background, unknown and foreground of the tightest true trimap."""
    square = np.ones((3, 3), np.uint8)
    return (cv2.dilate(alpha, square) > _MIXED).astype(np.int64) + (cv2.erode(alpha, square) > 1 - _MIXED)
