"""The ONNX file: what it computes, what it keeps, and what is refused in its place."""

import dataclasses
import json

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from training.toys import random_inputs, tiny, tiny_network

from mattekit.cli.export import export
from mattekit.errors import InputError, OptionError, UnavailableError
from mattekit.methods.transmatting.model_file import METADATA_KEY, open_model
from mattekit.methods.transmatting.network.model import finished
from mattekit.models.table import MATTING, PLATE
from mattekit.training.checkpoints import LAST, Checkpoint, Progress, write_checkpoint
from mattekit.training.weights import load_network


@pytest.fixture(scope="module")
def network():
    """With the parts of both presets, since one export is all that the tests have time for."""
    return tiny_network(batch_norm=True, merging="patches", window=3)


@pytest.fixture(scope="module")
def exported(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    config = dataclasses.replace(tiny(), network=network.config)
    write_checkpoint(folder / LAST, Checkpoint(config, Progress(), network.state_dict(prefix="average.")))
    export(folder, folder / "model.onnx")
    return folder / "model.onnx"


@pytest.mark.parametrize("size", [(1, 1, 7), (1, 32, 32), (3, 33, 95), (1, 300, 17), (1, 192, 288)])
def test_the_export_agrees_with_torch_at_any_size(network, exported, size):
    inputs, model = random_inputs(*size), open_model(exported)
    arrays, context = [part.numpy() for part in inputs], torch.randn(size[0], model.metadata.context_size)
    with torch.no_grad():
        own, guided = network(*inputs), network(*inputs, context, torch.full((size[0], 1), 0.7))
    for expected, given in [(own, ()), (guided, (context.numpy(), 0.7))]:
        alpha, pooled = model.run(*arrays, *given)
        np.testing.assert_allclose(alpha, finished(expected.unclipped, inputs[1]), atol=1e-3, rtol=0)
        np.testing.assert_allclose(pooled, own.context, atol=1e-3, rtol=0)
        assert np.array_equal(alpha[arrays[1] != 0.5], arrays[1][arrays[1] != 0.5])


def test_a_model_stored_in_half_precision_runs_as_training_reads_it():
    image, hints = (torch.rand(1, planes, 40, 56, generator=torch.manual_seed(0)) for planes in (3, 13))
    trimap = torch.full((1, 1, 40, 56), 0.5)
    with torch.no_grad():
        expected = finished(load_network(PLATE.path)(image, trimap, hints).unclipped, trimap)
    alpha, _ = open_model(PLATE.path).run(image.numpy(), trimap.numpy(), hints.numpy())
    assert np.abs(alpha - expected.numpy()).max() < 1e-3 and expected.std() > 0.01
    assert PLATE.path.stat().st_size < 0.6 * MATTING.path.stat().st_size


def test_training_recovers_the_network_exactly(network, exported):
    recovered = load_network(exported)
    assert recovered.config == network.config
    torch.testing.assert_close(recovered.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_the_file_says_nothing_of_the_machine(exported):
    assert b".py" not in exported.read_bytes()


def test_export_never_writes_over_a_checkpoint(exported):
    with pytest.raises(OptionError, match="also an input"):
        export(exported.parent, exported.parent / LAST)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (None, "not mattekit's"),
        ({"format_version": 99, "novelty": 1}, "newer mattekit"),
        ({"hints_version": 99}, "hints of version 99"),
        ({"format_version": None}, "damaged metadata"),
    ],
)
def test_foreign_and_newer_models_are_refused(exported, tmp_path, changes, message):
    model = onnx.load(exported)
    fields = json.loads(model.metadata_props[0].value)
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(fields | changes)} if changes else {})
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(InputError, match=message):
        open_model(tmp_path / "other.onnx")


@pytest.mark.parametrize("length", [0, 10, 20_000])
def test_a_damaged_model_gets_one_line_and_nothing_else(exported, tmp_path, capfd, length):
    (tmp_path / "cut.onnx").write_bytes(exported.read_bytes()[:length])
    with pytest.raises(InputError, match=r"^[^\n]*cut\.onnx is damaged[^\n]*$"):
        open_model(tmp_path / "cut.onnx")
    assert capfd.readouterr() == ("", "")


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the weights .*absent\.onnx"):
        open_model(tmp_path / "absent.onnx")


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is here")
def test_cuda_is_refused_with_the_way_to_get_it(exported):
    with pytest.raises(UnavailableError, match="onnxruntime-gpu"):
        open_model(exported, "cuda")
