"""Once the page says that it is done, the screen holds the export's pixels, and the export is the command's."""

import zipfile
from io import BytesIO

import numpy as np
import pytest
from playwright.sync_api import expect
from psd_tools import PSDImage
from studio.studio_driver import pixels_of, serving
from studio.studio_scene import command_output, disc, file, png

from mattekit.imaging.resampling import resize
from mattekit.io import encode_picture
from mattekit.studio import rendering

COLOURS, ALPHA, TRIMAP = disc()
GRAINY = np.clip(COLOURS + np.random.default_rng(0).normal(0, 12, COLOURS.shape), 0, 255).astype(np.uint8)


def open_at_full_size(user, name, data):
    user.choose("Open…", file(name, data))
    expect(user.page.locator("#name")).to_have_text(name)
    user.page.keyboard.press("Control+1")


def shown(user):
    user.wait_until_shown("exact")
    expect(user.page.locator("#fidelity")).to_contain_text("exactly as exported")
    return user.screen()


def test_each_view_is_its_export_though_the_preview_is_far_smaller(user, monkeypatch):
    monkeypatch.setattr(rendering, "PREVIEW_PIXELS", (1000,))
    open_at_full_size(user, "grainy.png", png(GRAINY))
    user.press("Matte")
    assert np.array_equal(shown(user)[..., 0], pixels_of(user.export("matte")))
    user.press("Black")
    composite = pixels_of(user.export("composite"))
    assert np.array_equal(shown(user), composite)
    user.press("Zoom out")
    small = shown(user)
    assert np.abs(small - 255 * resize(composite / 255, *small.shape[:2])).max() <= 1
    user.page.keyboard.press("Control+1")
    user.press("Before and after")
    user.page.get_by_role("slider", name="Before and after").drag_to(user.page.locator("#result"))
    assert np.array_equal(shown(user), GRAINY)


@pytest.mark.parametrize("density", [1.25, 2])
def test_100_per_cent_is_on_the_screens_own_pixels(new_visitor, server, density):
    user = new_visitor(device_scale_factor=density, viewport={"width": 803, "height": 481})
    user.visit(server.address)
    open_at_full_size(user, "grainy.png", png(GRAINY))
    user.press("Black")
    user.page.mouse.move(300, 200)
    user.page.mouse.wheel(3.3, 1.7)
    expected = pixels_of(user.export("composite"))
    user.wait_until_shown("exact")
    user.page.evaluate("document.getElementById('messages').hidden = true")
    screen = pixels_of(user.page.screenshot())[..., :3]
    x, y = (round(density * place) for place in user.on_screen(0, 0))
    nearby = [screen[y + down :, x + across :][:120, :160] for down in (-1, 0, 1) for across in (-1, 0, 1)]
    assert any(np.array_equal(part, expected) for part in nearby)


def test_a_background_with_clear_parts_and_an_exr_are_blended_as_in_the_file(user):
    scene = np.random.default_rng(1).integers(0, 256, (120, 160, 4), np.uint8)
    scene[:20, :, 3] = 0
    open_at_full_size(user, "linear.exr", encode_picture((COLOURS / np.float32(255)) ** 2.2, "exr"))
    user.choose("Another picture", file("scene.png", png(scene)))
    screen = shown(user)
    assert np.abs(screen - pixels_of(user.export("composite")).astype(int)).max() <= 1  # the file has 16 bits
    assert (screen[:10] == 255).all()


def test_a_frame_is_shown_as_the_command_makes_it_and_can_be_painted_in(user, photo, tmp_path):
    user.press("White")
    user.press("Size")
    for name, value in (("Width", "300"), ("Height", "200"), ("Margin, %", "10")):
        user.page.get_by_label(name).fill(value)
        user.page.keyboard.press("Enter")
    user.page.get_by_label("Keep the shadow").check()
    user.wait_until_shown("exact")
    user.alt_drag((80.5, 60.5))
    user.wait_until_shown("exact")
    user.page.keyboard.press("Control+1")
    screen, composite = shown(user), user.export("composite")
    assert np.array_equal(screen, pixels_of(composite))
    assert screen[100, 150].tolist() == [255] * 3
    (tmp_path / "trimap.png").write_bytes(user.export("trimap"))
    options = "--size", "300x200", "--margin", "10%", "--background", "white", "--shadow"
    assert composite == command_output(
        tmp_path / "out.png", "cutout", photo, "--trimap", tmp_path / "trimap.png", *options
    )

    user.choose_format("psd")
    layers = PSDImage.open(BytesIO(user.export("composite")))
    assert layers.size == (300, 200)
    assert any(layer.has_mask() for layer in layers)


def test_a_plate_is_used_as_the_command_uses_it_and_one_of_another_scene_is_refused(user, tmp_path):
    random = np.random.default_rng(2)
    plate, elsewhere = (resize(random.random((15, 20, 3)), 120, 160) * 255 for _ in range(2))
    photo = ALPHA[..., None] * [240, 140, 30] + (1 - ALPHA[..., None]) * plate
    for name, pixels in (("photo", photo), ("plate", plate), ("elsewhere", elsewhere), ("trimap", TRIMAP)):
        (tmp_path / f"{name}.png").write_bytes(png(pixels.round().astype(np.uint8)))
    open_at_full_size(user, "photo.png", (tmp_path / "photo.png").read_bytes())
    user.choose("Choose an empty plate", tmp_path / "elsewhere.png")
    expect(user.page.get_by_role("alert")).to_contain_text("elsewhere.png does not match")
    user.choose("Choose an empty plate", tmp_path / "plate.png")
    user.rest()
    user.visit(user.page.url)
    arguments = "alpha", tmp_path / "photo.png", "--trimap", tmp_path / "trimap.png"
    assert user.export("matte") == command_output(
        tmp_path / "with.png", *arguments, "--plate", tmp_path / "plate.png"
    )
    user.press("Remove the plate")
    assert user.export("matte") == command_output(tmp_path / "without.png", *arguments)


def test_a_folder_is_a_strip_with_the_doubtful_first_and_exports_as_a_batch(visitor, discs, tmp_path):
    folder, page = tmp_path / "shoot", visitor.page
    (folder / "more").mkdir(parents=True)
    pictures = {"a.png": COLOURS, "b.png": COLOURS[::-1, ::-1], "more/dark.png": COLOURS // 2}
    for name, colours in pictures.items():
        (folder / name).write_bytes(png(colours))
    (folder / "notes.jpg").write_text("notes")
    with serving(tmp_path / "paintings", folder) as server:
        visitor.visit(server.address)
        expect(page.locator("#strip-count")).to_have_text("4 pictures")
        expect(page.locator("#pictures button")).to_have_text(
            ["more/dark.png", "notes.jpg", "a.png", "b.png"]
        )
        visitor.press("Keep")
        visitor.drag((10.5, 10.5))
        page.keyboard.press("PageDown")
        expect(page.locator("#name")).to_have_text("b.png")
        page.locator("#pictures button").first.click()
        expect(page.locator(".warning")).to_contain_text("It is unclear what belongs to the subject.")

        visitor.press("Export")
        page.get_by_label("Every picture").check()
        page.keyboard.press("Escape")
        archive = zipfile.ZipFile(BytesIO(visitor.export("cutout")))
        expect(page.get_by_role("alert")).to_contain_text("Exported 3 of 4 pictures.")
        expect(page.get_by_role("alert")).to_contain_text("notes.jpg")
    assert sorted(archive.namelist()) == list(pictures)
    assert pixels_of(archive.read("a.png"))[10, 10, 3] == 255
    (tmp_path / "trimap.png").write_bytes(png(TRIMAP))
    arguments = "cutout", folder / "b.png", "--trimap", tmp_path / "trimap.png"
    assert archive.read("b.png") == command_output(tmp_path / "out.png", *arguments)
