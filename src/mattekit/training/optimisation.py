"""The optimisers, the rate's schedule and the running average of the weights."""

import math
from typing import Final

import torch
from torch import Tensor, nn

from mattekit.methods.transmatting.network.model import Network
from mattekit.training.config import OptimiserConfig, ScheduleConfig

_MOMENTUM: Final = 0.95
_NEWTON_SCHULZ: Final = (3.4445, -4.7750, 2.0315)
_ADAM_SIZE: Final = 0.2  # the root mean square of a typical Adam update, in units of its rate


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum (Jordan et al., 2024), scaled so that it can share Adam's rate.

    `torch.optim.Muon` takes no convolutions, and uses bfloat16 even where that is slow.
    """

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float, precision: torch.dtype) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                matrix = weight.grad.lerp(momentum, _MOMENTUM).flatten(1)
                update = orthogonalised(matrix, self._precision).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update, alpha=group["lr"] * _ADAM_SIZE * math.sqrt(max(matrix.shape)))


def orthogonalised(matrix: Tensor, precision: torch.dtype) -> Tensor:
    """The matrix with its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T, precision).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = (matrix / (matrix.norm() + 1e-12)).to(precision).contiguous()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix.float()


def make_optimisers(
    network: Network, config: OptimiserConfig, precision: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers' matrices if the recipe asks for it, and AdamW for everything else."""
    matrices: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        hidden = name.endswith("weight") and parameter.ndim > 1 and not name.startswith("head.output")
        (matrices if hidden else rest).append(parameter)
    undecayed = {"params": rest, "weight_decay": 0.0}
    if config.muon:
        adam = torch.optim.AdamW([undecayed], betas=(0.9, 0.99), foreach=True)
        return [Muon(matrices, config.weight_decay, precision), adam]
    decayed = {"params": matrices, "weight_decay": config.weight_decay}
    return [torch.optim.AdamW([decayed, undecayed], foreach=True)]


def share_done(schedule: ScheduleConfig, step: int, seconds: float) -> float:
    """How much of the run is done: it ends with its steps or its minutes, whichever run out first."""
    return min(max(step / schedule.steps, seconds / 60 / schedule.minutes if schedule.minutes else 0), 1)


def rate_factor(schedule: ScheduleConfig, step: int, seconds: float) -> float:
    """Warm up, hold, then decay to zero over the last `decay_share` of the run."""
    left = min((1 - share_done(schedule, step, seconds)) / schedule.decay_share, 1)
    decay = left if schedule.decay == "linear" else (1 - math.cos(math.pi * left)) / 2
    return min((step + 1) / (schedule.warm_up_steps + 1), 1) * decay


@torch.no_grad()
def update_average(average: Network, network: Network, step: int, config: OptimiserConfig) -> None:
    """An exponential average over about `average_steps` steps, but never more than a tenth of the run so far."""
    weight = max(1 / config.average_steps, 10 / (10 + step))
    for mean, parameter in zip(average.parameters(), network.parameters(), strict=True):
        mean.lerp_(parameter, weight)
    for kept, buffer in zip(average.buffers(), network.buffers(), strict=True):
        kept.copy_(buffer)
