"""`jit(fast_math=True)` takes the driver's functions, and nothing else does."""

import pickle
from functools import partial

import numpy as np
import pytest
from helpers import assert_same

import vkt
from benchmarks.accuracy import FAST, measure_fast
from vkt._diagnostics.report import programs
from vkt._kernels.elementwise import ops


def is_exact(function, *arguments):
    """Tell whether a call's shaders use vkt's own `exp`."""
    return "m_exp(a)" in vkt.glsl(function, *arguments)


@pytest.mark.parametrize("name", FAST)
def test_each_function_is_as_near_as_vulkan_promises(name):
    assert measure_fast(name, 2000)[0] < 2**-10


def test_every_fast_op_is_measured():
    assert {op.name for op in vars(ops).values() if getattr(op, "fast", None)} == set(FAST)


def test_ordinary_arguments_that_glsl_leaves_undefined():
    fast = partial(vkt.jit, fast_math=True)
    a, b = np.meshgrid(np.float32([-2, -0.5, 0, 3]), np.float32([-3, -2, 0, 0.5, 1, 3]))
    with np.errstate(all="ignore"):
        expected = a**b
    np.testing.assert_allclose(fast(vkt.pow)(vkt.asarray(a), vkt.asarray(b)), expected, rtol=1e-5)
    np.testing.assert_allclose(fast(vkt.tanh)(vkt.asarray([-1e4, 100])), [-1, 1], rtol=1e-6)
    assert fast(vkt.atan2)(vkt.zeros(1), vkt.zeros(1)).item() == 0


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_a_masked_softmax(rng, dtype):
    x = rng.standard_normal((33, 256)).astype(dtype)
    x[:, 1::3] = -np.inf
    result = vkt.jit(partial(programs.softmax, vkt), fast_math=True)(vkt.asarray(x)).numpy()
    expected = programs.softmax(np, x.astype("f8"))
    np.testing.assert_allclose(result, expected, rtol=100 * np.finfo(dtype).eps, atol=1e-7)
    assert result.dtype == dtype
    assert not result[:, 1::3].any()


@pytest.mark.parametrize("dtype", ["i4", "c8", "f8"])
def test_other_dtypes_keep_their_bits(rng, dtype):
    def function(x):
        return x * x // 3 if dtype == "i4" else vkt.exp(x) / x

    dtype = "c8" if dtype == "f8" and not vkt.device().features.float64 else dtype
    x = vkt.asarray(rng.uniform(1, 9, 100).astype(dtype))
    assert_same(vkt.jit(function, fast_math=True)(x), function(x).numpy())


def test_random_bits_do_not_change():
    def sample():
        return vkt.random.default_rng(1).normal(2, 3, 100)

    assert_same(vkt.jit(sample, fast_math=True)(), sample().numpy())


def test_each_function_keeps_its_own_setting():
    x, exact, fast = vkt.ones(3), vkt.jit(vkt.exp), vkt.jit(fast_math=True)(vkt.exp)
    assert not is_exact(fast, x)
    assert is_exact(exact, x)
    assert is_exact(vkt.exp, x)
    assert not is_exact(vkt.jit(lambda x: fast(x) + 1), x)
    assert is_exact(vkt.jit(lambda x: vkt.exp(fast(x))), x)
    assert is_exact(vkt.jit(lambda x: exact(x) + 1, fast_math=True), x)


def test_a_pickle_keeps_the_setting():
    """By value, as cloudpickle does it, a jitted function is its closure."""
    (cell,) = vkt.jit(vkt.exp, fast_math=True).__closure__
    copy = pickle.loads(pickle.dumps(cell.cell_contents))
    assert not is_exact(copy, vkt.ones(3))


def test_bad_arguments():
    with pytest.raises(TypeError, match="fast_math is True or False, not 'no'"):
        vkt.jit(fast_math="no")
    with pytest.raises(TypeError, match="jit takes a function, not NoneType"):
        vkt.jit(None, fast_math=True)
