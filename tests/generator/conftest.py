import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from mattekit import io


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Stand-ins for photographs: an ordinary one, a grey one, a sliver and a single pixel."""
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    clouds = np.clip(0.5 + 3 * gaussian_filter(rng.normal(size=(200, 300, 3)), (4, 4, 0)), 0, 1).astype("f4")
    io.write_picture(folder / "ordinary.jpg", clouds)
    io.write_picture(folder / "grey.png", clouds[..., 0], depth=16)
    io.write_picture(folder / "sliver.png", rng.random((1, 2100, 3), np.float32))
    io.write_picture(folder / "pixel.png", clouds[:1, :1])
    return folder
