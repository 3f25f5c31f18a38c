"""Pairing files, and fitting workers to memory."""

import threading
from pathlib import Path

import pytest
from scenes import save, scene

from mattekit import Auto, ClosedForm, InputError, OptionError, process_folder
from mattekit.batch.memory import MemoryGate
from mattekit.batch.plan import plan
from mattekit.job import Job
from mattekit.needs import Footprint
from mattekit.runtime.memory import available_memory


@pytest.fixture
def touch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names, text=""):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    return make


def planned(images="in", guides="guides", output="out"):
    given = [Path(images)] if isinstance(images, str) else list(map(Path, images))
    items, pairing = plan(given, {"mask": Path(guides)}, Path(output), "png")
    return {
        str(item.image): (*map(str, pairing.matches(item.image, item.stem)["mask"]), str(item.output))
        for item in items
    }


def test_pictures_pair_by_stem_and_subfolders_are_mirrored(touch):
    touch("in/a.JPG", "in/a.xmp", "in/v1.2.tif", "in/sub/a.heic", "in/IMG.jpg", "in/lone.png")
    touch("in/._a.JPG", "in/.DS_Store", "in/Thumbs.db", "in/notes.txt", "in/.cache/b.png")
    touch("guides/a.png", "guides/v1.2.PNG", "guides/sub/a.gif", "guides/img.png", "guides/odd.png")
    save(Path("in/odd.dat"), scene()[0], format="PNG")
    assert planned() == {
        "in/IMG.jpg": ("guides/img.png", "out/IMG.png"),
        "in/a.JPG": ("guides/a.png", "out/a.png"),
        "in/lone.png": ("out/lone.png",),
        "in/odd.dat": ("guides/odd.png", "out/odd.png"),
        "in/sub/a.heic": ("guides/sub/a.gif", "out/sub/a.png"),
        "in/v1.2.tif": ("guides/v1.2.PNG", "out/v1.2.png"),
    }


def test_a_decomposed_name_pairs_with_a_composed_one(touch):
    touch("in/caf\u00e9.jpg", "guides/cafe\u0301.png", "in/E\u0301te\u0301.jpg", "guides/\u00e9t\u00e9.png")
    assert {image: found[0] for image, found in planned().items()} == {
        "in/caf\u00e9.jpg": "guides/cafe\u0301.png",
        "in/E\u0301te\u0301.jpg": "guides/\u00e9t\u00e9.png",
    }


def test_masks_named_as_other_tools_name_them_pair_when_nothing_else_does(touch):
    touch(*(f"in/{stem}.jpg" for stem in ("a", "b", "c", "d", "e", "e_mask", "shoe", "work")))
    names = "a.out", "b_Mask", "c", "c_mask", "d.jpg", "e_mask", "shoe_2", "workout"
    touch(*(f"guides/{name}.png" for name in names))
    assert {Path(image).stem: found[:-1] for image, found in planned().items()} == {
        "a": ("guides/a.out.png",),
        "b": ("guides/b_Mask.png",),
        "c": ("guides/c.png",),
        "d": ("guides/d.jpg.png",),
        "e": (),
        "e_mask": ("guides/e_mask.png",),
        "shoe": (),
        "work": (),
    }


def test_masks_may_lie_beside_their_pictures(touch):
    touch("in/a.jpg", "in/a.out.png", "in/cut.png")
    assert planned(guides="in") == {
        "in/a.jpg": ("in/a.out.png", "out/a.png"),
        "in/cut.png": ("in/cut.png", "out/cut.png"),
    }


def test_several_files_and_folders_are_planned_as_one_folder(touch):
    touch("in/a.jpg", "in/a.xmp", "in/sub/b.jpg", "c.jpg", "guides/a.png", "guides/sub/b.png", "out/z.png")
    assert planned(["in/a.jpg", "in/a.xmp", "in/sub", "c.jpg", "in/a.jpg", "guides", "out"]) == {
        "in/a.jpg": ("guides/a.png", "out/a.png"),
        "in/sub/b.jpg": ("guides/sub/b.png", "out/sub/b.png"),
        "c.jpg": ("out/c.png",),
    }
    with pytest.raises(OptionError, match="would share"):
        planned(["in/a.jpg", "guides/a.png"])


def test_guides_and_outputs_among_the_pictures_are_not_pictures(touch):
    touch("a.jpg", "guides/a.png", "out/a.png")
    assert planned(images=".") == {"a.jpg": ("guides/a.png", "out/a.png")}
    touch("in/b.jpg", "in/all.png")
    assert planned(guides="in/all.png") == {"in/b.jpg": ("in/all.png", "out/b.png")}


def test_what_would_go_wrong_is_refused_before_any_work(touch):
    touch("in/a.jpg", "in/a.png", "guides/a.png", "nest/nest/a.png", "nest/a.png", "empty/.hidden")
    for images, output, error, cause in (
        ("in", "out", OptionError, "in/a.jpg and in/a.png would share"),
        ("in", "in", OptionError, "also an input"),
        ("nest", "guides", OptionError, "also an input"),
        ("nest", ".", OptionError, "nest/a.png is also an input"),
        ("empty", "out", InputError, "no pictures"),
        ("absent", "out", InputError, "absent: No such file"),
    ):
        with pytest.raises(error, match=cause):
            process_folder(images, output, trimap="guides")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "usage", "reclaimable"),
    [
        ("0::/a/b", "root/a", "memory.max", "memory.current", "inactive_file"),
        (
            "3:cpu:/\n2:memory:/a",
            "root/memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_inactive_file",
        ),
    ],
)
def test_a_cgroup_anywhere_above_limits_the_memory(touch, membership, folder, limit, usage, reclaimable):
    touch("cgroup", text=membership)
    touch("root/a/b/memory.max", text="max\n")
    for name, text in {
        limit: "1000\n",
        usage: "700\n",
        "memory.stat": f"anon 1\n{reclaimable} 200\n",
    }.items():
        touch(f"{folder}/{name}", text=text)
    assert available_memory(Path("cgroup"), Path("root")) == 500


def test_the_gate_holds_back_what_does_not_fit():
    gate, entered = MemoryGate(100), threading.Event()

    def enter_with_more_than_the_budget():
        with gate.admit(1000):
            entered.set()

    thread = threading.Thread(target=enter_with_more_than_the_budget)
    with gate.admit(30) as fitting, gate.admit(70):
        assert fitting == 3
        thread.start()
        assert not entered.wait(0.1)
    assert entered.wait(60)
    thread.join()


def test_the_memory_set_aside_follows_the_work():
    def footprint(product, method, **guide):
        return Job.of(product=product, method=method, **guide or {"mask": "m"}).footprint()

    assert footprint("cutout", Auto()) == Footprint(300 << 20, 100)
    assert footprint("cutout", Auto(), points=[(1, 2)]) == Footprint(1400 << 20, 100)
    assert footprint("trimap", Auto()) == Footprint(0, 100)
    assert footprint("alpha", ClosedForm()) == Footprint(0, 650)
    assert footprint("alpha", ClosedForm(window=5)).per_pixel > 1500
