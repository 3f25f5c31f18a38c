"""Where a run computes: its device, its precision, and its place among `torchrun`'s processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from mattekit.errors import OptionError, UnavailableError
from mattekit.runtime.settings import keep_freed_memory
from mattekit.runtime.threads import available_cores, set_threads
from mattekit.training.config import RunConfig


@dataclass(frozen=True)
class Machine:
    device: torch.device
    precision: torch.dtype
    workers: int = 0
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process reports and writes."""
        return self.rank == 0

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == torch.bfloat16)

    def slots(self, batch: int) -> range:
        """This process's part of a batch."""
        if batch % self.processes:
            raise OptionError(f"data.batch {batch} cannot be shared equally by {self.processes} processes")
        share = batch // self.processes
        return range(self.rank * share, (self.rank + 1) * share)

    def total(self, values: Tensor) -> Tensor:
        """The sum over all processes. Each must call it."""
        if self.processes > 1:
            values = values.to(self.device, copy=True)
            distributed.all_reduce(values)
        return values


@contextmanager
def open_machine(run: RunConfig, device: str = "auto", threads: int | None = None) -> Iterator[Machine]:
    """Choose the device, share the cores with the loader's workers, and join `torchrun`'s group."""
    if device == "cuda" and not torch.cuda.is_available():
        raise UnavailableError("torch finds no CUDA device: check the driver, and that torch is a CUDA build")
    on_gpu = device != "cpu" and torch.cuda.is_available()
    place = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if on_gpu else torch.device("cpu")
    cores = max(available_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)
    workers = run.workers if run.workers >= 0 else cores - 1 if on_gpu else (cores + 2) // 4
    threads = threads or max(cores - workers, 1)
    set_threads(threads)
    torch.set_num_threads(threads)
    keep_freed_memory()
    if on_gpu:
        torch.cuda.set_device(place)
        torch.backends.cudnn.benchmark = True

    halved = run.precision == "bfloat16" or (run.precision == "auto" and _is_fast_in_bfloat16(place))
    precision = torch.bfloat16 if halved else torch.float32
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Machine(place, precision, workers)
        return
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield Machine(place, precision, workers, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _is_fast_in_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
