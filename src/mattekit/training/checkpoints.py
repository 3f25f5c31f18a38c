"""A run's state in one safetensors file: tensors by name, and the rest as JSON in its header."""

import dataclasses
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from mattekit.errors import InputError
from mattekit.io.atomic import atomic_path
from mattekit.methods.transmatting.hints import KNOWN_HINTS
from mattekit.training.config import Config, changed

CHECKPOINT_VERSION: Final = 1
LAST: Final = "last.safetensors"
BEST: Final = "best.safetensors"

_HEADER_KEY: Final = "mattekit"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best_sad: float | None = None
    best_on: str | None = None
    """The validation sets that `best_sad`, their geometric mean, was measured on."""


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    progress: Progress
    tensors: dict[str, Tensor]
    """`network.*`, `average.*` and `optimiser.*`."""

    def part(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}."
        return {
            key.removeprefix(prefix): value for key, value in self.tensors.items() if key.startswith(prefix)
        }


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    header = {
        "version": CHECKPOINT_VERSION,
        "hints_version": checkpoint.config.network.hints_version,
        "config": dataclasses.asdict(checkpoint.config),
        "progress": dataclasses.asdict(checkpoint.progress),
    }
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in checkpoint.tensors.items()}
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(save(tensors, {_HEADER_KEY: json.dumps(header)}))
        file.flush()
        os.fsync(file.fileno())  # days of work should survive a power cut


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[_HEADER_KEY])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (no dict)
        newer = header["version"] > CHECKPOINT_VERSION
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or not a checkpoint of mattekit train") from error
    if newer:
        raise InputError(f"{path} was written by a newer mattekit: upgrade mattekit to use it")
    if header["hints_version"] not in KNOWN_HINTS:
        raise InputError(
            f"{path} was trained on another version of the hints: use the mattekit that wrote it"
        )
    return Checkpoint(changed(Config(), header["config"], path), Progress(**header["progress"]), tensors)
