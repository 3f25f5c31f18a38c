"""A training run, from its folder to its last checkpoint."""

import logging
import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Final

import torch
from torch import Tensor

from mattekit.io.atomic import PARTIAL_PREFIX, write_bytes, writing
from mattekit.training.checkpoints import BEST, LAST, Progress, write_checkpoint
from mattekit.training.config import Config, as_toml
from mattekit.training.data import Crops, batches
from mattekit.training.machine import open_machine
from mattekit.training.pooled_crops import pooled_batches
from mattekit.training.reporting import Reporter
from mattekit.training.sources import Sources
from mattekit.training.starting import open_trainer
from mattekit.training.trainer import Trainer
from mattekit.training.validation import ValidationSet

SETTINGS: Final = "settings.toml"

_log = logging.getLogger("mattekit")


def train(
    folder: Path,
    config: Config,
    *,
    photos: Path,
    data: Sequence[Path] = (),
    pulled: Path | None = None,
    rendered: Path | None = None,
    validate: Sequence[str] = (),
    start: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    pause_after: float | None = None,
) -> Progress:
    """Train, or go on from the checkpoint in `folder`. The arguments are those of `mattekit train`."""
    with open_machine(config.run, device, threads) as machine:
        slots = machine.slots(config.data.batch)
        trainer = open_trainer(folder, config, start, machine)
        config, state = trainer.config, trainer.progress
        crops = Crops(config, Sources(config, photos, data, pulled, rendered))
        sets = [ValidationSet(source, machine, hints=config.network.hints) for source in validate]
        if trainer.share_done < 1:
            if machine.leads:
                _prepare_folder(folder, config, validated=bool(sets))
            stream = (
                pooled_batches(crops, config, state.step, machine)
                if config.data.pool
                else batches(crops, state.step, slots, machine.workers)
            )
            with (
                closing(Reporter(folder, trainer)) if machine.leads else nullcontext() as reporter,
                closing(stream),
            ):
                deadline = math.inf if pause_after is None else state.seconds + 60 * pause_after
                _run(folder, trainer, stream, sets, reporter, deadline)
        if machine.leads and trainer.share_done == 1:
            _log.info(
                f"finished at step {state.step}: export {folder}, or raise --steps or --minutes to go on"
            )
        trainer.leave_group()
    return state


def _run(
    folder: Path,
    trainer: Trainer,
    stream: Iterator[Tensor],
    sets: list[ValidationSet],
    reporter: Reporter | None,
    deadline: float,
) -> None:
    machine, state, run = trainer.machine, trainer.progress, trainer.config.run
    clock, stopping = time.monotonic(), False
    with _interruptions() as interrupted:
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
            done = trainer.share_done == 1
            stopping = done or interruptions > 0 or state.seconds >= deadline

            due = done or state.step % run.validate_every == 0
            if reporter:
                reporter.stepped(terms, clock - asked, waited)
                if due:
                    reporter.show_samples(planes)
            if due and sets:
                _validate(folder, trainer, sets, reporter)
            if machine.leads and (stopping or due or state.step % run.save_every == 0):
                write_checkpoint(folder / LAST, trainer.checkpoint())
    if machine.leads and not done:
        _log.info(f"paused at step {state.step}: run the same command to go on")
    if interruptions:
        raise KeyboardInterrupt


def _prepare_folder(folder: Path, config: Config, *, validated: bool) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for partial in folder.glob(
            f"{PARTIAL_PREFIX}*.safetensors"
        ):  # from a run that was killed as it saved
            partial.unlink()
    write_bytes(folder / SETTINGS, as_toml(config).encode())
    if not validated and (folder / BEST).exists():
        _log.warning(f"without --validate, {folder / BEST} will go stale: export {folder / LAST} instead")


def _validate(folder: Path, trainer: Trainer, sets: list[ValidationSet], reporter: Reporter | None) -> None:
    """Score every set, and keep the weights that do best on all: a tenth off any set counts alike."""
    scores, state = [(each.name, each.sad(trainer.average)) for each in sets], trainer.progress
    name, sad = ", ".join(name for name, _ in scores), math.prod(sad for _, sad in scores) ** (1 / len(sets))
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
