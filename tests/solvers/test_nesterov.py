import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
from solvers.systems import plain_laplacian, problem, unpacked

import mattekit
from mattekit.methods.manifold.alignment import align
from mattekit.solvers import nesterov


def both_forms(epsilon):
    """One problem as a stencil, and as a dense matrix and right side."""
    colours, trimap = problem(0, 18, 21, band=4)
    matrix, unknown = plain_laplacian(colours, epsilon=epsilon).toarray(), trimap.ravel() == 128
    rhs = -matrix[unknown][:, ~unknown] @ (trimap.ravel()[~unknown] / 255 - 0.5)
    system = align(colours, trimap, mattekit.ClosedForm(epsilon=epsilon).blocks, 3, 1)
    return system, matrix[unknown][:, unknown], rhs


def plain_nesterov(matrix, rhs, iterations):
    def energy(x):
        return x @ matrix @ x - 2 * rhs @ x

    solution = search = np.zeros_like(rhs)
    curvature = pace = 1.0
    for _ in range(iterations):
        gradient = 2 * (matrix @ search - rhs)
        while True:
            step = np.clip(search - gradient / curvature, -0.5, 0.5) - search
            if energy(search + step) <= energy(search) + gradient @ step + curvature / 2 * step @ step:
                break
            curvature *= 2
        next_pace = (1 + np.sqrt(1 + 4 * pace**2)) / 2
        solution, search = search + step, search + step + (pace - 1) / next_pace * (search + step - solution)
        pace = next_pace
    return solution


@pytest.mark.parametrize(("iterations", "steps"), [(1, 1), (20, 20), (None, 250)])
def test_the_steps_are_the_papers(iterations, steps):
    system, matrix, rhs = both_forms(1e-7)
    found = unpacked(system, nesterov.solve(system, iterations))
    np.testing.assert_allclose(found, plain_nesterov(matrix, rhs, steps), atol=1e-6)


def test_the_limit_is_the_bounded_least_squares_solution():
    system, matrix, rhs = both_forms(1e-5)
    root = scipy.linalg.cholesky(matrix)
    exact = scipy.optimize.lsq_linear(root, np.linalg.solve(root.T, rhs), (-0.5, 0.5), method="bvls").x
    assert np.abs(np.clip(np.linalg.solve(matrix, rhs), -0.5, 0.5) - exact).max() > 1e-2  # the bounds matter
    np.testing.assert_allclose(unpacked(system, nesterov.solve(system, 3000)), exact, atol=1e-4)


def test_threads_do_not_change_a_banded_solve():
    colours, trimap = problem(1, 300, 320, band=70)
    system = align(colours, trimap, mattekit.ClosedForm().blocks, 3, 1)
    assert len(system.bands.ranges) > 1
    try:
        mattekit.set_threads(1)
        alone = nesterov.solve(system, 10)
        mattekit.set_threads(3)
        np.testing.assert_array_equal(nesterov.solve(system, 10), alone)
    finally:
        mattekit.set_threads(None)
