import numpy as np
import pytest
from solvers.systems import problem

from mattekit.methods.transmatting.hints import MATTE_CHANNEL, with_guess
from mattekit.methods.transmatting.inputs import Inputs, compute_hints

FRONT, BACK = np.float32([0.9, 0.3, 0.1]), np.float32([0.1, 0.2, 0.6])


def ramp():
    alpha = np.tile(np.clip((np.arange(90) - 30) / 30, 0, 1), (41, 1)).astype(np.float32)
    trimap = np.select([alpha == 1, alpha == 0], [255, 0], 128).astype(np.uint8)
    return BACK + alpha[..., None] * (FRONT - BACK), trimap, alpha


def test_hints_are_what_their_table_says():
    colours, trimap, alpha = ramp()
    hints = compute_hints(colours, trimap)
    for first, known in ((0, FRONT), (3, BACK)):
        difference = colours - known
        expected = 1.5 * difference / (0.15 + np.linalg.norm(difference, axis=2, keepdims=True))
        np.testing.assert_allclose(hints[first : first + 3].transpose(1, 2, 0), expected, atol=1e-4)
    np.testing.assert_allclose(hints[11], alpha, atol=0.01)
    np.testing.assert_allclose(hints[MATTE_CHANNEL], alpha, atol=0.1)  # its solve stops early
    assert hints[7, 20, [38, 80]] == pytest.approx([0.5, 1], abs=0.03)
    assert hints[8, 20, [10, 53]] == pytest.approx([1, 0.5], abs=0.03)
    assert hints[9, 20, 59] > 0.8 > hints[9, 20, 31] == 0
    assert hints[10, 20, 31] > 0.8 > hints[10, 20, 59] == 0


def test_hints_follow_a_transposition_and_a_swap_of_channels():
    """Training relies on it to use one scene many times."""
    colours, trimap = problem(0, 64, 96)
    hints = compute_hints(colours, trimap)
    turned = compute_hints(np.ascontiguousarray(colours.transpose(1, 0, 2)[..., ::-1]), trimap.T.copy())
    np.testing.assert_allclose(turned[[2, 1, 0, 5, 4, 3, *range(6, 13)]], hints.transpose(0, 2, 1), atol=0.01)


def test_a_part_has_the_hints_of_the_whole():
    colours, trimap = problem(1, 70, 95)
    rows, columns = slice(24, 88), slice(36, 68)
    part = Inputs.hinted(colours, trimap).planes(rows, columns)[3:]
    np.testing.assert_array_equal(part[:, :46], compute_hints(colours, trimap)[:, rows, columns])


@pytest.mark.parametrize(("label", "nearness"), [(255, 7), (0, 8)])
def test_a_missing_region_is_guessed_and_marked(label, nearness):
    colours, trimap, alpha = ramp()
    hints = compute_hints(colours, np.where(trimap == label, np.uint8(128), trimap))
    assert np.abs(hints[MATTE_CHANNEL] - alpha).mean() < 0.01
    assert hints[nearness].max() <= 0 and hints[nearness].min() == pytest.approx(-1, abs=0.02)


def test_each_object_gets_a_guess_of_its_own_but_a_speck_does_not():
    trimap = np.zeros((200, 320), np.uint8)
    trimap[20:180, 20:180] = trimap[80:120, 220:260] = trimap[8:16, 280:288] = 128
    completed, _ = with_guess(trimap)
    assert completed[100, [100, 240]].tolist() == [255, 255] and completed[12, 284] == 128
    hints = compute_hints(np.random.default_rng(0).random((200, 320, 3), np.float32), trimap)
    assert hints[7, 100, [100, 240]] == pytest.approx([-1, -1], abs=0.02)
