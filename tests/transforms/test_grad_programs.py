"""Random programs with views and writes have the gradients that finite differences give."""

import numpy as np
import pytest
from helpers import BUFFER, FULL_SWEEP, PLACEMENTS, TEXTURE, cases
from random_programs import Program

import vkt

SEEDS = range(10 if FULL_SWEEP else 1)
LENGTH = 12 if FULL_SWEEP else 3
KINDS = [(BUFFER, "f4"), (BUFFER, "c8"), (TEXTURE, "f4"), *((x, "f4") for x in PLACEMENTS[1:-1])]


def assert_close(found, expected):
    scale = max(1, *(np.abs(each).max() for each in expected))
    for tensor, array in zip(found, expected, strict=True):
        np.testing.assert_allclose(tensor.numpy(), array, atol=2e-5 * scale, rtol=0)


def drawn(rng, placement, dtype):
    program = Program(rng, dtype, LENGTH, strided=not placement.is_texture)
    return program, lambda: [placement.upload(each) for each in program.inputs]


@pytest.mark.parametrize(("kind", "seed"), cases(KINDS[: None if FULL_SWEEP else 1], SEEDS))
def test_plain_jitted_and_kept_gradients_agree_with_finite_differences(rng, kind, seed):
    program, inputs = drawn(rng, *kind)
    expected, gradient = program.gradients(), vkt.grad(program, (0, 1))
    written = [each.copy() for each in program.inputs]
    program(*written)
    for function in [gradient, vkt.jit(gradient)][: 1 + FULL_SWEEP]:
        given = inputs()
        assert_close(function(*given), expected)
        assert_close(given, written)

    given = inputs()
    value, pullback = vkt.vjp(program, *given)
    for each in *given, value:
        each.fill(np.nan)
    for scale in 1, 2:
        assert_close(pullback(scale), [scale * each for each in expected])


@pytest.mark.skipif(not FULL_SWEEP, reason="it compiles many shaders")
@pytest.mark.parametrize(("kind", "seed"), cases(KINDS[:3], SEEDS))
def test_second_derivatives_agree_with_finite_differences(rng, kind, seed):
    program, inputs = drawn(rng, *kind)
    u, v = ([program.random(x.shape, x.dtype) for x in program.inputs] for _ in "uv")

    def slope(*given):
        found = vkt.grad(program, (0, 1))(*given)
        return sum((g * d).sum().real for g, d in zip(found, u, strict=True))

    found = vkt.grad(slope, (0, 1))(*inputs())
    curvature = sum((g.numpy() * d).sum().real for g, d in zip(found, v, strict=True))
    step = 2.0**-14
    corners = [
        a * b * program.at([a * step * x for x in u], [b * step * x for x in v])
        for a in (1, -1)
        for b in (1, -1)
    ]
    assert curvature == pytest.approx(sum(corners) / (4 * step**2), rel=1e-3, abs=1e-3)
