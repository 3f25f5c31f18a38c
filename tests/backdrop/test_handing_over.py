import subprocess

import numpy as np
import pytest
from backdrop.sets import PAPER, ball, busy, shadow, shoot, sweep
from psd_tools import PSDImage
from scenes import COMMAND, load, save

import mattekit
from mattekit.job import Job

ALPHA, TRIMAP = ball()
RED = np.array([0.7, 0.15, 0.2])
PHOTO = shoot(RED, ALPHA, sweep(PAPER) * (1 - shadow()[..., None]))


def test_a_marketplaces_rule_is_one_line(tmp_path):
    save(tmp_path / "products/ball.png", PHOTO)
    save(tmp_path / "trimaps/ball.png", TRIMAP)
    line = "cutout products -o listing --size 400x400 --margin 8% --background white --shadow --format jpg"
    subprocess.run([*COMMAND, *line.split(), "--trimap", "trimaps"], cwd=tmp_path, check=True)
    listing = load(tmp_path / "listing/ball.jpg").astype(int)
    rows, columns = np.nonzero(listing[..., 0] - listing[..., 1] > 70)
    margins = rows.min(), columns.min(), 399 - rows.max(), 399 - columns.max()
    assert min(margins) >= 32 and max(margins) < 42  # the soft rim is two pixels, enlarged nearly five times
    assert (listing[:16] == 255).all() and (listing[:, :16] == 255).all()
    assert listing[345, 345].max() < 200 and np.ptp(listing[345, 345]) <= 2


def test_the_functions_frame_alike():
    options = {"size": (90, 120), "margin": 0.1}
    framed = mattekit.frame(mattekit.cutout(PHOTO, TRIMAP), **options)
    assert np.array_equal(mattekit.cutout(PHOTO, TRIMAP, **options), framed)
    assert np.allclose(mattekit.estimate_alpha(PHOTO, TRIMAP, **options), framed[..., 3], atol=1e-6)
    assert (
        mattekit.cutout(PHOTO, TRIMAP, crop=True).shape
        == mattekit.frame(mattekit.cutout(PHOTO, TRIMAP)).shape
    )


def test_a_batch_pairs_plates_and_notices_a_new_one(tmp_path):
    for seed in (0, 1):
        save(tmp_path / f"photos/{seed}.png", shoot(RED, ALPHA, busy(seed)))
        save(tmp_path / f"plates/{seed}.png", shoot(0, 0 * ALPHA, busy(0), seed=1))
    options = {
        "trimap": save(tmp_path / "trimap.png", TRIMAP),
        "plate": tmp_path / "plates",
        "crop": True,
        "jobs": 1,
    }
    outcomes = mattekit.process_folder(tmp_path / "photos", tmp_path / "out", **options)
    assert [outcome.status for outcome in outcomes] == ["done", "failed"]
    save(tmp_path / "plates/1.png", shoot(0, 0 * ALPHA, busy(1), seed=1))
    outcomes = mattekit.process_folder(tmp_path / "photos", tmp_path / "out", **options)
    assert [outcome.status for outcome in outcomes] == ["skipped", "done"]
    assert np.allclose(load(tmp_path / "out/1.png").shape, (71, 71, 4), atol=2)


@pytest.mark.parametrize(
    "framing", [{}, {"margin": 60}, {"crop": True}, {"size": "300x240", "margin": "20%"}]
)
def test_a_psds_layers_add_up_to_the_flat_picture(tmp_path, framing):
    job = Job.of(TRIMAP, shadow=True, background="skyblue", format="psd", **framing)
    (tmp_path / "out.psd").write_bytes(job.render(PHOTO))
    document = PSDImage.open(tmp_path / "out.psd")
    assert [layer.name for layer in document] == ["Background", "Shadow", "Photograph", "Clean colours"]
    added = np.asarray(document.composite(force=True).convert("RGB")) / 255
    assert np.abs(added - job.pixels(PHOTO)).max() < 3 / 255
    if "size" not in framing:
        assert np.array_equal(np.asarray(document[2].topil())[..., :3], PHOTO)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"product": "alpha", "shadow": True}, "only a cut-out takes shadow=True"),
        ({"product": "trimap", "crop": True}, "cannot be framed"),
        ({"size": "2000"}, "a width and a height"),
        ({"size": "90000x90000"}, "the canvas"),
        ({"size": "20000x10", "format": "webp"}, "(?i)webp"),
    ],
)
def test_options_are_refused_before_any_picture_is_read(options, cause):
    with pytest.raises(mattekit.MattingError, match=cause):
        Job.of(TRIMAP, **options)
