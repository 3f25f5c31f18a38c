"""The one way to change a trimap's size."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mattekit.imaging import trimaps
from mattekit.imaging.resampling import resize

LABELS = (128, 0, 255)
any_trimap = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.sampled_from(LABELS)
)


@settings(derandomize=True, database=None, deadline=None)
@given(any_trimap, st.integers(1, 20), st.integers(1, 20))
def test_a_shrunk_pixel_takes_a_region_that_it_covers(trimap, rows, columns):
    rows, columns = min(rows, trimap.shape[0]), min(columns, trimap.shape[1])
    shares = [resize(trimap == label, rows, columns) for label in LABELS]
    assert np.allclose(trimaps._shares(trimap, rows, columns), shares, atol=1e-5)
    small = trimaps.scale_trimap(trimap, rows, columns)
    for label, share in zip(LABELS, shares, strict=True):
        assert (small[share > 1 - 1e-5] == label).all()
        assert label == 128 or (share[small == label] > 0).all()


def test_hairline_strokes_survive_shrinking():
    trimap = np.full((100, 100), 128, np.uint8)
    trimap[13], trimap[77] = 255, 0
    assert trimaps.scale_trimap(trimap, 10, 10)[:, 0].tolist() == [
        128,
        255,
        128,
        128,
        128,
        128,
        128,
        0,
        128,
        128,
    ]
