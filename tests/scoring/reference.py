"""The four errors straight from their definitions, in plain SciPy, for 8-bit mattes and a Boolean region."""

import numpy as np
from scipy import ndimage


def sad(alpha, truth, region):
    return np.abs(alpha / 255 - truth / 255)[region].sum() / 1000


def mse(alpha, truth, region):
    return ((alpha / 255 - truth / 255) ** 2)[region].mean()


def gradient(alpha, truth, region):
    y, x = np.mgrid[-4:5, -4:5]
    across = -x * np.exp(-(x**2 + y**2) / (2 * 1.4**2))
    across /= np.sqrt((across**2).sum())

    def magnitude(matte):
        stretched = (matte - matte.min()) / max(np.ptp(matte), 1)
        slopes = [ndimage.convolve(stretched, taps, mode="nearest") for taps in (across, across.T)]
        return np.hypot(*slopes)

    return ((magnitude(alpha) - magnitude(truth)) ** 2)[region].sum() / 1000


def connectivity(alpha, truth, region):
    alpha, truth = (matte.astype(np.float32) / 255 for matte in (alpha, truth))
    thresholds = (np.arange(11) / 10).astype(np.float32)
    level = np.full(alpha.shape, -1, np.float32)
    for step in range(1, 11):
        labels, count = ndimage.label((alpha >= thresholds[step]) & (truth >= thresholds[step]))
        largest = np.bincount(labels.ravel())[1:].argmax() + 1 if count else -1
        level[(level == -1) & (labels != largest)] = thresholds[step - 1]
    level[level == -1] = 1

    def phi(matte):
        excess = matte - level
        return 1 - excess * (excess >= 0.15)

    return np.abs(phi(alpha) - phi(truth))[region].sum(dtype=np.float64) / 1000


def score(alpha, truth, region):
    return tuple(error(alpha, truth, region) for error in (sad, mse, gradient, connectivity))
