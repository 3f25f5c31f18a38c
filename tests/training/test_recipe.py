"""Losses, optimisers and schedules."""

import numpy as np
import pytest
import torch
from scipy.ndimage import correlate1d
from training.toys import tiny, tiny_network

from mattekit.training.config import PRESETS, LossConfig, OptimiserConfig, ScheduleConfig
from mattekit.training.losses import losses
from mattekit.training.optimisation import Muon, rate_factor, update_average
from mattekit.training.planes import Minibatch


def batch_of(alpha, trimap=None, contrast=None):
    trimap = torch.full_like(alpha, 0.5) if trimap is None else trimap
    return Minibatch(
        alpha.expand(-1, 3, -1, -1),
        trimap,
        alpha,
        alpha if contrast is None else contrast,
        torch.ones_like(alpha),
        None,
    )


def laplacian_pyramid(picture):
    def blurred(values):
        taps = np.array([1.0, 4, 6, 4, 1])
        return correlate1d(correlate1d(values, taps, 0, mode="constant"), taps, 1, mode="constant")

    for _ in range(5):
        coarser = (blurred(picture) / blurred(np.ones_like(picture)))[::2, ::2]
        spread, weights = np.zeros((2, *picture.shape))
        spread[::2, ::2], weights[::2, ::2] = coarser, 1
        yield picture - blurred(spread) / blurred(weights)
        picture = coarser


def test_the_paper_s_loss_is_equation_5():
    torch.manual_seed(0)
    guess, truth = 0.1 + 0.8 * torch.rand(2, 1, 1, 64, 32)
    foreground, background = torch.rand(2, 1, 3, 64, 32)
    contrast = (foreground - background).abs().mean(1, keepdim=True)
    terms = losses(guess, batch_of(truth, contrast=contrast), PRESETS["paper"].loss)

    composites = [alpha * foreground + (1 - alpha) * background for alpha in (guess, truth)]
    levels = zip(*(laplacian_pyramid(alpha[0, 0].double().numpy()) for alpha in (guess, truth)), strict=True)
    expected = {
        "alpha": 0.4 * float((guess - truth).abs().mean()),
        "composition": 1.2 * float((composites[0] - composites[1]).abs().mean()),
        "laplacian": 0.16 * sum(2**i * np.abs(ours - true).mean() for i, (ours, true) in enumerate(levels)),
    }
    assert {name: float(term) for name, term in terms.items()} == pytest.approx(expected, rel=1e-4)


def test_known_pixels_and_right_overshoots_cost_nothing_but_wrong_ones_are_pulled_back():
    truth = torch.tensor([0, 1, 0.9, 0, 1]).reshape(1, 1, 1, 5)
    trimap = torch.tensor([0.5, 0.5, 0.5, 0.5, 1]).reshape(1, 1, 1, 5)
    guess = torch.tensor([-0.4, 1.4, 1.4, 1.4, 0]).reshape(1, 1, 1, 5).requires_grad_()
    config = LossConfig(alpha=1, composition=0, laplacian=0)
    losses(guess, batch_of(truth, trimap), config)["alpha"].backward()
    assert guess.grad.flatten().tolist() == [0, 0, 0.25, 0.25, 0]


def test_the_margin_asks_clear_and_solid_pixels_to_overshoot():
    truth, config = torch.tensor([[[[0.0, 1.0]]]]), LossConfig(alpha=1, margin=0.01)
    assert float(losses(truth, batch_of(truth), config)["alpha"]) == pytest.approx(0.01, rel=1e-4)
    assert losses(1.04 * truth - 0.02, batch_of(truth), config)["alpha"] == 0


def test_a_crop_with_nothing_unknown_costs_nothing():
    solid = torch.ones(1, 1, 32, 32)
    assert sum(losses(0 * solid, batch_of(solid, solid), PRESETS["paper"].loss).values()) == 0


def test_muon_agrees_with_torch_s_on_a_flattened_convolution():
    torch.manual_seed(0)
    ours = torch.nn.Parameter(torch.randn(8, 4, 3, 3))
    theirs, start = torch.nn.Parameter(ours.detach().flatten(1).clone()), ours.detach().clone()
    muon = Muon([ours], 0.1, torch.float32)
    muon.param_groups[0]["lr"] = 0.01
    reference = torch.optim.Muon([theirs], lr=0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for gradient in torch.randn(3, 8, 4, 3, 3):
        ours.grad, theirs.grad = gradient, gradient.flatten(1).clone()
        muon.step()
        reference.step()
    assert (ours.flatten(1) - theirs).norm() < 0.05 * (ours - start).norm()  # torch's works in bfloat16


def test_the_rate_warms_up_holds_and_decays():
    linear = ScheduleConfig(steps=100, warm_up_steps=9, decay="linear", decay_share=0.5)
    assert [rate_factor(linear, step, 1e9) for step in (0, 9, 50, 75, 100)] == [0.1, 1, 1, 0.5, 0]
    cosine = ScheduleConfig(steps=90, warm_up_steps=0)
    assert [rate_factor(cosine, step, 0) for step in (0, 30, 45)] == pytest.approx([1, 0.75, 0.5])


def test_the_rate_fits_a_time_budget():
    schedule = ScheduleConfig(minutes=2, warm_up_steps=0, decay="linear")
    assert [rate_factor(schedule, 1, seconds) for seconds in (30, 90, 500)] == [0.75, 0.25, 0]


@pytest.mark.parametrize(("step", "weight"), [(0, 1), (10, 0.5), (10_000, 0.01)])
def test_the_average_forgets_the_first_weights_and_then_moves_slowly(step, weight):
    network, average = tiny_network(), tiny_network()
    network.head.output[0].bias.data.fill_(1)
    average.head.output[0].bias.data.fill_(0)
    update_average(average, network, step, OptimiserConfig(average_steps=100))
    assert average.head.output[0].bias.tolist() == pytest.approx([weight] * 2)


def test_a_batch_s_loss_is_the_mean_of_its_crops():
    torch.manual_seed(0)
    guess, truth = torch.rand(2, 2, 1, 32, 32)
    trimap = torch.where(torch.rand(2, 1, 32, 32) < torch.tensor([0.1, 0.9]).reshape(2, 1, 1, 1), 0.5, 0)

    def total(part):
        return sum(losses(guess[part], batch_of(truth[part], trimap[part]), tiny().loss).values())

    torch.testing.assert_close(total([0, 1]), (total([0]) + total([1])) / 2)
