"""`network.model`'s forward pass, at the sites near unknown pixels.

A band round a subject fills a fifth of the tiles that cover it. Known regions say little that the hints do not, so
the encoder sees only a margin of them, and the decoder's finest levels less still. Where every brick holds an unknown
pixel, the result is the exported graph's.
"""

import dataclasses
import functools
import json
import os
from itertools import pairwise
from pathlib import Path

import numpy as np

from mattekit.errors import InputError
from mattekit.imaging.filters import dilate
from mattekit.methods.transmatting.hints import HINT_CENTRES, MATTE_CHANNEL
from mattekit.methods.transmatting.inputs import Inputs
from mattekit.methods.transmatting.model_file import Metadata, checked_metadata
from mattekit.methods.transmatting.network.config import COMPACT, IMAGE_DEVIATION, IMAGE_MEAN, STAGES
from mattekit.methods.transmatting.sparse import modules
from mattekit.methods.transmatting.sparse.modules import Level, Parameters
from mattekit.methods.transmatting.sparse.sites import Sites
from mattekit.models.stored import StoredModel, file_version
from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import BRICK
from mattekit.solvers.stencil import occupied_cells
from mattekit.types import Alpha, Floats, Indices, Mask

_MARGIN = 2  # bricks; a wider one changes the error by less than a hundredth
_SCALES = np.array([1 / IMAGE_DEVIATION] * 3 + [2] * len(HINT_CENTRES), np.float32)
_CENTRES = np.array([IMAGE_MEAN / IMAGE_DEVIATION] * 3 + [*HINT_CENTRES], np.float32)


class SparseModel:
    """A network of the `compact` preset's design. Several threads may run it at once."""

    def __init__(self, metadata: Metadata, parameters: Parameters) -> None:
        self.metadata = metadata
        detail = parameters.pair("extractor.detail.0")
        self._detail = parameters.layer("extractor.detail.0")
        self._extractor = modules.Extractor(parameters / "extractor")
        self._stages = [
            modules.EncoderStage(parameters / f"stages.{n}", depth) for n, depth in enumerate(COMPACT.depths)
        ]
        self._fusions = [
            modules.Fusion(parameters / f"fusions.{n}", None if n else detail) for n in range(STAGES)
        ]
        self._decoder = [
            modules.DecoderLevel(parameters / f"decoder.{n}", depth)
            for n, depth in enumerate(COMPACT.decoder_depths)
        ]
        self._head = modules.Head(parameters / "head")

    def matte(
        self, inputs: Inputs, rows: slice, columns: slice, context: Floats | None = None
    ) -> tuple[Alpha, Floats]:
        """As `Model.matte`, for a part whose sides are multiples of 32. This design shares no `context`."""
        labels = inputs.labels(rows, columns)
        unknown = labels == 0.5
        if not unknown.any():
            return labels, np.zeros(self.metadata.context_size, np.float32)
        halved = occupied_cells(unknown, 2)
        seen = dilate(occupied_cells(halved, 2), _MARGIN)
        pixels, levels = _levels(seen, labels)
        planes = np.empty((len(pixels), len(_SCALES)), np.float32)
        _gather(
            inputs.bricks(rows, columns, seen),
            levels[1].sites.numbers,
            pixels.places,
            _SCALES,
            _CENTRES,
            planes,
        )

        features = [planes, stream := self._extractor(planes, levels[0])]
        for stage, level in zip(self._stages, levels[1:], strict=True):
            stream, output = stage(stream, level)
            features.append(output)
        coarsest = levels[-1].sites
        means = [
            modules.pooled_nearby(*pair, coarsest) for pair in zip(features[2:], levels[1:], strict=True)
        ]

        decoded, sites = features[-1], coarsest
        for index, decoder in zip(reversed(range(STAGES)), self._decoder, strict=True):
            level, own = levels[index], features[index + 1]
            if index == 0:
                level, kept = level.narrowed(Sites(dilate(halved, 1)))
                own = own.take(kept, axis=0)
            skip = self._fusions[index](features[index], own, level, means[index], coarsest)
            decoded, sites = decoder(decoded, sites, skip, level.sites), level.sites

        near, answered = Sites(dilate(unknown, 1)), Sites(unknown)
        gate, correction = self._head(
            decoded, sites, self._detail(planes, near.within(pixels)), near, answered
        )
        centred = planes[answered.within(pixels)[:, 0], 3 + MATTE_CHANNEL] / 2
        labels[unknown] = (0.5 + centred + gate * centred + correction)[1:].clip(0, 1)
        return labels, np.concatenate([mean.mean(axis=(0, 1)) for mean in means])


def open_sparse(path: str | os.PathLike[str]) -> SparseModel | None:
    """A file written by `mattekit export`, once for each process; or `None` if its network has another design."""
    return _cached(Path(path), file_version(Path(path)))


@functools.lru_cache(maxsize=6)
def _cached(path: Path, version: object) -> SparseModel | None:
    stored = StoredModel(path)
    metadata = checked_metadata(stored.metadata, path)
    if {**metadata.network, "plates": False} != json.loads(json.dumps(dataclasses.asdict(COMPACT))):
        return None
    try:
        return SparseModel(metadata, Parameters(stored.parameters()))
    except (KeyError, ValueError, InputError):  # another tool has rewritten it; onnxruntime names any damage
        return None


def _levels(seen: Mask, labels: Floats) -> tuple[Sites, list[Level]]:
    """The pixels of the `seen` bricks, and the levels at strides 2, 4, 8…"""
    present = [seen.repeat(n, axis=0).repeat(n, axis=1) for n in (4, 2, 1)]
    while len(present) < STAGES + 2:
        present.append(occupied_cells(present[-1], 2))
    sites, levels = list(map(Sites, present)), []
    counts = np.stack([labels == label for label in (0, 0.5, 1)]).view(np.uint8)
    for index, (finer, own) in enumerate(pairwise(sites), 1):
        counts = np.add(counts[:, ::2], counts[:, 1::2], dtype=np.uint8 if index < 4 else np.uint16)
        counts = counts[..., ::2] + counts[..., 1::2]
        shares = np.stack([own.of(count) for count in counts], axis=1) * np.float32(0.25**index)
        levels.append(Level(own, own.taps(finer, 2), shares))
    return sites[0], levels


@kernel
def _gather(
    bricks: Floats, numbers: Indices, places: Indices, scales: Floats, centres: Floats, planes: Floats
) -> None:
    """From channels × bricks × LANES to pixels × channels, scaled as the network takes them."""
    index = np.uint64
    for site in range(len(places)):
        y, x = places[site, 0] - 1, places[site, 1] - 1
        brick = index(numbers[index(y // BRICK + 1), index(x // BRICK + 1)] - 1)
        lane = index(y % BRICK * BRICK + x % BRICK)
        for channel in range(len(scales)):
            planes[site, channel] = bricks[channel, brick, lane] * scales[channel] - centres[channel]
