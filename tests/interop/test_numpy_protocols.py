"""NumPy's own functions and ufuncs, given tensors: same answers, and nothing is downloaded."""

import re
import sys

import numpy as np
import pytest
from helpers import TEXTURE, counting, device_with

import vkt

A = counting((2, 3))[:, ::-1] - 2
NUMPY_2 = not np.__version__.startswith("1.")


def names(convert):
    arrays = {"x": A, "v": A[1], "i": np.array([2, 0]), "o": 0 * A, "r": 0 * A[0]}
    arrays["n"] = np.array([[1, np.nan, 3], [np.nan] * 3], "f4")
    return {"np": np, "a": A.copy()} | {name: convert(it.copy()) for name, it in arrays.items()}


def compare(actual, expected):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            compare(*pair)
    elif isinstance(expected, (np.ndarray, np.generic)):
        assert type(actual) is vkt.vTensor
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual.numpy(), expected, 1e-6)
    else:
        assert actual == expected


UFUNCS = """
np.sqrt(np.abs(x))
a + x, a * x, np.float32(2) * x, a < x, a @ x.T
np.add(a, a, out=o), o
np.add(x, 1, o), o
np.add(x, v, out=o, where=x > 0), o
np.add(x, 1, out=None, where=True, order="K", subok=True, casting="same_kind", dtype=None)
np.add(i, 1, dtype="f4"), np.less(a, x, dtype=bool)
np.add(r[:2], 1.5, out=i, casting="unsafe")
np.divmod(x, 2)
np.add.reduce(x), np.add.reduce(x, None), np.maximum.reduce(x, 1, keepdims=True)
np.add.reduce(x, out=r), r
np.logical_or.reduce(x, dtype=bool)
np.add.accumulate(x), np.add.accumulate(x, 1, out=o)
np.add.outer(v, x), np.multiply.outer([1, 2], i)
x + [v, v], [v, a[0]] * x, x < [[v[0], v[1], v[2]]], x @ [v, v, v]
"""
FUNCTIONS = """
np.sum(x), np.sum(x, 0, None, None, True), np.sum(a=x, axis=(0, 1), where=True)
np.sum(a, 0, out=r), r
np.max(x, 1), np.amax(x), np.argmax(x, 1, keepdims=True), np.any(x), np.cumsum(x)
np.mean(i, dtype="f4"), np.var(x, 0, "f4", None, 1), np.std(x, ddof=0)
np.nansum(n, 1), np.nanmax(n, 1)
np.concatenate([x, a], 1), np.concatenate((x, x), axis=None), np.stack([v, v], out=o)
np.concatenate([v, i], dtype="f4"), np.hstack([v, v]), np.vstack(tup=[v, x])
np.where(x > 0, x, a), np.where(a > 0, 0, x), np.clip(x, a_min=0, a_max=None)
np.take(x, i), np.take(x, [1], 1, None, "raise"), np.take_along_axis(a[0], i, 0)
np.reshape(x, (3, 2), "C"), np.ravel(x), np.transpose(x, axes=(1, 0)), np.squeeze(x[:1])
np.expand_dims(x, 1), np.moveaxis(x, source=0, destination=1), np.flip(m=x), np.tile(A=v, reps=2)
np.broadcast_to(v, (2, 3), subok=True), np.broadcast_arrays(v, a), np.atleast_2d(v)
np.split(x, [1], 1), np.roll(x, 1), np.diff(x, 1, 1, v[0]), np.meshgrid(v, a[0], indexing="ij")
np.dot(x, v), np.tensordot(x, a, axes=2), np.outer(v, v)
np.zeros_like(x, shape=(4,)), np.ones_like(x, "i8", "C"), np.full_like(x, 3, shape=())
np.empty_like(x, shape=(0, 2)), np.copy(x), np.real(x), np.around(x)
np.concatenate([v, [v[0]]]), np.isclose(v[:2], [v[0], v[2]]), np.isin(v, [v[1]])
np.copyto(o, v, where=a > 0), o
np.shape(x), np.ndim(x), np.size(x), np.size(x, 1), np.result_type(x, "i1"), np.iscomplexobj(x)
np.can_cast(x, "f2"), np.can_cast(x, "f2", casting="same_kind"), np.shares_memory(x, x[0])
np.zeros(2, "f4", like=x), np.ones((1, 2), dtype="f4", like=x), np.full(2, 7, like=x)
np.arange(3, like=x), np.arange(1, stop=7, step=2, like=x), np.eye(2, k=1, dtype="f4", like=x)
np.array([1], ndmin=2, like=x), np.asarray(a, like=x), np.asanyarray([1], "f4", like=x)
np.unravel_index(i, (2, 2)), np.ravel_multi_index((i, 1), (3, 2))
"""
IN_NUMPY_2 = """
np.vecdot(x, v), np.vecdot(x, x, axis=0, out=r), np.clip(x, min=0), np.var(x, correction=1)
np.astype(i, "f4"), np.unstack(x), np.matrix_transpose(x), np.cumulative_sum(x, axis=0)
"""
SOURCES = (UFUNCS + FUNCTIONS + IN_NUMPY_2 * NUMPY_2).replace("\n\n", "\n").strip().splitlines()


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("source", SOURCES)
def test_numpy_computes_on_the_device(source):
    tensors = names(vkt.asarray)
    before = vkt.device().stats().bytes_downloaded
    actual = eval(source, tensors)
    assert vkt.device().stats().bytes_downloaded == before
    compare(actual, eval(source, names(np.asarray)))


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("source", SOURCES)
def test_the_namespace_takes_the_same_calls(source):
    own = re.sub(r"np\.(?!float32)", "vkt.", source).replace("like=x", "device=x.device")
    compare(eval(own, names(vkt.asarray) | {"vkt": vkt}), eval(source, names(np.asarray)))


def test_numpys_marker_for_a_default_is_one():
    x, default = vkt.asarray(A), np._NoValue
    compare(np.sum(x, 0, None, None, default), A.sum(0))
    compare(np.max(x, axis=0, keepdims=default, initial=default), A.max(0))
    compare(np.add.reduce(x, keepdims=default), A.sum(0))


def test_methods_and_operators_keep_a_subclass():
    class Image(vkt.vTensor):
        pass

    x = Image((2, 2)).copyfrom(1)
    results = -x, 1 + x, x @ x, x.sum(), x.cumsum(), x.clip(0), x.round(1), x.take([0]), x.ravel()
    assert {type(result) for result in results} == {Image}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("np.is_busday(x)", "no numpy.is_busday"),
        ("np.add(x, i, casting='no')", "casting rule 'no'"),
        ("np.add(x, 1, dtype='i8')", "from float32 to int64"),
        ("np.divide(i, i, dtype='i8')", "cannot compute in dtype=int64"),
        ("np.var(x, dtype='i4')", "dtype='i4'"),
        ("np.concatenate([x, x], dtype='i4')", "from float32 to int32"),
        ("np.empty_like(x, [('n', 'f4')])", "cannot have dtype"),
        ("a += x", r"array \+= t.numpy\(\)"),
        ("np.sqrt(x, out=a)", "into ndarray"),
        ("np.sum(x, 0, out=a[0])", "into ndarray"),
        ("np.copyto(a, x)", "into ndarray"),
    ],
)
def test_what_vkt_lacks_is_a_type_error_that_names_it(source, message):
    scope = names(vkt.asarray)
    before = vkt.device().stats().bytes_downloaded
    with pytest.raises(TypeError, match=message):
        exec(source, scope)
    assert vkt.device().stats().bytes_downloaded == before
    assert np.array_equal(scope["a"], A)


@pytest.mark.parametrize(
    "source",
    [
        "x * m",
        "np.add(m, x)",
        "x < m",
        "x + np.ma.masked",
        "x.copyfrom(m)",
        "np.stack([x, m])",
        "vkt.asarray(m)",
        "vkt.asarray([m])",
        "vkt.from_dlpack(m)",
    ],
)
def test_masked_elements_are_not_taken_for_data(source):
    x = vkt.asarray(A)
    with pytest.raises(TypeError, match="masked elements"):
        eval(source, {"np": np, "vkt": vkt, "x": x, "m": np.ma.masked_less(2 * A, 0)})
    compare(x, A)


def test_a_masked_array_with_nothing_masked_is_uploaded():
    compare(vkt.asarray(np.ma.masked_invalid(A)), A)


def test_where_none_is_not_taken_for_true():
    with pytest.raises(TypeError, match="where=None"):
        np.sum(vkt.asarray(A), where=None)


def test_out_is_returned_and_must_have_the_results_shape():
    x, out = vkt.asarray(A), vkt.zeros(3)
    assert np.sum(x, 0, out=out) is out
    assert np.add(x[0], 1, out=out) is out
    with pytest.raises(ValueError, match="out has shape"):
        np.sum(x, out=out)


def test_a_reduction_accumulates_in_the_dtype_of_out():
    assert float(np.sum(vkt.full(3, 60000, "f2"), out=vkt.zeros(()))) == 180000


def test_a_numpy_scalar_on_the_left_counts_as_a_python_number():
    x = vkt.asarray([0.1])
    assert (np.float64(0.1) == x).tolist() == [True]
    assert (np.float64(2) * x).dtype == vkt.float32


def test_results_follow_the_device_and_the_storage():
    x = TEXTURE.upload(A, device_with("staged"))
    made = np.zeros(2, like=x), np.asarray(A, like=x), np.ones_like(x, shape=1)
    assert [each.device for each in made] == [x.device] * 3
    assert np.empty_like(x).storage_type == x.storage_type
    assert np.empty_like(x, order="C").strides == (3, 1)


@pytest.mark.parametrize("index", [-1, 4])
def test_an_index_that_cannot_be_unravelled_raises_at_the_next_wait(index):
    with pytest.raises(IndexError):
        np.unravel_index(vkt.asarray([0, index]), (2, 2))[0].numpy()


def test_another_librarys_array_gets_the_call():
    class Other:
        def __array_ufunc__(self, *_, **__):
            return "ufunc"

        def __array_function__(self, *_):
            return "function"

    x = vkt.asarray(A)
    assert (np.add(x, Other()), np.concatenate([x, Other()])) == ("ufunc", "function")


def test_numpy_calls_are_traced_by_jit():
    scaled = vkt.jit(lambda x, k: np.sum(np.multiply(k, np.add(x, k)), axis=0))
    for k in 1.0, 2.0, 3.0:
        compare(scaled(vkt.asarray(A * k), k), (k * (A * k + k)).sum(0))


def test_linspace_between_tensors():
    compare(np.linspace(vkt.asarray(1.0), 2, 3, axis=0), np.array([1, 1.5, 2], "f4"))


def test_getsizeof_counts_the_elements():
    x = vkt.empty(1000)
    assert 4000 < sys.getsizeof(x) < 4200
    x.create_view(1, consume=True)
    assert sys.getsizeof(x) < 200
