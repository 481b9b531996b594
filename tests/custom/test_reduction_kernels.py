"""`ReductionKernel`, and the generator's several outputs and tables beneath it."""

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, TUNINGS, assert_same, counting, device_with, random_array

import vkt
from vkt import ReductionKernel

DOT = ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0", "dot")
LEAST = ReductionKernel("T x", "T y", "x", "min(a, b)", "y = a", None, "least")
EXTREMES = ReductionKernel(
    "T x, raw T weights, T bias",
    "T least, int32 place, T most",
    "Range(x * weights[_J % weights.size()], _J, x)",
    "wider(a, b)",
    "least = a.low + bias; place = a.at; most += a.x * weights[0]",
    "Range(1 << 30, -1, -(1 << 30))",
    "extremes",
    "Range",
    preamble="""
        struct Range { T low; int at; T x; };
        Range wider(Range p, Range q) {
            bool first = p.low < q.low || (p.low == q.low && p.at < q.at);
            return Range(min(p.low, q.low), first ? p.at : q.at, max(p.x, q.x));
        }""",
)


@pytest.fixture(params=TUNINGS)
def device(request, retune):
    """One on which small reductions take a style's wide paths and several passes."""
    tuning = TUNINGS[request.param]
    style = tuning.reduction._replace(shortest_run=2)
    return retune(tuning._replace(simple_below=0, reduction=style))


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_axes(rng, placement):
    x, y = random_array(rng, (3, 5, 7), "i2"), random_array(rng, (5, 1), "i2")
    tensor = placement.upload(x)[::-1]
    for axis in None, 0, -1, (0, 2), ():
        for keepdims in False, True:
            expected = (x[::-1] * y).sum(axis, dtype="i2", keepdims=keepdims)
            assert_same(DOT(tensor, y, axis=axis, keepdims=keepdims), expected)


def test_structs_tables_and_several_outputs(rng, device):
    host, weights = rng.integers(-999, 999, (3, 5000)).astype("i4"), np.array([2, -1, 3], "i4")
    base = vkt.ones((3, 7), dtype=vkt.int32, device=device)
    before = device.stats().dispatches
    x = vkt.asarray(host, device=device)
    least, place, most = EXTREMES(x, weights, 5, base[0, :3], base[1, 2:5], base[2, 1:4], axis=1)
    assert device.stats().dispatches > before + 1
    weighted = host * np.resize(weights, 5000)
    assert_same(least, weighted.min(1) + 5)
    assert_same(place, weighted.argmin(1).astype("i4"))
    assert_same(most, 1 + 2 * host.max(1))
    assert [y.tolist() for y in EXTREMES(x[:1, :0], weights, 5)] == [2**30 + 5, -1, -(2**31)]


def test_no_identity(rng, device):
    host = rng.integers(1, 10**6, (2, 4099)).astype("f4")
    assert_same(LEAST(vkt.asarray(host, device=device), axis=1), host.min(1))
    with pytest.raises(ValueError, match="least which has no identity"):
        LEAST(host[:0])


def test_sizes_indices_and_a_vector_total():
    kernel = ReductionKernel(
        "T x",
        "T mean, T index",
        "vec2(x, _j + 100 * _i)",
        "a + b",
        "mean = a.x / (_in_ind.size() / _out_ind.size()); index = a.y",
        0,
        reduce_type="vec2",
    )
    x = counting((3, 4))
    mean, index = kernel(x, axis=1)
    assert_same(mean, x.mean(1))
    assert_same(index, counting((4, 3)).sum(0) + 400 * counting((3,)))


def test_halves_accumulate_wide_and_reduce_type_widens():
    assert DOT(np.ones(5000, "f2"), 1).item() == 5000
    count = ReductionKernel(
        "T x", "float32 n", "x > 9", "a + b", "n = sqrt(a)", 0, reduce_type="int"
    )
    assert count(np.full(400, 200, "u1")).item() == 20


def test_wide_and_complex_totals(rng):
    z = rng.normal(size=(9, 2)).astype("f4").view("c8")
    product = ReductionKernel("T x", "T y", "x + 1", "a * b", "y = a", "1")
    np.testing.assert_allclose(product(z).numpy(), (z + 1).prod(), 1e-5)
    if vkt.device().features.int64:
        x = random_array(rng, 99, "i8")
        assert_same(DOT(x, x), (x * x).sum())


@pytest.mark.parametrize(("identity", "dtype"), [(-np.inf, "f4"), (2**32 - 1, "u4"), (True, "?")])
def test_an_empty_reduction_gives_the_identity(identity, dtype):
    kernel = ReductionKernel("T x", "T y", "x", "b", "y = a", identity)
    assert_same(kernel(np.ones((2, 0), dtype), axis=1), np.full(2, identity, dtype))
    assert kernel(np.ones((0, 2), dtype), axis=1).shape == (0,)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_out_may_be_any_view_and_overlap_an_input(placement):
    kernel = ReductionKernel("T x", "T y", "x", "a + b", "y += a", "0")
    host = counting((6, 6))
    x = placement.upload(host)
    for key in np.s_[5], np.s_[::-1, 2]:
        out = x[key]
        assert kernel(x, axis=1, out=out) is out
        host[key] += host.sum(1)
        assert_same(x, host)


def test_more_textures_than_a_dispatch_can_bind():
    kernel = ReductionKernel("T a, T b, T c, T d, T e", "T y", "a+b+c+d+e", "a + b", "y = a", 0)
    x = TEXTURE.upload(counting((2, 3, 4)), device_with("minimum"))
    assert kernel(x, x, x, x, x).item() == 5 * 276


@pytest.mark.parametrize("place", range(4))
def test_a_mistake_shows_the_user_s_line(place):
    name = ["map_expr", "reduce_expr", "post_map_expr", "identity"][place]
    code = ["x", "a + b", "y = a", "0"]
    code[place] += " + typo"
    with pytest.raises(vkt.CompileError, match=f"{name}:1: .*typo") as caught:
        ReductionKernel("T x", "T y", *code)(vkt.ones(3))
    assert f"1 | {code[place]}" in str(caught.value)


def test_bad_input():
    x, code = vkt.ones((2, 3)), ("x", "a + b", "y = a", "0")
    with pytest.raises(ValueError, match=r"'z' of dot has shape \(3,\), .* \(2,\)"):
        DOT(x, x, axis=1, out=vkt.ones(3))
    with pytest.raises(ValueError, match="out="):
        DOT(x, x, x, out=x)
    with pytest.raises(np.exceptions.AxisError):
        DOT(x, x, axis=2)
    with pytest.raises(TypeError, match="missing 'y'"):
        DOT(x, out=x)
    with pytest.raises(ValueError, match="needs an array"):
        DOT(1.0, 2.0)
    with pytest.raises(TypeError, match="reduce_type cannot be 'Pair'"):
        ReductionKernel("T x", "T y", *code, reduce_type="Pair")(x)
    with pytest.raises(ValueError, match=r"'y' .* cannot be raw"):
        ReductionKernel("T x", "raw T y", *code)


def test_bools_take_part_in_arithmetic(rng):
    x, m = rng.integers(-9, 9, 50).astype("f4"), rng.random(50) < 0.5
    masked = ReductionKernel("T x, bool a", "T y", "x * a + (x > 0)", "a + b", "y = a - !a", 0)
    assert masked(x, m).item() == ((x * m + (x > 0)).sum() or -1)
    some = ReductionKernel("T x", "int32 y", "x", "a + b", "y = 5 * a", 0, reduce_type="bool")
    assert some(np.stack([x, 0 * x]), axis=1).tolist() == [5, 0]
    preamble = """
        struct Tally { int n; bool all; };
        Tally both(Tally p, Tally q) { return Tally(p.n + q.n, p.all & q.all); }
    """
    arguments = "Tally(m, m)", "both(a, b)", "y = a.n + 100 * a.all", "Tally(0, 1)"
    tally = ReductionKernel("bool m", "int32 y", *arguments, reduce_type="Tally", preamble=preamble)
    assert tally(np.stack([m, m | True]), axis=1).tolist() == [m.sum(), 150]
