"""A training run, from its folder to its last checkpoint."""

import logging
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Final

import torch

from mattekit.datasets import open_foregrounds
from mattekit.errors import OptionError, OutputError
from mattekit.io.atomic import write_bytes
from mattekit.methods.transmatting.model_file import SHIPPED_MODEL
from mattekit.methods.transmatting.network.imagenet import load_imagenet
from mattekit.methods.transmatting.network.model import Network
from mattekit.training.checkpoints import BEST, LAST, Progress, read_checkpoint, write_checkpoint
from mattekit.training.config import Config, as_toml, settings
from mattekit.training.data import Crops, batches
from mattekit.training.machine import Machine, open_machine
from mattekit.training.optimisation import progress
from mattekit.training.reporting import Reporter
from mattekit.training.trainer import Trainer
from mattekit.training.validation import ValidationSet
from mattekit.training.weights import load_network

SETTINGS: Final = "settings.toml"

_log = logging.getLogger("mattekit")


def train(
    folder: Path,
    config: Config,
    *,
    photos: Path,
    data: Sequence[Path] = (),
    validate: Sequence[str] = (),
    start: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    pause_after: float | None = None,
) -> Progress:
    """Train, or go on from the checkpoint in `folder`. The arguments are those of `mattekit train`."""
    with ExitStack() as stack:
        machine = stack.enter_context(open_machine(config.run, device, threads))
        slots = machine.slots(config.data.batch)
        crops = Crops(config, photos, [item for path in data for item in open_foregrounds(path)])
        sets = [ValidationSet(source, machine, hints=config.network.hints) for source in validate]
        trainer = _resumed(folder, config, machine) or Trainer(_first_network(config, start), config, machine)
        state = trainer.progress
        if progress(config.schedule, state.step, state.seconds) == 1:
            _log.info(f"{folder} finished at step {state.step}: raise --steps or --minutes to train on")
            return state

        reporter = None
        if machine.leads:
            _prepare_folder(folder, config)
            reporter = stack.enter_context(closing(Reporter(folder, trainer)))
            precision = str(machine.precision).removeprefix("torch.")
            _log.info(
                f"training from step {state.step} on {machine.processes} × {machine.device.type}, {precision}"
            )
        stream = stack.enter_context(closing(batches(crops, state.step, slots, machine.workers)))
        interrupted = stack.enter_context(_interruptions())
        deadline = state.seconds + 60 * pause_after if pause_after else float("inf")
        clock, stopping = time.monotonic(), False
        while not stopping:
            asked = time.monotonic()
            planes = next(stream)
            waited = time.monotonic() - asked
            terms = trainer.step(planes)
            previous, clock = clock, time.monotonic()
            # Processes must agree on the time, which can set the rate, and on when to stop.
            news = torch.tensor([(clock - previous) * machine.leads, interrupted.is_set()])
            seconds, interruptions = machine.total(news).tolist()
            state.seconds += seconds
            done = progress(config.schedule, state.step, state.seconds) == 1
            stopping = done or interruptions > 0 or state.seconds >= deadline
            due = done or state.step % config.run.validate_every == 0
            if reporter:
                reporter.stepped(terms, clock - asked, waited)
                if due:
                    reporter.show_samples(planes)
            if due and sets:
                _validate(folder, trainer, sets, reporter)
            if machine.leads and (stopping or due or state.step % config.run.save_every == 0):
                write_checkpoint(folder / LAST, trainer.checkpoint())
    if machine.leads and not done:
        _log.info(f"paused at step {state.step}: run the same command to go on")
    if interruptions:
        raise KeyboardInterrupt
    return state


def _first_network(config: Config, start: str | None) -> Network:
    torch.manual_seed(config.run.seed)
    network = Network(config.network)
    if start == "imagenet":
        load_imagenet(network)
    elif start is not None:
        source = load_network(SHIPPED_MODEL if start == "shipped" else Path(start))
        for name, theirs, ours in _differences(Config(network=source.config), Config(network=config.network)):
            raise OptionError(f"cannot start from {start}: its {name} is {theirs}, and this run's is {ours}")
        network.load_state_dict(source.state_dict())
    return network


def _resumed(folder: Path, config: Config, machine: Machine) -> Trainer | None:
    exists = (folder / LAST).exists()
    if 0 < int(machine.total(torch.tensor(int(exists)))) < machine.processes:
        raise OptionError(f"only some machines have {folder / LAST}: put the run on a disk that all share")
    if not exists:
        return None
    checkpoint = read_checkpoint(folder / LAST)
    for name, before, now in _differences(checkpoint.config, config):
        if name.startswith("network.") or name == "optimiser.muon":
            raise OptionError(
                f"{folder} was trained with {name} = {before}, not {now}: "
                "repeat its --preset and --config, or choose another folder"
            )
        if machine.leads:
            _log.warning(f"{name} was {before} and is now {now}")
    trainer = Trainer(Network(config.network), config, machine)
    trainer.restore(checkpoint)
    return trainer


def _differences(old: Config, new: Config) -> list[tuple[str, object, object]]:
    before, now = settings(old), settings(new)
    return [(name, before[name], now[name]) for name in now if before[name] != now[name]]


def _prepare_folder(folder: Path, config: Config) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {folder}: {error.strerror}") from error
    write_bytes(folder / SETTINGS, as_toml(config).encode())


def _validate(folder: Path, trainer: Trainer, sets: list[ValidationSet], reporter: Reporter | None) -> None:
    """Score every set, and keep the weights that do best on the first."""
    scores, state = [(each.name, each.sad(trainer.average)) for each in sets], trainer.progress
    name, sad = scores[0]
    best = state.best_sad is None or state.best_on != name or sad < state.best_sad
    if best:
        state.best_sad, state.best_on = sad, name
    if reporter:
        reporter.validated(dict(scores), best=best)
        if best:
            write_checkpoint(folder / BEST, trainer.checkpoint())


@contextmanager
def _interruptions() -> Iterator[threading.Event]:
    """Let Ctrl-C or a scheduler's SIGTERM finish the step and save. A second Ctrl-C stops at once."""
    event = threading.Event()

    def note(number: int, frame: object) -> None:
        if event.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        event.set()

    previous = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield event
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
