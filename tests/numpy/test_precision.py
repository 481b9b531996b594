"""The precision modes: `double` gives NumPy's dtypes, and `single` needs no float64."""

import asyncio
import io
import pickle
import sys
import threading

import numpy as np
import pytest
from helpers import FULL_SWEEP, assert_same, cases, device_with, run, run_python, traced
from numpy2 import NUMPY_2, numpy2
from operations import CALLS, ULPS, lookup, on_host
from operations import run as run_row

import vkt

EXPRESSIONS = [
    "xp.zeros(2)",
    "xp.ones(2, float)",
    "xp.full(2, 0.1)",
    "xp.asarray([0.1, 2])",
    "xp.asarray([0.1j])",
    "xp.asarray([1, 2], complex)",
    "xp.asarray(np.arange(3) / 7)",
    "xp.arange(3) / 7",
    "xp.arange(3) * 0.1 + 1j",
    "xp.arange(0.1, 1, 0.2)",
    "xp.linspace(0, 1, 4)",
    "xp.eye(2)",
    "xp.sqrt(xp.arange(3))",
    "xp.sqrt(2)",
    "xp.arange(4).mean() / 7",
    "xp.arange(4).std()",
    "xp.arange(3).astype('f8') / 7",
    "xp.arange(3).sum(dtype=float)",
    "xp.ones(3, 'f4') + np.arange(3) / 7",
    "xp.ones(3, 'f4') + xp.arange(3)",
    "xp.ones((1, 3), 'f4') @ xp.arange(3)",
    "xp.where(xp.arange(3) > 1, 0.1, 0)",
    "xp.concatenate([xp.arange(2), [0.1]])",
    "xp.asarray([1 + 2j], complex).view(float)",
    "xp.asarray([xp.arange(3).sum(), 0.1])",
]


@pytest.fixture
def double():
    if not vkt.device().features.float64:
        pytest.skip("the device has no float64")
    with vkt.precision("double"):
        yield


@pytest.fixture
def single():
    with device_with("apple-m1"), vkt.precision("single"):
        yield


def narrowed(array):
    array = np.asarray(array)
    return array.astype({"float64": "f4", "complex128": "c8"}.get(array.dtype.name, array.dtype))


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_double_gives_numpys_answers(double, expression):
    actual, expected = (eval(expression, {"xp": xp, "np": np}) for xp in (vkt, np))
    assert actual.dtype == expected.dtype
    np.testing.assert_allclose(actual.numpy(), expected, rtol=1e-15)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_single_needs_no_float64(single, expression):
    actual, expected = (eval(expression, {"xp": xp, "np": np}) for xp in (vkt, np))
    assert actual.dtype == narrowed(expected).dtype
    np.testing.assert_allclose(actual.numpy(), expected, rtol=3e-7)


def agree(actual, expected, ulps, dtype_of):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            agree(*pair, ulps, dtype_of)
    elif isinstance(actual, vkt.vTensor):
        assert (actual.shape, actual.dtype) == (np.shape(expected), dtype_of(expected).dtype)
        tolerance = 4 * ulps * np.finfo(actual.dtype).eps if actual.dtype.kind in "fc" else 0
        np.testing.assert_allclose(actual.numpy(), expected, tolerance, tolerance)


@pytest.mark.skipif(not NUMPY_2, reason="NumPy 1.26 promotes otherwise")
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*row_stack")
@pytest.mark.parametrize(
    ("name", "mode"),
    cases([name for name in CALLS if lookup(numpy2, name)], ["double", "single"])[
        :: 1 if FULL_SWEEP else 15
    ],
)
def test_every_function_follows_the_mode(request, rng, name, mode):
    """`double` gets integers, and `single` gets doubles from the host."""
    request.getfixturevalue(mode)
    hosts = rng.integers(1, 4, (2, 2, 3, 5)) / (1 if mode == "double" else 2)
    hosts = hosts.astype("i8") if mode == "double" else hosts
    try:
        expected = run_row(name, numpy2, *hosts.copy())
    except TypeError:
        with pytest.raises(TypeError):
            on_host(run_row(name, vkt, *vkt.asarray(hosts)))
        return
    actual = run_row(name, vkt, *vkt.asarray(hosts))
    agree(actual, expected, ULPS.get(name, 5), np.asarray if mode == "double" else narrowed)


@pytest.mark.numpy2("NEP 50")
def test_numpys_scalars_have_their_width_only_in_double(double):
    assert (vkt.ones(2, "f4") * np.float64(0.1)).dtype == np.float64
    assert (vkt.ones(2, "f2") * np.float32(0.1)).dtype == np.float32
    assert vkt.result_type(vkt.float16, np.float32(1)) == np.float32
    with vkt.precision("mixed"):
        assert (vkt.ones(2, "f4") * np.float64(0.1)).dtype == np.float32


def test_plans_and_traces_are_not_shared_between_modes(double):
    halve, traces = traced(lambda x: x / 2)
    kernel = vkt.ElementwiseKernel("int32 n, T x", "T y", "y = x * T(n)")
    x = vkt.arange(3, dtype="i4")
    for mode, dtype in [("mixed", "f4"), ("double", "f8"), ("single", "f4")] * 2:
        with vkt.precision(mode):
            for result in x / 2, halve(x), kernel(x, 0.5):
                assert_same(result, np.array([0, 0.5, 1], dtype))
    assert len(traces) == 3


def test_traced_floats_promote_as_plain_ones(double):
    x = vkt.ones(2, "f4")
    for function in vkt.multiply, lambda x, s: vkt.negative(s):
        for number in 0.1, np.float64(0.1), np.float32(0.1):
            assert_same(vkt.jit(function)(x, number), function(x, number).numpy())


def test_single_takes_a_double_that_exists_already(double):
    x = vkt.asarray(host := np.array([0.1, 0.2, 0.7]))
    with vkt.precision("single"):
        assert_same(vkt.tril(x), np.tril(host).astype("f4"))
        assert vkt.histogram(x, 2)[0].tolist() == [2, 1]


def test_single_narrows_what_is_stored_or_shared(single):
    values = np.arange(6).reshape(2, 3) / 7
    np.save(file := io.BytesIO(), np.asfortranarray(values.astype(">f8")))
    state = {"version": 1, "dtype": "float64", "shape": (2, 3), "data": values.tobytes()}
    unpickled = pickle.loads(pickle.dumps(vkt.zeros(1)))
    unpickled.__setstate__(state | {"storage_type": "buffer", "memory_layout": "width_packed"})
    for tensor in vkt.load(io.BytesIO(file.getvalue())), vkt.from_dlpack(values), unpickled:
        assert_same(tensor, values.astype("f4"))
    with pytest.raises(BufferError, match="precision mode"):
        vkt.from_dlpack(values, copy=False)


def test_single_answers_questions_about_the_narrow_dtype(single):
    assert vkt.finfo(float).eps == np.finfo("f4").eps
    assert vkt.result_type(vkt.float64, vkt.complex64) == np.complex64
    assert "float64" not in vkt.__array_namespace_info__().dtypes()


def test_single_does_not_halve_a_view_of_integers(single):
    with pytest.raises(vkt.UnsupportedError, match="float64"):
        vkt.arange(2).view(float)


def test_without_float64_the_error_names_the_mode():
    with pytest.raises(vkt.UnsupportedError, match=r"set_precision\('single'\)"):
        vkt.zeros(2, float, device=device_with("apple-m1"))


def default():
    return vkt.__array_namespace_info__().default_dtypes()["real floating"].name


def test_a_block_holds_for_one_thread_or_task():
    async def sleeper():
        with vkt.precision("double"):
            await asyncio.sleep(0)
            return default()

    async def other():
        return default()

    async def both():
        return await asyncio.gather(sleeper(), other())

    assert asyncio.run(both()) == ["float64", "float32"]
    seen = []
    with vkt.precision("double"):
        thread = threading.Thread(target=lambda: seen.append(default()))
        thread.start()
        thread.join()
    assert [*seen, default()] == ["float32", "float32"]


def test_the_variable_and_the_function_set_the_mode_of_the_process():
    source = """
        import threading, vkt
        show = lambda: print(vkt.result_type(1.0), vkt.result_type(float))
        show()
        vkt.set_precision("single")
        threading.Thread(target=show).start()
    """
    printed = run_python(source, {"VKT_PRECISION": "double"})
    assert printed.split() == ["float64", "float64", "float32", "float32"]


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="'mixed', 'double' or 'single', not 'half'"):
        vkt.set_precision("half")
    result = run(sys.executable, "-c", "import vkt", env={"VKT_PRECISION": "64"})
    assert "VKT_PRECISION is 'mixed'" in result.stderr
