"""What an output says of its picture, as Pillow reads it."""

import struct
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from typer.testing import CliRunner

from mattekit import read_picture, write_picture
from mattekit.cli import app

PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8))
CREATOR, RIGHTS = "Zoë <Ørn> & 猫", "© 2026 Zoë"
ARTIST, COPYRIGHT, MAKE, ORIENTATION, CAMERA, PLACE = 315, 33432, 271, 274, 34665, 34853
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
  xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:any="urn:any"
  xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"
  ps:City="Oslo" tiff:Orientation="6" crs:Exposure="old-settings" any:Copy="/9j/old-picture">
<dc:creator><rdf:Seq><rdf:li>Zoë &lt;Ørn&gt; &amp; 猫</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© 2026 Zoë</rdf:li></rdf:Alt></dc:rights>
<xmp:Thumbnails><rdf:Alt><rdf:li>old-picture</rdf:li></rdf:Alt></xmp:Thumbnails>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def saved(kind, **options):
    PHOTO.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def camera_exif(turned=True):
    exif = Image.Exif()
    exif.update(
        {ARTIST: CREATOR.encode(), COPYRIGHT: RIGHTS.encode(), MAKE: "Maker"}
        | ({ORIENTATION: 6} if turned else {})
    )
    exif.update(
        {CAMERA: {36867: "2026:01:02 03:04:05", 37500: b"old-picture"}, PLACE: {1: "N", 2: (59.0, 54.0, 0.0)}}
    )
    return exif


def with_thumbnail(exif):
    block = bytearray(exif.tobytes()[6:])
    link = 10 + 12 * int.from_bytes(block[8:10])
    block[link : link + 4] = struct.pack(">I", len(block))
    block += struct.pack(">HHHIIHHIII", 2, 513, 4, 1, len(block) + 30, 514, 4, 1, 13, 0)
    return b"Exif\0\0" + block + b"\xff\xd8old-picture"


def with_iptc():
    records = [(80, CREATOR.encode()), (116, RIGHTS.encode("latin-1")), (90, b"Oslo")]
    body = b"".join(struct.pack(">BBBH", 28, 2, number, len(text)) + text for number, text in records)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(body)) + body
    return saved("JPEG", extra=b"\xff\xed" + struct.pack(">H", len(block) + 2) + block)


def with_texts():
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("Author", CREATOR)
    texts.add_text("Copyright", RIGHTS)
    return saved("PNG", pnginfo=texts)


FULL = saved("JPEG", exif=with_thumbnail(camera_exif()), xmp=XMP)
SOURCES = {
    "everything": FULL,
    **{f"EXIF in {kind}": saved(kind, exif=camera_exif().tobytes()) for kind in ("JPEG", "PNG", "WEBP")},
    "EXIF in AVIF": saved("AVIF", exif=camera_exif(turned=False).tobytes()),
    "TIFF": saved("TIFF", tiffinfo={ARTIST: CREATOR.encode(), COPYRIGHT: RIGHTS.encode(), MAKE: "Maker"}),
    "XMP": saved("WEBP", xmp=XMP),
    "IPTC": with_iptc(),
    "PNG text": with_texts(),
}


def output(source, kind, **options):
    picture = read_picture(source)
    write_picture(file := BytesIO(), picture.colours, like=picture, format=kind, **options)
    return file.getvalue()


def records(data):
    """The EXIF, and the XMP as text."""
    image = Image.open(BytesIO(data))
    image.load()
    if image.format != "PSD":
        return image.getexif(), image.info.get("xmp", b"").decode()
    resources, exif = {key: content for key, _, content in image.resources}, Image.Exif()
    exif.load(resources[1058])
    return exif, resources[1060].decode()


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "webp", "psd"])
@pytest.mark.parametrize("source", SOURCES)
def test_only_creator_and_copyright_are_kept_by_default(source, kind):
    data = output(SOURCES[source], kind)
    exif, xmp = records(data)
    assert [exif[tag].encode("latin-1").decode() for tag in (ARTIST, COPYRIGHT)] == [CREATOR, RIGHTS]
    assert sorted(item.text for item in ElementTree.fromstring(xmp).iterfind(".//{*}li")) == [CREATOR, RIGHTS]
    assert PLACE not in exif
    assert "Oslo" not in xmp
    assert not any(secret in data for secret in (b"Maker", b"2026:01", b"old-"))


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "webp", "psd"])
def test_the_rest_is_kept_on_request_but_nothing_of_the_old_pixels(kind):
    data = output(FULL, kind, keep_metadata=True)
    for again in (data, output(data, "jpg", keep_metadata=True)):
        exif, xmp = records(again)
        assert exif[MAKE] == "Maker"
        assert exif.get_ifd(CAMERA)[36867] == "2026:01:02 03:04:05"
        assert exif.get_ifd(PLACE)[2] == (59, 54, 0)
        assert exif.get(ORIENTATION, 1) == 1
        assert "Oslo" in xmp
        assert not any(stale in xmp for stale in ("old-", "Orientation"))
        assert b"old-" not in again
    assert np.abs(read_picture(data).colours - read_picture(FULL).colours).mean() < 0.02


def test_older_iptc_fields_move_into_xmp():
    assert "Oslo" in records(output(SOURCES["IPTC"], "png", keep_metadata=True))[1]


def test_a_pil_image_and_exr_pass_the_copyright_on():
    for source in (Image.open(BytesIO(FULL)), output(FULL, "exr")):
        assert RIGHTS in records(output(source, "png"))[1]


@pytest.mark.parametrize("length", [8, 20, 60, 150])
def test_damaged_metadata_does_not_stop_the_picture(length):
    source = saved("JPEG", exif=camera_exif().tobytes()[:length], xmp=XMP[:length])
    assert read_picture(output(source, "png", keep_metadata=True)).colours.size == 20 * 30 * 3


def test_metadata_too_long_for_jpeg_is_reported(caplog):
    source = saved("WEBP", xmp=XMP.replace(b"Oslo", b"Oslo " * 20_000))
    assert RIGHTS in records(output(source, "jpg", keep_metadata=True))[1]
    assert "more metadata than JPEG holds" in caplog.text


@pytest.mark.parametrize("flags", [[], ["--keep-metadata"]])
def test_the_command_keeps_the_place_only_when_asked(tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.jpg").write_bytes(FULL)
    write_picture("trimap.png", np.tri(30, 20))
    arguments = ["cutout", "a.jpg", "--trimap", "trimap.png", "--background", "transparent", "-o", "b.png"]
    assert CliRunner().invoke(app, arguments + flags).exit_code == 0
    exif, xmp = records((tmp_path / "b.png").read_bytes())
    assert (RIGHTS in xmp, PLACE in exif) == (True, bool(flags))
    assert np.array_equal(read_picture("b.png").alpha, np.tri(30, 20))
