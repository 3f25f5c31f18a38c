import numpy as np
import pytest

from mattekit.methods.transmatting.tiling import blend_tiles, cropped, plan_tiles


def blotchy_trimap(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice(np.uint8([0, 128, 255]), rng.integers(1, 30, 2), p=[0.6, 0.1, 0.3])
    return np.kron(cells, np.ones(rng.integers(1, 40, 2), np.uint8))


@pytest.mark.parametrize("seed", range(25))
def test_tiles_that_agree_blend_to_their_common_answer(seed):
    trimap = blotchy_trimap(seed)
    tiles = plan_tiles(trimap, most=200**2, margin=8)
    answer = np.random.default_rng(seed).random(trimap.shape, np.float32).clip(0.3, 0.7) * 5 - 2
    answer = answer.clip(0, 1)
    alpha = blend_tiles(trimap, tiles, lambda rows, columns: cropped(answer, rows, columns))
    expected = np.where(trimap == 128, answer, trimap / 255)
    np.testing.assert_allclose(alpha, expected, atol=1e-6)
    assert np.array_equal(alpha == 1, expected == 1) and np.array_equal(alpha == 0, expected == 0)
    assert all(span.seen.start % 4 == 0 for tile in tiles for span in tile)


def test_tiles_that_disagree_fade_into_each_other():
    trimap = np.full((400, 400), 128, np.uint8)
    answers = iter(np.resize([0, 1], 99))
    alpha = blend_tiles(
        trimap, plan_tiles(trimap, most=160**2, margin=8), lambda *_: np.full((200, 200), next(answers))
    )
    assert np.ptp(alpha) == 1
    assert max(np.abs(np.diff(alpha, axis=axis)).max() for axis in (0, 1)) <= 1 / 32


def test_work_stays_near_unknown_pixels():
    trimap = np.zeros((4000, 4000), np.uint8)
    trimap[100:120, 100:120] = trimap[3800:3820, 3000:3020] = 128
    tiles = plan_tiles(trimap, most=512**2, margin=32)
    assert [span.seen.stop - span.seen.start for tile in tiles for span in tile] == [96] * 4
