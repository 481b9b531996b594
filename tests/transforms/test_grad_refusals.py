"""What has no derivative raises, and names the user's line."""

import pickle

import numpy as np
import pytest
from finite_differences import squares

import vkt
from vkt._tracing.tape import recorders


def test_control_flow_and_printing_may_read_values(x):
    def loss(x):
        assert (f"{x[0]:.1f}", str(x), int(x[1]), bool(x[0])) == ("1.0", "[1. 2. 3. 4.]", 2, True)
        scale = float(vkt.stop_gradient(x[2]))
        return squares(x) * scale if x[0] > 0 else x[0]

    assert vkt.grad(loss)(x).tolist() == [6, 12, 18, 24]


@pytest.mark.parametrize(
    "read",
    [
        lambda x: float(x[0]),
        lambda x: x[::2].tolist(),
        lambda x: np.asarray(x * x),
        pickle.dumps,
        np.from_dlpack,
    ],
)
def test_the_host_may_not_take_floats_that_a_gradient_would_follow(x, read):
    with pytest.raises(vkt.Error, match=r"test_grad_refusals.py:\d+: .*stop_gradient"):
        vkt.grad(read)(x)
    assert not recorders


def test_a_view_as_another_dtype_is_refused(x):
    with pytest.raises(vkt.UnsupportedError, match="int32 as float32"):
        vkt.grad(lambda x: x.view("i4").copy().view("f4").sum())(x)


def test_a_kernel_is_refused_only_if_a_cotangent_reaches_it(x, cube, grad):
    with pytest.raises(
        vkt.UnsupportedError, match=r"test_grad_refusals.py:\d+: the kernel 'cube' has no"
    ):
        grad(lambda x: cube(x).sum())(x)
    found, aux = grad(lambda x: (squares(x), cube(x)), has_aux=True)(x)
    assert (found.tolist(), aux.tolist()) == ([2, 4, 6, 8], [1, 8, 27, 64])
    assert grad(lambda x: (x * cube(vkt.stop_gradient(x))).sum())(x).tolist() == [1, 8, 27, 64]


def test_a_reduction_kernel_is_refused(x, grad):
    total = vkt.ReductionKernel("float32 x", "float32 y", "x", "a + b", "y = a", "0", "total")
    with pytest.raises(vkt.UnsupportedError, match="'total' has no derivative"):
        grad(total)(x)
