"""How much memory there is, and handing it back."""

import ctypes
import platform
from contextlib import suppress
from pathlib import Path

_CGROUP_FILES = {  # the limit, the usage, and the part of the usage that the kernel would reclaim
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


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


def return_freed_memory() -> None:
    """glibc keeps what was freed in the middle of its heaps, where large arrays never go."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
