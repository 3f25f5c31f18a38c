import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from mattekit import foreground
from mattekit.foreground import estimate_colours, estimate_foreground
from mattekit.imaging.resampling import resize
from mattekit.runtime import threads


def texture(seed, height, width):
    return resize(np.random.default_rng(seed).random((height // 25 + 1, width // 25 + 1, 3)), height, width)


def disc(height, width, softness):
    y, x = np.ogrid[:height, :width]
    inside = min(height, width) / 3 - np.hypot(y - height / 2, x - width / 2)
    return np.clip(0.5 + inside / softness, 0, 1).astype(np.float32)


def mix(front, back, alpha):
    return (alpha[..., None] * front + (1 - alpha[..., None]) * back).astype(np.float32)


def halo(guess, truth, alpha):
    return (alpha[..., None] * np.abs(guess - truth)).sum()


def plain_colours(colours, alpha):
    """The same estimate over whole arrays, in double precision."""
    cross = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[..., None]

    def around(array):
        return ndimage.convolve(array, cross, mode="nearest")

    def chequerboards(shape):
        return [(np.indices(shape[:2]).sum(axis=0) % 2 == turn % 2)[..., None] for turn in range(4)]

    def solve(moments, pull_f, pull_b):
        height, width = moments.shape[:2]
        aa, ab, bb, ai, bi = np.split(moments.astype(float), [1, 2, 3, 6], axis=2)
        if height * width == 1:
            f, g = ai / (aa + ab), bi / (ab + bb)
        else:
            halved = resize(moments, (height + 1) // 2, (width + 1) // 2)
            coarser = solve(halved, pull_f * foreground._LOOSENING, pull_b * foreground._LOOSENING)
            f, g = (resize(layer, height, width) for layer in coarser)
        aa, bb = aa + 4 * pull_f, bb + 4 * pull_b
        for turn in chequerboards(moments.shape):
            front, back = ai + pull_f * around(f), bi + pull_b * around(g)
            f = np.where(turn, ((bb * front - ab * back) / (aa * bb - ab**2)).clip(0, 1), f)
            g = np.where(turn, ((aa * back - ab * front) / (aa * bb - ab**2)).clip(0, 1), g)
        return f, g

    def explain(f, g):
        miss = (colours - a * f - b * g) / (a * a + b * b)
        return (f + a * miss).clip(0, 1), (g + b * miss).clip(0, 1)

    (height, width), a, b = alpha.shape, alpha[..., None].astype(float), 1.0 - alpha[..., None]
    products = np.concatenate([a * a, a * b, b * b, a * colours, b * colours], axis=2)
    products = np.pad(products, [(0, -height % 4), (0, -width % 4), (0, 0)], mode="edge")
    cells = solve(resize(products, products.shape[0] // 4, products.shape[1] // 4), *foreground._PULLS)
    f, g = explain(*(resize(layer, *products.shape[:2])[:height, :width] for layer in cells))
    near, far = foreground._BASE_TRUST + a * a, foreground._BASE_TRUST + b * b
    for turn in chequerboards(alpha.shape):
        relaxed = explain(around(near * f) / around(near), around(far * g) / around(far))
        f, g = np.where(turn & (a > 0) & (a < 1), relaxed, (f, g))
    return f, g


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 150), st.integers(1, 40), st.integers(0, 99))
def test_matches_the_plain_version_and_keeps_pure_pixels(height, width, seed):
    rng = np.random.default_rng(seed)
    colours = rng.random((height, width, 3), np.float32)
    alpha = (2 * rng.random((height, width), np.float32) - 0.5).clip(0, 1)
    alpha[0, 0] = 0.5
    front, back = estimate_colours(colours, alpha)
    np.testing.assert_allclose((front, back), plain_colours(colours, alpha), atol=2e-4)
    assert np.array_equal(front[alpha == 1], colours[alpha == 1])
    assert np.array_equal(back[alpha == 0], colours[alpha == 0])
    assert np.array_equal(estimate_foreground(colours, alpha), front)


@pytest.mark.parametrize("softness", [2, 12, 60])
def test_the_old_background_leaves_no_halo(softness):
    alpha, red, green = disc(150, 200, softness), np.array([0.8, 0.1, 0.1]), np.array([0.0, 1.0, 0.2])
    front, back = estimate_colours(mix(red, green, alpha), alpha)
    assert np.abs(front - red).max() < 0.03  # under alpha 0 too, where later blurring would uncover it
    assert np.abs(back - green).max() < 0.03


def test_a_lone_strand_with_no_opaque_pixel_loses_most_of_its_halo():
    alpha = np.zeros((200, 300), np.float32)
    alpha[50:150, 100] = np.linspace(0.2, 0.7, 100)
    colours = mix(np.full(3, 0.1), np.full(3, 0.9), alpha)
    assert halo(estimate_foreground(colours, alpha), 0.1, alpha) < 0.3 * halo(colours, 0.1, alpha)


def test_textured_layers_are_recovered():
    alpha, front, back = disc(150, 200, 6), texture(0, 150, 200), texture(1, 150, 200)
    colours = mix(front, back, alpha)
    assert halo(estimate_foreground(colours, alpha), front, alpha) < 0.3 * halo(colours, front, alpha)


def test_colours_above_one_survive():
    alpha = disc(90, 90, 15)
    front = estimate_foreground(mix(np.array([6.0, 3.0, 0.5]), 0.2, alpha), alpha)
    np.testing.assert_allclose(front[alpha > 0.1] / [6, 3, 0.5], 1, atol=0.02)


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_a_constant_matte_gives_colours_in_range(level):
    layers = np.array(estimate_colours(texture(0, 30, 50), np.full((30, 50), level, np.float32)))
    assert ((layers >= 0) & (layers <= 1)).all()


def test_threads_do_not_change_the_result():
    colours, alpha = texture(0, 300, 100), disc(300, 100, 80)
    results = []
    try:
        for count in (1, 3):
            threads.set_threads(count)
            results.append(estimate_foreground(colours, alpha))
    finally:
        threads.set_threads(None)
    assert np.array_equal(*results)


def test_memory_is_little_more_than_the_result():
    colours, alpha = texture(0, 4000, 200), disc(4000, 200, 400)
    estimate_foreground(colours[:9], alpha[:9])
    threads.set_threads(2)
    tracemalloc.start()
    try:
        estimate_foreground(colours, alpha)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        threads.set_threads(None)
    assert peak < 1.6 * colours.nbytes
