import subprocess
import sys
import threading
import weakref

import numba
import numpy as np
import pytest

import mattekit
from mattekit.runtime import lanes
from mattekit.runtime.threads import parallel_map


@numba.njit
def exercise(values, picture, out):
    a, b = lanes.load(values, 0), lanes.load(values, 1)
    lanes.store(out, lanes.where((a < b) & ~(a > 0.5), lanes.sqrt(abs(-a)), 2 - a / b), 0)
    lanes.store(out, lanes.maximum(a, 0.1) * lanes.minimum(a, b) + lanes.total(a), 1)
    lanes.store(out, lanes.row_totals(a), 2)
    lanes.store(out, lanes.column_totals(a), 3)
    lanes.store(out, lanes.four_totals(a, b, a * b, a * a), 4)
    lanes.store(out, lanes.load_brick(picture, 1, 2) + lanes.load_row(picture, 0, 1), 5)
    lanes.store_brick(picture, b, 2, 3)
    return lanes.any_lane(a > 100), lanes.any_lane(a > 0)


def test_lanes_do_what_numpy_does():
    rng = np.random.default_rng(0)
    a, b = values = rng.normal(size=(2, 16))
    picture, out = rng.random((6, 7), np.float32), np.empty((6, 16))
    brick = picture[1:5, 2:6].astype(float) + picture[0, 1:5]
    assert exercise(values, picture, out) == (False, True)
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
