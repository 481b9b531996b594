"""One call of every public function, run on NumPy and on vkt, over dtypes, views and storages."""

import inspect

import numpy as np
import pytest
from helpers import BUFFER, PLACEMENTS, assert_same, cases
from numpy2 import NUMPY_2, numpy2

import vkt

UNARY = """
    abs absolute acos acosh all amax amin any arccos arccosh arcsin arcsinh arctan arctanh argmax
    argmin argwhere array asarray asin asinh atan atanh bitwise_invert ceil conj conjugate copy cos
    cosh count_nonzero cumprod cumsum diff exp expm1 flip floor imag invert isfinite isinf isnan log
    log10 log1p log2 logical_not matrix_transpose max mean min negative nonzero ones_like positive
    prod ravel real reciprocal round sign signbit sin sinh sort sqrt square std sum tan tanh
    transpose tril triu trunc unique unique_all unique_counts unique_inverse unstack var zeros_like
"""
BINARY = """
    add allclose arctan2 array_equal atan2 bitwise_and bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor copysign divide equal floor_divide greater greater_equal hypot
    isclose isin left_shift less less_equal logaddexp logical_and logical_or logical_xor maximum
    minimum mod multiply nextafter not_equal outer pow power remainder right_shift shares_memory
    subtract true_divide vecdot
"""
# a and b have the shape (2, 3, 5).
CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{name: f"{name}(a, b)" for name in BINARY.split()},
    **{name: f"{name}([a, b])" for name in ("concat", "concatenate", "hstack", "stack", "vstack")},
    **{name: f"{name}((2, 3), dtype=a.dtype)" for name in ("ones", "zeros")},
    **{name: f"{name}(a, b[0].T)" for name in ("dot", "matmul")},
    **{name: f"{name}(a, axis=1)" for name in ("cumulative_prod", "cumulative_sum")},
    "arange": "arange(1, 9, 3, dtype=a.dtype)",
    "argsort": "argsort(a, axis=1, stable=True)",
    "astype": "astype(a, int16)",
    "broadcast_arrays": "broadcast_arrays(a[0], b[:, :1])",
    "broadcast_shapes": "broadcast_shapes(a.shape, (4, 1, 1, 1))",
    "broadcast_to": "broadcast_to(a, (2, *a.shape))",
    "can_cast": "can_cast(a.dtype, int32)",
    "clip": "clip(a, 1, b)",
    "empty": "empty((2, 3), dtype=a.dtype).shape",
    "empty_like": "empty_like(a).shape",
    "expand_dims": "expand_dims(a, axis=1)",
    "eye": "eye(3, 4, k=1, dtype=a.dtype)",
    "finfo": "1.0 * finfo(float32).bits",
    "from_dlpack": "from_dlpack(a)",
    "full": "full((2, 3), 7, dtype=a.dtype)",
    "full_like": "full_like(a, 7)",
    "identity": "identity(3, dtype=a.dtype)",
    "iinfo": "iinfo(int16).max",
    "isdtype": "isdtype(a.dtype, 'integral')",
    "linspace": "linspace(0, 8, 5, dtype=float32)",
    "meshgrid": "meshgrid(a[0, 0], b[0, :, 0])",
    "moveaxis": "moveaxis(a, 0, -1)",
    "permute_dims": "permute_dims(a, (1, 2, 0))",
    "repeat": "repeat(a, 2, axis=1)",
    "reshape": "reshape(a, (5, -1))",
    "result_type": "result_type(a, int16).itemsize",
    "rint": "rint(a / 2)",
    "roll": "roll(a, 2, axis=-1)",
    "searchsorted": "searchsorted(sort(a[0, 0]), b)",
    "split": "split(a, [1, 4], axis=2)",
    "squeeze": "squeeze(a[:1], axis=0)",
    "swapaxes": "swapaxes(a, 0, 2)",
    "take": "take(a, asarray([2, 0, -1]), axis=1)",
    "take_along_axis": "take_along_axis(a, argsort(b, stable=True), axis=-1)",
    "tensordot": "tensordot(a, b, axes=([0, 2], [0, 2]))",
    "tile": "tile(a, (2, 1))",
    "unique_values": "sort(unique_values(a))",
    "where": "where(a > b, a, b)",
}
WITHOUT_A_TWIN = {"__array_namespace_info__"}

# Each takes an array of the shape (4, 6, 5).
VIEWS = {
    "dense": lambda x: x[:2].reshape(4, 3, 5)[1:3],
    "strided": lambda x: x[::2, ::-2, ::-1],
    "transposed": lambda x: x[:3, :5, 1:3].transpose(2, 0, 1),
}


def test_no_function_is_left_out():
    public = {name: getattr(vkt, name) for name in vkt.__all__}
    functions = {
        name
        for name, value in public.items()
        if inspect.isfunction(value) and value.__module__.startswith("vkt._api.")
    }
    assert functions - WITHOUT_A_TWIN == set(CALLS)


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
