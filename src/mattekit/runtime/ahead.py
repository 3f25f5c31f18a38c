"""On a first run, idle cores compile the kernels that are likely to be wanted next.

`usual_kernels.txt` lists a cut-out's kernels in their order of use. The process that needs them starts at its top and
helpers start at its bottom, so they meet without having to talk. numba compiles under the GIL, so each is a process.
"""

import sys
import threading
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from mattekit.runtime.processes import Worker
from mattekit.runtime.threads import thread_count

_MOST_HELPERS = 3  # each must first import numba

_enlisted = False


def usual_kernels() -> list[str]:
    """Lines as `linked_kernels` gives them."""
    return Path(__file__).with_name("usual_kernels.txt").read_text("ascii").splitlines()


def enlist_helpers(missing: str | None = None) -> None:
    """Start them, once: on the kernels that follow one which is not in the cache, or else on all."""
    global _enlisted
    # A frozen or embedded Python's executable is some other program.
    if _enlisted or not Path(sys.executable or "").name.lower().startswith("python"):
        return
    usual = usual_kernels()
    if missing and missing not in usual:
        return
    _enlisted = True
    later = usual[: usual.index(missing) if missing else None : -1]
    count = min(thread_count() - 1, _MOST_HELPERS, len(later))
    for helper in range(count):
        threading.Thread(target=_help, args=[later[helper::count]], daemon=True).start()


def _help(lines: list[str]) -> None:
    # Whatever a helper leaves undone is compiled when it is called, and any error is raised then.
    with suppress(Exception), closing(Worker(quiet=True)) as worker:
        worker.call(compile_kernels, lines)


def compile_kernels(lines: list[str]) -> None:
    """Put them in the cache."""
    for line in lines:
        path, _, signature = line.partition(" ")
        module, _, name = path.rpartition(".")
        kernel = getattr(import_module(module), name)
        entry = kernel.entry(signature)
        if entry.read() is None and not entry.write(kernel.compiled(signature)):
            return
