"""How a run begins: from its own checkpoint if it has one, or else from nothing or from other weights."""

import dataclasses
import logging
from pathlib import Path

import torch

from mattekit.errors import OptionError
from mattekit.methods.transmatting.network.imagenet import load_imagenet
from mattekit.methods.transmatting.network.model import Network
from mattekit.models.table import MATTING, PLATE, SHEER
from mattekit.training.checkpoints import LAST, read_checkpoint
from mattekit.training.config import Config, settings
from mattekit.training.machine import Machine
from mattekit.training.trainer import Trainer
from mattekit.training.weights import load_network

_SHIPPED = {"shipped": MATTING.path, "shipped-sheer": SHEER.path, "shipped-plate": PLATE.path}

_log = logging.getLogger("mattekit")


def open_trainer(folder: Path, config: Config, start: str | None, machine: Machine) -> Trainer:
    """Trained weights bring their own network, so the trainer's config may differ from `config` in that."""
    resuming = (folder / LAST).is_file()
    if 0 < int(machine.total(torch.tensor(int(resuming)))) < machine.processes:
        raise OptionError(f"only some machines have {folder / LAST}: put the run on a disk that all share")
    if resuming:
        return _resumed(folder, config, machine, any_network=start not in (None, "imagenet"))

    if start is None or start == "imagenet":
        torch.manual_seed(config.run.seed)
        network = Network(config.network)
        if start:
            load_imagenet(network)
        return Trainer(network, config, machine)

    network = load_network(_SHIPPED.get(start, Path(start)))
    adopted = dataclasses.replace(config, network=network.config)
    if machine.leads and adopted != config:
        _log.warning(f"{start} brings its own {', '.join(_differences(config, adopted))}")
    return Trainer(network, adopted, machine)


def _resumed(folder: Path, config: Config, machine: Machine, *, any_network: bool) -> Trainer:
    checkpoint = read_checkpoint(folder / LAST)
    if any_network:
        config = dataclasses.replace(config, network=checkpoint.config.network)
    differences = _differences(checkpoint.config, config)
    for name, (before, now) in differences.items():
        if name.startswith("network.") or name == "optimiser.muon":
            raise OptionError(
                f"{folder} was trained with {name} = {before}, not {now}: "
                "repeat its --preset, --config and --from, or choose another folder"
            )
    if machine.leads:
        for name, (before, now) in differences.items():
            _log.warning(f"{name} was {before} and is now {now}")
    trainer = Trainer(Network(config.network), config, machine)
    trainer.restore(checkpoint)
    return trainer


def _differences(old: Config, new: Config) -> dict[str, tuple[object, object]]:
    before, now = settings(old), settings(new)
    return {name: (before[name], now[name]) for name in now if before[name] != now[name]}
