"""BatchNorm over the whole batch when processes share it, so that their number does not change the result."""

import torch
from torch import Tensor, distributed, nn


class _Sum(torch.autograd.Function):
    """The sum over all processes, whose gradient is the sum over all processes too."""

    @staticmethod
    def forward(context: object, values: Tensor) -> Tensor:
        total = values.clone()
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: object, *gradients: Tensor) -> Tensor:
        return _Sum.forward(context, gradients[0])


class _SharedBatchNorm(nn.BatchNorm2d):
    """`nn.SyncBatchNorm` for CPUs, which it does not support. It is for training only."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    momentum: float

    def forward(self, features: Tensor) -> Tensor:
        count = features[:, 0].numel() * distributed.get_world_size()
        mean = _Sum.apply(features.sum((0, 2, 3), dtype=torch.float32)) / count
        centred = features - mean[:, None, None]
        variance = _Sum.apply(centred.square().sum((0, 2, 3))) / count
        self.running_mean.lerp_(mean.detach(), self.momentum)
        self.running_var.lerp_(variance.detach() * count / (count - 1), self.momentum)
        self.num_batches_tracked += 1
        scale = self.weight * (variance + self.eps).rsqrt()
        return (centred * scale[:, None, None] + self.bias[:, None, None]).to(features.dtype)


def synchronised(network: nn.Module, device: torch.device) -> nn.Module:
    """Change the network's BatchNorm layers in place."""
    if device.type == "cuda":
        return nn.SyncBatchNorm.convert_sync_batchnorm(network)
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.BatchNorm2d):
                shared = _SharedBatchNorm(layer.num_features)
                shared.load_state_dict(layer.state_dict())
                setattr(parent, name, shared)
    return network
