"""The modules of `network`, made from their parameters and run on sites."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mattekit.imaging.filters import box_blur
from mattekit.methods.transmatting.network.config import COMPACT, NEIGHBOURHOOD
from mattekit.methods.transmatting.sparse.layers import (
    Convolution,
    LayerNorm,
    attended,
    enlarged,
    gelu,
    summed_cells,
)
from mattekit.methods.transmatting.sparse.sites import Sites
from mattekit.types import Floats, Indices

_WINDOW = COMPACT.window
_PLACES = np.argwhere(np.ones((_WINDOW, _WINDOW)))
_OFFSETS = (_PLACES[:, None] - _PLACES + _WINDOW - 1) @ [2 * _WINDOW - 1, 1]
_CHILDREN = [4, 5, 7, 8]  # the taps of a strided convolution that lie in its own cell


@dataclass(frozen=True)
class Parameters:
    """Those of one module. `parameters / "name"` is a submodule's."""

    arrays: Mapping[str, Floats]
    prefix: str = ""

    def __truediv__(self, name: str) -> "Parameters":
        return Parameters(self.arrays, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Floats:
        return self.arrays[self.prefix + name]

    def pair(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def layer(self, name: str) -> Convolution:
        return Convolution(*self.pair(name))

    def norm(self, name: str) -> LayerNorm:
        return LayerNorm(*self.pair(name))


@dataclass(frozen=True)
class Level:
    """The sites at one stride.

    Attributes:
        down: the taps of each among the next finer level's.
        shares: how much of each is background, unknown and foreground.
    """

    sites: Sites
    down: Indices
    shares: Floats

    def narrowed(self, sites: Sites) -> tuple["Level", Indices]:
        """The level at some of its sites, and their numbers in it."""
        kept = sites.within(self.sites)[:, 0]
        return Level(sites, self.down.take(kept, axis=0), self.shares.take(kept, axis=0)), kept


class ResidualBlocks:
    def __init__(self, parameters: Parameters, depth: int) -> None:
        self._blocks = [
            [parameters.layer(f"blocks.{n}.{each}.0") for each in ("first", "second")] for n in range(depth)
        ]

    def __call__(self, features: Floats, sites: Sites) -> Floats:
        """In place."""
        for first, second in self._blocks:
            second(first(features, sites.around, relu=True), sites.around, onto=features)
        return features


class Extractor:
    def __init__(self, parameters: Parameters) -> None:
        self._entry, self._token = parameters.layer("entry.0"), Convolution(parameters["token.tokens"].T)
        self._blocks = ResidualBlocks(parameters, COMPACT.extractor_depth)

    def __call__(self, inputs: Floats, level: Level) -> Floats:
        tokens = self._token(level.shares, level.sites.itself)
        return self._blocks(self._entry(inputs, level.down, onto=tokens, relu=True), level.sites)


class _Block:
    def __init__(self, parameters: Parameters, tokens: Floats | None, *, shifted: bool) -> None:
        self._bias = np.ascontiguousarray(parameters["attn.position_bias"][_OFFSETS].transpose(2, 0, 1))
        query, key, value = zip(*(np.split(each, 3) for each in parameters.pair("attn.qkv")), strict=True)
        scale = (len(query[0]) // len(self._bias)) ** -0.5
        self._query = Convolution(*(scale * each for each in query))
        self._token = None if tokens is None else Convolution(scale * tokens.T)
        self._key, self._value = Convolution(*key), Convolution(*value)
        self._norm1, self._norm2 = parameters.norm("norm1"), parameters.norm("norm2")
        self._proj, self._fc1, self._fc2 = map(parameters.layer, ("attn.proj", "fc1", "fc2"))
        self._margin = _WINDOW // 2 * shifted

    def __call__(self, stream: Floats, level: Level) -> None:
        rows, normal = level.sites.itself, self._norm1(stream)
        query = self._query(normal, rows, onto=self._token(level.shares, rows) if self._token else None)
        windows = level.sites.windows(_WINDOW, self._margin)
        self._proj(
            attended(query, self._key(normal, rows), self._value(normal, rows), windows, self._bias),
            rows,
            onto=stream,
        )
        self._fc2(gelu(self._fc1(self._norm2(stream), rows)), rows, onto=stream)


class EncoderStage:
    def __init__(self, parameters: Parameters, depth: int) -> None:
        self._downsample, self._entry_norm = parameters.layer("downsample.0"), parameters.norm("downsample.1")
        self._blocks = [
            _Block(parameters / f"blocks.{n}", None if n else parameters["token.tokens"], shifted=n % 2 == 1)
            for n in range(depth)
        ]
        self._norm = parameters.norm("norm")

    def __call__(self, finer: Floats, level: Level) -> tuple[Floats, Floats]:
        """What the next stage takes, and what the decoder takes."""
        stream = self._entry_norm(self._downsample(finer, level.down))
        for block in self._blocks:
            block(stream, level)
        return stream, self._norm(stream)


def pooled_nearby(features: Floats, level: Level, coarsest: Sites) -> Floats:
    """For every cell of the coarsest grid, the mean of the unknown features around it."""
    reach, weights = NEIGHBOURHOOD // 2, level.shares[:, 1:2]
    sums = summed_cells(features, weights.ravel(), level.sites, coarsest)
    means = box_blur(np.pad(sums, [(reach, reach), (reach, reach), (0, 0)]), reach)[
        reach:-reach, reach:-reach
    ]
    return means[..., :-1] / (means[..., -1:] + 1e-6 * 4 ** level.sites.doublings_from(coarsest))


class Fusion:
    def __init__(self, parameters: Parameters, before: tuple[Floats, Floats] | None = None) -> None:
        """`before` is a 1×1 convolution that the finer features have yet to go through."""
        weight, bias = parameters.pair("detail.0")
        weight = weight[..., 0, 0]
        if before:
            weight, bias = weight @ before[0][..., 0, 0], weight @ before[1] + bias
        self._detail = Convolution(np.repeat(weight[..., None] / 4, 4, axis=2), bias)  # with the 2×2 mean
        self._align, self._gamma, self._beta, self._fuse = map(
            parameters.layer, ("align.0", "gamma", "beta", "fuse.0")
        )

    def __call__(
        self, finer: Floats, features: Floats, level: Level, context: Floats, coarsest: Sites
    ) -> Floats:
        """`features` are overwritten."""
        sites, context = level.sites, coarsest.of(context)
        detail = self._detail(finer, level.down.take(_CHILDREN, axis=1))
        detail *= 1 - level.shares[:, :1]
        fused = self._align(np.hstack([detail, features]), sites.itself, relu=True)
        sigmoid = np.add(np.tanh(self._gamma(context, coarsest.itself) / 2) / 2, 0.5, dtype=np.float32)
        fused = enlarged(sigmoid, coarsest, sites, times=fused)
        fused = enlarged(self._beta(context, coarsest.itself), coarsest, sites, plus=fused)
        return self._fuse(fused, sites.itself, onto=features)


class DecoderLevel:
    def __init__(self, parameters: Parameters, depth: int) -> None:
        self._norm, self._project = parameters.norm("norm"), parameters.layer("project.0")
        self._blocks = ResidualBlocks(parameters, depth)

    def __call__(self, coarser: Floats, coarse: Sites, skip: Floats, sites: Sites) -> Floats:
        projected = self._project(self._norm(coarser), coarse.itself)
        return self._blocks(enlarged(projected, coarse, sites, plus=skip), sites)


class Head:
    def __init__(self, parameters: Parameters) -> None:
        weight, bias = parameters.pair("gain.0")
        self._gain = Convolution(weight, bias + 1)
        self._project, self._layer, self._output = map(
            parameters.layer, ("project.0", "layers.0.0", "output.0")
        )

    def __call__(
        self, coarser: Floats, coarse: Sites, detail: Floats, near: Sites, answered: Sites
    ) -> Floats:
        """From the detail at `near`, the gate and the correction at `answered`: 2 × sites."""
        features = enlarged(self._gain(coarser, coarse.itself), coarse, near, times=detail)
        features = enlarged(self._project(coarser, coarse.itself), coarse, near, plus=features)
        features = self._layer(np.maximum(features, 0, out=features), answered.taps(near), relu=True)
        return self._output(features, answered.itself)[:, :2].T
