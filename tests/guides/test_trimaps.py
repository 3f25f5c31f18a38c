from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from mattekit.errors import InputError, OptionError
from mattekit.guides import Guides, PictureCache
from mattekit.io import Picture

HEIGHT, WIDTH = 96, 128
PICTURE = Picture(np.zeros((HEIGHT, WIDTH, 3), np.float32))


def regions(scale=1):
    """0 for background, 1 for unknown and 2 for foreground, which touches the background on the right."""
    y, x = (np.indices((round(HEIGHT * scale), round(WIDTH * scale))) + 0.5) / scale
    return np.where(np.hypot(y - 48, x - 72) < 26, 2, np.hypot(y - 48, x - 56) < 38)


def painted(background, unknown, foreground, dtype=np.uint8, scale=1):
    return np.array([background, unknown, foreground], dtype)[regions(scale)]


CLEAN = painted(0, 128, 255)
BORDERS = ndimage.maximum_filter(CLEAN, 3) != ndimage.minimum_filter(CLEAN, 3)


def read(source, **options):
    return Guides.of(source, **options).finished(PictureCache(PICTURE)).trimap


def saved(image, format="PNG", **options):
    file = BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(CLEAN, id="array"),
        pytest.param(painted(0, 0.5, 1, np.float64), id="floats"),
        pytest.param(painted(0, 128, 255, np.int64), id="int64"),
        pytest.param(saved(painted(0, 32896, 65535, np.uint16)), id="16-bit"),
        pytest.param(saved(Image.fromarray(CLEAN).convert("RGB").quantize(3)), id="palette"),
        pytest.param(saved(Image.fromarray(CLEAN).convert("RGBA")), id="opaque alpha"),
        pytest.param(painted(16, 126, 235), id="video range"),
        pytest.param(np.where(np.arange(WIDTH) < 50, CLEAN, painted(0, 60, 255)), id="two greys"),
        pytest.param(painted([0] * 3, [255, 0, 0], [255] * 3), id="one colour for unknown"),
        pytest.param(saved(painted([0, 0, 0, 255], [0, 0, 0, 0], [255] * 4)), id="clear unknown"),
        pytest.param(painted([0, 255], [255, 0], [255, 255]), id="clear unknown over white"),
        pytest.param(painted([9, 0], [128, 255], [255, 255]), id="clear background"),
        pytest.param(painted([255, 0], [255, 128], [255, 255]), id="in the alpha channel"),
    ],
)
def test_is_exactly_clean(source):
    trimap = read(source)
    assert trimap.dtype == np.uint8 and trimap.flags.c_contiguous
    assert np.array_equal(trimap, CLEAN)


def test_any_grey_is_unknown():
    assert [grey for grey in range(7, 249) if not np.array_equal(read(painted(0, grey, 255)), CLEAN)] == []


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(64, 192), st.integers(60, 98), st.sampled_from(["JPEG", "WEBP"]))
def test_compression_leaves_no_specks_or_rings(grey, quality, format):
    wrong = read(saved(painted(0, grey, 255), format, quality=quality)) != CLEAN
    assert not (wrong & ~BORDERS).any()
    assert wrong.sum() < 0.02 * BORDERS.sum()


@pytest.mark.parametrize("grey", [60, 102, 128, 200])
@pytest.mark.parametrize("resampling", [Image.Resampling.LANCZOS, Image.Resampling.BILINEAR])
def test_anti_aliasing_moves_no_border(grey, resampling):
    wrong = read(Image.fromarray(painted(0, grey, 255, scale=4)).resize((WIDTH, HEIGHT), resampling)) != CLEAN
    assert not (wrong & ~BORDERS).any()
    assert wrong.sum() < 0.1 * BORDERS.sum()


def test_a_compressed_mask_gains_no_unknown_pixels():
    assert np.array_equal(read(saved(painted(0, 0, 255), "JPEG", quality=75)), painted(0, 0, 255))


@pytest.mark.parametrize(
    ("source", "named", "labels"),
    [
        (painted(0, 1, 2), "0, 1, 2", "0,1,2"),
        (painted(2, 3, 1), "1, 2, 3", (2, 3, 1)),
        (painted(0, 255, 1), "0, 1, 255", "0, 255, 1"),
        (painted(0, 100, 200), "0, 100, 200", "0,100,200"),
        (painted(0, 2, 1, np.uint16), "0, 1, 2", "0,2,1"),
        (painted(0, 1, 2, np.float32), "0, 1, 2", "0,1,2"),
        (painted([255, 0, 0], [0, 0, 255], [0, 255, 0]), "#0000ff, #00ff00, #ff0000", "red,blue,green"),
        (
            painted([0] * 3, [0, 128, 0], [128, 0, 0]),
            "#000000, #008000, #800000",
            [0, (0, 128, 0), "#800000"],
        ),
    ],
)
def test_other_labels_are_named_and_then_obeyed(source, named, labels):
    with pytest.raises(InputError, match=f"holds {named}, .*labels="):
        read(source)
    assert np.array_equal(read(source, labels=labels), CLEAN)


def test_labels_must_cover_the_trimap():
    with pytest.raises(InputError, match="holds 0, 1, 3, which labels= does not cover"):
        read(painted(0, 1, 3), labels="0,1,2")


@pytest.mark.parametrize("labels", ["0,1", "0,1,1", "0,1,nan", "a,b,c", 3, [0, 1, (0, 0, 300)]])
def test_malformed_labels_are_wrong_usage(labels):
    with pytest.raises(OptionError, match="three different"):
        Guides.of(trimap=CLEAN, labels=labels)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_photograph_is_not_a_trimap(channels):
    with pytest.raises(InputError):
        read(np.random.default_rng(0).random((HEIGHT, WIDTH, channels)))


@pytest.mark.parametrize("scale", [0.5, 0.7, 3])
def test_another_size_is_scaled_with_a_notice(scale, caplog):
    wrong = read(painted(0, 128, 255, scale=scale)) != CLEAN
    assert not (wrong & ~ndimage.binary_dilation(BORDERS)).any()
    assert "scaled to 128×96" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [(CLEAN[:, :100], "100×96 but the picture is 128×96"), (CLEAN.T, "on its side"), (CLEAN[:2, :2], "2×2")],
)
def test_other_proportions_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


@pytest.mark.parametrize("values", [(0, 128, 128), (128, 128, 255), (0, 0, 255)])
def test_a_region_may_be_missing(values, caplog):
    assert np.array_equal(read(painted(*values)), painted(*values))
    assert ("mask=" in caplog.text) == (128 not in values)


def test_transparent_leaves_no_foreground_and_the_input_alone():
    source = CLEAN.copy()
    assert np.array_equal(read(source, transparent=True), painted(0, 128, 128))
    assert np.array_equal(source, CLEAN)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ({"trimap": CLEAN, "mask": CLEAN}, "not both"),
        ({"trimap": CLEAN, "edge": "hard"}, "draw their own"),
        ({"mask": CLEAN, "edge": "sharp"}, "takes auto, hard, soft"),
        ({"mask": CLEAN, "labels": "0,1,2"}, "needs trimap="),
    ],
)
def test_guides_that_do_not_go_together_are_refused(sources, message):
    with pytest.raises(OptionError, match=message):
        Guides.of(**sources)
