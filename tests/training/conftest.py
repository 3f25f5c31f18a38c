import numpy as np
import pytest
import torch

from mattekit import io
from mattekit.imaging.resampling import resize
from mattekit.runtime import threads


@pytest.fixture(autouse=True)
def one_thread():
    """Small tensors gain nothing from more, and a run changes these counts for the whole process."""
    ours, theirs = threads.thread_count(), torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    threads.set_threads(ours)
    torch.set_num_threads(theirs)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for name in "ab":
        io.write_picture(folder / f"{name}.png", resize(rng.random((9, 12, 3), np.float32), 90, 120))
    return folder


@pytest.fixture(scope="session")
def discs(tmp_path_factory):
    """A data set of two soft orange discs over blue."""
    root = tmp_path_factory.mktemp("discs")
    for radius in (14, 20):
        distance = np.hypot(*np.ogrid[-30:30, -35:36]) - radius
        alpha = np.clip(0.5 - distance / 5, 0, 1)
        foreground = np.full((*alpha.shape, 3), [0.9, 0.5, 0.1])
        image = alpha[..., None] * foreground + (1 - alpha[..., None]) * [0.1, 0.2, 0.7]
        trimap = np.where(abs(distance) < 6, 0.5, alpha)
        for part, pixels in {
            "image": image,
            "alpha": alpha,
            "trimap": trimap,
            "foreground": foreground,
        }.items():
            (root / part).mkdir(exist_ok=True)
            io.write_picture(root / part / f"{radius}.png", pixels.astype(np.float32))
    return root
