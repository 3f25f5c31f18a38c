"""Masks and trimaps that are not quite what they seem."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from mattekit import InputError, cutout, make_trimap, read_picture
from mattekit.guides.masks import read_mask
from mattekit.io.samples import upright
from mattekit.notices import Doubt, listening

Y, X = np.mgrid[:96, :128]
RADIUS = np.hypot(Y - 36, X - 44)
INSIDE = RADIUS < 24
SOFT = np.clip((28 - RADIUS) / 8, 0, 1).astype(np.float32)
NOISE = np.random.default_rng(0).integers(0, 30, (96, 128, 3))
PHOTO = (np.where(INSIDE[..., None], [200, 120, 40], [30, 90, 160]) + NOISE).astype(np.uint8)
PICTURE = read_picture(PHOTO)
MASK = INSIDE * np.uint8(255)
TRIMAP = np.select([RADIUS < 21, RADIUS < 27], [255, 128]).astype(np.uint8)
OPAQUE = np.full_like(MASK, 255)


def rings(background, middle, foreground):
    return np.uint8([background, middle, foreground])[(RADIUS < 30) + (RADIUS < 18).astype(int)]


def saved(pixels, kind="JPEG", **options):
    Image.fromarray(pixels).save(file := BytesIO(), kind, **options)
    return file.getvalue()


def with_pixel(pixels, value):
    return np.where((Y == 90) & (X == 120), np.uint8(value), pixels)


def heard(function, *arguments, **options):
    with listening((notices := []).append):
        return function(*arguments, **options), notices


@pytest.mark.parametrize(
    ("mask", "tolerance"),
    [
        pytest.param(saved(np.where(INSIDE, 235, 16).astype(np.uint8), quality=60), 0.004, id="video levels"),
        pytest.param(saved(INSIDE * np.uint8(128), quality=60), 0.006, id="grey JPEG"),
        pytest.param(with_pixel(INSIDE * np.uint8(1), 255), 1e-4, id="stray white"),
        pytest.param(with_pixel(np.where(INSIDE, 255, 60).astype(np.uint8), 0), 0, id="stray black"),
        pytest.param(np.dstack([MASK, OPAQUE * (Y > 0)]), 0, id="one clear row"),
        pytest.param(np.dstack([MASK, OPAQUE * (RADIUS < 35)]), 0, id="black and white on a clear layer"),
        pytest.param(np.dstack([0 * MASK, MASK]), 0, id="black on a clear layer"),
        pytest.param(np.dstack([255 - PHOTO, MASK]), 0, id="another picture's cut-out"),
    ],
)
def test_a_mask_is_read_as_it_was_meant(mask, tolerance):
    assert np.abs(read_mask(mask, PICTURE) - INSIDE).mean() <= tolerance


def test_soft_masks_keep_their_levels():
    smoke = np.exp(-((RADIUS / 30) ** 2)) * 1.05
    for levels in (np.rint(soft.clip(0, 1) * 255).astype(np.uint8) for soft in (SOFT, smoke)):
        assert read_mask(levels, PICTURE) == pytest.approx(levels / 255, abs=1e-6)
        assert read_mask(np.dstack([levels, OPAQUE * (Y < 95)]), PICTURE)[:95] == pytest.approx(
            levels[:95] / 255, abs=1e-6
        )


def test_a_black_and_white_subjects_cutout_is_still_a_cutout():
    zebra = OPAQUE * (X % 8 < 4)
    assert np.array_equal(read_mask(np.dstack([zebra, MASK]), read_picture(zebra)), INSIDE)


@pytest.mark.parametrize(
    "labels",
    [
        rings(0, 255, 1),
        np.where(X < 44, rings(0, 255, 15), rings(0, 255, 2)),
        rings([0] * 3, [224, 224, 192], [128, 0, 0]),
    ],
    ids=["one object", "two", "palette"],
)
def test_a_label_masks_outline_is_soft_and_its_inside_is_the_object(labels):
    assert np.array_equal(read_mask(labels, PICTURE), rings(0, 1, 2) / 2)


def test_labels_that_could_mean_anything_are_named():
    with pytest.raises(InputError, match="holds 0, 1, 2, and any"):
        read_mask(rings(0, 1, 2), PICTURE)


def test_a_cutout_given_as_its_own_mask_stays_as_it_is():
    rgba = np.dstack([PICTURE.colours, SOFT])
    result, (notice,) = heard(cutout, rgba, mask=rgba)
    assert np.array_equal(result[SOFT > 0], rgba[SOFT > 0])
    assert np.array_equal(result[..., 3], SOFT)
    assert "already cut out" in str(notice)


def turned_photo(pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return read_picture(saved(pixels, "PNG", exif=exif))


@pytest.mark.parametrize("orientation", [2, 3, 4, 6, 7, 8])
@pytest.mark.parametrize("columns", [slice(None), slice(16, 112)], ids=["wide", "square"])
@pytest.mark.parametrize(("kind", "guide"), [("mask", MASK), ("trimap", TRIMAP)])
def test_a_guide_for_the_stored_pixels_is_turned_and_an_upright_one_is_not(orientation, columns, kind, guide):
    photo, guide = turned_photo(PHOTO[:, columns], orientation), guide[:, columns]
    expected, silence = heard(make_trimap, photo, **{kind: upright(guide, orientation)})
    found, (notice,) = heard(make_trimap, photo, **{kind: guide})
    assert not silence
    assert np.array_equal(found, expected)
    assert "EXIF orientation" in str(notice)


@pytest.mark.parametrize(
    ("photo", "trimap"), [(NOISE.astype(np.uint8), TRIMAP), (PHOTO, TRIMAP.clip(0, 128))]
)
def test_a_guide_that_might_fit_either_way_round_is_doubted(photo, trimap):
    found, (notice,) = heard(make_trimap, turned_photo(photo, 3), trimap)
    assert np.array_equal(found, trimap)
    assert isinstance(notice, Doubt)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("levels", [(35, 128, 255), (24, 128, 255), (35, 255, 255), (0, 110, 210)])
def test_a_trimap_with_raised_black_or_lowered_white_is_refused_however_it_is_saved(kind, levels):
    with pytest.raises(InputError, match="labels"):
        make_trimap(PICTURE, saved(rings(*levels), kind))


@pytest.mark.parametrize("quality", [50, 75, 95])
def test_a_lossy_trimap_at_video_levels_is_read_without_remark(quality):
    found, notices = heard(make_trimap, PICTURE, saved(rings(18, 128, 236), quality=quality))
    assert (found != rings(0, 128, 255)).mean() < 0.005
    assert not notices


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        SOFT,
        saved(MASK),
        INSIDE * np.uint8(1),
        np.dstack([MASK, OPAQUE * (Y > 0)]),
        np.dstack([PHOTO, MASK]),
    ],
    ids=["hard", "soft", "lossy", "0 and 1", "one clear row", "cut-out"],
)
def test_a_mask_given_as_the_trimap_is_pointed_to_mask(mask):
    try:
        (message,) = heard(make_trimap, PICTURE, mask)[1]
    except InputError as error:
        message = error.message
    assert "mask" in str(message).rpartition(" ")[2]
