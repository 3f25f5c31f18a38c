"""A whole scene: background, subject, camera and trimap."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mattekit.errors import OptionError
from mattekit.io.samples import to_depth, to_floats
from mattekit.training.generator.backgrounds import make_background
from mattekit.training.generator.camera import expose, photograph, second_exposure, through_lens
from mattekit.training.generator.fur import fur
from mattekit.training.generator.hair import hair
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.sheer import mesh, sheer
from mattekit.training.generator.solids import foliage, solid
from mattekit.training.generator.stage import Stage
from mattekit.training.generator.trimaps import make_trimap
from mattekit.training.generator.vapour import vapour
from mattekit.types import UNKNOWN, Alpha, Colours, Trimap

_DENSE = {hair: 25, fur: 13, solid: 7, foliage: 13}
_SHEER = {mesh: 4, sheer: 5, vapour: 33}
_COMPANIONS = {hair: 2, fur: 3, solid: 4, foliage: 1}
_SMALLEST, _LARGEST = 64, 1024
_ATTEMPTS = 50  # a user's own objects may never land well

KINDS = tuple(subject.__name__ for subject in _DENSE | _SHEER)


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
    """The main subject; for a generated scene, one of `KINDS`."""
    trust: Alpha | None = None
    """From 0 to 1, how far `alpha` is right. With none, it is exact."""
    plate: Colours | None = None
    """Another photograph of the background, without the subject."""

    @property
    def sheer(self) -> bool:
        """Whether the background shows through the body of the subject, and not only at its edge."""
        return self.kind not in (
            *(subject.__name__ for subject in _DENSE),
            "head",
            "photograph",
            "moved",
            "own",
        )


class Generator:
    """An endless set of scenes. Each is a pure function of the photographs, the seed, its index and its size."""

    natural = False

    def __init__(self, photos: Path, seed: int, sheer_share: float = 0.42) -> None:
        if seed < 0:
            raise OptionError(f"the seed must be 0 or more, not {seed}")
        self._photos, self._seed = Photos(Path(photos)), seed
        self._sheer_share = sheer_share

    def sample(self, index: int, size: int) -> Sample:
        stage = open_stage(self._photos, self._seed, index, size)
        subject = stage.choose(_SHEER if stage.chance(self._sheer_share) else _DENSE)
        background = make_background(stage, crisp=subject is vapour)
        if subject is vapour:
            stage.linear = 0.15

        def draw(stage: Stage) -> None:
            if subject is not vapour and stage.chance(0.12):
                stage.choose(_COMPANIONS)(stage)
            subject(stage)

        return shoot(stage, background, draw, subject.__name__, faint=subject is vapour)


def open_stage(photos: Photos, seed: int, index: int, size: int, *stream: int) -> Stage:
    """`stream` keeps one source's random numbers apart from another's."""
    check_size(size)
    if index < 0:
        raise OptionError(f"a scene's index must be 0 or more, not {index}")
    cv2.setNumThreads(0)  # scenes are made side by side, and OpenCV's own pool does not survive a fork
    return Stage(np.random.default_rng([seed, index, *stream]), photos, size)


def shoot(
    stage: Stage, background: Colours, draw: Callable[[Stage], None], kind: str, *, faint: bool = False
) -> Sample:
    """Draw a subject until it lands well, and photograph it.

    A `faint` one shows by the detail that it hides or bends, even where it has the background's colour.
    """
    linear = stage.linear
    for _ in range(_ATTEMPTS):
        stage = Stage(stage.rng, stage.photos, stage.size)
        stage.background = stage.plate = background
        stage.linear = linear
        draw(stage)
        foreground, alpha = through_lens(stage)
        trimap = make_trimap(stage, alpha)
        if (faint or _stands_out(foreground, background, alpha)) and _is_instructive(alpha, trimap):
            break
    if not faint and stage.chance(0.55):
        foreground = expose(stage, foreground, alpha)
    colours = photograph(stage, foreground, alpha, linear=stage.chance(stage.linear))
    pictures = colours, foreground, stage.background, second_exposure(stage)
    colours, foreground, background, plate = (
        map(_black_and_white, pictures) if stage.chance(0.05) else pictures
    )
    return Sample(colours, alpha, trimap, foreground, background, kind, stage.trust, plate)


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
