"""Clicks to a mask, through Segment Anything 2.1 (Ravi et al., 2024)."""

import os
from collections.abc import Sequence

import numpy as np

from mattekit.errors import InputError, OptionError
from mattekit.guides.prompt import Numbers, Prompt
from mattekit.imaging.filters import box_blur, dilate, erode
from mattekit.imaging.regions import region_areas, regions_touching
from mattekit.imaging.resampling import distance_to, resize
from mattekit.models.converted import CLICKS_DECODER, CLICKS_ENCODER
from mattekit.models.session import Session, shared_session
from mattekit.models.table import SAM
from mattekit.runtime.threads import thread_count
from mattekit.types import Alpha, Colours, Floats, Mask

MODEL_VARIABLE = "MATTEKIT_SAM"
"""The environment variable that names another SAM 2 model, or a folder that holds one."""

Points = Sequence[Sequence[float]]

_OFF, _ON, _FIRST_CORNER, _SECOND_CORNER, _BLANK = range(5)
_CELLS = CLICKS_ENCODER.side // 4  # along each side of the logits
_FAR = 8.0  # a logit that leaves no doubt
_BELIEVABLE = 0.6  # of the best candidate's score
_MOST_REMOVED = 0.7  # of the selection, by one click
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
        """What is in `box` and at `points`, less what is at `not_points`, as a mask of the picture's size.

        A further point only adds to the mask, and a further point off the object only takes from it.
        """
        if not Prompt.of(points, not_points, box):
            raise OptionError("say what to cut out: give a point or a box")
        mask = self.corrected(np.zeros((1, 1), np.float32), points, not_points, box)
        if not 0 < np.count_nonzero(mask > 0.5) < mask.size:
            raise InputError("the clicks pick out no object: add a point on it, or draw a box around it")
        return mask

    def corrected(
        self,
        mask: Alpha,
        points: Points | None = None,
        not_points: Points | None = None,
        box: Sequence[float] | None = None,
    ) -> Alpha:
        """`mask`, of any size, with the objects in `box` and at `points`, and without those at `not_points`."""
        prompt = Prompt.of(points, not_points, box)
        prompt.check_inside(self._shape, "the picture")
        so_far = resize(mask, _CELLS, _CELLS)
        added, removed = np.full((2, _CELLS, _CELLS), -_FAR, np.float32)
        if prompt.box:
            candidates, scores = self.candidates(box=prompt.box)
            added = candidates[likeliest(candidates, scores)]
        for point in prompt.points:
            added = np.maximum(added, self._addition(point, (so_far > 0.5) | (added > 0), prompt.not_points))
        for point in prompt.not_points:
            selected = ((so_far > 0.5) | (added > 0)) & (removed <= 0)
            removed = np.maximum(removed, self._removal(point, selected, prompt.points))
        result = resize(mask, *self._shape)
        if prompt:
            np.maximum(result, self._enlarged(added), out=result)
        if prompt.not_points:
            np.minimum(result, self._enlarged(-removed), out=result)
        return result

    def _addition(self, point: Numbers, selected: Mask, refused: Sequence[Numbers]) -> Floats:
        """The logits of what a click adds. The model's score favours parts, such as a face, but people mean wholes."""
        candidates, scores = (array[1:] for array in self.candidates([point]))
        if not selected.any():
            ranks = [
                (_area_if_one_object(logits > 0), score)
                for logits, score in zip(candidates, scores, strict=True)
            ]
            return candidates[ranks.index(max(ranks))]
        cell = self._cell(point)
        if selected[cell]:  # only an object that takes in the selection is more of the same thing
            fitting = [(logits[selected] > 0).mean() > 0.9 for logits in candidates]
        else:
            fitting = [not any(logits[self._cell(other)] > 0 for other in refused) for logits in candidates]
        logits = _largest(candidates, scores, fitting, otherwise=not selected[cell])
        new = (logits > 0) & ~selected
        return _within(logits, _body(new) if selected[cell] else _piece_at(new, cell))

    def _removal(self, point: Numbers, selected: Mask, wanted: Sequence[Numbers]) -> Floats:
        """The logits of what a click takes away: the largest thing there that is not the subject itself."""
        candidates, scores = (array[1:] for array in self.candidates([point]))
        fitting = [
            np.count_nonzero(logits[selected] > 0) < _MOST_REMOVED * np.count_nonzero(selected)
            and not any(logits[self._cell(other)] > 0 for other in wanted)
            for logits in candidates
        ]
        if not any(fitting):
            near = [*wanted] or [self._place(distance_to(~selected).argmax())]
            candidates, scores = (array[1:] for array in self.candidates([point], near))
        logits = _largest(candidates, scores, fitting, otherwise=True)
        piece = _piece_at((logits > 0) & selected, self._cell(point))
        # The two outlines never quite agree, and the difference would be left behind as a rim.
        rim = dilate(piece, 3) & ~dilate(_body(selected & ~piece), 1)
        return np.where(rim, np.float32(_FAR), _within(logits, piece))

    def _cell(self, point: Numbers) -> tuple[int, int]:
        return int(point[1] * _CELLS / self._shape[0]), int(point[0] * _CELLS / self._shape[1])

    def _place(self, index: np.intp) -> Numbers:
        row, column = divmod(int(index), _CELLS)
        return (column + 0.5) * self._shape[1] / _CELLS, (row + 0.5) * self._shape[0] / _CELLS

    def _enlarged(self, logits: Floats) -> Alpha:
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


def _largest(candidates: Floats, scores: Floats, fitting: Sequence[object], *, otherwise: bool) -> Floats:
    """The largest believable candidate that fits. If none fits, the smallest if `otherwise`, or else nothing."""
    areas = np.count_nonzero(candidates > 0, axis=(1, 2))
    fits = np.array(fitting, bool) & (areas < _EVERYTHING * _CELLS**2)
    if not fits.any():
        return candidates[areas.argmin()] if otherwise else np.full_like(candidates[0], -_FAR)
    return candidates[(areas * (fits & (scores >= _BELIEVABLE * scores[fits].max()))).argmax()]


def _body(mask: Mask) -> Mask:
    """A mask without its slivers."""
    return dilate(erode(mask, 1), 1)


def _piece_at(mask: Mask, cell: tuple[int, int]) -> Mask:
    """The part of a mask that is joined to a cell by more than a sliver, unless the cell is on a sliver itself."""
    seed = np.zeros_like(mask)
    seed[cell] = True
    seed, body = dilate(seed, 2), _body(mask)
    return regions_touching(body if (body & seed).any() else mask, seed)


def _within(logits: Floats, piece: Mask) -> Floats:
    return np.where(dilate(piece, 2), logits, np.float32(-_FAR))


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
