"""How much memory there is, and a gate that lets in only the pictures that fit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from mattekit.batch.recipe import Recipe
from mattekit.methods.manifold.base import PatchMethod
from mattekit.methods.transmatting.options import TransMatting

WORKER_BYTES: Final = 400 << 20
"""A worker with its libraries and a small picture."""

_NETWORK_BYTES = 300 << 20  # the buffers for one tile, which a worker keeps
_CLICKS_BYTES = 1500 << 20  # torch and the segmenter
_PICTURE_BYTES = 100  # for each pixel: the picture, its guide, its matte and its layers
_SYSTEM_BYTES = 550  # for each unknown pixel, with 3×3 windows

_CGROUP_FILES = {  # the limit, the usage, and the part of the usage that the kernel would reclaim
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


@dataclass(frozen=True)
class Footprint:
    """The bytes that a recipe adds to a worker: for its models, and at the peak for each pixel."""

    models: int
    per_pixel: int

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        """Every pixel is taken to be unknown. Guessing high costs little: idle cores join a large picture."""
        clicks = _CLICKS_BYTES if recipe.guide_file is None else 0
        if recipe.product == "trimap":
            return cls(clicks, _PICTURE_BYTES)
        if isinstance(recipe.method, TransMatting):
            return cls(clicks + _NETWORK_BYTES, _PICTURE_BYTES)
        window = recipe.method.window if isinstance(recipe.method, PatchMethod) else 3
        neighbours = (2 * window - 1) ** 2  # that share a window with a pixel
        return cls(clicks, _PICTURE_BYTES + _SYSTEM_BYTES * neighbours // 25)


def available_memory(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> int:
    """The bytes that this process and its children can still take, within every cgroup above them."""
    import psutil

    free = psutil.virtual_memory().available
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, usage, reclaimable = _CGROUP_FILES[controller]
        own = Path(group.lstrip("/"))
        for folder in (root / controller / level for level in (own, *own.parents)):
            with suppress(OSError, ValueError):  # absent, or "max"
                room = int((folder / limit).read_text())
                with suppress(OSError, KeyError):
                    room -= int((folder / usage).read_text())
                    statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    room += int(statistics[reclaimable])
                free = min(free, room)
    return max(free, 0)


class MemoryGate:
    """Pictures pass in turn, as they fit. One that is larger than the whole budget passes alone."""

    def __init__(self, budget: int) -> None:
        self._budget = self._free = max(budget, 1)
        self._turn, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def admit(self, need: int) -> Iterator[int]:
        """Wait for room for `need` bytes. Yields how many pictures of this size fit at once."""
        need = min(max(need, 1), self._budget)
        with self._turn, self._changed:  # in turn, or small pictures would starve a large one
            self._changed.wait_for(lambda: self._free >= need)
            self._free -= need
        try:
            yield self._budget // need
        finally:
            with self._changed:
                self._free += need
                self._changed.notify()
