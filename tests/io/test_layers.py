"""PSD, which psd-tools writes, as Pillow and PhotoshopAPI read it."""

from io import BytesIO

import numpy as np
import photoshopapi
import pytest
import pyvips
from PIL import Image
from psd_tools import PSDImage

import mattekit
from mattekit.io import read_samples
from mattekit.job import Job

Y, X = np.mgrid[:40, :56]
MATTE = np.clip((15 - np.hypot(X - 30, Y - 20)) / 4, 0, 1)[..., None]
COLOURS = (MATTE * [0.9, 0.4, 0.1] + (1 - MATTE) * np.dstack([X / 200, 0.6 + Y / 200, X / 90])).astype(
    np.float32
)
TRIMAP = np.select([np.hypot(X - 30, Y - 20) < radius for radius in (9, 17)], [255, 128]).astype(np.uint8)
P3 = pyvips.Operation.call("profile_load", "p3")
WHITES = {8: 255, 16: 65535, 32: 1}


def photo(depth=8, alpha=None):
    profile = None if depth == 32 else P3
    return mattekit.Picture(COLOURS, alpha, depth, profile, (300, 300), linear=depth == 32)


def opened(data, folder):
    (folder / "a.psd").write_bytes(data)
    return photoshopapi.LayeredFile.read(str(folder / "a.psd"))


def flattened(document, white):
    """The layers put together as Photoshop does it, over black."""
    groups = []
    for layer in reversed(document.layers):
        planes, pixels = layer.get_image_data(), np.zeros((document.height + 400, document.width + 400, 4))
        left, top = (
            round(200 + c - s / 2) for c, s in ((layer.center_x, layer.width), (layer.center_y, layer.height))
        )
        box = pixels[top : top + layer.height, left : left + layer.width]
        box[:] = np.dstack([planes[channel] for channel in (0, 1, 2, -1)]) / white
        if layer.has_mask():
            box[..., 3] *= layer.mask / white
        pixels = pixels[200:-200, 200:-200]
        if layer.clipping_mask:
            groups[-1][..., :3] += pixels[..., 3:] * (pixels[..., :3] - groups[-1][..., :3])
        else:
            groups.append(pixels)
    result = np.zeros((document.height, document.width, 3))
    for pixels in groups:
        result += pixels[..., 3:] * (pixels[..., :3] - result)
    return result


@pytest.mark.parametrize("depth", WHITES)
def test_the_untouched_photograph_lies_under_the_matte(tmp_path, depth):
    picture, white = photo(depth), WHITES[depth]
    job = Job.of(TRIMAP, "closed-form", format="psd")
    document = opened(job.render(picture), tmp_path)
    assert [layer.name for layer in document.layers] == ["Clean colours", "Photograph"]
    photograph, step = document.layers[1], 0.51 / white if depth < 32 else 1e-6
    stored = np.dstack([photograph.get_image_data()[channel] for channel in range(3)])
    assert stored.itemsize * 8 == depth
    assert np.abs(stored / white - COLOURS).max() <= step
    assert np.abs(photograph.mask / white - job.matte(picture)).max() <= step
    assert (bytes(document.icc) or None, document.dpi) == (picture.profile, 300)


@pytest.mark.parametrize("depth", WHITES)
@pytest.mark.parametrize("alpha", [None, np.float32(X > 25) * 0.6], ids=["opaque", "with a hole"])
@pytest.mark.parametrize("background", [None, "salmon"])
def test_the_layers_and_the_merged_picture_are_the_flat_result(tmp_path, depth, alpha, background):
    picture, job = photo(depth, alpha), Job.of(TRIMAP, "closed-form", format="psd", background=background)
    data, flat = job.render(picture), mattekit.composite(job.pixels(picture), "black")
    assert np.abs(flattened(opened(data, tmp_path), WHITES[depth]) - flat).max() < 1.5 / 255
    assert np.abs(mattekit.composite(data, "black") - flat).max() < 1.5 / 255


@pytest.mark.parametrize("framing", [{"crop": True}, {"size": "90x70", "margin": 4}], ids=str)
def test_framed_layers_are_the_flat_result(tmp_path, framing):
    job = Job.of(TRIMAP, "closed-form", format="psd", background="salmon", **framing)
    document = opened(job.render(photo(16)), tmp_path)
    assert np.abs(flattened(document, WHITES[16]) - job.pixels(photo(16))).max() < 1 / 255


def test_python_writes_the_same_layers_and_pillow_reads_the_merged_picture(tmp_path):
    rgba = mattekit.cutout(photo(), TRIMAP, "closed-form")
    mattekit.write_picture(file := BytesIO(), rgba, like=photo(), format="psd")
    with Image.open(file) as image:
        assert image.info["icc_profile"] == P3
        assert np.array_equal(np.asarray(image)[..., 3], np.rint(rgba[..., 3] * 255))
    names = [layer.name for layer in opened(file.getvalue(), tmp_path).layers]
    assert names == ["Clean colours", "Photograph"]


@pytest.mark.parametrize("depth", WHITES)
def test_a_matte_is_a_grey_document(depth):
    mattekit.write_picture(file := BytesIO(), MATTE, format="psd", depth=depth)
    assert read_samples(file).pixels / WHITES[depth] == pytest.approx(MATTE, abs=0.51 / 255)


def saved(document):
    document.save(file := BytesIO())
    return file


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK", "LAB"])
def test_documents_in_each_mode_read_as_their_tiffs(mode):
    image = mattekit.to_pil(COLOURS).convert(mode)
    image.save(tiff := BytesIO(), "TIFF")
    found = mattekit.read_picture(saved(PSDImage.frompil(image)))
    assert found.alpha is None
    assert found.colours == pytest.approx(mattekit.read_picture(tiff).colours, abs=1.01 / 255)


def test_a_document_without_a_merged_picture_is_refused():
    document = PSDImage.fromarray(COLOURS, depth=8)
    document.image_resources.get_data(1057).has_composite = False
    with pytest.raises(mattekit.InputError, match="Maximize Compatibility"):
        mattekit.read_picture(saved(document))


def test_a_batch_writes_layers_and_passes_over_working_files(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.png", "a.psd", "b.psd"):
        mattekit.write_picture(tmp_path / "in" / name, COLOURS)
    mattekit.write_picture(tmp_path / "trimap.png", TRIMAP)
    options = {"method": "closed-form", "format": "psd", "background": "white", "jobs": 1}
    mattekit.process_folder(tmp_path / "in", tmp_path / "out", trimap=tmp_path / "trimap.png", **options)
    for name in ("a.psd", "b.psd"):
        layers = opened((tmp_path / "out" / name).read_bytes(), tmp_path).layers
        assert [layer.name for layer in layers] == ["Clean colours", "Photograph", "Background"]
