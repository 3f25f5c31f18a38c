"""What is written, as other libraries read it."""

import dataclasses
import errno
from io import BytesIO
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import pyvips
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageCms

from mattekit import InputError, OptionError, OutputError, composite, to_pil
from mattekit.io import Picture, encode_picture, read_picture, read_samples, write_picture
from mattekit.io.atomic import check_output

RGBA = np.random.default_rng(0).integers(0, 256, (20, 30, 4), np.uint8)
RGBA[:4, :, 3] = 0
FLOATS = RGBA / np.float32(255)
PLAIN = Picture(FLOATS[..., :3])
P3 = pyvips.Operation.call("profile_load", "p3")
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def exr_pixels(data):
    (channel,) = OpenEXR.File(BytesIO(data)).channels().values()
    return channel.pixels


@pytest.mark.parametrize("kind", ["png", "tif", "webp"])
def test_alpha_is_straight_and_profile_and_resolution_are_kept(kind):
    data = encode_picture(FLOATS, kind, like=dataclasses.replace(PLAIN, profile=P3, resolution=(300, 150)))
    with Image.open(BytesIO(data)) as image:
        assert np.array_equal(image, RGBA)
        assert image.info["icc_profile"] == P3
    assert read_picture(data).resolution == pytest.approx((300, 150), abs=0.05)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.data(), st.sampled_from([("png", 8), ("png", 16), ("tif", 8), ("tif", 16)]), st.sampled_from([1, 3, 4])
)
def test_every_value_survives_the_trip_through_floats(data, target, channels):
    kind, depth = target
    shape = st.tuples(st.integers(1, 5), st.integers(1, 5), st.just(channels))
    stored = data.draw(arrays(f"uint{depth}", shape))
    file = encode_picture(stored / np.float32(2**depth - 1), kind, depth=depth)
    assert np.array_equal(read_samples(file).pixels, stored)


@pytest.mark.parametrize(
    ("source", "kind", "depth"), [(16, "png", 16), (32, "png", 16), (32, "tif", 32), (16, "webp", 8)]
)
def test_depth_is_kept_as_far_as_the_format_can(source, kind, depth):
    picture = read_picture(encode_picture(FLOATS, kind, like=dataclasses.replace(PLAIN, depth=source)))
    assert picture.depth == depth
    assert np.array_equal(picture.colours, FLOATS[..., :3])


def test_highlights_survive_in_tiff_and_exr_and_clipping_is_noticed(caplog):
    bright, like = FLOATS * np.float32([6, 6, 6, 1]), dataclasses.replace(PLAIN, depth=32, linear=True)
    with tifffile.TiffFile(BytesIO(encode_picture(bright, "tif", like=like))) as tiff:
        assert tiff.pages[0].extrasamples == (tifffile.EXTRASAMPLE.UNASSALPHA,)
        assert np.array_equal(tiff.asarray(), bright)
    premultiplied = np.dstack([bright[..., :3] * bright[..., 3:], bright[..., 3]])
    assert np.array_equal(exr_pixels(encode_picture(bright, "exr", like=like)), premultiplied)
    assert not caplog.messages
    encode_picture(bright, "png", like=like)
    assert "clipped" in caplog.text


def test_a_float_matte_is_written_as_it_is():
    matte = FLOATS[..., 3]
    assert np.array_equal(tifffile.imread(BytesIO(encode_picture(matte, "tif", depth=32))), matte)
    assert np.array_equal(exr_pixels(encode_picture(matte, "exr", like=PLAIN)), matte)
    assert exr_pixels(encode_picture(matte, "exr", depth=16)).dtype == np.float16


def test_exr_holds_linear_light_and_comes_back_the_same():
    assert exr_pixels(encode_picture(np.full((1, 1, 3), 0.5), "exr", like=PLAIN)) == pytest.approx(
        0.214, abs=1e-3
    )
    picture = read_picture(encode_picture(RGBA[..., :3], "exr", like=PLAIN))
    back = encode_picture(picture.colours, "png", like=picture, depth=8)
    assert np.array_equal(read_samples(back).pixels, RGBA[..., :3])


@pytest.mark.parametrize("profile", [P3, SRGB], ids=["P3", "sRGB"])
def test_exr_keeps_the_colours_that_srgb_lacks(profile):
    from_p3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
    data = encode_picture(np.eye(3)[None], "exr", like=dataclasses.replace(PLAIN, profile=profile))
    assert pytest.approx(np.array(from_p3 if profile is P3 else np.eye(3)), abs=2e-3) == exr_pixels(data)[0].T


def test_a_file_that_is_replaced_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private.png").touch()
    path.chmod(0o600)
    before = path.stat().st_mode
    write_picture(path, RGBA)
    assert path.stat().st_mode == before


def test_a_matte_carries_no_profile():
    like = dataclasses.replace(PLAIN, profile=P3)
    assert read_picture(encode_picture(FLOATS[..., 3], "png", like=like)).profile is None


@pytest.mark.parametrize("kind", ["png", "tif"])
def test_a_grey_profile_stays_with_a_grey_cutout(kind):
    profile = pyvips.Operation.call("profile_load", "sgrey")
    grey = FLOATS[..., [0, 0, 0, 3]]
    picture = read_picture(encode_picture(grey, kind, like=dataclasses.replace(PLAIN, profile=profile)))
    assert picture.profile == profile
    assert np.array_equal(np.dstack([picture.colours, picture.alpha]), grey)


@pytest.mark.parametrize(
    "colour",
    ["#ff8800", "FF8800", "#f80", "255, 136,0", "rgb(255, 136, 0)", (255, 136, 0), [1, 136 / 255, 0.0]],
)
@pytest.mark.parametrize("profile", [None, SRGB])
def test_background_colours(colour, profile):
    result = composite(RGBA, colour, like=dataclasses.replace(PLAIN, profile=profile))
    expected = FLOATS[..., :3] * FLOATS[..., 3:] + (1 - FLOATS[..., 3:]) * [1, 136 / 255, 0]
    assert np.abs(result - expected).max() < 0.5 / 255


def test_a_background_is_converted_to_the_pictures_profile():
    like = dataclasses.replace(PLAIN, profile=P3)
    expected = ImageCms.profileToProfile(Image.new("RGB", (1, 1), "#e03020"), BytesIO(SRGB), BytesIO(P3))
    assert composite(RGBA, "#e03020", like=like)[0, 0] * 255 == pytest.approx(
        expected.getpixel((0, 0)), abs=1
    )
    assert composite(RGBA, "white", like=like)[0, 0] == pytest.approx(1, abs=0.5 / 255)


def test_a_background_picture_covers_without_stretching():
    wide = np.zeros((40, 180, 3), np.uint8)
    wide[:, 60:120] = 255
    assert composite(np.zeros((20, 30, 4)), wide) == pytest.approx(1)


def test_impossible_requests_are_refused(tmp_path):
    with pytest.raises(OptionError, match="JPEG has no transparency"):
        write_picture(tmp_path / "a.jpg", RGBA)
    with pytest.raises(OptionError, match="8 or 16, not 32"):
        write_picture(tmp_path / "a.png", RGBA, depth=32)
    with pytest.raises(OptionError, match=r"a\.bmp"):
        write_picture(tmp_path / "a.bmp", RGBA)
    with pytest.raises(OutputError, match="16383"):
        write_picture(tmp_path / "a.webp", np.zeros((1, 16_384)))
    with pytest.raises(OptionError, match="neither a file nor a colour"):
        composite(RGBA, "whiet")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), OutputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failure, raised):
    def write_half(path, data):
        path.write_text("half")
        raise failure

    (tmp_path / "a.png").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(raised):
        write_picture(tmp_path / "a.png", RGBA)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.png": "old"}


def test_an_input_is_recognised_under_another_name(tmp_path):
    (tmp_path / "a.png").touch()
    (tmp_path / "soft.png").symlink_to("a.png")
    (tmp_path / "hard.png").hardlink_to(tmp_path / "a.png")
    for name in ("a.png", "soft.png", "hard.png"):
        with pytest.raises(OptionError, match="also an input"):
            check_output(tmp_path / name, [tmp_path / "a.png"])


def test_arrays_are_written_by_the_rules_that_they_are_read_by(tmp_path):
    for pixels in (RGBA.astype(np.int64), RGBA.tolist(), FLOATS.astype(np.float64)):
        write_picture(tmp_path / "a.png", pixels)
        assert np.array_equal(read_samples(tmp_path / "a.png").pixels, RGBA)
    write_picture(tmp_path / "a.png", RGBA[..., 2:], like=PLAIN)
    assert np.array_equal(read_samples(tmp_path / "a.png").pixels, RGBA[..., [2, 2, 2, 3]])
    write_picture(tmp_path / "bright.tif", FLOATS[..., :3] * 200, depth=32)
    assert np.array_equal(read_samples(tmp_path / "bright.tif").pixels, FLOATS[..., :3] * 200)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(FLOATS * 255, "divide it by 255"), (FLOATS * np.nan, "NaN"), (FLOATS.transpose(2, 0, 1), "shape")],
)
def test_an_array_that_is_no_picture_is_not_written(tmp_path, pixels, cause):
    with pytest.raises(InputError, match=cause):
        write_picture(tmp_path / "a.png", pixels)
    assert not list(tmp_path.iterdir())


def test_every_css_colour_is_known_but_no_see_through_one():
    assert composite(np.zeros((1, 1, 4)), "Salmon")[0, 0] * 255 == pytest.approx([250, 128, 114])
    for text in ("#ff880080", "256,0,0"):
        with pytest.raises(OptionError, match="neither a file nor a colour"):
            composite(RGBA, text)


def test_file_objects_are_written_and_read(tmp_path):
    write_picture(file := BytesIO(), FLOATS)
    assert Image.open(file).format == "PNG"
    assert np.array_equal(read_samples(file).pixels, RGBA)
    write_picture(file := BytesIO(), FLOATS, format="webp")
    assert Image.open(file).format == "WEBP"
    with (tmp_path / "a.tif").open("wb") as file:
        write_picture(file, FLOATS)
    with (tmp_path / "a.tif").open("rb") as file:
        assert file.read(2) in (b"II", b"MM")
        assert read_picture(file).name == str(tmp_path / "a.tif")


def test_unusable_file_objects_are_refused(tmp_path):
    with (tmp_path / "a.png").open("w+") as text:
        with pytest.raises(OptionError, match="binary mode"):
            write_picture(text, RGBA)
        with pytest.raises(InputError, match="binary mode"):
            read_picture(text)
    (closed := BytesIO()).close()
    with pytest.raises(OutputError, match="closed"):
        write_picture(closed, RGBA)
    with pytest.raises(InputError, match="closed"):
        read_picture(closed)


@pytest.mark.parametrize(("channels", "mode"), [(3, "L"), (slice(3), "RGB"), (slice(4), "RGBA")])
def test_to_pil(channels, mode):
    image = to_pil(FLOATS[..., channels], like=dataclasses.replace(PLAIN, profile=P3, resolution=(300, 300)))
    assert (image.mode, image.info["dpi"]) == (mode, (300, 300))
    assert np.array_equal(image, RGBA[..., channels])
    assert image.info.get("icc_profile") == (None if mode == "L" else P3)
