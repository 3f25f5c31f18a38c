"""Files whose samples mean something other than sRGB with straight alpha."""

import struct
import sys
import zlib
from io import BytesIO
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms
from skimage.color import rgb2xyz, xyz2lab

from mattekit import InputError, UnavailableError, composite
from mattekit.io import count_pixels, encode_picture, icc, read_picture, read_samples

Y, X = np.mgrid[:24, :40]
RGB = np.dstack([40 + X * 4, 60 + Y * 6, 200 - 2 * X - 3 * Y]).astype(np.uint8)
COLOURS = RGB / np.float32(255)
LIGHT = np.where(COLOURS <= 0.04045, COLOURS / 12.92, ((COLOURS + 0.055) / 1.055) ** 2.4)
ALPHA = (X * 6 + 21).astype(np.uint8)
P3 = pyvips.Operation.call("profile_load", "p3")
P3_CORNERS = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329)
# Published matrices from linear sRGB: to Display P3, and with Bradford's adaptation to ACEScg and XYZ under D50.
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_ACESCG = np.array([[0.6131, 0.3395, 0.0474], [0.0702, 0.9164, 0.0135], [0.0206, 0.1096, 0.8698]])
ACESCG_CORNERS = (0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767)
TO_D50 = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7142]])
# Flat 16×16 pictures encoded once by libheif, since the decoder's package has no encoder.
HERE = Path(__file__).parent


def saved(pixels, kind, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def tiff(pixels, photometric, **options):
    tifffile.imwrite(file := BytesIO(), pixels, photometric=photometric, planarconfig="contig", **options)
    return file.getvalue()


def exr(*parts):
    parts = [
        OpenEXR.Part(header, {name: np.ascontiguousarray(plane, "f4") for name, plane in planes.items()})
        for header, planes in parts
    ]
    OpenEXR.File(parts).write(file := BytesIO())
    return file.getvalue()


def layer(prefix, pixels, channels="RGB"):
    return {prefix + channel: pixels[..., index] for index, channel in enumerate(channels)}


def png(values, **chunks):
    data, extra = saved(np.rint(values * 255).astype(np.uint8), "PNG"), b""
    for kind, body in chunks.items():
        extra += struct.pack(">I", len(body)) + kind.encode() + body
        extra += struct.pack(">I", zlib.crc32(kind.encode() + body))
    return data[:33] + extra + data[33:]


def avif(pixels, primaries, transfer):
    data = saved(pixels, "AVIF", quality=100, subsampling="4:4:4")
    at = data.index(b"colrnclx") + 8
    return data[:at] + struct.pack(">HH", primaries, transfer) + data[at + 4 :]


def in_viewer(data):
    """How far a file is from `RGB` in a colour-managed viewer, in levels."""
    image = Image.open(BytesIO(data))
    if profile := image.info.get("icc_profile"):
        image = ImageCms.profileToProfile(image, BytesIO(profile), ImageCms.createProfile("sRGB"))
    return np.abs(np.asarray(image).astype(int) - RGB).mean()


def rewritten(source, kind="png", depth=8):
    picture = read_picture(source)
    return encode_picture(picture.colours, kind, like=picture, depth=depth)


def lab(bits):
    """As Photoshop stores it: under D50, with a and b signed."""
    values = xyz2lab(LIGHT @ TO_D50.T, illuminant="D50") * [(2**bits - 1) / 100, *[2 ** (bits - 8)] * 2]
    return np.rint(values).astype(np.int32).astype(f"uint{bits}")


def luminance_and_chroma():
    luminance = rgb2xyz(COLOURS)[..., 1]
    return {"Y": luminance, "RY": LIGHT[..., 0] / luminance - 1, "BY": LIGHT[..., 2] / luminance - 1}


def adobe_jpeg():
    to_adobe = np.array([[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    stored = np.rint((LIGHT @ to_adobe.T) ** (1 / 2.2) * 255).astype(np.uint8)
    return saved(stored, "JPEG", quality=100, subsampling=0, exif=exif)


IN_P3 = np.asarray(
    ImageCms.profileToProfile(Image.fromarray(RGB), ImageCms.createProfile("sRGB"), BytesIO(P3))
)
P3_CHRM = struct.pack(">8I", *(round(value * 1e5) for value in P3_CORNERS[6:] + P3_CORNERS[:6]))
TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
YCBCR = Image.frombytes(
    "YCbCr", (40, 24), np.rint(RGB @ TO_YCBCR.T + [0, 128, 128]).astype(np.uint8).tobytes()
)
DEPTH = np.full((24, 40), 9)
DESCRIBED = {
    "gamma 1": png(LIGHT, gAMA=struct.pack(">I", 100_000)),
    "gamma 1.8": png(LIGHT ** (1 / 1.8), gAMA=struct.pack(">I", 55_556)),
    "cHRM": png((LIGHT @ TO_P3.T) ** (1 / 2.2), gAMA=struct.pack(">I", 45_455), cHRM=P3_CHRM),
    "sRGB over gAMA": png(COLOURS, sRGB=b"\0", gAMA=struct.pack(">I", 100_000)),
    "cICP": png(IN_P3 / 255, cICP=bytes([12, 13, 0, 1])),
    "nclx": avif(IN_P3, 12, 13),
    "Adobe RGB by EXIF": adobe_jpeg(),
    "Lab": tiff(lab(8), "cielab"),
    "16-bit Lab": tiff(lab(16), "cielab"),
    "YCbCr": saved(YCBCR, "TIFF"),
    "compressed YCbCr": saved(YCBCR, "TIFF", compression="tiff_lzw"),
    "float TIFF": tiff(COLOURS, "rgb"),
    "linear float TIFF": tiff(LIGHT, "rgb", iccprofile=icc.build_profile(icc.SRGB, 1)),
    "chromaticities": exr(({"chromaticities": ACESCG_CORNERS}, layer("", LIGHT @ TO_ACESCG.T))),
    "colorInteropID": exr(({"colorInteropID": "lin_ap1_scene"}, layer("", LIGHT @ TO_ACESCG.T))),
    "luminance and chroma": exr(({}, luminance_and_chroma())),
    "depth part first": exr(({"name": "depth"}, {"Z": DEPTH}), ({"name": "colour"}, layer("", LIGHT))),
    "pass first": exr(({"name": "diffuse"}, layer("", LIGHT / 3)), ({"name": "rgba"}, layer("", LIGHT))),
    "Blender's layers": exr(
        (
            {},
            layer("View.AO.", 1 - LIGHT)
            | layer("View.Combined.", LIGHT)
            | layer("View.Normal.", LIGHT, "XYZ"),
        )
    ),
}


@pytest.mark.parametrize("kind", DESCRIBED)
@pytest.mark.parametrize("through", [None, "exr", "tif", "psd"])
def test_an_output_looks_as_its_picture_did(kind, through):
    data = rewritten(DESCRIBED[kind], through, 32) if through else DESCRIBED[kind]
    assert in_viewer(rewritten(data)) < 1.2


@pytest.mark.parametrize("kind", ["gamma 1", "cICP", "chromaticities", "linear float TIFF"])
def test_a_background_looks_the_same_behind_any_picture(kind):
    picture = read_picture(DESCRIBED[kind])
    behind = composite(np.zeros((24, 40, 4)), RGB, like=picture)
    assert in_viewer(encode_picture(behind, "png", like=picture, depth=8)) < 1.2


@pytest.mark.parametrize("kind", DESCRIBED)
def test_each_kind_is_measured_from_its_header(kind):
    assert count_pixels(DESCRIBED[kind]) == 24 * 40


def test_a_float_tiff_of_linear_light_says_so_to_other_programs():
    with tifffile.TiffFile(BytesIO(rewritten(exr(({}, layer("", LIGHT))), "tif", 32))) as written:
        values, profile = written.asarray(), written.pages[0].iccprofile
    assert np.array_equal(values, LIGHT)
    assert in_viewer(saved(np.rint(values * 255).astype(np.uint8), "PNG", icc_profile=profile)) < 1.2


def test_the_usual_gamma_means_srgb():
    assert read_picture(png(COLOURS, gAMA=struct.pack(">I", 45_455))).profile is None


def test_a_pil_image_keeps_its_cameras_adobe_rgb():
    data = DESCRIBED["Adobe RGB by EXIF"]
    assert read_picture(Image.open(BytesIO(data))).profile == read_picture(data).profile is not None


def test_a_pil_image_keeps_its_gamma():
    assert in_viewer(rewritten(Image.open(BytesIO(DESCRIBED["gamma 1"])))) < 1.2


def test_exr_chroma_at_half_size(tmp_path):
    import Imath

    header, planes = OpenEXR.Header(40, 24), luminance_and_chroma()
    steps = {"Y": 1, "RY": 2, "BY": 2}
    number = Imath.PixelType(Imath.PixelType.FLOAT)
    header["channels"] = {name: Imath.Channel(number, step, step) for name, step in steps.items()}
    file = OpenEXR.OutputFile(str(tmp_path / "a.exr"), header)
    file.writePixels(
        {name: planes[name][::step, ::step].astype("f4").tobytes() for name, step in steps.items()}
    )
    file.close()
    assert in_viewer(rewritten(tmp_path / "a.exr")) < 1.2


def deep_exr():
    samples = np.empty((2, 2), object)
    samples.fill(np.float32([1, 2]))
    header = {"type": OpenEXR.deepscanline, "compression": OpenEXR.ZIPS_COMPRESSION}
    OpenEXR.File(header, dict.fromkeys("RGBZ", samples)).write(file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (png(COLOURS, cICP=bytes([9, 16, 0, 1])), r"HDR picture \(PQ\)"),
        (avif(RGB, 9, 18), r"HDR picture \(HLG\)"),
        (png(COLOURS, cHRM=struct.pack(">8I", *[30_000] * 8)), "impossible"),
        (deep_exr(), "deep EXR"),
        (exr(({}, {"Z": DEPTH})), "has the channels Z"),
        (exr(({}, layer("left.", LIGHT) | layer("right.", LIGHT))), "layers left, right"),
        (tiff(RGB, "rgb", subfiletype=1, extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "raw file"),
        (tiff(RGB, "icclab"), "rare colour model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_kept_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_picture(data)


def test_a_raw_file_without_dngs_tag_does_not_give_its_thumbnail():
    with tifffile.TiffWriter(file := BytesIO()) as writer:
        writer.write(RGB, subfiletype=1, subifds=1)
        writer.write(np.zeros((96, 160), np.uint16))
    with pytest.raises(InputError, match="develop it first"):
        read_picture(file)


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize(("colours", "photometric"), [(RGB, "rgb"), (RGB[..., :1], "minisblack")])
def test_only_a_channel_marked_as_alpha_is_transparency(colours, photometric, bigtiff):
    def read(*extras):
        planes = [ALPHA if extra == "unassalpha" else 0 * ALPHA for extra in extras]
        data = tiff(np.dstack([colours, *planes]), photometric, extrasamples=extras, bigtiff=bigtiff)
        return read_samples(data).pixels

    assert np.array_equal(read("unspecified"), colours)
    assert np.array_equal(read("unspecified", "unspecified"), colours)
    assert np.array_equal(read("unspecified", "unassalpha"), np.dstack([colours, ALPHA]))
    assert np.array_equal(read("unassalpha", "unspecified"), np.dstack([colours, ALPHA]))


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("photometric", ["separated", "cielab"])
def test_cmyk_and_lab_keep_their_alpha(photometric, bits):
    alpha, inks = (
        values.astype(f"uint{bits}") * (2**bits // 255) for values in (ALPHA, RGB[..., [0, 1, 2, 2]])
    )
    colours = lab(bits) if photometric == "cielab" else inks
    picture = read_picture(tiff(np.dstack([colours, alpha]), photometric, extrasamples=["unassalpha"]))
    assert picture.alpha == pytest.approx(ALPHA / 255, abs=1e-4)
    assert picture.colours == pytest.approx(read_picture(tiff(colours, photometric)).colours, abs=0.01)


def test_premultiplied_avif_is_made_straight():
    data = saved(
        np.dstack([RGB, ALPHA // 2 + 100]), "AVIF", quality=100, subsampling="4:4:4", alpha_premultiplied=True
    )
    assert np.abs(read_picture(data).colours - COLOURS).mean() < 0.01


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif_is_wholly_opaque_and_white(bits):
    white = pyvips.Image.new_from_array(np.full((16, 16, 4), 65535, np.uint16), interpretation="rgb16")
    picture = read_picture(white.heifsave_buffer(compression="av1", bitdepth=bits, lossless=True, effort=0))
    assert picture.alpha is None
    assert picture.colours.min() == 1


def test_heic_is_made_straight_and_keeps_its_primaries():
    veiled, wide = (read_picture(HERE / f"{name}-10-bit.heic") for name in ("premultiplied", "display-p3"))
    for picture in (veiled, wide):
        assert picture.colours[8, 8] * 255 == pytest.approx([200, 120, 60], abs=2)
    assert veiled.alpha == pytest.approx(0.5, abs=0.01)
    assert wide.alpha is None
    assert icc.primaries_of(wide.profile) == pytest.approx(P3_CORNERS, abs=1e-3)


def test_heic_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(UnavailableError, match="HEIC needs the 'heic' extra"):
        read_picture(HERE / "display-p3-10-bit.heic")


def test_sixteen_bit_ppm_keeps_its_depth():
    stored = np.random.default_rng(0).integers(0, 65536, (24, 40, 3), np.uint16)
    assert np.array_equal(read_samples(b"P6 40 24 65535\n" + stored.astype(">u2").tobytes()).pixels, stored)


def test_tga_has_alpha_unless_it_is_padding():
    assert np.array_equal(read_samples(saved(np.dstack([RGB, ALPHA]), "TGA")).pixels[..., 3], ALPHA)
    assert np.array_equal(read_samples(saved(np.dstack([RGB, 0 * ALPHA]), "TGA")).pixels, RGB)


JPEG = saved(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8), "JPEG", quality=90)


@pytest.mark.parametrize("patch", [b"", bytes(900), b"\xff\xd3" * 300, JPEG[1000:3000]], ids=len)
def test_a_jpeg_with_corrupt_data_is_refused(patch):
    with pytest.raises(InputError, match="damaged"):
        read_picture(JPEG[:4000] + patch + JPEG[4600:])


@pytest.mark.parametrize(
    "quirky",
    [
        JPEG + b"a phone's attachment",
        JPEG[:-2] + bytes(300) + JPEG[-2:],
        JPEG.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        JPEG.replace(b"JFIF\0\x01", b"JFIF\0\x02", 1),
        JPEG.replace(b"\x03\x11\0\x3f\0", b"\x03\x11\0\0\0", 1),
    ],
    ids=["trailer", "padding", "spare bytes", "version", "scan header"],
)
def test_a_jpeg_with_a_harmless_quirk_is_read(quirky):
    assert quirky != JPEG
    assert np.array_equal(read_samples(quirky).pixels, read_samples(JPEG).pixels)


def test_a_webp_without_a_resolution_gains_none():
    exif = Image.Exif()
    exif[0x0112] = 1
    for data in (saved(RGB, "WEBP", exif=exif), pyvips.Image.new_from_array(RGB).webpsave_buffer()):
        assert read_picture(data).resolution is None
        assert Image.open(BytesIO(rewritten(data))).info["dpi"] == pytest.approx((72, 72), abs=0.05)
