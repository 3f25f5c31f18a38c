"""What each network learns from, and what it is scored on."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mattekit.guides.features import features
from mattekit.io.atomic import write_bytes
from mattekit.runtime.threads import parallel_map
from mattekit.training.selection.crops import Crops
from mattekit.training.selection.staging import floats
from mattekit.training.selection.views import Views

FEATURES = ("tokens", "fine", "middle", "coarse")
_MIXED = 0.04  # alpha this far from 0 and 1 must be left unknown
_DROPPED = 0.1  # of the coarse features' channels, so that few pictures are not learnt by heart


class Lessons(Protocol):
    def loss(self, network: nn.Module, step: int) -> Tensor:
        """The loss on one batch."""


def encode_view(views: Views, index: int, folder: Path) -> Path:
    """The encoders are frozen and slow, so each view's features are kept, in eight bits."""
    path = folder / f"{index}.npz"
    if not path.exists():
        picture, alpha, rough = views.view(index)
        arrays = {
            "alpha": cv2.convertScaleAbs(
                cv2.resize(alpha, (256, 256), interpolation=cv2.INTER_AREA), alpha=255
            )
        }
        for name, values in features(floats(picture)).items():
            step = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0).clip(1e-6) / 127
            arrays |= {name: np.rint(values / step).astype(np.int8), f"{name}_step": step}
        np.savez(contents := io.BytesIO(), allow_pickle=False, rough=np.array(rough), **arrays)
        write_bytes(path, contents.getvalue())
    return path


def encode_views(views: Views, count: int, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return parallel_map(lambda index: encode_view(views, index, folder), range(count))


class FinderLessons:
    def __init__(self, files: Sequence[Path], device: torch.device, seed: int, batch: int = 6) -> None:
        self._views = [
            {name: torch.from_numpy(array) for name, array in np.load(path).items()} for path in files
        ]
        self._device, self._seed, self._batch = device, seed, batch

    def loss(self, network: nn.Module, step: int) -> Tensor:
        epoch, place = divmod(step, max(len(self._views) // self._batch, 1))
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._views))
        views = [self._views[index] for index in order[place * self._batch :][: self._batch]]

        def stacked(name: str) -> Tensor:
            return torch.stack([view[name] for view in views]).to(self._device)

        def restored(name: str) -> Tensor:
            values, steps = stacked(name), stacked(f"{name}_step")
            steps = functional.dropout(steps, _DROPPED if name in ("tokens", "coarse") else 0)
            dtype = torch.bfloat16 if torch.is_autocast_enabled(self._device.type) else torch.float32
            return values.to(dtype).mul_(steps.to(dtype).view(len(views), *[1] * (values.ndim - 2), -1))

        logits, rough = (output.float() for output in network(*map(restored, FEATURES)))
        alpha, trusted = stacked("alpha")[:, None] / 255, 1 - 0.6 * stacked("rough")
        fine = trusted * (_entropy(logits, alpha) + 0.5 * _overlap_loss(logits, alpha))
        return (fine + 0.4 * _entropy(rough, functional.avg_pool2d(alpha, 8))).mean()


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
