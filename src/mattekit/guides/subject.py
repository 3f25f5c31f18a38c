"""The subject of a picture that came with no guide."""

from dataclasses import dataclass

import numpy as np

from mattekit.errors import InputError
from mattekit.guides.features import features, load_encoders
from mattekit.guides.see_through import sure_parts
from mattekit.imaging.regions import region_peaks
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.models.session import Session, shared_session
from mattekit.models.table import FINDER
from mattekit.runtime.threads import thread_count
from mattekit.types import Alpha, Colours, Floats, Mask

_MASK_PIXELS = 500_000
_SURE = 2.0  # a logit that each piece of the subject must reach somewhere, unless none does
_FAINTEST = -3.0  # a picture with no logit above this has nothing in it to offer
_DOUBTFUL = 0.05  # an uncertainty above which a person should look


@dataclass(frozen=True, eq=False)
class Found:
    """The finder's answer.

    Attributes:
        mask: of the picture's proportions, and no larger.
        see_through: the parts of it that the background shows through, at the same size, if there are any.
        doubt: why a person should look at the result, if there is a reason.
    """

    mask: Alpha
    doubt: str | None
    see_through: Mask | None = None


def load_model() -> Session:
    load_encoders()
    return shared_session(FINDER.path, threads=thread_count())


def find_subject(colours: Colours, name: str = "the picture") -> Found:
    """`name` is what an error calls the picture."""
    logits, clear = subject_logits(colours)
    peak = float(logits.max())
    if peak < _FAINTEST:
        raise InputError(f"no subject was found in {name}: point at one, draw a box, or give a mask")
    if peak < _SURE:  # the likeliest thing is more use than an empty file
        logits += _SURE - peak
    doubt = None
    if peak < _SURE or (logits > 0).mean() > 0.98:
        doubt = "there is no clear subject"
    elif _uncertainty(logits) > _DOUBTFUL:
        doubt = "it is unclear what belongs to the subject"
    size = shape_within(colours.shape, _MASK_PIXELS)
    mask = _probabilities(resize(_tidied(logits), *size))
    return Found(mask, doubt, sure_parts(clear, mask))


def see_through_within(colours: Colours, mask: Alpha) -> Mask | None:
    """The see-through parts of a subject that somebody else chose, given as a mask of any size."""
    logits, mask = subject_logits(colours)[1], resize(mask, *shape_within(colours.shape, _MASK_PIXELS))
    # Glass beside it, which the finder takes for part of its own subject, must not be added.
    return sure_parts(np.where(resize(mask, *logits.shape) > 0.5, logits, -np.abs(logits)), mask)


def subject_logits(colours: Colours) -> tuple[Floats, Floats]:
    """Of the picture squashed to a square: the subject's, 256×256, and its see-through parts', 64×64."""
    logits, clear = load_model().run(["logits", "clear"], features(colours))
    return logits, clear


def _probabilities(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def _tidied(logits: Floats) -> Floats:
    """Without the scraps and holes that the network is nowhere sure of."""
    for sign in (1, -1):
        peaks = region_peaks(np.maximum(sign * logits, 0))
        weak = (peaks > 0) & (peaks < min(_SURE, peaks.max()))
        logits = np.where(weak, np.float32(-sign * _SURE), logits)
    return logits


def _uncertainty(logits: Floats) -> float:
    """The area that might go either way, over the subject's own.

    Every outline is uncertain for a cell or two, and the matte settles that. Only broader doubt counts.
    """
    inside, chance = logits > 0, _probabilities(logits)
    sure = np.abs(logits) > 2 * _SURE
    broad = distance_to(sure) > 2 if sure.any() else ~sure
    return float((4 * chance * (1 - chance))[broad].sum() / max(np.count_nonzero(inside), 1))
