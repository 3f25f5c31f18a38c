import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

import mattekit
from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import (
    any_lane,
    column_totals,
    exponential,
    four_totals,
    largest,
    load,
    load_brick,
    load_native,
    load_native_brick,
    load_row,
    maximum,
    minimum,
    prefetch,
    row_totals,
    splat,
    sqrt,
    store,
    store_brick,
    store_row,
    total,
    where,
)
from mattekit.runtime.threads import parallel_map


def exercise(values, picture, out):
    a, b = load(values, 0), load(values, 1)
    store(out, where((a < b) & ~(a > 0.5), sqrt(abs(-a)), 2 - a / b), 0)
    store(out, maximum(a, 0.1) * minimum(a, b) + total(a), 1)
    store(out, row_totals(a), 2)
    store(out, column_totals(a), 3)
    store(out, four_totals(a, b, a * b, a * a), 4)
    store(out, load_brick(picture, 1, 2) + load_row(picture, 0, 1), 5)
    store_brick(picture, b, 2, 3)
    store_row(picture, a + splat(1), 0, 2)
    prefetch(values, 100)
    return any_lane(a > 0) and not any_lane(a > 100)


@pytest.mark.parametrize("exercise", [exercise, kernel(exercise)], ids=["plain", "compiled"])
def test_lanes_do_what_numpy_does(exercise):
    rng = np.random.default_rng(0)
    a, b = values = rng.normal(size=(2, 16))
    picture, out = rng.random((6, 7), np.float32), np.empty((6, 16))
    brick = picture[1:5, 2:6].astype(float) + picture[0, 1:5]
    assert exercise(values, picture, out)
    expected = [
        np.where((a < b) & ~(a > 0.5), np.sqrt(abs(a)), 2 - a / b),
        np.maximum(a, 0.1) * np.minimum(a, b) + a.sum(),
        np.repeat(a.reshape(4, 4).sum(axis=1), 4),
        np.tile(a.reshape(4, 4).sum(axis=0), 4),
        np.tile([a.sum(), b.sum(), a @ b, a @ a], 4),
        brick.ravel(),
    ]
    np.testing.assert_allclose(out, expected)
    np.testing.assert_array_equal(picture[2:, 3:].ravel(), b.astype(np.float32))
    np.testing.assert_array_equal(picture[0, 2:6], (a[:4] + 1).astype(np.float32))


def exercise_singles(singles, doubles, out):
    a = load_native(singles, 0)
    store(out, exponential(maximum(10 * a, -20) - largest(a)), 0)
    store(out, (a + 1e-12) - a, 1)
    store(out, (a + load_native(doubles, 0)) - a, 2)
    store(out, load_native_brick(singles, 0, 1) * total(a), 3)


@pytest.mark.parametrize("exercise", [exercise_singles, kernel(exercise_singles)], ids=["plain", "compiled"])
def test_singles_stay_single_until_they_meet_doubles(exercise):
    singles, out = np.random.default_rng(0).standard_normal((4, 16), np.float32), np.empty((4, 16))
    exercise(singles, np.full(16, 1e-12), out)
    np.testing.assert_allclose(out[0], np.exp(np.maximum(10 * singles[0], -20) - singles[0].max()), rtol=2e-5)
    assert not out[1].any()
    np.testing.assert_allclose(out[2], 1e-12, rtol=1e-3)
    np.testing.assert_allclose(out[3], singles[:, 1:5].ravel() * singles[0].sum(), rtol=1e-5)


@pytest.fixture
def three_threads():
    mattekit.set_threads(3)
    yield
    mattekit.set_threads(None)


def test_parallel_map_keeps_order_and_nests(three_threads):
    assert parallel_map(lambda i: sum(parallel_map(lambda j: i * j, range(5))), range(9)) == [
        10 * i for i in range(9)
    ]


def test_an_error_on_a_pool_thread_reaches_the_caller(three_threads):
    together = threading.Barrier(2)

    def work(_):
        together.wait(10)
        if threading.current_thread() is not threading.main_thread():
            raise KeyError("from the pool")

    with pytest.raises(KeyError, match="from the pool"):
        parallel_map(work, range(2))


def test_a_thread_that_outlives_the_main_one_can_still_work():
    program = """
import threading
from mattekit.runtime.threads import parallel_map, set_threads
set_threads(2)
threading.Thread(target=lambda: threading.main_thread().join() or print(parallel_map(abs, [-1, -2]))).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[1, 2]"


def test_nested_calls_let_go_of_their_arrays(three_threads):
    together = threading.Barrier(3)

    def outer(_):
        together.wait(10)  # every thread is now busy, so the inner requests are never taken up
        array = np.zeros(2)
        parallel_map(array.__getitem__, range(2))
        reference = weakref.ref(array)
        del array
        freed = reference() is None
        together.wait(10)
        return freed

    assert all(parallel_map(outer, range(3)))
