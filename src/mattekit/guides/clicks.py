"""Clicks to a mask, through Segment Anything 2.1 (Ravi et al., 2024)."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from mattekit.errors import InputError, OptionError, UnavailableError, needs_extra
from mattekit.guides.prompt import Prompt
from mattekit.imaging.filters import box_blur, dilate
from mattekit.imaging.resampling import distance_to, resize
from mattekit.io.vips import first_line
from mattekit.runtime.threads import thread_count
from mattekit.types import Alpha, Colours, Mask

MODEL = "facebook/sam2.1-hiera-tiny"
MODEL_VARIABLE = "MATTEKIT_SAM"
"""The environment variable that names another SAM 2 model, or a folder that holds one."""

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)  # ImageNet's, as in the model's preprocessor_config.json
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_EVERYTHING = 0.9  # a candidate that covers this much of the picture is no object
_SURE = 0.5  # logits nearer to 0 than this give a soft mask, and so an unknown region

_turn = threading.Lock()  # one call already uses every thread, and the settings changed for it are global


class Segmenter:
    """One picture's encoding. Making it is slow; each mask after that is quick."""

    def __init__(self, colours: Colours) -> None:
        self._height, self._width = colours.shape[:2]
        self._model = load_model()
        with _inference() as torch:
            self._side = self._model.config.prompt_encoder_config.image_size
            square = (resize(colours, self._side, self._side).clip(0, 1) - _MEAN) / _DEVIATION
            self._encoding = self._model.get_image_embeddings(torch.from_numpy(square).permute(2, 0, 1)[None])

    def mask(
        self,
        points: Sequence[Sequence[float]] | None = None,
        not_points: Sequence[Sequence[float]] | None = None,
        box: Sequence[float] | None = None,
    ) -> Alpha:
        """The object at `points` and in `box`, but not at `not_points`, as a mask of the picture's size."""
        prompt = Prompt.of(points, not_points, box)
        if not prompt:
            raise OptionError("say what to cut out: give a point or a box")
        prompt.check_inside((self._height, self._width), "the picture")
        logits = self._logits(prompt)
        if logits.max() < _SURE or logits.min() > -_SURE:
            raise InputError("the clicks pick out no object: add a point on it, or draw a box around it")
        mask = resize(0.5 + logits / (2 * _SURE), self._height, self._width)
        return mask.clip(0, 1, out=mask)

    def _logits(self, prompt: Prompt) -> np.ndarray:
        clicks = prompt.points + prompt.not_points
        with _inference() as torch:
            scale = torch.tensor([self._side / self._width, self._side / self._height])
            inputs = {}
            if clicks:
                inputs["input_points"] = torch.tensor([[clicks]]) * scale
                inputs["input_labels"] = torch.tensor(
                    [[[1] * len(prompt.points) + [0] * len(prompt.not_points)]]
                )
            if prompt.box:
                inputs["input_boxes"] = torch.tensor([[prompt.box]]) * scale.repeat(2)
            ambiguous = len(clicks) == 1 and not prompt.box  # one click may mean a part or the whole
            output = self._model(image_embeddings=self._encoding, multimask_output=ambiguous, **inputs)
        candidates = [box_blur(logits, 1) for logits in output.pred_masks[0, 0].numpy()]  # they are speckled
        # The model's own score favours parts, such as a face, but a cut-out is usually of the whole.
        ranks = [
            (_area_if_one_object(logits > 0) if ambiguous else 0, score)
            for logits, score in zip(candidates, output.iou_scores[0, 0].tolist(), strict=True)
        ]
        return candidates[ranks.index(max(ranks))]


def _area_if_one_object(mask: Mask) -> float:
    """The share of the picture that a mask covers; 0 if that is nearly all of it, or lies in several pieces."""
    area = float(mask.mean())
    if not 0 < area < _EVERYTHING:
        return 0
    piece = np.zeros_like(mask)
    piece.flat[distance_to(~mask).argmax()] = True
    while not np.array_equal(piece, grown := dilate(piece, 2) & mask):
        piece = grown
    return area if piece.mean() > 0.9 * area else 0


@contextmanager
def _inference() -> Iterator[Any]:
    with needs_extra("clicks", "cutting out by points or a box"):
        import torch
        import transformers  # noqa: F401

    with _turn, torch.inference_mode():
        threads = torch.get_num_threads()
        torch.set_num_threads(thread_count())
        try:
            yield torch
        finally:
            torch.set_num_threads(threads)


def model_name() -> str:
    return os.environ.get(MODEL_VARIABLE) or MODEL


def load_model() -> Any:
    """The segmenter's model, which is loaded once."""
    with _inference():
        return _load(model_name())


@cache
def _load(name: str) -> Any:
    from transformers import Sam2Model, logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # the checkpoint also holds the video model, which it would report at length
    logging.disable_progress_bar()
    try:
        return Sam2Model.from_pretrained(name)
    except OSError as error:
        raise UnavailableError(
            f"the model {name} is not on this machine and could not be fetched: connect to huggingface.co "
            f"once, or set {MODEL_VARIABLE} to a folder that holds it"
        ) from error
    except Exception as error:  # those of transformers and safetensors share no base class
        raise InputError(f"{name} is damaged or is not a SAM 2 model ({first_line(error)})") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
