"""Lavapipe before Mesa 25.1 silently ends an invocation's loops after 65,535 iterations in all."""

import numpy as np
import pytest
from helpers import assert_same, confirm_absent
from spirv_tools import assert_valid

import vkt
from vkt._compiler.loop_guard import with_loop_guard
from vkt._compiler.shaders import load
from vkt._kernels.launch.splitting import Item
from vkt._kernels.launch.variants import CPU
from vkt._kernels.reduction.tiling import partition_of
from vkt._layout.geometry import row_major
from vkt._layout.views import broadcast

# No compiler can shorten it, and h is never 0.
COUNT = """
    int count(int n) {
        int k = 0;
        uint h = 1;
        for (; k < n; k++) h = h * h + 3u;
        return h == 0u ? 0 : k;
    }
"""
SHADER = f"""
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer N {{ int n[]; }};
    {COUNT}
    void main() {{
        if (n[0] == 0) return;
        n[0] = count(n[0]);
        if (n[0] > 0) return;
        n[0] = -1;
    }}
"""


@pytest.fixture(autouse=True)
def limited(monkeypatch, retune):
    """Whether the driver has the limit. Every driver gets the plans and guards for it."""
    physical = retune()._runtime.physical
    quirks = physical.quirks
    monkeypatch.setattr(physical, "quirks", quirks._replace(limits_loops=True))
    return quirks.limits_loops


def test_a_map_that_loops_a_hundred_times():
    preamble = (
        "float hundred(float x) { float s = 0; for (int k = 0; k < 100; k++) s += x; return s; }"
    )
    kernel = vkt.ReductionKernel(
        "T x", "T y", "hundred(x)", "a + b", "y = a", "0", preamble=preamble
    )
    assert kernel(vkt.ones((256, 256))).item() == 6_553_600


@pytest.mark.parametrize(("shape", "axis"), [((100,), None), ((70, 64), 0), ((70, 64), 1)])
def test_a_reduction_s_elements_may_each_loop_seven_thousand_times(shape, axis):
    kernel = vkt.ReductionKernel("T n", "T y", "count(n)", "a + b", "y = a", "0", preamble=COUNT)
    n = np.full(shape, 7000, "i4")
    assert_same(kernel(vkt.asarray(n), axis=axis), n.sum(axis, "i4"))


def large(rng, shape):
    return rng.integers(2**61, 2**62, shape) | 1


@pytest.mark.parametrize(
    ("shape", "function"),
    [
        ((4000,), lambda xp, x, y: xp.sum(x // y)),
        ((2**16,), lambda xp, x, y: xp.sum(((((y**x) % x + x) // y) ** x + x) // y)),
        ((2, 4000), lambda xp, x, y: (x + xp.max(y, axis=1, keepdims=True)) // y),
    ],
    ids=["small sum", "long expression", "rows"],
)
def test_fused_integer_arithmetic(rng, shape, function):
    x, y = large(rng, shape), rng.integers(1, 4, shape) * 2 + 1
    jitted = vkt.jit(lambda x, y: function(vkt, x, y))
    assert_same(jitted(vkt.asarray(x), vkt.asarray(y)), function(np, x, y))


@pytest.mark.parametrize(
    ("dtype", "function"),
    [("f4", lambda xp, x: x % 3e-38 / 3e-38), ("f8", lambda xp, x: xp.sin(x))],
    ids=["remainder", "sin"],
)
def test_fused_arithmetic_on_huge_floats(rng, dtype, function):
    if not confirm_absent(vkt.device(), dtype):
        x = (rng.uniform(0.5, 1, 4095) * np.finfo(dtype).max).astype(dtype)
        found = vkt.jit(lambda x: vkt.sum(function(vkt, x) > 0.5))(vkt.asarray(x))
        assert found.item() == np.sum(function(np, x) > 0.5)


def elementwise():
    return vkt.ElementwiseKernel("T n", "T y", "y = count(n)", "counter", preamble=COUNT)


def reduction():
    return vkt.ReductionKernel(
        "T n", "T y", "n", "a + b", "y = count(a)", "0", "counter", preamble=COUNT
    )


def jitted():
    """So many dispatches would be replayed from a recording."""
    kernel = elementwise()
    return vkt.jit(lambda n: kernel(kernel(kernel(n + 1)) - 1))


def shader():
    kernel = vkt.Kernel(SHADER, name="counter")
    return lambda n: kernel(n, groups=1) or n


@pytest.mark.parametrize("make", [elementwise, reduction, jitted, shader])
def test_a_user_s_loop_finishes_or_raises(make, limited):
    kernel = make()
    for count in 65_000, 100_000, 0, 100_000, 65_000:
        try:
            outcome = kernel(vkt.full(1, count, dtype="i4")).item()
        except vkt.LimitError as error:
            outcome = str(error).partition(":")[0]
        may_raise = count > 65_535 and limited
        assert outcome == count or (may_raise and outcome == "kernel 'counter' gave wrong results")


def test_the_guard_is_valid():
    assert_valid(with_loop_guard(load(SHADER).spirv, 2**40, 1))


@pytest.mark.parametrize("kept", [(0, 0), (0, 1), (1, 0)])
def test_short_runs_over_a_broadcast_leave_few_totals(kept):
    shape = 2**15, 2**15
    out = broadcast(row_major(tuple(n**keep for n, keep in zip(shape, kept, strict=True))), shape)
    views = [out, broadcast(row_major(shape[1:]), shape)]
    partition = partition_of(
        views, [Item(4)] * 2, CPU.reduction, 256, simple=False, final=False, most=8
    )
    assert all(
        p.vectors * p.vector.size <= 8 * p.parts * partition.threads for p in partition.pieces
    )
    assert partition.parts * (out.bounds[1] + 1) <= 2**24
