"""Fixtures for the tests of `vkt.grad`. With one shape and dtype, they share shaders too."""

import pytest

import vkt


@pytest.fixture
def x():
    return vkt.asarray([1.0, 2.0, 3.0, 4.0])


@pytest.fixture(params=["plain", "jit"])
def grad(request):
    return vkt.grad if request.param == "plain" else lambda *a, **k: vkt.jit(vkt.grad(*a, **k))


@pytest.fixture(scope="module")
def cube():
    return vkt.ElementwiseKernel("float32 x", "float32 y", "y = x * x * x;", "cube")
