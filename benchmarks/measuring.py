"""What the benchmarks share: clocks, tables, the peer, and large pictures made from small ones."""

import contextlib
import io
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

EXAMPLES = Path(__file__).parent.parent / "examples"
MATTEKIT = str(Path(sys.executable).with_name("mattekit"))
PEER_SCRIPT = [sys.executable, "-c", "import sys, pymatting; pymatting.cutout(*sys.argv[1:])"]

# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20, done.stdout)
sys.exit(done.returncode != 0)
"""


class Run(NamedTuple):
    seconds: float
    gibibytes: float
    output: str


def run(*command, **environment):
    """A command's time and peak resident memory."""
    arguments = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(done.stderr.strip().rpartition("\n")[2] or "it was killed")
    seconds, memory, output = done.stdout.split(" ", 2)
    return Run(float(seconds), float(memory), output.strip())


def timed(function, *arguments, repeats=1):
    """The result and the best time."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments)
        best = min(best, time.perf_counter() - start)
    return result, best


def peer_alpha(name, colours, trimap):
    """PyMatting's `estimate_alpha_<name>`, on the float64 arrays that it wants."""
    import pymatting

    with contextlib.redirect_stdout(io.StringIO()):  # its performance warnings
        return getattr(pymatting, f"estimate_alpha_{name}")(colours.astype(float), trimap / 255)


def mirrored(picture, height, width):
    """A picture reflected at its edges until it fills a size, so that its detail keeps its scale."""
    picture = picture[:height, :width]
    padding = [(0, height - picture.shape[0]), (0, width - picture.shape[1])]
    return np.pad(picture, padding + [(0, 0)] * (picture.ndim - 2), mode="symmetric")


def heading(*columns):
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float | np.floating) else str(c) for c in cells),
        "|",
        flush=True,
    )
