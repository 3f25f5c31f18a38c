import numpy as np
import pytest
from manifold.windows import blocks, generic

from mattekit import LE, LLE, LTSA, MVU, CasISO, ClosedForm, CustomEmbedding, Isomap, OptionError
from mattekit.methods import resolve


@pytest.mark.parametrize(
    ("method", "option", "values"),
    [
        (ClosedForm, "window", [1, 4, 11, 3.0, "3", None]),
        (ClosedForm, "spacing", [0, 4, True]),
        (ClosedForm, "epsilon", [0, -1, np.nan, np.inf, "small"]),
        (ClosedForm, "solver", ["cg", None]),
        (ClosedForm, "iterations", [0, 2.5, 10**9]),
        (LLE, "regularisation", [0, np.nan]),
        (LLE, "anchor", [0, None]),
        (LTSA, "dimensions", [0, 4]),
        (LE, "bandwidth", [0, np.inf]),
        (LE, "dimensions", [0, 8]),
        (MVU, "window", [7]),
        (MVU, "dimensions", [0, 8]),
        (Isomap, "neighbours", [0, 9]),
        (Isomap, "dimensions", [0, 8, (3, 3)]),
        (CasISO, "dimensions", [3, (3,), (3, 3, 3), (3, 0), (8, 3), "33"]),
        (CustomEmbedding, "function", [None, "isomap"]),
    ],
)
def test_a_wrong_option_is_named(method, option, values):
    for value in values:
        with pytest.raises(OptionError, match=option):
            method(**{option: value})


def test_options_become_plain_values():
    method = CasISO(neighbours=np.uint8(6), dimensions=[np.int32(4), 2], epsilon=1)
    assert repr(method) == repr(CasISO(neighbours=6, dimensions=(4, 2), epsilon=1.0))


@pytest.mark.parametrize("method", [ClosedForm, LLE, LTSA, LE, MVU, Isomap, CasISO])
def test_a_name_stands_for_the_defaults(method):
    assert resolve(method.name) == method()
    assert resolve(method.name, solver="nesterov") == method(solver="nesterov")


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda colours: None, "shape"),
        (lambda colours: colours[..., 0], "shape"),
        (lambda colours: colours.swapaxes(1, 2), "shape"),
        (lambda colours: np.tile(colours, 3), "from 1 to 7"),
        (lambda colours: colours * np.nan, "finite"),
        (lambda colours: colours * 1j, "real"),
    ],
)
def test_a_wrong_embedding_is_explained(function, cause):
    with pytest.raises(OptionError, match=cause):
        blocks(CustomEmbedding(function=function), generic(0))
