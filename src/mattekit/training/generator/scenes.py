"""A whole scene: background, subject, camera and trimap."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mattekit.errors import OptionError
from mattekit.io.samples import to_depth, to_floats
from mattekit.training.generator.backgrounds import make_background
from mattekit.training.generator.camera import expose, photograph, through_lens
from mattekit.training.generator.fur import fur
from mattekit.training.generator.hair import hair
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.sheer import mesh, sheer
from mattekit.training.generator.solids import foliage, solid
from mattekit.training.generator.stage import Stage
from mattekit.training.generator.trimaps import make_trimap
from mattekit.training.generator.vapour import vapour
from mattekit.types import UNKNOWN, Alpha, Colours, Trimap

_SHARES = {hair: 25, fur: 12, solid: 10, foliage: 11, mesh: 9, sheer: 11, vapour: 22}
_COMPANIONS = {hair: 2, fur: 3, solid: 4, foliage: 1}
_SMALLEST, _LARGEST = 64, 1024

KINDS = tuple(subject.__name__ for subject in _SHARES)


@dataclass(frozen=True)
class Sample:
    """`colours` is `alpha·foreground + (1 − alpha)·background`, but for what the camera does to it."""

    colours: Colours
    alpha: Alpha
    trimap: Trimap
    foreground: Colours
    """Straight colours; where `alpha` is 0, those of the subject nearby."""
    background: Colours
    kind: str
    """The main subject, one of `KINDS`."""


class Generator:
    """An endless set of scenes. Each is a pure function of the photographs, the seed, its index and its size."""

    def __init__(self, photos: Path, seed: int) -> None:
        if seed < 0:
            raise OptionError(f"the seed must be 0 or more, not {seed}")
        self._photos, self._seed = Photos(Path(photos)), seed

    def sample(self, index: int, size: int) -> Sample:
        check_size(size)
        if index < 0:
            raise OptionError(f"a scene's index must be 0 or more, not {index}")
        cv2.setNumThreads(0)  # scenes are made side by side, and OpenCV's own pool does not survive a fork
        rng = np.random.default_rng([self._seed, index])
        stage = Stage(rng, self._photos, size)
        subject = stage.choose(_SHARES)
        background = make_background(stage, crisp=subject is vapour)
        while True:
            stage.background = background
            if subject is not vapour and stage.chance(0.12):
                stage.choose(_COMPANIONS)(stage)
            subject(stage)
            foreground, alpha = through_lens(stage)
            trimap = make_trimap(stage, alpha)
            # Smoke shows by the detail that it hides, even where it has the background's colour.
            visible = subject is vapour or _stands_out(foreground, background, alpha)
            if visible and _is_instructive(alpha, trimap):
                break
            stage = Stage(rng, self._photos, size)
        if subject is not vapour and stage.chance(0.55):
            foreground = expose(stage, foreground, alpha)
        colours = photograph(
            stage, foreground, alpha, linear=stage.chance(0.15 if subject is vapour else 0.75)
        )
        background = stage.background
        if stage.chance(0.04):
            colours, foreground, background = map(_black_and_white, (colours, foreground, background))
        return Sample(colours, alpha, trimap, foreground, background, subject.__name__)


def check_size(size: int) -> None:
    if not _SMALLEST <= size <= _LARGEST:
        raise OptionError(f"a scene's size must be from {_SMALLEST} to {_LARGEST}, not {size}")


def _black_and_white(colours: Colours) -> Colours:
    grey = cv2.cvtColor(to_depth(colours, 8), cv2.COLOR_RGB2GRAY)
    return to_floats(grey[..., None], channels=3)


def _is_instructive(alpha: Alpha, trimap: Trimap) -> bool:
    """Whether the subject landed in the picture and left enough to work out."""
    unknown = np.count_nonzero(trimap == UNKNOWN)
    return bool(6 * len(alpha) < unknown < 0.97 * alpha.size and 0.015 < alpha.mean() < 0.96)


def _stands_out(foreground: Colours, background: Colours, alpha: Alpha) -> bool:
    """Whether the subject can be seen at all."""
    contrast = np.abs(foreground[::4, ::4] - background[::4, ::4]).max(axis=2)
    return bool((contrast * alpha[::4, ::4]).sum() > 0.07 * alpha[::4, ::4].sum())
