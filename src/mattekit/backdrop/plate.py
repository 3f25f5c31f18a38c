"""A photograph of the scene without its subject, moved and exposed to match the picture."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from mattekit.backdrop.alignment import align, detail, project, to_pixels, to_unit
from mattekit.backdrop.estimate import DARK, Backdrop, Survey
from mattekit.backdrop.points import colours_at
from mattekit.errors import InputError
from mattekit.imaging.sampling import sample
from mattekit.types import BACKGROUND, Colours, Doubles, Floats, Indices, Trimap

_SMOOTH = 0.03  # a change across two pixels that is about as telling as noise
_FEWEST = 12  # cells of background

# These are differences between logarithms of encoded colours.
_MOST_EXPOSURE, _MOST_BALANCE = 0.7, 0.5  # a little over two stops; daylight against a warm lamp
_MARKED = 0.05  # a cell that stands out by this from its neighbours tells one scene from another

# Leaves and water move, and shadows fall. This share of the telling cells may differ, or this share of all.
_MOST_CHANGED, _SHADOWED = 0.5, 0.15


@dataclass(frozen=True, eq=False)
class Plate:
    """A pattern that is read from a plate of the picture's size.

    Attributes:
        matrix: see `align`.
        curve: for each channel, the terms in l and l² that are added to a logarithm l.
    """

    colours: Colours
    matrix: Doubles
    curve: Floats

    def at(self, y: Indices, x: Indices) -> Floats:
        logs = np.log(np.maximum(sample(self.colours, *self._place(y, x), cubic=True), 0) + DARK)
        return logs * (1 + self.curve[:, :1] + self.curve[:, 1:] * logs)

    def roughness(self, y: Indices, x: Indices) -> Floats:
        (row, column), (height, width) = self._place(y, x), self.colours.shape[:2]
        slopes = [
            sample(self.colours, row + 1, column + way) - sample(self.colours, row - 1, column - way)
            for way in (1, -1)
        ]
        beyond = (row < -1) | (row > height) | (column < -1) | (column > width)
        return np.where(beyond, np.inf, 1 + np.square(slopes).mean(axis=(0, 1)) / _SMOOTH**2)

    def _place(self, y: Indices, x: Indices) -> tuple[Floats, Floats]:
        height, width = self.colours.shape[:2]
        across, down = project(self.matrix, to_unit(x, width), to_unit(y, height))
        return to_pixels(down, height).astype(np.float32), to_pixels(across, width).astype(np.float32)


def plate_backdrop(colours: Colours, trimap: Trimap, plate: Colours, name: str = "the plate") -> Backdrop:
    """What a plate of the picture's size says is behind the subject. One that cannot say is refused."""
    survey = Survey(colours, trimap)
    if np.count_nonzero(survey.share > 0.5) < min(_FEWEST, survey.share.size / 4):
        raise InputError(
            f"{name} cannot be matched to the picture, in which too little is marked as background"
        )
    pattern = Plate(plate, align(colours, trimap == BACKGROUND, plate), np.zeros((3, 2), np.float32))
    if not _same_scene(survey, pattern):
        raise InputError(
            f"{name} does not match the picture's background: it must show the same view in the same light, "
            "without the subject"
        )
    backdrop = survey.backdrop(dataclasses.replace(pattern, curve=_tone_curve(survey, pattern)))
    if _hides_nothing(colours, trimap, backdrop):
        raise InputError(f"{name} shows the subject too: it must show the same view without it")
    return backdrop


def _same_scene(survey: Survey, plate: Plate) -> bool:
    """Whether the two differ by no more than a camera's settings explain, in colour and in their shapes."""
    within = survey.means(np.isfinite(plate.roughness(survey.y, survey.x))[None])[..., 0] > 0.99
    both = within & (survey.share > 0.5)
    if np.count_nonzero(both) <= 0.3 * np.count_nonzero(survey.share > 0.5):
        return False
    light, ours = survey.light(plate), np.log(survey.means(survey.colours) + DARK)
    gains = np.median(light[both], axis=0)
    fine = [np.dstack([detail(logs[..., c], both) for c in range(3)])[both] for logs in (ours, ours - light)]
    sizes, apart = np.linalg.norm(fine, axis=2), np.linalg.norm(fine[0] - fine[1], axis=1)
    telling = sizes.max(axis=0) > _MARKED
    differing = np.count_nonzero(telling & (apart > 0.5 * sizes.sum(axis=0)))
    return bool(
        abs(gains.mean()) < _MOST_EXPOSURE
        and np.ptp(gains) < _MOST_BALANCE
        and differing <= max(_MOST_CHANGED * np.count_nonzero(telling), _SHADOWED * np.count_nonzero(both))
    )


def _hides_nothing(colours: Colours, trimap: Trimap, backdrop: Backdrop) -> bool:
    grid = backdrop.grid
    subject = grid.take(trimap).ravel() != BACKGROUND
    y, x = grid.y[subject], grid.x[subject]
    squares = np.square(colours_at(colours, y, x) - backdrop.at(y, x)).mean(axis=0)
    return bool(np.count_nonzero(squares > 16 * backdrop.variance(y, x)) < 0.002 * len(y))


def _tone_curve(survey: Survey, plate: Plate) -> Floats:
    """How the camera's response differs between the two, apart from any smooth change in the light."""
    whole = survey.share > 0.5
    y, x = (to_unit(place, length) for place, length in zip(np.nonzero(whole), whole.shape, strict=True))
    logs = np.log(np.maximum(survey.means(np.exp(plate.at(survey.y, survey.x))), DARK))[whole]
    curve = np.zeros((3, 2), np.float32)
    for channel, (own, light) in enumerate(zip(logs.T, survey.light(plate)[whole].T, strict=True)):
        terms, weights = (
            np.stack([own, own * own, np.ones_like(x), x, y, x * x, x * y, y * y]),
            np.ones_like(x),
        )
        ridge = np.diag([1e-3, 1e-3] + [1e-6] * 6) * len(x)  # a plain plate says nothing of the curve
        for _ in range(4):
            fitted = np.linalg.solve(terms * weights @ terms.T + ridge, terms * weights @ light)
            miss = np.abs(light - fitted @ terms)
            weights = 1 / (1 + (miss / (2 * np.median(miss) + 0.005)) ** 2)
        curve[channel] = fitted[:2]
    return curve
