import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from mattekit.errors import InputError, OptionError
from mattekit.framing import Framing
from mattekit.imaging.regions import region_boxes
from mattekit.imaging.resampling import cubic_taps, resample

ORANGE = (0.9, 0.5, 0.1)


def block(rows=slice(30, 90), columns=slice(20, 60), shape=(120, 160)):
    """An orange block, whose clear pixels hide green."""
    rgba = np.zeros((*shape, 4), np.float32)
    rgba[..., 1] = 1
    rgba[rows, columns] = (*ORANGE, 1)
    return rgba


def framed(rgba, **options):
    return Framing.of(**options).place(rgba[..., 3]).layer(rgba)


def margins(alpha):
    rows, columns = np.nonzero(alpha >= 0.5)
    return rows.min(), len(alpha) - 1 - rows.max(), columns.min(), alpha.shape[1] - 1 - columns.max()


def test_cropping_copies_the_subject_exactly():
    rgba = block()
    rgba[30:90, 20:60, :3] = np.random.default_rng(0).random((60, 40, 3))
    assert np.array_equal(framed(rgba), rgba[30:90, 20:60])


@pytest.mark.parametrize(
    ("options", "shape", "expected"),
    [
        ({"margin": 25}, (110, 90), (25, 25, 25, 25)),
        ({"margin": "10%"}, (76, 50), (8, 8, 5, 5)),
        ({"size": "300x300"}, (300, 300), (0, 0, 50, 50)),
        ({"size": (300, 300), "margin": 0.1}, (300, 300), (30, 30, 70, 70)),
        ({"size": "100x400", "margin": "10%"}, (400, 100), (140, 140, 10, 10)),
        ({"size": "50x40", "margin": "5"}, (40, 50), (5, 5, 15, 15)),
        ({"size": "81x80", "margin": 10}, (80, 81), (10, 10, 20, 21)),
    ],
)
def test_margins(options, shape, expected):
    alpha = framed(block(), **options)[..., 3]
    assert (alpha.shape, margins(alpha)) == (shape, expected)


def test_specks_neither_count_nor_stay_but_a_second_object_does():
    rgba = block()
    rgba[92:94, 62:64, 3] = rgba[2:5, 150:153, 3] = 1
    placement = Framing.of(margin=10).place(rgba[..., 3])
    assert placement.shape == (80, 60)
    assert np.array_equal(placement.without_specks(rgba[..., 3]), block()[..., 3])
    rgba[40:50, 100:110, 3] = 1
    assert framed(rgba).shape == (60, 90, 4)


def test_faint_smoke_has_bounds():
    assert framed(block() * np.float32(0.01)).shape == (60, 40, 4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(*[st.integers(1, 200)] * 2, *[st.integers(0, 29)] * 2, st.floats(0, 0.49))
def test_resampling_adds_no_fringe_and_no_ghost(width, height, top, left, margin):
    rgba = block(slice(top, top + 12), slice(left, left + 7), (30, 30))
    placement = Framing.of((width, height), margin).place(rgba[..., 3])
    out = placement.layer(rgba)
    assert out.shape == (height, width, 4)
    assert out.min() >= 0 and out.max() <= 1
    assert np.allclose(out[out[..., 3] > 1e-3, :3], ORANGE, atol=1e-3)
    assert ndimage.label(out[..., 3] > 0.002)[1] <= 1
    assert np.allclose(placement.layer(rgba[..., 3]), out[..., 3])


@pytest.mark.parametrize("length", [11, 40, 97])
def test_cubic_taps_agree_with_pillow(length):
    pixels, step = np.random.default_rng(0).random((40, 40), np.float32), 40 / length
    taps = cubic_taps((np.arange(length) + 0.5) * step - 0.5, step, 40)
    expected = Image.fromarray(pixels).resize((length, length), Image.Resampling.BICUBIC)
    assert np.allclose(resample(pixels, taps, taps), expected, atol=1e-5)


def test_region_boxes_agree_with_scipy():
    values = np.random.default_rng(0).random((40, 50), np.float32)
    labels, count = ndimage.label(values >= 0.5)
    boxes, masses = region_boxes(values, 0.5)
    assert boxes.tolist() == [[y.start, x.start, y.stop, x.stop] for y, x in ndimage.find_objects(labels)]
    assert np.allclose(masses, ndimage.sum(values, labels, range(1, count + 1)))


def test_a_shadow_widens_a_crop_but_does_not_move_the_centre():
    alpha, shadow = block()[..., 3], np.zeros((120, 160), np.float32)
    shadow[80:100, 20:] = 0.4
    assert Framing.of().place(alpha, shadow).shape == (70, 140)
    placement = Framing.of((300, 300), 0.1).place(alpha, shadow)
    assert margins(placement.layer(alpha)) == (30, 30, 70, 70)
    moved = placement.shadow(shadow)
    assert moved[260, 200] == pytest.approx(0.4)
    assert not moved[:, -1].any() and not moved[-1].any()


@pytest.mark.parametrize("size", ["2000", "0x5", "axb", (1, 2, 3), (10.5, 3), (-1, 4), 7])
def test_bad_sizes(size):
    with pytest.raises(OptionError, match="width and a height"):
        Framing.of(size)


@pytest.mark.parametrize("margin", ["50%", "100%", "-3", "0.1", "", 0.5, -1, 2.5, float("nan"), True])
def test_bad_margins(margin):
    with pytest.raises(OptionError, match="the margin is"):
        Framing.of(margin=margin)


def test_impossible_canvases():
    with pytest.raises(OptionError, match="no room"):
        Framing.of("100x400", 50)
    with pytest.raises(InputError, match="left to frame"):
        framed(np.zeros((4, 4, 4), np.float32))
    with pytest.raises(InputError, match="canvas"):
        framed(block(), margin=10**6)
