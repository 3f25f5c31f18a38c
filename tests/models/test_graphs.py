"""The graphs that we build give what the models' own code gives, from the real weights."""

import numpy as np
import pytest
import torch
from transformers import Dinov2Model, Sam2Model

from mattekit.imaging.resampling import resize
from mattekit.models import hub
from mattekit.models.converted import CACHE_VARIABLE, CLICKS_DECODER, Converted
from mattekit.models.graphs.dinov2 import LAYERS
from mattekit.models.session import open_session
from mattekit.models.table import DINOV2, SAM

RANDOM = np.random.default_rng(0)
PICTURE = resize(RANDOM.random((9, 9, 3)), 224, 224)
PLANES = (
    torch.tensor((PICTURE - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).permute(2, 0, 1)[None].float()
)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    with torch.inference_mode():
        yield


@pytest.fixture(scope="module")
def sam():
    return Sam2Model.from_pretrained(hub.fetch(SAM))


def error(ours, theirs):
    return np.linalg.norm(ours - theirs.numpy()) / np.linalg.norm(theirs.numpy())


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 1e-3), (True, 0.2)])
def test_dinov2(quantised, tolerance):
    model = Dinov2Model.from_pretrained(hub.fetch(DINOV2))
    states = model(PLANES, output_hidden_states=True).hidden_states
    session = open_session(Converted(DINOV2, "dinov2.encoder", 224, quantised).file())
    (tokens,) = session.run(None, {"picture": PICTURE})
    assert error(tokens, torch.cat([model.layernorm(states[layer][0]) for layer in LAYERS], 1)) < tolerance


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 1e-3), (True, 0.2)])
def test_sams_encoder(sam, quantised, tolerance):
    small = PLANES[..., :160, :160]  # its windows need padding, and there are several
    fine, middle, coarse = sam.vision_encoder(small).fpn_hidden_states
    expected = sam.mask_decoder.conv_s0(fine), sam.mask_decoder.conv_s1(middle), coarse
    session = open_session(Converted(SAM, "hiera.encoder", 160, quantised).file())
    for ours, theirs in zip(
        session.run(None, {"picture": PICTURE[:160, :160].copy()}), expected, strict=True
    ):
        assert error(ours, theirs[0].permute(1, 2, 0)) < tolerance


def test_sams_decoder(sam):
    shapes = {"fine": (256, 256, 32), "middle": (128, 128, 64), "coarse": (64, 64, 256)}
    maps = {name: 0.3 * RANDOM.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    planes = [torch.from_numpy(array).permute(2, 0, 1)[None].contiguous() for array in maps.values()]
    planes[2] += sam.no_memory_embedding.view(1, -1, 1, 1)
    places = np.float32([[300, 400], [800, 100], [100, 200], [700, 900], [0, 0]])
    expected = sam(
        image_embeddings=planes,
        input_points=torch.from_numpy(places[:2])[None, None],
        input_labels=torch.tensor([[[1, 0]]]),
        input_boxes=torch.from_numpy(places[2:4]).view(1, 1, 4),
    )
    prompt = {"places": (places + 0.5) / 1024, "roles": np.int64([1, 0, 2, 3, 4])}
    logits, scores = open_session(CLICKS_DECODER.file()).run(None, maps | prompt)
    assert error(logits[1:], expected.pred_masks[0, 0]) < 1e-3
    assert error(scores[1:], expected.iou_scores[0, 0]) < 1e-3
