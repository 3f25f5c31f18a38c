"""Clicks to a mask, through Segment Anything 2.1 (Ravi et al., 2024)."""

import os
from collections.abc import Sequence

import numpy as np

from mattekit.errors import InputError, OptionError
from mattekit.guides.prompt import Numbers, Prompt
from mattekit.imaging.filters import box_blur
from mattekit.imaging.regions import region_areas
from mattekit.imaging.resampling import resize
from mattekit.models.converted import CLICKS_DECODER, CLICKS_ENCODER
from mattekit.models.session import Session, shared_session
from mattekit.models.table import SAM
from mattekit.runtime.threads import thread_count
from mattekit.types import Alpha, Colours, Floats, Mask

MODEL_VARIABLE = "MATTEKIT_SAM"
"""The environment variable that names another SAM 2 model, or a folder that holds one."""

Points = Sequence[Sequence[float]]

_OFF, _ON, _FIRST_CORNER, _SECOND_CORNER, _BLANK = range(5)
_EVERYTHING = 0.9  # a candidate that covers this much of the picture is no object
_SURE = 0.5  # logits nearer to 0 than this give a soft mask


class Segmenter:
    """One picture's encoding. Making it is slow; each mask after that is quick."""

    def __init__(self, colours: Colours) -> None:
        self._shape = colours.shape[:2]
        encoder, self._decoder = load_model()
        square = resize(colours, CLICKS_ENCODER.side, CLICKS_ENCODER.side).clip(0, 1)
        names = ["fine", "middle", "coarse"]
        self._encoding = dict(zip(names, encoder.run(names, {"picture": square}), strict=True))

    def mask(
        self,
        points: Points | None = None,
        not_points: Points | None = None,
        box: Sequence[float] | None = None,
    ) -> Alpha:
        """The object at `points` and in `box`, but not at `not_points`, as a mask of the picture's size."""
        prompt = Prompt.of(points, not_points, box)
        if not prompt:
            raise OptionError("say what to cut out: give a point or a box")
        prompt.check_inside(self._shape, "the picture")
        candidates, scores = self.candidates(prompt.points, prompt.not_points, prompt.box)
        if len(prompt.points) == 1 and not prompt.not_points and not prompt.box:
            # The model's own score favours parts, such as a face, but a cut-out is usually of the whole.
            logits = candidates[
                max(range(1, 4), key=lambda i: (_area_if_one_object(candidates[i] > 0), scores[i]))
            ]
        else:
            logits = candidates[likeliest(candidates, scores)]
        if logits.max() < _SURE or logits.min() > -_SURE:
            raise InputError("the clicks pick out no object: add a point on it, or draw a box around it")
        mask = resize(0.5 + logits / (2 * _SURE), *self._shape)
        return mask.clip(0, 1, out=mask)

    def candidates(
        self, points: Sequence[Numbers] = (), not_points: Sequence[Numbers] = (), box: Numbers | None = None
    ) -> tuple[Floats, Floats]:
        """Four squares of logits and the model's scores: its answer to a clear prompt, then three to a vague one."""
        corners = [box[:2], box[2:]] if box else []
        roles = (
            [_ON] * len(points) + [_OFF] * len(not_points) + [_FIRST_CORNER, _SECOND_CORNER][: len(corners)]
        )
        places = (
            np.array([*points, *not_points, *corners, (0, 0)]) / self._shape[::-1] + 0.5 / CLICKS_ENCODER.side
        )
        prompt = {"places": places.astype(np.float32), "roles": np.array([*roles, _BLANK], np.int64)}
        logits, scores = self._decoder.run(["logits", "scores"], self._encoding | prompt)
        return np.stack([box_blur(square, 1) for square in logits]), scores  # they are speckled


def likeliest(candidates: Floats, scores: Floats) -> int:
    """The model's own rule: its single answer, unless that hangs on the threshold."""
    stable = np.count_nonzero(candidates[0] > 0.05) >= 0.98 * np.count_nonzero(candidates[0] > -0.05)
    return 0 if stable else 1 + int(scores[1:].argmax())


def _area_if_one_object(mask: Mask) -> float:
    """The share of the picture that a mask covers; 0 if that is nearly all of it, or lies in several pieces."""
    area = float(mask.mean())
    whole = region_areas(mask).max() > 0.9 * np.count_nonzero(mask)
    return area if whole and area < _EVERYTHING else 0


def model_name() -> str:
    return os.environ.get(MODEL_VARIABLE) or SAM.repository


def load_model() -> list[Session]:
    """The encoder and the decoder, which are loaded once."""
    graphs = [CLICKS_ENCODER, CLICKS_DECODER]
    if (name := model_name()) != SAM.repository:
        graphs = [graph.using(name) for graph in graphs]
    return [shared_session(graph.file(), threads=thread_count()) for graph in graphs]
