"""Windows to test on, and conversions between one array for each window and lanes."""

import numpy as np

from mattekit.runtime.lanes import LANES


def to_lanes(arrays):
    return np.ascontiguousarray(np.moveaxis(arrays.reshape(-1, LANES, *arrays.shape[1:]), 1, -1))


def from_lanes(stack):
    return np.moveaxis(stack, -1, 1).reshape(-1, *stack.shape[1:-1])


def lanes_of(windows):
    """Windows × pixels × 3 as the kernels take them."""
    return to_lanes(windows.swapaxes(1, 2))


def embeddings(method, windows):
    """Windows × pixels × dimensions."""
    return from_lanes(method.embed(lanes_of(windows))).swapaxes(1, 2)


def blocks(method, windows):
    return from_lanes(method.blocks(lanes_of(windows)))


def generic(seed, pixels=9):
    """One batch without ties."""
    return np.random.default_rng(seed).uniform(size=(LANES, pixels, 3))


def awkward(seed, pixels=9):
    """Three batches of what 8-bit pictures hold: flat, repeated, tied, grey, and split by an edge."""
    rng = np.random.default_rng(seed)
    shape = 8, pixels, 3
    levels = [
        np.broadcast_to(rng.integers(0, 256, (8, 1, 3)), shape),
        rng.integers(0, 2, shape) * 255,
        rng.integers(100, 103, shape),
        np.broadcast_to(rng.integers(0, 256, (8, pixels, 1)), shape),
        rng.integers(0, 2, (8, pixels, 1)) * 250 + rng.integers(0, 4, shape),
        np.broadcast_to(255 * (np.arange(pixels)[:, None] == rng.integers(0, pixels, (8, 1, 1))), shape),
    ]
    return (np.concatenate(levels) / 255).astype(np.float32).astype(float)
