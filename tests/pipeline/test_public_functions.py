"""The functions that `import mattekit` offers."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import BLUE, RED, run_python, save, scene

import mattekit
from mattekit.methods import METHODS

PHOTO, TRIMAP, TRUTH = scene()
METHOD = "closed-form"


def test_import_loads_nothing_heavy_and_every_name_resolves(tmp_path):
    script = "import sys, mattekit; mattekit.Isomap(); print({'numpy', 'numba', 'pyvips'} & set(sys.modules))"
    assert run_python(script, tmp_path).stdout == "set()\n"
    assert {getattr(mattekit, name) for name in mattekit.__all__} >= set(METHODS.values())


def test_a_cutout_has_the_true_matte_and_no_halo():
    rgba = mattekit.cutout(PHOTO, trimap=TRIMAP, method=METHOD)
    assert (rgba.shape, rgba.dtype) == ((40, 56, 4), np.float32)
    assert np.abs(rgba[..., 3] - TRUTH).max() < 0.03
    assert np.abs(rgba[TRUTH > 0.2, :3] - RED).mean() < 0.03
    assert np.abs(mattekit.estimate_background(PHOTO, TRUTH)[TRUTH < 0.8] - BLUE).mean() < 0.03


@pytest.mark.parametrize("method", ["auto", METHOD])
def test_known_alpha_and_opaque_colours_are_exact(method):
    rgba = mattekit.cutout(PHOTO, trimap=TRIMAP, method=method)
    opaque = rgba[..., 3] == 1
    assert np.all(opaque[TRIMAP == 255])
    assert not rgba[TRIMAP == 0, 3].any()
    assert np.array_equal(rgba[opaque, :3], PHOTO[opaque] / np.float32(255))


def test_a_cutout_is_the_matte_with_the_foreground():
    alpha = mattekit.estimate_alpha(PHOTO, TRIMAP, mattekit.ClosedForm())
    parts = np.dstack([mattekit.estimate_foreground(PHOTO, alpha), alpha])
    assert np.array_equal(mattekit.cutout(PHOTO, TRIMAP, METHOD), parts)


def test_every_kind_of_source_gives_one_answer(tmp_path):
    expected = mattekit.cutout(PHOTO, TRIMAP, METHOD)
    paths = save(tmp_path / "a.png", PHOTO), save(tmp_path / "b.png", TRIMAP)
    for photo, trimap in (
        paths,
        map(str, paths),
        map(Path.read_bytes, paths),
        map(Image.fromarray, (PHOTO, TRIMAP)),
        (PHOTO / 255, TRIMAP / 255),
        (np.asfortranarray(PHOTO * np.uint16(257)), np.asfortranarray(TRIMAP)),
    ):
        assert np.array_equal(mattekit.cutout(photo, trimap, METHOD), expected)


def test_inputs_are_neither_changed_nor_handed_back():
    photo, trimap, alpha = PHOTO / np.float32(255), TRIMAP.copy(), TRUTH.astype(np.float32)
    for array in (photo, trimap, alpha):
        array.flags.writeable = False
    for result in (
        mattekit.cutout(photo, trimap, METHOD),
        mattekit.make_trimap(photo, trimap=trimap, transparent=True),
        mattekit.make_trimap(photo, trimap=trimap),
        mattekit.estimate_alpha(photo, mask=alpha, method=METHOD),
        mattekit.estimate_foreground(photo, alpha),
        mattekit.composite(photo, "white"),
    ):
        assert result.flags.writeable
        assert not any(np.shares_memory(result, array) for array in (photo, trimap, alpha))


def test_a_hole_stays_a_hole():
    own = np.full_like(TRIMAP, 255)
    own[18:22, 10:30] = 0
    plain = mattekit.estimate_alpha(PHOTO, TRIMAP, METHOD)
    holed = np.dstack([PHOTO, own])
    assert np.array_equal(mattekit.estimate_alpha(holed, TRIMAP, METHOD), plain * (own > 0))
    assert np.array_equal(mattekit.cutout(holed, TRIMAP, METHOD)[..., 3], plain * (own > 0))


def test_highlights_survive():
    rgba = mattekit.cutout(PHOTO / 255 * 5, TRIMAP, METHOD)
    assert np.abs(rgba[TRUTH > 0.2, :3] / 5 - RED).mean() < 0.03


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mattekit.estimate_alpha(PHOTO, TRIMAP[:20]), "56×20.*56×40"),
        (lambda: mattekit.estimate_foreground(PHOTO, TRUTH[:20]), "56×20.*56×40"),
        (lambda: mattekit.estimate_foreground(PHOTO, TRUTH * np.nan), "matte holds NaN"),
        (lambda: mattekit.estimate_alpha(PHOTO, TRIMAP * np.nan), "trimap holds NaN"),
        (lambda: mattekit.cutout(PHOTO * np.nan, TRIMAP), "picture holds NaN"),
        (lambda: mattekit.cutout(PHOTO, TRIMAP, "best"), "no method 'best'"),
    ],
)
def test_bad_calls_name_their_cause(call, cause):
    with pytest.raises(mattekit.MattingError, match=cause):
        call()


@pytest.mark.parametrize("method", ["auto", METHOD])
def test_several_threads_at_once(tmp_path, method):
    photos = [save(tmp_path / f"{seed}.png", scene(seed)[0]) for seed in range(6)]

    def cut(photo):
        return mattekit.cutout(photo, TRIMAP, method)

    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(list(pool.map(cut, photos)), list(map(cut, photos)))


FORKED = """
import multiprocessing, numpy as np, mattekit

def cut(job):
    photo, method = job
    try:
        rgba = mattekit.cutout(photo, trimap="trimap.png", method=method)
    except mattekit.InputError as error:
        return str(error)
    mattekit.write_picture("out.tif", rgba, depth=32)
    return rgba.tobytes(), mattekit.read_picture("out.tif").colours.shape

photos = "photo.png", mattekit.read_picture("photo.png").colours, "missing.png"
jobs = [(photo, method) for photo in photos for method in ("auto", "closed-form")]
expected = list(map(cut, jobs))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(cut, jobs, 1).get(200) == expected)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_pool_after_a_call_in_the_parent(tmp_path):
    save(tmp_path / "photo.png", PHOTO)
    save(tmp_path / "trimap.png", TRIMAP)
    result = run_python(FORKED, tmp_path)
    assert result.stdout == "True\n", result.stderr


def test_an_install_with_nowhere_to_cache(tmp_path):
    package = tmp_path / "mattekit"
    shutil.copytree(Path(mattekit.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()  # a file in the way stops root too, as permissions do not
    blocked = str(package / "__pycache__/home")
    save(tmp_path / "photo.png", PHOTO)
    save(tmp_path / "trimap.png", TRIMAP)
    result = run_python(
        "import mattekit; print(mattekit.__file__, mattekit.cutout('photo.png', 'trimap.png', 'closed-form').shape)",
        tmp_path,
        env=os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), blocked),
    )
    assert (result.stdout, result.stderr) == (f"{package / '__init__.py'} (40, 56, 4)\n", "")


@pytest.mark.parametrize("keyword", ["background", "maks"])
@pytest.mark.parametrize("function", [mattekit.make_trimap, mattekit.estimate_alpha, mattekit.cutout])
def test_a_keyword_that_would_do_nothing_is_refused(function, keyword):
    with pytest.raises(TypeError, match=keyword):
        function(PHOTO, TRIMAP, **{keyword: "white"})


def test_a_solve_that_would_not_fit_its_container_is_refused(monkeypatch):
    monkeypatch.setattr("mattekit.solvers.stencil.available_memory", lambda: 100 << 20)
    trimap = np.full((1000, 1000), 128, np.uint8)
    trimap[0], trimap[-1] = 0, 255
    with pytest.raises(mattekit.InputError, match=r"and 0\.1 GiB are free"):
        mattekit.ClosedForm().matte(np.zeros((1000, 1000, 3), np.float32), trimap)


@pytest.mark.parametrize("method", ["auto", METHOD])
def test_a_trimap_that_is_all_unknown_is_named(tmp_path, method):
    with pytest.raises(mattekit.InputError, match=r"grey\.png is all unknown"):
        mattekit.cutout(PHOTO, save(tmp_path / "grey.png", np.full_like(TRIMAP, 128)), method)


def test_transparent_is_named_where_it_is_the_cause():
    with pytest.raises(mattekit.InputError, match="with transparent=True it is all unknown"):
        mattekit.cutout(PHOTO, np.maximum(TRIMAP, 128), transparent=True)
    with pytest.raises(mattekit.OptionError, match="transparent=True leaves no known foreground"):
        mattekit.cutout(PHOTO, TRIMAP, METHOD, transparent=True)
