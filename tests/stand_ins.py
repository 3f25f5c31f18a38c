"""Methods that take their worker down with them, or doubt their result."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mattekit import ClosedForm, Method
from mattekit.notices import Doubt, notify


@dataclass(frozen=True, kw_only=True)
class Fatal(Method):
    """Dies on a black picture."""

    def matte(self, colours, trimap):
        if not colours.any():
            os.kill(os.getpid(), signal.SIGKILL)
        return trimap / np.float32(255)


@dataclass(frozen=True, kw_only=True)
class KilledOnce(ClosedForm):
    """Closed-form, but the first worker to find the file `fuse` removes it and dies in mid-picture."""

    fuse: str = ""

    def matte(self, colours, trimap):
        try:
            Path(self.fuse).unlink()
        except FileNotFoundError:
            return super().matte(colours, trimap)
        os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True, kw_only=True)
class Unsure(Method):
    """Doubts a black picture."""

    name = "unsure"

    def matte(self, colours, trimap):
        if not colours.any():
            notify("it is all black", kind=Doubt)
        return trimap / np.float32(255)
