import numpy as np
import pytest
from scipy import ndimage

from mattekit.imaging.regions import region_peaks


@pytest.mark.parametrize("seed", range(20))
def test_peaks_match_scipys_regions(seed):
    rng = np.random.default_rng(seed)
    values = rng.random(rng.integers(1, 40, 2), np.float32) - np.float32(rng.uniform(0, 1))
    labels, count = ndimage.label(values > 0)
    expected = np.array([0, *(values[labels == label].max() for label in range(1, count + 1))])
    np.testing.assert_array_equal(region_peaks(values), expected[labels])
