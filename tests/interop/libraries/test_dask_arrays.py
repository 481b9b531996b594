"""Dask arrays of vTensors, in this process, against NumPy."""

import itertools
import pickle

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pytest
from dask.base import tokenize
from dask.sizeof import sizeof
from helpers import (
    DTYPES,
    TEXTURE,
    TEXTURE_DTYPES,
    TEXTURES,
    assert_same,
    cases,
    counting,
    device_with,
)
from operations import THROUGH_NUMPY, compare, on_host, run, through_numpy
from picklable import FIXTURES, dask_functions, modules_named_by

import vkt
from vkt.dask import to_device, to_host

_rng = np.random.default_rng(6)
X = _rng.standard_normal((12, 10)).astype("f4")
N = _rng.integers(1, 9, (12, 10)).astype("i4")
CHUNKS = (5, 4)


def computed(build, *arrays):
    """Builds and computes with no download, in the dtype and shape that Dask foretold."""
    before = vkt.device().stats().bytes_downloaded
    lazy = build(*[to_device(array, CHUNKS) for array in arrays])
    result = lazy.compute(scheduler="sync")
    assert vkt.device().stats().bytes_downloaded == before
    assert type(result) is type(lazy._meta) is vkt.vTensor
    assert (result.dtype, result.shape) == (lazy.dtype, lazy.shape)
    return result.numpy()


def assigned(x):
    x = x.copy()
    x[2:7, 3] = 5
    return x


@pytest.mark.parametrize(
    "expression",
    [
        "np.sqrt(x * x + 1)",
        "np.where(x > 0, x, 0)",
        "x + X[0]",
        "x - x.mean(axis=0)",
        "x / x.max()",
        "x.clip(-1, 1)",
        "x.astype('i4')",
        "x.sum()",
        "x.sum(axis=1, keepdims=True)",
        "n.sum(axis=0)",
        "x.mean()",
        "x.var()",
        "x.std(axis=1, ddof=1)",
        "x.max(axis=0)",
        "(x > 2).any()",
        "x.argmax()",
        "x.argmin(axis=1)",
        "x.cumsum(axis=0)",
        "x @ x.T",
        "x @ x[0]",
        "X.T @ x",
        "np.tensordot(x, x, axes=([0], [0]))",
        "x[2:11:3, ::-1]",
        "x[[7, 0, 11, 7]]",
        "x[3, 4]",
        "x.reshape(-1)",
        "np.concatenate([x, x], axis=1)",
        "np.stack([x, x])",
        "np.zeros_like(x)",
        "assigned(x)",
    ],
)
def test_results_are_numpys(expression):
    def build(x, n):
        return eval(expression, globals(), {"x": x, "n": n})

    np.testing.assert_allclose(computed(build, X, N), build(X, N), 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(
    "expression", ["n / 2", "np.sqrt(n)", "x * n", "x / n.sum()", "n * 0.5", "n @ x.T"]
)
def test_dask_reports_float32_where_vkt_computes_it(expression):
    def build(x, n):
        return eval(expression, globals(), {"x": x, "n": n})

    assert build(da.from_array(X), da.from_array(N)).dtype == np.float64  # as before
    expected = build(X, N).astype("f4")
    np.testing.assert_allclose(computed(build, X, N), expected, 1e-5, 1e-5, strict=True)


def test_products_have_the_dtype_that_vkt_gives_them():
    wide = [dtype for dtype in DTYPES if dtype.itemsize > 2]
    for dtypes in itertools.combinations(wide, 2):
        a, b = (to_device(np.ones((2, 2), dtype), 1) for dtype in dtypes)
        for lazy in a @ b, np.outer(a, b):
            assert lazy.dtype == vkt.result_type(*dtypes), dtypes
    assert np.tensordot(to_device(N), to_device(X)).dtype == vkt.float32


OVER_TEXTURES = """
    x.sum(axis=0); x.mean(); x.var(axis=1, split_every=2); x.std(axis=0); np.nanmean(x)
    x.cumsum(axis=1); np.count_nonzero(x); x.astype("i8"); x.astype("c8"); x @ x.T; x - x.mean()
    np.concatenate([x, x.astype("f8")]); x.rechunk((2, 6)); np.tril(x); np.zeros_like(x, dtype="i8")
    x.map_overlap(lambda b: np.roll(b, 1, 0), depth=1, boundary="reflect"); x == None; x.argmax(0)
"""


@pytest.mark.parametrize(
    ("expression", "dtype", "placement"),
    cases(
        OVER_TEXTURES.strip().replace("\n    ", "; ").split("; "),
        TEXTURE_DTYPES,
        TEXTURES,
        count=18,
        full_count=300,
    ),
)
def test_textures_give_what_host_chunks_do(rng, expression, dtype, placement):
    def build(x):
        return eval(expression, {"np": np, "x": x})

    host = rng.integers(0, 4, (7, 10)).astype(dtype)
    expected = np.asarray(build(da.from_array(host, CHUNKS)).compute(scheduler="sync"))
    actual = computed(build, placement.upload(host))
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    tolerance = 2e-2 if dtype.kind in "fV" and dtype.itemsize == 2 else 1e-5
    np.testing.assert_allclose(actual.astype("c16"), expected.astype("c16"), tolerance, tolerance)


@pytest.mark.parametrize("chunked", [to_device, da.from_array])
def test_the_mean_of_a_texture_of_bytes(chunked):
    t = vkt.ones((4, 4), "u1", storage_type="texture_2d")
    assert chunked(t, 2).mean().compute().item() == 1.0
    assert chunked(t, 2).blocks[1, 1].compute().storage_type is t.storage_type


def test_chunks_may_become_textures_on_the_way():
    def build(n):
        return n.map_blocks(TEXTURE.upload).cumsum(axis=0, dtype="i8")

    assert_same(computed(build, N), N.cumsum(axis=0, dtype="i8"))


def test_a_texture_may_be_flattened_past_its_limits():
    host = counting((160, 160), "u1")
    with device_with("minimum"):
        x = to_device(vkt.asarray(host, storage_type="texture_2d"), -1)
        assert_same(x.ravel().astype("f4").compute(scheduler="sync"), host.ravel().astype("f4"))


def test_dasks_threads_keep_the_default_device():
    default = vkt.device()
    with device_with("minimum") as chosen:
        x = to_device(X, CHUNKS)
        assert x.sum().compute(scheduler="threads").device is default
        assert x.sum().compute(scheduler="sync").device is chosen


def test_a_device_without_float64_is_enough():
    def build(x, n):
        return (n / 2).var() + x.mean() + n.mean(dtype="f4")

    with device_with("minimum"):
        np.testing.assert_allclose(computed(build, X, N), build(X, N), 1e-5)


@pytest.mark.parametrize("tag", [None, "minimum"])
def test_the_mean_of_integers_is_float64_or_an_error(tag):
    with device_with(tag) as device:
        if device.features.float64:
            assert_same(computed(lambda n: n.mean(), N), N.mean())
        else:
            with pytest.raises(vkt.UnsupportedError, match="pass dtype"):
                to_device(N).mean()


def test_rechunk():
    assert_same(computed(lambda x: x.rechunk((3, 10)), X), X)


@pytest.mark.parametrize(
    ("boundary", "mode"),
    [("periodic", "wrap"), ("reflect", "symmetric"), ("nearest", "edge"), (0, "constant")],
)
def test_map_overlap(boundary, mode):
    def neighbours(block):
        return vkt.roll(block, 1, axis=0) + vkt.roll(block, -1, axis=1)

    padded = np.pad(X, 1, mode)
    result = computed(lambda x: x.map_overlap(neighbours, depth=1, boundary=boundary), X)
    assert_same(result, padded[:-2, 1:-1] + padded[1:-1, 2:])


def test_map_blocks_takes_a_compiled_function():
    fused = vkt.jit(lambda block: block * block + 1)
    np.testing.assert_allclose(computed(lambda x: x.map_blocks(fused), X), X * X + 1, 1e-6)


@pytest.mark.parametrize("scheduler", ["sync", "threads"])
def test_a_bad_index_fails_its_own_computation_and_no_other(scheduler):
    x = to_device(X, CHUNKS)
    picked = x.map_blocks(lambda block: block[vkt.asarray([0, 99])], meta=x._meta)
    with pytest.raises(IndexError, match="index 99"):
        picked.sum().compute(scheduler=scheduler)
    assert_same(to_host(x + 1).compute(scheduler=scheduler), X + 1)


def test_a_tensor_is_an_operand_and_a_source():
    t = vkt.asarray(X)
    assert_same(computed(lambda x: x + t, X), X + X)
    assert_same(computed(lambda x: t + x, X), X + X)
    assert_same(computed(lambda x: x, t), X)


def test_a_changed_tensor_is_not_taken_for_its_old_self():
    t = vkt.zeros(4)
    old, name = to_device(t), tokenize(t)
    t += 1
    assert tokenize(t) != name
    assert [part.tolist() for part in dask.compute(old, to_device(t))] == [[0] * 4, [1] * 4]


@pytest.mark.parametrize(
    "array", [N, N.astype(">i4"), N[:0], N[0, 0, ...]], ids=["plain", "big-endian", "empty", "0-d"]
)
def test_there_and_back(array):
    back = to_host(to_device(da.from_array(array, 4))).compute()
    np.testing.assert_array_equal(back, array.astype("i4"), strict=True)
    assert isinstance(back, np.ndarray)


def test_a_selection_of_unknown_size_comes_back():
    x = to_device(X, (5, 10))
    back = to_host(x[x > 0]).compute()
    assert type(back) is np.ndarray
    assert_same(back, X[X > 0])


def test_conversion_takes_chunks_and_a_dtype():
    x = to_device(da.from_array(counting((6,), "f8"), 2), 3, dtype="f4")
    assert x.chunks == ((3, 3),)
    assert_same(x.compute(), counting((6,)))
    assert to_device(x) is x


def test_a_list_takes_the_dtype_that_asarray_gives_it():
    assert_same(to_device([0.1, 2]).compute(), np.array([0.1, 2], "f4"))
    assert_same(to_device([0.1, 2], dtype="f8").compute(), np.array([0.1, 2]))


def test_bad_input_is_refused_before_any_work():
    with pytest.raises(TypeError, match="mask"):
        to_device(np.ma.masked_less(X, 0))
    with pytest.raises(TypeError, match="U1"):
        to_device(np.array(["a"]))
    with pytest.raises(TypeError, match="takes a Dask array"):
        to_host(X)


def test_the_functions_in_released_pickles_are_todays():
    stored = pickle.loads((FIXTURES / "0.1" / "dask.4.pickle").read_bytes())
    (upload,) = stored["tasks"]
    assert stored | {"tasks": [vkt.dask._in_mode, upload]} == dask_functions()
    assert_same(upload(N, np.dtype("f4")), N.astype("f4"))


def test_a_pickled_graph_names_no_private_module():
    twice = vkt.ElementwiseKernel("T x", "T y", "y = 2 * x")
    x = to_device(N, CHUNKS).map_blocks(vkt.jit(lambda block: twice(block) + 1))
    stream = cloudpickle.dumps(to_host(x.map_blocks(vkt.negative).sum(axis=0)))
    assert {name for name in modules_named_by(stream) if "vkt" in name} == {"vkt", "vkt.dask"}
    assert_same(pickle.loads(stream).compute(scheduler="sync"), -(2 * N + 1).sum(0, "i8"))


def test_dask_weighs_a_tensor_by_its_elements():
    assert 40_000 <= sizeof(vkt.empty(10_000)) < 41_000


@pytest.mark.parametrize("name", THROUGH_NUMPY)
def test_every_function_runs_in_a_task_on_chunks(rng, name):
    hosts = rng.integers(1, 4, (2, 2, 3, 5), "i4")
    chunks = [to_device(host, host.shape).to_delayed().item() for host in hosts]
    actual = dask.delayed(through_numpy)(name, *chunks).compute(scheduler="threads")
    compare(actual, on_host(run(name, vkt, *vkt.asarray(hosts))))


@pytest.mark.parametrize("scheduler", ["sync", "threads"])
def test_each_step_keeps_the_precision_mode_in_which_it_was_built(scheduler):
    n = to_device(N, CHUNKS)
    with vkt.precision("double"):
        wide = [n / 7, np.sqrt(n).sum(axis=0), n @ to_device(X, CHUNKS).T]
        later = dask.delayed(vkt.zeros)(2)
    with vkt.precision("single"):
        narrow = [n.mean(axis=0), n.astype("f8") / 7, n.std(), to_device(N / 7, CHUNKS)]
    narrow.append(wide[0].astype("i4") / 7)
    lazy = pickle.loads(cloudpickle.dumps([wide, narrow, later]))
    for mode in "mixed", "double":
        with vkt.precision(mode):
            *results, zeros = dask.compute(*lazy, scheduler=scheduler)
        for arrays, computed, dtype in zip([wide, narrow], results, ["f8", "f4"], strict=True):
            assert {each.dtype for each in arrays + computed} == {np.dtype(dtype)}
        assert_same(results[0][0], N / 7)
        assert zeros.dtype == np.float64


def test_a_0d_argument_stays_a_view():
    t = vkt.ones(2)
    element = t[0]
    to_device(X, CHUNKS).map_blocks(np.add, element).compute()
    assert element.storage is t.storage
