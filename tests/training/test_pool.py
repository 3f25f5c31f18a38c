"""The pool that feeds a GPU, run on the CPU."""

from contextlib import closing

import numpy as np
import pytest
import torch
from training.toys import tiny

from mattekit.errors import InputError
from mattekit.training import loop
from mattekit.training.machine import Machine
from mattekit.training.optimisation import orthogonalised
from mattekit.training.planes import colour_orders
from mattekit.training.pool import Pool
from mattekit.training.pooled_crops import cut

CPU = Machine(torch.device("cpu"), torch.float32)


def test_new_examples_replace_the_oldest():
    def maker():
        return lambda index: {"index": torch.tensor(index)}

    with closing(Pool(maker, 6, CPU, first=100, parcel=2)) as pool:
        while pool.made < 20:
            places = pool.draw(3)
        assert sorted(pool.examples["index"].tolist()) == list(range(94 + pool.made, 100 + pool.made))
        assert places.max() < 6


def test_a_maker_s_error_reaches_the_trainer():
    def maker():
        raise InputError("no pictures")

    with closing(Pool(maker, 4, CPU)) as pool, pytest.raises(InputError, match="no pictures"):
        pool.draw(1)


def test_each_crop_is_a_turned_and_shuffled_window_round_its_centre():
    torch.manual_seed(0)
    planes = torch.rand(3, 12, 12, 20)
    scenes = {
        "planes": planes,
        "centres": torch.full((3, 64), 3 * 12 + 11),
        "natural": torch.ones(3, dtype=bool),
    }
    places, seen = torch.randint(3, (200,)), set()
    for place, crop in zip(places, cut(scenes, places, 4), strict=True):
        window = planes[place, 1:5, 8:12].permute(2, 0, 1)
        ways = [side.rot90(turn, (1, 2)) for side in (window, window.flip(2)) for turn in range(4)]
        ways = [way[order] for way in ways for order in colour_orders(20, CPU.device)]
        (way,) = (number for number, way in enumerate(ways) if torch.equal(way, crop))
        seen.add(way)
    assert len(seen) > 30


def test_matrices_padded_together_come_out_as_they_do_alone():
    rng = np.random.default_rng(0)
    matrices = [
        torch.from_numpy(rng.standard_normal(shape, np.float32)) for shape in ((4, 9), (20, 6), (5, 5))
    ]
    alone, padded = (orthogonalised(matrices, torch.float32, together=flag) for flag in (False, True))
    for one, other in zip(alone, padded, strict=True):
        torch.testing.assert_close(one, other, atol=1e-4, rtol=0)


def test_a_run_learns_from_a_pool(photos, tmp_path):
    config = tiny(data={"pool": 8}, schedule={"steps": 3})
    assert loop.train(tmp_path, config, photos=photos, device="cpu", threads=1).step == 3
