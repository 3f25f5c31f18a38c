import math
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scoring import miniatures
from scoring.miniatures import matte, noise, save, trimap

from mattekit.datasets import open_dataset, open_foregrounds
from mattekit.datasets.compositing import blend, cover
from mattekit.errors import InputError, OptionError


def levels(values):
    return np.rint(values * 255).astype(np.uint8)


def names(examples):
    return [example.name for example in examples]


def published_composite(foreground, alpha, background):
    height, width = alpha.shape
    behind = Image.fromarray(background)
    ratio = max(width / behind.width, height / behind.height)
    if ratio > 1:
        behind = behind.resize([math.ceil(side * ratio) for side in behind.size], Image.Resampling.BICUBIC)
    weight = alpha[..., None] / 255
    return (weight * foreground + (1 - weight) * np.array(behind)[:height, :width]).astype(np.uint8)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(*[st.integers(1, 50)] * 4)
def test_compositing_matches_the_published_scripts_to_the_bit(height, width, behind_height, behind_width):
    foreground, alpha = noise(0, height, width), noise(1, height, width)[..., 0]
    background = noise(2, behind_height, behind_width)
    front, weight, behind = (array / np.float32(255) for array in (foreground, alpha, background))
    found = blend(front, weight, cover(behind, height, width))
    np.testing.assert_array_equal(levels(found), published_composite(foreground, alpha, background))


def test_plain_folders_with_and_without_layers(tmp_path):
    root = miniatures.photographs(tmp_path, ("p10", "p2"), suffix=".jpg")
    (root / "image/notes.txt").write_text("not a picture")
    dataset = open_dataset(root)
    assert names(dataset) == ["p2", "p10"]
    scene = dataset[0].load()
    np.testing.assert_array_equal(levels(scene.alpha), matte(1))
    np.testing.assert_array_equal(scene.trimap, trimap())
    assert scene.foreground is None and scene.background is None
    for name in names(dataset):
        save(root / f"foreground/{name}.png", noise(1))
        save(root / f"background/{name}.png", noise(2))
    scene = open_dataset(root)[0].load()
    np.testing.assert_array_equal(levels(np.stack(scene[3:])), [noise(1), noise(2)])


def test_trimaps_as_people_save_them(tmp_path):
    path = miniatures.photographs(tmp_path) / "trimap/a.png"
    unknown = trimap() == 128
    for pixels in (np.where(unknown, 102, trimap()), np.dstack([trimap(), ~unknown * np.uint8(255)])):
        save(path, pixels)
        np.testing.assert_array_equal(open_dataset(tmp_path)[0].load().trimap, trimap())
    save(path, trimap() // 127)
    with pytest.raises(InputError, match=r"a.png.*labels="):
        open_dataset(tmp_path)[0].load()
    np.testing.assert_array_equal(open_dataset(tmp_path, labels="0,1,2")[0].load().trimap, trimap())


def test_alphamatting_takes_the_first_trimap_set_unless_told(tmp_path):
    root = miniatures.alphamatting(tmp_path)
    np.testing.assert_array_equal(open_dataset(root)[0].load().trimap, trimap())
    np.testing.assert_array_equal(open_dataset(root, "Trimap2")[0].load().trimap, trimap(3))
    with pytest.raises(OptionError, match="Trimap1, Trimap2"):
        open_dataset(root, "Trimap9")


def test_aim_500_says_which_objects_are_totally_transparent(tmp_path):
    dataset = open_dataset(miniatures.aim_500(tmp_path))
    assert [example.transparency.split()[0] for example in dataset] == ["partly", "totally", "totally"]
    (tmp_path / "aim_category_type.json").write_text('{"o_1": {"type": "SO"}}')
    with pytest.raises(InputError, match=r"aim_category_type.json.*o_2"):
        open_dataset(tmp_path)


def test_composition_1k_follows_its_lists(tmp_path):
    dataset = open_dataset(miniatures.composition_1k(tmp_path))
    assert names(dataset) == ["net_0", "net_1", "cat_o_0", "cat_o_1"]
    for index, example in enumerate(dataset):
        with Image.open(tmp_path / f"VOCdevkit/VOC2012/JPEGImages/2007_{4 - index:06}.jpg") as behind:
            expected = published_composite(noise(index // 2), matte(index // 2), np.array(behind))
        scene = example.load()
        np.testing.assert_allclose(
            levels(scene.colours).astype(int), expected, atol=3
        )  # JPEG decoders differ
        np.testing.assert_array_equal(scene.trimap, trimap(index % 2))
        assert scene.colours.flags.c_contiguous and scene.colours.dtype == np.float32


def test_backgrounds_may_lie_elsewhere_and_are_needed_only_for_pictures(tmp_path):
    half = miniatures.composition_1k(tmp_path) / "Combined_Dataset/Test_set"
    example = open_dataset(half)[0]
    np.testing.assert_array_equal(example.load_truth()[1], trimap())
    with pytest.raises(InputError, match="backgrounds="):
        example.load()
    assert open_dataset(half, backgrounds=tmp_path / "VOCdevkit")[0].background.name == "2007_000004.jpg"
    with pytest.raises(InputError, match=r"2007_000004.jpg"):
        open_dataset(half, backgrounds=half)


def test_distinctions_646_is_scored_whole_with_trimaps_made_or_given(tmp_path):
    root = miniatures.distinctions_646(tmp_path)
    dataset = open_dataset(root)
    assert dataset.region == "whole"
    assert names(dataset) == [f"test_{index}" for index in range(22)]
    np.testing.assert_array_equal(dataset[0].load().trimap[0], [0] * 8 + [128] * 26 + [255] * 10)
    (root / "Test/fg_test.txt").unlink()
    assert open_dataset(root).examples == dataset.examples
    for name in names(dataset):
        save(root / f"Test/Trimap/{name}.png", trimap())
    assert open_dataset(root)[3].trimap.name == "test_3.png"


def test_transparent_460_shares_a_trimap_among_a_foregrounds_composites(tmp_path):
    dataset = open_dataset(miniatures.transparent_460(tmp_path))
    assert names(dataset) == ["glass_0", "glass_1", "fog_0", "fog_1"]
    assert dataset.region == "unknown"
    np.testing.assert_array_equal(dataset[2].load().trimap, trimap(1))


@pytest.mark.parametrize(
    ("make", "lost", "named"),
    [
        (miniatures.photographs, "image/b.png", "image has no picture for b"),
        (miniatures.photographs, "alpha/b.png", "alpha has no picture for b"),
        (miniatures.alphamatting, "trimap_training_lowres/Trimap1/GT02.png", "Trimap1 .* GT02"),
        (miniatures.composition_1k, "VOCdevkit/VOC2012/JPEGImages/2007_000002.jpg", "2007_000002"),
        (miniatures.composition_1k, "Combined_Dataset/Test_set/test_fg_names.txt", "test_fg_names"),
        (miniatures.transparent_460, "Test/trimap/fog.png", "trimap has no picture for fog"),
        (miniatures.distinctions_646, "Test/GT/test_3.png", "GT has no picture for test_3"),
    ],
)
def test_a_missing_file_is_named_on_opening(tmp_path, make, lost, named):
    (make(tmp_path) / lost).unlink()
    with pytest.raises(InputError, match=named):
        open_dataset(tmp_path)


@pytest.mark.parametrize("folder", ["image", "alpha", "trimap"])
def test_an_unreadable_or_wrongly_sized_file_is_named(tmp_path, folder):
    path = miniatures.photographs(tmp_path) / folder / "a.png"
    for spoil in (lambda: save(path, trimap()[::2, ::2]), lambda: path.write_bytes(b"not a picture")):
        spoil()
        with pytest.raises(InputError, match=f"{folder}.a.png"):
            open_dataset(tmp_path)[0].load()


def test_ambiguous_folders_and_idle_options_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a data set"):
        open_dataset(tmp_path)
    root = miniatures.photographs(tmp_path)
    with pytest.raises(OptionError, match="trimap_set="):
        open_dataset(root, "Trimap1")
    with pytest.raises(OptionError, match="backgrounds="):
        open_dataset(root, backgrounds=root)
    save(root / "image/a.jpg", noise(0))
    with pytest.raises(InputError, match="share a stem"):
        open_dataset(root)


def test_lists_that_do_not_fit_together_are_refused(tmp_path):
    half = miniatures.transparent_460(tmp_path) / "Test"
    for listed, message in (
        ("glass.jpg\nfog.jpg\nfog.jpg", "shared equally"),
        ("fog.jpg\nfog.jpg", "twice"),
        ("glass.jpg\nice.jpg", "no picture for ice"),
    ):
        (half / "transparent-460-test-fg-names.txt").write_text(listed)
        with pytest.raises(InputError, match=message):
            open_dataset(tmp_path)


@pytest.mark.parametrize(
    "make", [miniatures.composition_1k, miniatures.distinctions_646, miniatures.transparent_460]
)
def test_foregrounds_come_from_the_training_half_alone(tmp_path, make):
    foregrounds = open_foregrounds(make(tmp_path))
    assert sorted(names(foregrounds)) == ["other", "own"]
    colours, alpha = foregrounds[0].load()
    assert colours.shape == (*alpha.shape, 3)
    np.testing.assert_array_equal(levels(alpha), matte())
    assert sorted(names(open_foregrounds(next(tmp_path.rglob("Train*"))))) == ["other", "own"]
    with pytest.raises(InputError, match="nothing to train on"):
        open_foregrounds(next(tmp_path.rglob("Test*")))


def test_plain_foregrounds_need_no_trimaps_and_prefer_clean_colours(tmp_path, caplog):
    root = miniatures.photographs(tmp_path, ["a"])
    shutil.rmtree(root / "trimap")
    assert open_foregrounds(root)[0].colours == root / "image/a.png"
    assert "no foreground/" in caplog.text
    save(root / "foreground/a.png", noise(5))
    np.testing.assert_array_equal(levels(open_foregrounds(root)[0].load().colours), noise(5))
