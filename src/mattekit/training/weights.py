"""Trained networks from wherever they are kept: a run's folder, a checkpoint or an exported model."""

from pathlib import Path

from torch import Tensor, nn

from mattekit.errors import InputError
from mattekit.methods.transmatting.model_file import open_model
from mattekit.methods.transmatting.network.config import NetworkConfig
from mattekit.methods.transmatting.network.model import Network
from mattekit.training.checkpoints import BEST, LAST, read_checkpoint
from mattekit.training.config import Config, changed


def weights_file(source: Path) -> Path:
    """A run's best checkpoint, or its last if it was never validated. A file stands for itself."""
    for path in (source / BEST, source / LAST, source):
        if path.is_file():
            return path
    reason = "holds no checkpoint" if source.is_dir() else "does not exist"
    raise InputError(f"{source} {reason}: give the folder of a run of mattekit train")


def load_network(source: Path) -> Network:
    """The averaged weights, which are the ones that are validated and exported."""
    path = weights_file(source)
    if path.suffix == ".safetensors":
        checkpoint = read_checkpoint(path)
        return _built(checkpoint.config.network, checkpoint.part("average"), path)
    from mattekit.training.export import exported_weights  # the exporter is slow to import

    config = changed(Config(), {"network": open_model(path).metadata.network}, path)
    return _built(config.network, exported_weights(path), path)


def _built(config: NetworkConfig, weights: dict[str, Tensor], path: Path) -> Network:
    network = Network(config)
    load_weights(network, weights, path)
    return network.eval()


def load_weights(network: nn.Module, weights: dict[str, Tensor], path: Path) -> None:
    """`path` is what messages call the weights."""
    state = network.state_dict()
    for name, tensor in state.items():
        if not tensor.is_floating_point():  # BatchNorm's count of batches, which no graph uses
            continue
        if name not in weights or weights[name].shape != tensor.shape:
            raise InputError(f"{path} is damaged: its weights {name} are missing or of the wrong size")
        state[name] = weights[name]
    network.load_state_dict(state)
