"""What a run shows of itself: a progress bar, lines on standard error, TensorBoard curves and sample mattes."""

import logging
from collections import Counter
from pathlib import Path
from typing import Final

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from mattekit import io
from mattekit.training.planes import as_batch
from mattekit.training.trainer import Trainer
from mattekit.training.validation import predict

_SAMPLES: Final = 8
_log = logging.getLogger("mattekit")


class Reporter:
    """Used by the first process alone, so the losses are those of its part of each batch."""

    def __init__(self, folder: Path, trainer: Trainer) -> None:
        self._folder, self._trainer = folder, trainer
        # Curves beyond the checkpoint, from a run that was killed, are dropped.
        self._writer = SummaryWriter(folder / "tensorboard", purge_step=trainer.progress.step + 1)
        console = Console(stderr=True)
        self._bar = Progress(console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bar.add_task("Training", total=1)
        self._sums: Counter[str] = Counter()
        machine = trainer.machine
        _log.info(
            f"training from step {trainer.progress.step} on {machine.processes} × {machine.device.type}, "
            f"in {str(machine.precision).removeprefix('torch.')}"
        )
        self._bar.start()

    def close(self) -> None:
        self._bar.stop()
        self._writer.close()

    def stepped(self, terms: dict[str, Tensor], seconds: float, waited: float) -> None:
        config, state = self._trainer.config, self._trainer.progress
        done = self._trainer.share_done
        self._bar.update(self._task, completed=done)
        sums = self._sums
        sums.update({name: float(term) for name, term in terms.items()} | {"steps": 1})
        sums.update({"seconds": seconds, "waited": waited})
        if state.step % config.run.log_every and done < 1:
            return
        means = {f"loss/{name}": sums[name] / sums["steps"] for name in terms}
        loss, waiting = sum(means.values()), sums["waited"] / sums["seconds"]
        speed = sums["steps"] * config.data.batch / sums["seconds"]
        self._plot(means | {"loss/total": loss, "rate": self._trainer.rate})
        self._plot({"speed/crops a second": speed, "speed/waiting for data": waiting})
        _log.info(
            f"step {state.step} ({done:.0%}): loss {loss:.4f}, rate {self._trainer.rate:.1e}, "
            f"{speed:.1f} crops/s, {waiting:.0%} waiting for data"
        )
        sums.clear()

    def validated(self, scores: dict[str, float], *, best: bool) -> None:
        self._plot({f"SAD/{name}": sad for name, sad in scores.items()})
        listed = ", ".join(f"{name} {sad:.3f}" for name, sad in scores.items())
        _log.info(f"step {self._trainer.progress.step}: SAD {listed}{' (best so far)' if best else ''}")

    def show_samples(self, planes: Tensor) -> None:
        """Rows of picture, trimap, predicted matte and true matte."""
        trainer = self._trainer
        batch = as_batch(planes[:_SAMPLES].to(trainer.machine.device))
        rows = (batch.image, batch.trimap, predict(trainer.average, batch, trainer.machine), batch.alpha)
        sheet = torch.cat([torch.cat(list(row.expand(-1, 3, -1, -1)), 2) for row in rows], 1).cpu()
        self._writer.add_image("samples", sheet, trainer.progress.step)
        io.write_picture(self._folder / "samples.png", sheet.permute(1, 2, 0).contiguous().numpy())

    def _plot(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            self._writer.add_scalar(name, value, self._trainer.progress.step)
