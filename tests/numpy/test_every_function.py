"""One call of every public function, run on NumPy and on vkt, over dtypes, views and storages."""

import numpy as np
import pytest
from helpers import BUFFER, PLACEMENTS, assert_same, cases
from numpy2 import NUMPY_2, numpy2
from operations import CALLS

import vkt
from vkt._numpy.registry import FUNCTIONS

WITHOUT_A_TWIN = {"__array_namespace_info__"}

# Each takes an array of the shape (4, 6, 5).
VIEWS = {
    "dense": lambda x: x[:2].reshape(4, 3, 5)[1:3],
    "strided": lambda x: x[::2, ::-2, ::-1],
    "transposed": lambda x: x[:3, :5, 1:3].transpose(2, 0, 1),
}


def test_no_function_is_left_out():
    assert set(FUNCTIONS) - WITHOUT_A_TWIN == set(CALLS)


def compare(actual, expected):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            compare(*pair)
    elif not isinstance(actual, vkt.vTensor):
        assert actual == expected
    elif np.asarray(expected).dtype.kind == "f":
        expected = expected.astype("f4") if expected.dtype == "f8" else expected
        tolerance = 5 * np.finfo(expected.dtype).eps
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual.numpy(), expected, tolerance, tolerance)
    else:
        assert_same(actual, expected)


@pytest.mark.parametrize(
    ("name", "dtype", "view", "placement"),
    cases(
        CALLS,
        ["u1", "i4", "f4"],
        VIEWS,
        [BUFFER, PLACEMENTS[5], PLACEMENTS[6]],
        count=0,
        full_count=250,
    ),
)
def test_numpy_and_vkt_agree(rng, name, dtype, view, placement):
    if not hasattr(numpy2, name) and not NUMPY_2:
        pytest.skip(f"NumPy 1.26 has no {name}")
    hosts = rng.integers(1, 4, (2, 4, 6, 5)).astype(dtype)
    if dtype == "f4":
        hosts /= 2

    def run(xp, arrays):
        a, b = map(VIEWS[view], arrays)
        return eval(CALLS[name], {**vars(xp), "a": a, "b": b})

    tensors = [placement.upload(host) for host in hosts]
    try:
        with np.errstate(all="ignore"):
            expected = run(numpy2, [placement.mirror(host) for host in hosts])
    except TypeError:
        with pytest.raises(TypeError):
            run(vkt, tensors)
    else:
        compare(run(vkt, tensors), expected)
