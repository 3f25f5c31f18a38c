"""Small studio scenes whose backdrop, matte, colours and shadow are known."""

import numpy as np
from scipy import ndimage

SHAPE = (150, 200)
GREEN, BLUE, PAPER = (0.15, 0.75, 0.2), (0.1, 0.25, 0.8), (0.92, 0.92, 0.93)
Y, X = np.mgrid[: SHAPE[0], : SHAPE[1]]


def clouds(seed, scale, channels=()):
    """Smooth noise from 0 to 1."""
    noise = np.random.default_rng(seed).random(SHAPE + channels)
    noise = ndimage.gaussian_filter(noise, scale, axes=(0, 1))
    return (noise - noise.min()) / np.ptp(noise)


def sweep(colour):
    """A backdrop that is a quarter darker in its far corner."""
    return (1 - 0.25 * ((X - 60) ** 2 + (Y - 40) ** 2) / 32000)[..., None] * colour


def busy(seed=0):
    return 0.1 + 0.3 * clouds(seed, 1.5, (3,)) + 0.5 * clouds(seed + 100, 6, (3,))


def shoot(colours, alpha, backdrop, seed=0):
    mixed = alpha[..., None] * colours + (1 - alpha[..., None]) * backdrop
    return (
        np.rint(mixed * 255 + np.random.default_rng(seed).normal(0, 1, mixed.shape)).clip(0, 255).astype("u1")
    )


def smoke():
    """The matte, and a trimap with no foreground."""
    radius = np.hypot(X - 100, Y - 75)
    return np.clip(1.3 - radius / 42, 0, 1) * (0.2 + 0.7 * clouds(1, 5)), np.uint8(128) * (radius < 60)


def ball(band=4):
    """The matte, and a trimap whose unknown band reaches `band` pixels outward."""
    radius = np.hypot(X - 80, Y - 70)
    return np.clip(35.5 - radius, 0, 1), np.select([radius < 31, radius < 35 + band], [255, 128]).astype("u1")


def shadow():
    """The ball's, to its lower right."""
    return 0.45 * ndimage.gaussian_filter(1.0 * (np.hypot(X - 100, Y - 85) < 32), 7)
