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
            matrices = []
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                matrices.append(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            together = matrices[0].is_cuda
            updates = orthogonalised(matrices, self._precision, together=together)
            torch._foreach_mul_(group["params"], 1 - group["lr"] * group["weight_decay"])
            for weight, update in zip(group["params"], updates, strict=True):
                scale = group["lr"] * (_ADAM_SIZE * math.sqrt(max(update.shape)))
                weight.sub_(update.reshape(weight.shape).float() * scale)


def orthogonalised(matrices: list[Tensor], precision: torch.dtype, *, together: bool) -> list[Tensor]:
    """Each matrix with its singular values brought near 1.

    Rows and columns of zeros change nothing, so a GPU can take them all `together`, padded to one size.
    """
    wide = [matrix.T if matrix.shape[0] > matrix.shape[1] else matrix for matrix in matrices]
    if together:
        rows, columns = (max(sides) for sides in zip(*(matrix.shape for matrix in wide), strict=True))
        stack = wide[0].new_zeros(len(wide), rows, columns)
        for slot, matrix in zip(stack, wide, strict=True):
            slot[: len(matrix), : matrix.shape[1]] = matrix
        done = [
            each[: len(m), : m.shape[1]] for each, m in zip(_iterated(stack, precision), wide, strict=True)
        ]
    else:
        done = [_iterated(matrix[None], precision)[0] for matrix in wide]
    return [
        each if each.shape == matrix.shape else each.T for each, matrix in zip(done, matrices, strict=True)
    ]


def _iterated(stack: Tensor, precision: torch.dtype) -> Tensor:
    linear, cubic, quintic = _NEWTON_SCHULZ
    stack = (stack / (torch.linalg.matrix_norm(stack, keepdim=True) + 1e-12)).to(precision).contiguous()
    for _ in range(5):
        gram = stack @ stack.mT
        stack = torch.baddbmm(
            stack, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), stack, beta=linear
        )
    return stack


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
    capturable = matrices[0].is_cuda
    if config.muon:
        adam = torch.optim.AdamW([undecayed], betas=(0.9, 0.99), foreach=True, capturable=capturable)
        return [Muon(matrices, config.weight_decay, precision), adam]
    decayed = {"params": matrices, "weight_decay": config.weight_decay}
    return [torch.optim.AdamW([decayed, undecayed], foreach=True, capturable=capturable)]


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
    torch._foreach_lerp_(list(average.parameters()), list(network.parameters()), weight)
    for kept, buffer in zip(average.buffers(), network.buffers(), strict=True):
        kept.copy_(buffer)
