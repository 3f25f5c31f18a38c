"""Tiny data sets in the layouts of the real ones."""

import json

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 30, 44


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def noise(seed, height=HEIGHT, width=WIDTH):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def matte(shift=0):
    """Clear on the left, opaque on the right, and soft for six columns from 18 + shift."""
    return np.tile(np.clip((np.arange(WIDTH) - 17 - shift) * 40, 0, 255).astype(np.uint8), (HEIGHT, 1))


def trimap(widening=0):
    labels = np.zeros((HEIGHT, WIDTH), np.uint8)
    labels[:, 14 - widening :] = 128
    labels[:, 30:] = 255
    return labels


def photographs(root, names=("a", "b"), folders=("image", "alpha", "trimap"), suffix=".png"):
    for shift, name in enumerate(names):
        alpha = matte(shift)
        colours = alpha[..., None] / 255 * [190, 120, -90] + [20, 40, 150] + noise(shift) // 32
        save(root / folders[0] / f"{name}{suffix}", colours.astype(np.uint8))
        save(root / folders[1] / f"{name}.png", alpha)
        save(root / folders[2] / f"{name}.png", trimap())
    return root


def alphamatting(root):
    folders = ("input_training_lowres", "gt_training_lowres", "trimap_training_lowres/Trimap1")
    for name in ("GT01", "GT02"):
        save(root / "trimap_training_lowres/Trimap2" / f"{name}.png", trimap(3))
    return photographs(root, ("GT01", "GT02"), folders)


def aim_500(root):
    types = {"o_1": "SO", "o_2": "STM", "o_3": "NS"}
    photographs(root, types, ("original", "mask", "trimap"), ".jpg")
    entries = {name: {"category": "animal", "type": kind} for name, kind in types.items()}
    (root / "aim_category_type.json").write_text(json.dumps(entries))
    return root


def objects(half, foregrounds, alphas, names):
    for index, name in enumerate(names):
        save(half / foregrounds / name, noise(index))
        save((half / alphas / name).with_suffix(".png"), matte(index % 4))


def backgrounds(root, listing, count):
    """Small and large pictures, listed out of order and with Windows line ends."""
    names = [f"2007_{count - index:06}.jpg" for index in range(count)]
    for index, name in enumerate(names):
        size = (50, 60) if index % 2 else (13 + index, 17)
        save(root / "VOCdevkit/VOC2012/JPEGImages" / name, noise(100 + index, *size))
    listing.write_bytes("\r\n".join(names).encode())


def composition_1k(root):
    half = root / "Combined_Dataset/Test_set"
    objects(half / "Adobe-licensed images", "fg", "alpha", ["net.png", "cat_o.png"])
    for stem in ("net", "cat_o"):
        for place in range(2):
            save(half / "Adobe-licensed images/trimaps" / f"{stem}_{place}.png", trimap(place))
    (half / "test_fg_names.txt").write_bytes(b"net.png\r\ncat_o.png\r\n")
    backgrounds(root, half / "test_bg_names.txt", 4)
    objects(root / "Combined_Dataset/Training_set/Adobe-licensed images", "fg", "alpha", ["own.jpg"])
    objects(root / "Combined_Dataset/Training_set/Other", "fg", "alpha", ["other.png"])
    return root


def distinctions_646(root):
    names = [f"test_{number}.png" for number in range(11)]
    objects(root / "Test", "FG", "GT", names)
    (root / "Test/fg_test.txt").write_text("\n".join(names))
    backgrounds(root, root / "Test/bg_test.txt", 22)
    objects(root / "Train", "FG", "GT", ["other.png", "own.png"])
    return root


def transparent_460(root):
    objects(root / "Test", "fg", "alpha", ["glass.jpg", "fog.jpg"])
    for widening, stem in enumerate(("glass", "fog")):
        save(root / "Test/trimap" / f"{stem}.png", trimap(widening))
    (root / "Test/transparent-460-test-fg-names.txt").write_text("glass.jpg\nfog.jpg\n")
    backgrounds(root, root / "Test/transparent-460-test-bg-names.txt", 4)
    objects(root / "Train", "fg", "alpha", ["other.jpg", "own.jpg"])
    return root
