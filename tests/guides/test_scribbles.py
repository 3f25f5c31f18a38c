from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from mattekit.errors import InputError
from mattekit.imaging.resampling import resize
from mattekit.pipeline import make_trimap

PHOTO = (resize(np.random.default_rng(0).random((9, 12, 3)), 90, 120) * 180 + 40).astype(np.uint8)
PHOTO[60:80, 50:70], PHOTO[5:15, 90:110] = 0, 255  # the picture's own black and white
PHOTO[11, 20], PHOTO[41, 60] = 0, 255  # and some under the strokes
STROKES = np.full((90, 120), 128, np.uint8)
STROKES[10:14, 5:60], STROKES[40:44, 40:80] = 0, 255
PAINTED = STROKES != 128
LAYER = np.dstack([STROKES, PAINTED * np.uint8(255)])
OVER = np.where(PAINTED[..., None], STROKES[..., None], PHOTO)


@pytest.mark.parametrize("scribbles", [LAYER, OVER, STROKES], ids=["layer", "over the picture", "on grey"])
def test_only_the_strokes_are_known(scribbles):
    assert np.array_equal(make_trimap(PHOTO, scribbles=scribbles), STROKES)


def test_strokes_over_a_picture_that_has_its_own_hole():
    opacity = np.full((90, 120), 255, np.uint8)
    opacity[70:, :20] = 0
    trimap = make_trimap(np.dstack([PHOTO, opacity]), scribbles=np.dstack([OVER, opacity]))
    assert np.array_equal(trimap, STROKES)


@pytest.mark.parametrize(("quality", "size"), [(95, (120, 90)), (75, (120, 90)), (90, (240, 180))])
def test_strokes_survive_compression_and_scaling(quality, size):
    file = BytesIO()
    Image.fromarray(OVER).resize(size, Image.Resampling.BILINEAR).save(file, "JPEG", quality=quality)
    trimap = make_trimap(PHOTO, scribbles=file.getvalue())
    assert np.array_equal(trimap[trimap != 128], STROKES[trimap != 128])
    assert (trimap == STROKES)[PAINTED].mean() > (0.8 if size == (120, 90) else 0.3)


def test_a_transparent_object_needs_no_white():
    layer = LAYER * (STROKES == 0)[..., None]
    with pytest.raises(InputError, match="no white strokes"):
        make_trimap(PHOTO, scribbles=layer)
    assert np.array_equal(make_trimap(PHOTO, scribbles=layer, transparent=True), STROKES.clip(0, 128))


@pytest.mark.parametrize(
    ("scribbles", "message"),
    [
        (PHOTO, "no black strokes"),
        (OVER[::-1], "is not the picture with strokes"),
        (np.dstack([STROKES, ~STROKES, 0 * STROKES, LAYER[..., 1]]), "coloured strokes"),
    ],
)
def test_unusable_scribbles_are_explained(scribbles, message):
    with pytest.raises(InputError, match=message):
        make_trimap(PHOTO, scribbles=scribbles)
