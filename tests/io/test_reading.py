"""Files as people save them, written by other libraries than the one that reads them."""

import os
import struct
import zlib
from io import BytesIO

import numpy as np
import OpenEXR
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from mattekit import InputError
from mattekit.io import list_pictures, read_matte, read_picture, read_samples, write_picture
from mattekit.io.decoding import count_pixels

Y, X = np.mgrid[:24, :40]
RGB = np.dstack([X * 6, Y * 10, 250 - 3 * X - 4 * Y]).astype(np.uint8)
COLOURS = RGB.astype(np.float32) / 255
ALPHA = (X * 6 + 10).astype(np.uint8)
RGBA = np.dstack([RGB, ALPHA])


@pytest.mark.parametrize(
    ("kind", "options", "tolerance"),
    [
        ("PNG", {}, 0),
        ("TIFF", {"compression": "tiff_lzw"}, 0),
        ("WEBP", {"lossless": True}, 0),
        ("JPEG", {"quality": 95, "progressive": True}, 0.01),
        ("GIF", {}, 0.03),
        ("BMP", {}, 0),
        ("TGA", {"compression": "tga_rle"}, 0),
        ("PPM", {}, 0),
        ("AVIF", {"quality": 95, "save_all": True, "append_images": [Image.fromarray(255 - RGB)]}, 0.02),
        ("AVIF", {"quality": 95}, 0.02),
    ],
)
@pytest.mark.parametrize("name", ["plain", "wrong.exr", "é 猫 [shrink=2].jpg[0]", os.fsdecode(b"\xff\n.png")])
def test_formats_are_known_by_content_under_any_name(tmp_path, kind, options, tolerance, name):
    Image.fromarray(RGB).save(tmp_path / "saved", kind, **options)
    path = (tmp_path / "saved").rename(tmp_path / name)
    picture = read_picture(path)
    assert picture.alpha is None
    assert np.abs(picture.colours - COLOURS).mean() <= tolerance
    assert count_pixels(path) == 24 * 40
    assert np.array_equal(read_picture(path.read_bytes()).colours, picture.colours)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_every_orientation_is_turned_upright(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(RGB)
    stored.info["exif"] = exif.tobytes()
    upright = np.asarray(ImageOps.exif_transpose(stored)) / 255
    Image.fromarray(RGB).save(tmp_path / "a", kind, exif=exif, **({} if kind == "TIFF" else {"quality": 95}))
    assert np.abs(read_picture(tmp_path / "a").colours - upright).mean() < 0.02
    with Image.open(tmp_path / "a") as opened:
        assert np.abs(read_picture(opened).colours - upright).mean() < 0.02


def test_a_quarter_turn_swaps_the_resolution(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.tif", dpi=(300, 150), tiffinfo={0x0112: 6})
    assert read_picture(tmp_path / "a.tif").resolution == pytest.approx((150, 300))


@pytest.mark.parametrize(("stored", "depth"), [(RGB * np.uint16(257), 16), (COLOURS, 32)])
@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16)}, {"byteorder": ">"}, {"bigtiff": True}])
def test_deep_tiffs_give_exactly_the_same_colours(tmp_path, stored, depth, layout):
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **layout)
    picture = read_picture(tmp_path / "a.tif")
    assert picture.depth == depth
    assert np.array_equal(picture.colours, COLOURS)


@pytest.mark.parametrize(("number", "top"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_premultiplied_tiff_is_made_straight(tmp_path, number, top):
    alpha = np.full((24, 40, 1), 0.6)
    stored = np.dstack([COLOURS * alpha, alpha]) * top + (0.5 if top > 1 else 0)
    tifffile.imwrite(
        tmp_path / "a.tif", stored.astype(number), photometric="rgb", extrasamples=["assocalpha"]
    )
    picture = read_picture(tmp_path / "a.tif")
    assert np.abs(picture.colours - COLOURS).max() < 0.01
    assert np.allclose(picture.alpha, 0.6)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA"])
def test_files_and_pil_images_agree_in_every_mode(tmp_path, mode):
    image = Image.fromarray(RGBA).convert(mode)
    image.save(tmp_path / "a.png")
    expected = np.asarray(image.convert("RGBA")).astype(np.float32) / 255
    for source in (tmp_path / "a.png", image):
        picture = read_picture(source)
        assert np.array_equal(picture.colours, expected[..., :3])
        assert np.all((1 if picture.alpha is None else picture.alpha) == expected[..., 3])


def test_sixteen_bit_grey_equals_eight_bit(tmp_path):
    image = Image.fromarray(ALPHA * np.uint16(257))
    image.save(tmp_path / "a.png")
    for source in (tmp_path / "a.png", image):
        assert np.array_equal(read_picture(source).colours, read_picture(ALPHA).colours)


def test_cmyk_goes_through_its_profile(tmp_path):
    muted = (RGB // 3 + 90).astype(np.uint8)  # within the inks' gamut
    inks = pyvips.Image.new_from_array(muted, interpretation="srgb").icc_transform(
        "cmyk", input_profile="srgb"
    )
    inks.jpegsave(str(tmp_path / "a.jpg"), Q=98)
    with Image.open(tmp_path / "a.jpg") as opened:
        expected = np.asarray(
            ImageCms.profileToProfile(
                opened, BytesIO(opened.info["icc_profile"]), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        )
        for source in (tmp_path / "a.jpg", opened):
            picture = read_picture(source)
            assert picture.profile is None
            assert np.abs(picture.colours - expected / 255).mean() < 0.01


def test_exr_is_made_straight_and_keeps_its_highlights(tmp_path):
    stored = np.dstack([COLOURS * 4 * 0.5, np.full((24, 40), 0.5)]).astype(np.float32)
    OpenEXR.File({}, {"RGBA": stored}).write(str(tmp_path / "a.png"))
    picture = read_picture(tmp_path / "a.png")
    assert picture.linear
    assert np.array_equal(picture.colours, COLOURS * 4)
    assert np.all(picture.alpha == 0.5)


@pytest.mark.parametrize(("left", "top"), [(5, 3), (-4, -6), (45, -2), (-60, 0), (0, 90)])
def test_exr_fills_its_display_window_wherever_its_data_lies(tmp_path, left, top):
    windows = {"displayWindow": [(0, 0), (49, 29)], "dataWindow": [(left, top), (left + 39, top + 23)]}
    header = {name: tuple(np.int32(corners)) for name, corners in windows.items()}
    OpenEXR.File(header, {"RGB": COLOURS}).write(str(tmp_path / "a.exr"))
    world = np.zeros((300, 300, 3), np.float32)
    world[100 + top :, 100 + left :][:24, :40] = COLOURS
    assert np.array_equal(read_picture(tmp_path / "a.exr").colours, world[100:130, 100:150])


def test_files_past_the_decoders_own_limits(tmp_path):
    large = np.zeros((3600, 5000, 3), np.uint8)
    tifffile.imwrite(
        tmp_path / "a.tif", large, rowsperstrip=3600, compression="zlib", compressionargs={"level": 0}
    )
    assert read_samples(tmp_path / "a.tif").pixels.shape == large.shape
    notes = PngImagePlugin.PngInfo()
    for index in range(300):
        notes.add_text(f"note {index}", "text")
    Image.fromarray(RGB).save(tmp_path / "a.png", pnginfo=notes)
    assert np.array_equal(read_picture(tmp_path / "a.png").colours, COLOURS)


def test_a_file_that_changed_is_read_afresh(tmp_path):
    for level in (10, 200):
        Image.new("L", (4, 4), level).save(tmp_path / "a.png")
        assert read_matte(tmp_path / "a.png")[0, 0] == pytest.approx(level / 255)


def test_a_matte_is_the_alpha_channel_or_else_the_grey():
    for source in (RGBA, ALPHA, np.dstack([ALPHA] * 3), np.dstack([ALPHA, np.full_like(ALPHA, 255)])):
        assert np.array_equal(read_matte(source), ALPHA / np.float32(255))


@pytest.mark.parametrize(
    "kind", ["png", "jpg", "tif", "webp", "gif", "avif", "exr", "psd", "bmp", "tga", "ppm"]
)
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_truncated_files_are_refused_in_one_line(tmp_path, capfd, kind, kept):
    path, noise = tmp_path / f"cut.{kind}", np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    if kind in ("exr", "psd"):
        write_picture(path, noise)
    else:
        Image.fromarray(noise).save(path)
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(InputError, match=rf"^[^\n]*cut\.{kind} is [^\n]*damaged[^\n]*$"):
        read_picture(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b"Dear Sir,", "is not PNG"),
        (b"2 2\n1 2\n3 4\n", "is not PNG"),
        (b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', "is an SVG drawing"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "is a video"),
        (b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", "is a video"),
        (b"\0\0\0\x18ftypcrx \0\0\0\x01crx isom", "raw file: develop it first"),
        (b"II*\0\x10\0\0\0CR\x02\0", "raw file: develop it first"),
        (b"%PDF-1.7", "is a PDF"),
        (b"\xff\x0a\xfa", "is a JPEG XL"),
        (b"<!DOCTYPE html><html><svg>", "is a web page"),
        (None, "No such file"),
    ],
)
def test_what_is_no_picture_is_named(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "a.png").write_bytes(contents)
    with pytest.raises(InputError, match=rf"a\.png.*{cause}"):
        read_picture(tmp_path / "a.png")


def test_the_size_limit_is_applied_from_the_header(tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 10_001) + data[24:29]
    data = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    assert count_pixels(data) == 20_000 * 10_001
    with pytest.raises(InputError, match=r"20000×10001.*200 megapixels"):
        read_picture(data)


@pytest.mark.parametrize(
    "array",
    [
        RGB * np.uint16(257),
        (RGB * np.uint16(257)).astype(">u2"),
        RGB / 255,
        RGB.astype(np.int64),
        RGB.tolist(),
        np.asfortranarray(RGB),
        RGB[::-1, :, ::-1].copy()[::-1, :, ::-1],
        np.broadcast_to(COLOURS, COLOURS.shape),
        np.dstack([RGB, np.full_like(ALPHA, 255)]),
    ],
)
def test_arrays_of_any_usual_type_and_layout(array):
    picture = read_picture(array)
    assert picture.alpha is None
    assert picture.colours.flags.c_contiguous
    assert np.array_equal(picture.colours, COLOURS)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.where(X == 3, np.nan, 0.5), "NaN"),
        (np.where(X == 3, -np.inf, 0.5), "infinite"),
        (RGB.astype(float), "divide it by 255"),
        (RGB.astype(np.int64) * 257, "outside 0..255"),
        (RGB.transpose(2, 0, 1), "shape"),
        (np.zeros((0, 4, 3)), "shape"),
        (np.zeros(5), "shape"),
        (np.zeros((4, 4), complex), "complex"),
        ([[1, 2], [3]], "cannot be read"),
        (None, "NoneType"),
    ],
)
def test_bad_arrays_are_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        read_picture(array)


def test_listing_skips_hidden_and_system_files_and_survives_a_loop(tmp_path):
    for name in ("b.JPG", "a.png", "._a.png", "Thumbs.db", "sub/c.tif", ".git/d.png", "__MACOSX/e.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert list_pictures(tmp_path) == [tmp_path / name for name in ("a.png", "b.JPG", "sub/c.tif")]
