import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from scipy.special import ndtr

import mattekit
from mattekit.errors import InputError
from mattekit.methods.transmatting.inputs import Inputs
from mattekit.methods.transmatting.model_file import METADATA_KEY, open_model
from mattekit.methods.transmatting.sparse.layers import Convolution, gelu
from mattekit.methods.transmatting.sparse.model import open_sparse
from mattekit.methods.transmatting.sparse.sites import Sites
from mattekit.models.stored import StoredModel
from mattekit.models.table import MATTING, PLATE, SHEER

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def example():
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours
    return colours, mattekit.make_trimap(colours, EXAMPLES / "trimap.png")


@pytest.mark.parametrize(
    ("network", "height", "width"),
    [(MATTING, 32, 32), (MATTING, 157, 290), (SHEER, 224, 64), (PLATE, 96, 130)],
)
def test_with_an_unknown_pixel_everywhere_it_is_the_exported_graph(example, network, height, width):
    colours = np.ascontiguousarray(example[0][:height, :width])
    trimap = np.full((height, width), 128, np.uint8)
    trimap[:-1:2, :-1:2] = np.where(colours[:-1:2, :-1:2, 0] > np.median(colours[..., 0]), 255, 0)
    inputs = Inputs.hinted(colours, trimap, plate=colours[::-1].copy() if network is PLATE else None)
    part = [slice(0, length + -length % 32) for length in trimap.shape]
    ours, theirs = (opened(network.path).matte(inputs, *part) for opened in (open_sparse, open_model))
    assert theirs[0].std() > 0.1
    for own, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-3)


def test_on_a_band_it_stays_near_the_exported_graph(example):
    inputs, part = Inputs.hinted(*example), [slice(0, 512)] * 2
    ours, theirs = (opened(MATTING.path).matte(inputs, *part)[0] for opened in (open_sparse, open_model))
    unknown = example[1] == 128
    assert np.array_equal(ours[~unknown], theirs[~unknown])
    assert np.abs(ours - theirs)[unknown].mean() < 1 / 255


@pytest.mark.parametrize("seed", range(12))
def test_stray_unknown_pixels_anywhere_get_a_matte(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(2, 150, 2))
    trimap = np.where(np.arange(shape[1]) < shape[1] / 2, 0, 255).astype(np.uint8) * np.ones(shape, np.uint8)
    colours = np.repeat(0.2 + trimap[..., None] / 400, 3, axis=2).astype(np.float32)
    expected = trimap / 255
    trimap[rng.integers(shape[0], size=3), rng.integers(shape[1], size=3)] = 128
    trimap[-(seed % 2), -(seed // 2 % 2)] = 128
    assert np.abs(mattekit.TransMatting().matte(colours, trimap) - expected).max() < 0.25


def test_specks_that_a_small_copy_loses_get_a_matte(example):
    trimap = np.zeros((512, 512), np.uint8)
    trimap[5, 5] = trimap[500, 500] = 128
    alpha = mattekit.Auto().matte(example[0], trimap)
    assert np.isfinite(alpha).all() and not alpha[trimap == 0].any()


@pytest.mark.parametrize("seed", range(8))
def test_a_convolution_is_the_sum_over_its_taps(seed):
    rng = np.random.default_rng(seed)
    (inputs, outputs), count = rng.integers(1, 50, 2), rng.integers(1, 40)
    weight, bias, source = (
        rng.standard_normal(s, np.float32) for s in ((outputs, inputs, 3, 3), outputs, (9, inputs))
    )
    taps, onto = (
        rng.integers(9, size=(count, 9), dtype=np.int32),
        np.ones((count, outputs + -outputs % 16), np.float32),
    )
    result = Convolution(weight, bias)(source, taps, onto=onto, relu=True)
    assert not source[0].any()
    expected = np.einsum("sti,oit->so", source[taps], weight.reshape(outputs, inputs, 9)) + bias + 1
    np.testing.assert_allclose(result[:, :outputs], np.maximum(expected, 0), atol=1e-4)


def test_the_nearest_tap_stands_in_for_an_absent_one_but_never_for_the_padding():
    sites = Sites(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0]], bool))
    assert sites.around[1].tolist() == [0, 0, 0, 0, 1, 2, 0, 3, 4]
    assert sites.around[4].tolist() == [1, 2, 2, 3, 4, 4, 3, 4, 4]


def test_gelu_is_within_a_ten_thousandth():
    values = np.linspace(-40, 40, 16_000, dtype=np.float32)
    np.testing.assert_allclose(gelu(values.copy()), values * ndtr(values), atol=1e-4)


def test_the_stored_parameters_are_what_onnx_reads():
    model, stored = onnx.load(PLATE.path), StoredModel(PLATE.path)
    assert stored.metadata == {entry.key: entry.value for entry in model.metadata_props}
    parameters, tensors = stored.parameters(), {each.name: each for each in model.graph.initializer}
    assert sum(values.size for values in parameters.values()) > 1_300_000
    for name, values in parameters.items():
        assert np.array_equal(values, onnx.numpy_helper.to_array(tensors[f"network.{name}"]))


@pytest.mark.parametrize("content", [b"", b"text", MATTING.path.read_bytes()[:100_000]], ids=len)
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "cut.onnx").write_bytes(content)
    with pytest.raises(InputError, match=r"cut\.onnx is damaged"):
        open_sparse(tmp_path / "cut.onnx")


def test_another_design_is_left_to_its_own_graph(tmp_path):
    model, metadata = onnx.load(MATTING.path), dataclasses.asdict(open_sparse(MATTING.path).metadata)
    metadata["network"]["head_depth"] = 2
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(metadata)})
    onnx.save(model, tmp_path / "deeper.onnx")
    assert open_sparse(tmp_path / "deeper.onnx") is None


def test_a_file_that_another_tool_saved_is_left_to_its_own_graph(tmp_path):
    model = onnx.load(MATTING.path)
    tensor = next(each for each in model.graph.initializer if each.name.endswith("weight"))
    values = onnx.numpy_helper.to_array(tensor)
    tensor.CopyFrom(onnx.helper.make_tensor(tensor.name, tensor.data_type, values.shape, values))
    onnx.save(model, tmp_path / "saved.onnx")
    assert open_sparse(tmp_path / "saved.onnx") is None
    assert open_model(tmp_path / "saved.onnx").metadata == open_sparse(MATTING.path).metadata


def test_a_cutout_from_a_trimap_imports_no_runtime():
    script = "import sys, mattekit; mattekit.cutout('photo.png', 'trimap.png'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=EXAMPLES, text=True).split()
    assert not {"onnx", "onnxruntime", "torch"} & set(loaded)
