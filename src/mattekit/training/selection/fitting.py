"""The loop that trains any of the guides' networks for a given time."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save
from torch import nn

from mattekit.errors import MattingError
from mattekit.io.atomic import write_bytes
from mattekit.training.machine import Machine
from mattekit.training.optimisation import Muon
from mattekit.training.selection.lessons import Lessons

_WARM_UP_STEPS = 60
_STEADY = 0.3  # of the time, after which the rate falls in a straight line to nothing
_REPORT_SECONDS = 60


def fit(
    network: nn.Module,
    lessons: Lessons,
    machine: Machine,
    *,
    minutes: float,
    rate: float,
    checkpoint: Path,
    report: Callable[[str], object],
) -> None:
    """Matrices learn by Muon (Jordan et al., 2024), which needs fewer steps than Adam: steps are scarce on a CPU."""
    network.to(machine.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    matrices = [p for p in network.parameters() if p.ndim > 1 and min(len(p), p[0].numel()) >= 32]
    others = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
    optimisers = [
        Muon(matrices, 0.05, machine.precision),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0, foreach=True),
    ]
    start = reported = time.monotonic()
    step, losses = 0, []
    while (spent := (time.monotonic() - start) / (60 * minutes)) < 1 or step == 0:
        with machine.autocast():
            loss = lessons.loss(network, step)
        network.zero_grad()
        loss.backward()
        if not math.isfinite(nn.utils.clip_grad_norm_(network.parameters(), 1.0)):
            raise MattingError(f"the loss is no longer finite at step {step}: lower the rate")
        step += 1
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(
                step / _WARM_UP_STEPS, 1, max(1 - spent, 0) / (1 - _STEADY)
            )
            optimiser.step()
        losses.append(loss.item())
        if time.monotonic() - reported > _REPORT_SECONDS:
            report(f"step {step}, {spent:.0%} of the time: loss {sum(losses) / len(losses):.4f}")
            _save(network, checkpoint)
            reported, losses = time.monotonic(), []
    _save(network, checkpoint)


def _save(network: nn.Module, path: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    write_bytes(path, save(tensors, {"mattekit_weights_version": "1"}))
