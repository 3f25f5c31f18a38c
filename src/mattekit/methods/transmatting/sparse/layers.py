"""The network's layers on sites × channels arrays. Channels come in sixteens."""

from typing import NamedTuple

import numpy as np

from mattekit.methods.transmatting.sparse.sites import Sites
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import (
    LANES,
    Index,
    Lanes,
    aligned_zeros,
    exponential,
    largest,
    load_native,
    maximum,
    minimum,
    store,
    total,
)
from mattekit.runtime.threads import parallel_ranges
from mattekit.types import Floats, Indices

_PIECE = 30_000_000  # multiplications that are worth handing to another thread
_ROWS = 6  # sites at a time: their sums fill twelve of AVX2's sixteen registers
_NOTHING = np.empty((0, 0), np.float32)
_NEVER = -1e4  # a logit that softmax turns into 0


class Convolution:
    """Any linear layer. Its weights are outputs × inputs, and then a kernel's rows and columns if it has any."""

    def __init__(self, weight: Floats, bias: Floats | None = None) -> None:
        outputs, inputs = weight.shape[:2]
        by_tap = weight.reshape(outputs, inputs, -1).T
        blocks = -(-outputs // LANES)
        self._weights = aligned_zeros(blocks, *by_tap.shape[:2], LANES, dtype=np.float32)
        self._bias = np.zeros(blocks * LANES, np.float32)
        self._bias[:outputs] = 0 if bias is None else bias
        for block, packed in enumerate(self._weights):
            part = by_tap[..., block * LANES : (block + 1) * LANES]
            packed[..., : part.shape[2]] = part

    def __call__(
        self, source: Floats, taps: Indices, *, onto: Floats | None = None, relu: bool = False
    ) -> Floats:
        """For each row of `taps`, from the rows of `source` that it lists. `onto` is added to in place."""
        result = np.empty((len(taps), len(self._bias)), np.float32) if onto is None else onto
        assert self._weights.shape[1:3] == (taps.shape[1], source.shape[1])
        assert result.shape == (len(taps), len(self._bias))
        source[0] = 0
        arguments = (
            source,
            taps,
            self._weights,
            self._bias,
            int(onto is not None),
            0.0 if relu else -np.inf,
            result,
        )
        piece = _ROWS * max(_PIECE // (_ROWS * self._weights.size), 1)
        parallel_ranges(lambda start, stop: _convolve(*arguments, start, stop), len(taps), piece)
        return result


class LayerNorm(NamedTuple):
    scale: Floats
    shift: Floats

    def __call__(self, features: Floats) -> Floats:
        assert features.shape[1:] == self.scale.shape == self.shift.shape
        result = np.empty_like(features)
        _normalise(features, self.scale, self.shift, result)
        return result


def gelu(features: Floats) -> Floats:
    """In place."""
    _gelu(features.reshape(-1, LANES))
    return features


def attended(query: Floats, key: Floats, value: Floats, windows: Indices, bias: Floats) -> Floats:
    """softmax(QKᵀ + bias)V in windows of sixteen sites. `bias` is heads × 16 × 16."""
    assert query.shape == key.shape == value.shape
    assert query.shape[1] % (LANES * len(bias)) == 0
    result = np.zeros_like(query)
    _attend(query, key, value, windows, bias, np.empty((query.shape[1] + 2, LANES), np.float32), result)
    return result


def enlarged(
    source: Floats, coarse: Sites, fine: Sites, *, times: Floats | None = None, plus: Floats | None = None
) -> Floats:
    """Bilinear interpolation, multiplied by `times` and added to `plus`. It overwrites `plus`, or else `times`."""
    given = [each for each in (plus, times) if each is not None]
    result = given[0] if given else np.empty((len(fine), source.shape[1]), np.float32)
    assert len(source) == len(coarse)
    assert all(each.shape == (len(fine), source.shape[1]) for each in given)
    factors, terms = (_NOTHING if each is None else each for each in (times, plus))
    _enlarge(source, coarse.numbers, fine.places, fine.doublings_from(coarse), factors, terms, result)
    return result


def summed_cells(features: Floats, weights: Floats, fine: Sites, coarse: Sites) -> Floats:
    """For every cell of the coarse grid, the weighted sum of its features and then the sum of their weights."""
    sums = np.zeros((*coarse.shape, features.shape[1] + 1), np.float32)
    _add_up(features, weights, fine.places, fine.doublings_from(coarse), sums)
    return sums


@subroutine
def _start(result: Floats, bias: Floats, adds: int, site: Index, at: int) -> Lanes:
    return load_native(bias, at) + load_native(result, site, at) if adds else load_native(bias, at)


@kernel
def _convolve(
    source: Floats, taps: Indices, weights: Floats, bias: Floats, adds: int, least: float, result: Floats,
    start: int, stop: int,
) -> None:  # fmt: skip
    index, last = np.uint64, stop - 1
    for first in range(start, stop, _ROWS):
        # At the end, the last site is done several times over.
        s0, s1, s2 = index(first), index(min(first + 1, last)), index(min(first + 2, last))
        s3, s4, s5 = index(min(first + 3, last)), index(min(first + 4, last)), index(min(first + 5, last))
        for block in range(len(weights)):
            at = block * LANES
            a, b = _start(result, bias, adds, s0, at), _start(result, bias, adds, s1, at)
            c, d = _start(result, bias, adds, s2, at), _start(result, bias, adds, s3, at)
            e, f = _start(result, bias, adds, s4, at), _start(result, bias, adds, s5, at)
            for tap in range(taps.shape[1]):
                t0, t1, t2 = index(taps[s0, tap]), index(taps[s1, tap]), index(taps[s2, tap])
                t3, t4, t5 = index(taps[s3, tap]), index(taps[s4, tap]), index(taps[s5, tap])
                for channel in range(source.shape[1]):
                    weight = load_native(weights, block, tap, channel)
                    a += weight * source[t0, channel]
                    b += weight * source[t1, channel]
                    c += weight * source[t2, channel]
                    d += weight * source[t3, channel]
                    e += weight * source[t4, channel]
                    f += weight * source[t5, channel]
            store(result, maximum(a, least), s0, at)
            store(result, maximum(b, least), s1, at)
            store(result, maximum(c, least), s2, at)
            store(result, maximum(d, least), s3, at)
            store(result, maximum(e, least), s4, at)
            store(result, maximum(f, least), s5, at)


@kernel
def _normalise(features: Floats, scale: Floats, shift: Floats, result: Floats) -> None:
    width = features.shape[1]
    for site in range(len(features)):
        sums, squares = load_native(scale, 0) * 0, load_native(scale, 0) * 0
        for at in range(0, width, LANES):
            sums += load_native(features, site, at)
        mean = total(sums) / width
        for at in range(0, width, LANES):
            centred = load_native(features, site, at) - mean
            squares += centred * centred
        factor = 1 / np.sqrt(total(squares) / width + 1e-5)
        for at in range(0, width, LANES):
            centred = load_native(features, site, at) - mean
            store(result, centred * factor * load_native(scale, at) + load_native(shift, at), site, at)


@kernel
def _gelu(rows: Floats) -> None:
    for row in range(len(rows)):
        value = load_native(rows, row)
        near = minimum(maximum(value, -7.0), 7.0)
        # The normal distribution's logit is so nearly this polynomial that the result is within 1e-4.
        logit = near * (1.595016 + near * near * (0.074011 - 0.000703 * near * near))
        store(rows, value / (1 + exponential(0 - logit)), row)


@kernel
def _attend(
    query: Floats, key: Floats, value: Floats, windows: Indices, bias: Floats, work: Floats, result: Floats
) -> None:
    """`work` holds a window's keys with one in each lane, then its mask, and then one query's weights."""
    index, width = np.uint64, query.shape[1]
    depth, mask, weights = width // len(bias), index(width), index(width + 1)
    for window in range(len(windows)):
        for lane in range(windows.shape[1]):
            site = index(windows[window, lane])
            work[mask, lane] = 0 if site else _NEVER
            for channel in range(width):
                work[channel, lane] = key[site, channel]
        for lane in range(windows.shape[1]):
            site = index(windows[window, lane])
            for head in range(len(bias) if site else 0):
                logits = load_native(bias, head, lane) + load_native(work, mask)
                for channel in range(head * depth, (head + 1) * depth):
                    logits += query[site, index(channel)] * load_native(work, channel)
                shares = exponential(maximum(logits - largest(logits), -40.0))
                store(work, shares / total(shares), weights)
                for at in range(head * depth, (head + 1) * depth, LANES):
                    mixed = load_native(result, site, at)
                    for other in range(LANES):
                        mixed += work[weights, other] * load_native(value, windows[window, other], at)
                    store(result, mixed, site, at)


@subroutine
def _between(source: Floats, near: int, far: int, share: float, at: int) -> Lanes:
    value = load_native(source, near, at)
    return value + share * (load_native(source, far, at) - value)


@kernel
def _enlarge(
    source: Floats, numbers: Indices, places: Indices, doublings: int, factors: Floats, terms: Floats, result: Floats
) -> None:  # fmt: skip
    """A place lies between its parent and three of the parent's neighbours. The nearer stand in for the absent."""
    index, step = np.uint64, 1 / (1 << doublings)
    for site in range(len(places)):
        y, x = places[site, 0] - 1, places[site, 1] - 1
        row, column = (y >> doublings) + 1, (x >> doublings) + 1
        down, across = (y + 0.5) * step - (row - 0.5), (x + 0.5) * step - (column - 0.5)
        other_row, other_column = row + (1 if down > 0 else -1), column + (1 if across > 0 else -1)
        parent = numbers[index(row), index(column)]
        beside, below = numbers[index(row), index(other_column)], numbers[index(other_row), index(column)]
        corner = numbers[index(other_row), index(other_column)]
        corner = corner if corner > 0 else beside if beside > 0 else below if below > 0 else parent
        beside, below = beside if beside > 0 else parent, below if below > 0 else parent
        for at in range(0, source.shape[1], LANES):
            value = _between(source, parent, beside, abs(across), at)
            value += abs(down) * (_between(source, below, corner, abs(across), at) - value)
            if len(factors):
                value *= load_native(factors, site, at)
            if len(terms):
                value += load_native(terms, site, at)
            store(result, value, site, at)


@kernel
def _add_up(features: Floats, weights: Floats, places: Indices, doublings: int, sums: Floats) -> None:
    index, width = np.uint64, features.shape[1]
    for site in range(1, len(places)):
        y, x = index((places[site, 0] - 1) >> doublings), index((places[site, 1] - 1) >> doublings)
        for at in range(0, width, LANES):
            store(
                sums,
                load_native(sums, y, x, at) + weights[site] * load_native(features, site, at),
                y,
                x,
                at,
            )
        sums[y, x, index(width)] += weights[site]
