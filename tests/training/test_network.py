"""The network's parts against the paper's equations."""

import dataclasses

import pytest
import torch
from torch.nn import functional
from training.toys import random_inputs, stirred, tiny, tiny_network

from mattekit.datasets import open_dataset
from mattekit.errors import OptionError
from mattekit.methods.transmatting.hints import MATTE_CHANNEL
from mattekit.methods.transmatting.network import imagenet
from mattekit.methods.transmatting.network.config import ABLATIONS, PAPER
from mattekit.methods.transmatting.network.fusion import Fusion, pooled_everywhere, pooled_nearby
from mattekit.methods.transmatting.network.model import Network, finished
from mattekit.methods.transmatting.network.tokens import TriToken, region_shares
from mattekit.methods.transmatting.network.transformer import EncoderStage, PatchMerging, WindowAttention
from mattekit.training.config import PRESETS, changed
from mattekit.training.machine import Machine
from mattekit.training.planes import stack_planes
from mattekit.training.trainer import Trainer

close = torch.testing.assert_close


def attention_by_definition(layer, features, tokens, shift):
    """Equation 4, one query at a time. Swin's shifted windows start `shift` cells in."""
    _, height, width, channels = features.shape
    side, depth = layer.window, channels // layer.heads
    query, key, value = layer.qkv(features[0]).chunk(3, -1)
    query, mixed = query + tokens[0], torch.empty_like(value)
    cells = [(y, x) for y in range(height) for x in range(width)]
    window = {(y, x): ((y - shift) // side, (x - shift) // side) for y, x in cells}
    for y, x in cells:
        rows, columns = torch.tensor([cell for cell in cells if window[cell] == window[y, x]]).T
        bias = layer.position_bias[(y - rows + side - 1) * (2 * side - 1) + x - columns + side - 1]
        for head in range(layer.heads):
            part = slice(head * depth, (head + 1) * depth)
            logits = key[rows, columns, part] @ query[y, x, part] / depth**0.5 + bias[:, head]
            mixed[y, x, part] = logits.softmax(0) @ value[rows, columns, part]
    return layer.proj(mixed)[None]


@pytest.mark.parametrize("shifted", [False, True])
@pytest.mark.parametrize(("side", "height", "width"), [(4, 8, 8), (4, 5, 11), (7, 9, 15), (7, 1, 2)])
def test_tri_token_attention_is_equation_4(side, height, width, shifted):
    layer = stirred(WindowAttention(6, 2, side, shifted=shifted), 0.5)
    features, tokens = torch.randn(2, 1, height, width, 6)
    close(layer(features, tokens), attention_by_definition(layer, features, tokens, shifted * (side // 2)))


def test_zero_tokens_give_plain_attention():
    layer, features = stirred(WindowAttention(6, 2, 4, shifted=True), 0.5), torch.randn(2, 7, 9, 6)
    assert torch.equal(layer(features, torch.zeros_like(features)), layer(features))
    assert not torch.allclose(layer(features, torch.ones_like(features)), layer(features), atol=1e-3)


def test_the_trimap_picks_each_position_s_token():
    trimap, token = random_inputs(1, 8, 8)[1], TriToken(5)
    per_pixel = token.tokens[(2 * trimap[:, 0]).long()].permute(0, 3, 1, 2)
    for level, shares in enumerate(region_shares(trimap, 3)):
        close(token(shares), functional.avg_pool2d(per_pixel, 2 << level))


def test_every_fifth_block_takes_the_token_and_every_other_is_shifted():
    stage, taken = EncoderStage(2, tiny(network={"depths": [0, 0, 6, 0]}).network), []
    for block in stage.blocks:
        block.register_forward_pre_hook(lambda _, inputs: taken.append(inputs[1] is not None))
    stage(torch.randn(1, 8, 8, 8), torch.rand(1, 3, 4, 4))
    assert taken == [True, False, False, False, False, True]
    assert [block.attn.margin > 0 for block in stage.blocks] == [False, True] * 3


def test_patches_merge_in_swin_s_order():
    layer, features = stirred(PatchMerging(3, 5)), torch.randn(2, 3, 4, 6)
    corners = torch.cat([features[:, :, y::2, x::2] for y, x in [(0, 0), (1, 0), (0, 1), (1, 1)]], 1)
    close(layer(features), layer.reduction(layer.norm(corners.permute(0, 2, 3, 1))).permute(0, 3, 1, 2))


def test_fusion_takes_detail_only_from_outside_the_background():
    fusion = stirred(Fusion(3, 4, 5, 4, tiny().network))
    finer, features, context = torch.randn(1, 3, 8, 8), torch.randn(1, 4, 4, 4), torch.randn(1, 5, 1, 1)
    mask = torch.tensor([0.0, 0, 1, 1]).expand(1, 1, 4, 4)
    change = (
        (fusion(finer + 1, features, context, mask) - fusion(finer, features, context, mask)).abs().sum(1)
    )
    assert (change[..., :2] == 0).all() and (change[..., 2:] > 0).all()


def test_a_shut_gate_leaves_fusion_with_beta_and_the_skip():
    fusion = stirred(Fusion(3, 4, 5, 4, tiny().network))
    fusion.gamma.bias.data.fill_(-100)
    features, context = torch.randn(1, 4, 4, 4), torch.randn(1, 5, 1, 1)
    fused = fusion(torch.randn(1, 3, 8, 8), features, context, torch.ones(1, 1, 4, 4))
    close(fused, features + fusion.fuse(fusion.beta(context.flatten(1))[:, :, None, None]))


def test_pooling_takes_the_whole_picture_or_the_unknown_part_of_a_neighbourhood():
    features, weights = torch.randn(1, 3, 4, 20), torch.zeros(1, 1, 4, 20)
    weights[..., :2, :8] = 1
    close(pooled_everywhere(features).flatten(), features.mean((0, 2, 3)))
    nearby = pooled_nearby(features, weights, 2)
    close(nearby[0, :, 1, 0], features[0, :, :2, :6].mean((1, 2)), atol=1e-4, rtol=0)
    assert (nearby[..., 6:] == 0).all()


def test_an_aligned_tile_with_the_picture_s_context_gives_the_picture_s_matte():
    network, inputs = tiny_network(pool_over="everything"), random_inputs(1, 32, 640)
    whole = network(*inputs)
    tile = [part[..., network.config.tile_alignment : 512] for part in inputs]
    shared, alone = (network(*tile, whole.context, torch.full((1, 1), weight)) for weight in (1.0, 0.0))
    close(shared.unclipped[..., 160:224], whole.unclipped[..., 288:352], atol=1e-5, rtol=0)
    assert not torch.allclose(alone.unclipped[..., 160:224], whole.unclipped[..., 288:352], atol=1e-5, rtol=0)


def test_large_weights_at_coarse_levels_do_not_multiply_into_the_output():
    network = tiny_network(depths=[1, 1, 1, 1], decoder_depths=[1, 1, 1, 1])
    for part in (network.stages, network.decoder[:-1]):
        for parameter in part.parameters():
            parameter.data *= 10 if parameter.ndim == 4 else 1
    assert network(*random_inputs(1, 64, 64)).unclipped.abs().max() < 100


def test_an_untrained_network_returns_the_hinted_matte_and_the_known_pixels():
    image, trimap, hints = random_inputs(2, 19, 45)
    alpha = finished(Network(tiny().network)(image, trimap, hints).unclipped, trimap)
    assert torch.equal(alpha, torch.where(trimap == 0.5, hints[:, [MATTE_CHANNEL]], trimap))


@pytest.mark.parametrize(
    "changes",
    [*ABLATIONS.values(), {"token_stages": [4]}, {"fusion_local": False}, {"fusion_global": False}],
    ids=str,
)
def test_each_ablation_has_its_parts_and_trains_them_all(changes):
    network = tiny_network(**{"hints": False, "depths": [1, 1, 1, 1]} | changes)
    config = network.config
    network(*random_inputs(1, 64, 64, hints=False)).unclipped.square().sum().backward()
    assert [name for name, value in network.named_parameters() if not value.grad.any()] == []
    assert [n for n, stage in enumerate(network.stages, 1) if stage.token] == list(config.token_stages)
    assert len(network.fusions) == 4 * config.fusion


@pytest.mark.parametrize(("preset", "steps"), [("compact", 25), ("paper", 14)])
def test_each_preset_overfits_one_batch(preset, steps, discs):
    config = changed(PRESETS[preset], {"schedule": {"steps": steps, "warm_up_steps": 0}})
    scenes = [example.load() for example in open_dataset(discs)]
    planes = torch.stack(
        [
            stack_planes(s.colours, s.trimap, s.alpha**3, s.alpha * 0 + 1, hints=config.network.hints)
            for s in scenes
        ]
    )
    if preset == "paper":  # its own rate is for 200,000 steps
        config = changed(config, {"optimiser": {"rate": 2e-3}})
    torch.manual_seed(0)
    trainer = Trainer(Network(config.network), config, Machine(torch.device("cpu"), torch.float32))
    history = [sum(trainer.step(planes[..., 4:36, 10:42]).values()) for _ in range(steps)]
    assert history[-1] < 0.3 * history[0]


def test_imagenet_weights_land_in_the_encoder():
    network = Network(dataclasses.replace(tiny(network={"depths": [1, 1, 1, 1]}).network, merging="patches"))
    sources = {imagenet.RESNET: {}, imagenet.SWIN: {}}
    for name, tensor in network.state_dict().items():
        if origin := imagenet.original_name(name):
            sources[origin[0]][origin[1]] = torch.randn_like(tensor)
    sources[imagenet.RESNET]["conv1.weight"] = first = torch.randn(8, 3, 3, 3)
    imagenet.copy_weights(network, sources)

    swin, entry = sources[imagenet.SWIN], network.extractor.entry[0].weight
    assert torch.equal(entry[:, :3], first) and not entry[:, 3:].any()
    assert torch.equal(network.stages[2].blocks[0].fc1.weight, swin["layers.2.blocks.0.mlp.fc1.weight"])
    assert torch.equal(network.stages[1].downsample.norm.bias, swin["layers.1.downsample.norm.bias"])
    with pytest.raises(OptionError, match="only the paper preset"):
        imagenet.copy_weights(Network(dataclasses.replace(network.config, extractor_width=12)), sources)


def test_the_paper_preset_s_encoder_has_the_size_of_swin_t_and_resnet_34_s_first_stages():
    with torch.device("meta"):
        parameters = dict(Network(PAPER).named_parameters())
    sizes = {imagenet.RESNET: 0, imagenet.SWIN: 0}
    for name, parameter in parameters.items():
        if origin := imagenet.original_name(name):
            sizes[origin[0]] += parameter.numel()
    blank_input, classifier, patch_embedding = 64 * 7 * 7, 769_000, 4896
    assert sizes[imagenet.RESNET] - blank_input == 231_488
    assert sizes[imagenet.SWIN] == 28_288_354 - classifier - patch_embedding
