"""The state that training changes, and one step of it."""

import copy
import dataclasses
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mattekit.errors import MattingError
from mattekit.methods.transmatting.network.model import Network, Prediction
from mattekit.training.batch_norm import synchronised
from mattekit.training.checkpoints import Checkpoint, Progress
from mattekit.training.config import Config
from mattekit.training.losses import losses
from mattekit.training.machine import Machine
from mattekit.training.optimisation import make_optimisers, rate_factor, share_done, update_average
from mattekit.training.planes import as_batch
from mattekit.training.replaying import Replayed


class Trainer:
    def __init__(self, network: Network, config: Config, machine: Machine) -> None:
        self.config, self.machine, self.progress = config, machine, Progress()
        self.network = network.to(machine.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        self._model: Callable[..., Prediction] = self.network
        if machine.processes > 1:
            self._model = DistributedDataParallel(synchronised(self.network, machine.device))
        if config.run.compile:
            self._model = torch.compile(self._model, dynamic=False)
        self._optimisers = make_optimisers(self.network, config.optimiser, machine.precision)
        self._rate = torch.zeros((), device=machine.device)
        replays = config.data.pool and self._rate.is_cuda and self._model is self.network
        self._learn = Replayed(self._learn_from) if replays else self._learn_from

    @property
    def share_done(self) -> float:
        return share_done(self.config.schedule, self.progress.step, self.progress.seconds)

    @property
    def rate(self) -> float:
        factor = rate_factor(self.config.schedule, self.progress.step, self.progress.seconds)
        return self.config.optimiser.rate * factor

    def step(self, planes: Tensor) -> dict[str, Tensor]:
        """Learn from this process's part of one batch, and return its losses."""
        self._rate.fill_(self.rate)
        terms = dict(self._learn(planes.to(self.machine.device)))
        if not terms.pop("norm").isfinite():
            raise MattingError(
                f"training diverged at step {self.progress.step}; the last checkpoint is intact: "
                "lower optimiser.rate and run the command again"
            )
        update_average(self.average, self.network, self.progress.step, self.config.optimiser)
        self.progress.step += 1
        return terms

    def _learn_from(self, planes: Tensor) -> dict[str, Tensor]:
        """The losses, and the gradient's `norm`. Nothing here waits for the device."""
        batch = as_batch(planes)
        with self.machine.autocast():
            prediction = self._model(batch.image, batch.trimap, batch.hints)
        terms = losses(prediction.unclipped, batch, self.config.loss)
        torch.stack(list(terms.values())).sum().backward()
        limit = self.config.optimiser.clip_norm or torch.inf
        terms["norm"] = nn.utils.clip_grad_norm_(self.network.parameters(), limit, foreach=True)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self._rate if self._rate.is_cuda else self._rate.item()
            optimiser.step()
            optimiser.zero_grad()
        return {name: term.detach() for name, term in terms.items()}

    def leave_group(self) -> None:
        """Call before the process group ends. If DDP is its last owner, freeing it can deadlock on the GIL."""
        self._model = self.network

    def checkpoint(self) -> Checkpoint:
        tensors = self.network.state_dict(prefix="network.") | self.average.state_dict(prefix="average.")
        for name, parameter in self.network.named_parameters():
            for optimiser in self._optimisers:
                for key, value in optimiser.state.get(parameter, {}).items():
                    tensors[f"optimiser.{name}.{key}"] = value
        return Checkpoint(self.config, self.progress, tensors)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.progress = dataclasses.replace(checkpoint.progress)
        self.network.load_state_dict(checkpoint.part("network"))
        self.average.load_state_dict(checkpoint.part("average"))
        owners = {
            parameter: optimiser
            for optimiser in self._optimisers
            for group in optimiser.param_groups
            for parameter in group["params"]
        }
        for name, parameter in self.network.named_parameters():
            # Laid out like the parameter, as it was before it was saved.
            owners[parameter].state[parameter] = {
                key: torch.empty_like(parameter).copy_(value) if value.ndim else value.to(parameter.device)
                for key, value in checkpoint.part(f"optimiser.{name}").items()
            }
