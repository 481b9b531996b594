"""Reductions against NumPy, in both styles of the kernel, on whichever driver runs."""

import math
import warnings

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    TUNINGS,
    assert_same,
    cases,
    confirm_absent,
    counting,
    device_with,
    random_array,
)
from numpy.exceptions import AxisError
from random_views import pick, random_recipe

import vkt
from vkt._kernels.launch import splitting, tuning
from vkt._kernels.reduction import planner as reduction
from vkt._kernels.reduction import reducers, tiling
from vkt._storage.operand import scratch
from vkt._tensor.tensor import wrap

FUNCTIONS = [
    vkt.sum,
    vkt.prod,
    vkt.min,
    vkt.max,
    vkt.mean,
    vkt.var,
    vkt.std,
    vkt.all,
    vkt.any,
    vkt.argmin,
    vkt.argmax,
    vkt.count_nonzero,
]
ROUNDED = [vkt.sum, vkt.prod, vkt.mean, vkt.var, vkt.std]
PLACES = [vkt.argmin, vkt.argmax]
EXTREMES = [vkt.min, vkt.max, *PLACES]
STYLES = {name: each.reduction for name, each in TUNINGS.items()}


@pytest.fixture
def styled(monkeypatch, retune):
    """Gives a device that uses one style. With `eager`, small work takes the paths of large."""

    def choose(name, tag=None, *, eager=False):
        chosen = tuning.with_choices(device_with(tag)._runtime, {})._replace(reduction=STYLES[name])
        if eager:
            monkeypatch.setattr(tiling, "_LONG_AXIS", 64)
            style = STYLES[name]._replace(shortest_run=2)
            chosen = chosen._replace(simple_below=0, reduction=style)
        return retune(chosen, tag)

    return choose


def values_for(function, rng, shape, dtype):
    """Any bits where the result is exact; else moderate numbers."""
    dtype = np.dtype(dtype)
    if function in ROUNDED and dtype in FLOATS + COMPLEXES:
        real, imaginary = 1 + 0.05 * rng.standard_normal((2, *shape))
        return np.asarray(real + 0.1j * imaginary if dtype.kind == "c" else real).astype(dtype)
    if dtype.kind == "c":  # their comparisons may flush subnormals
        parts = rng.choice([-np.inf, -1, 0, 0, 2, np.inf, np.nan], (*shape, 2))
        return parts.astype(f"f{dtype.itemsize // 2}").view(dtype)[..., 0]
    host = random_array(rng, shape, dtype)
    if function in (vkt.all, vkt.any, vkt.count_nonzero):
        host[rng.random(shape) < (0.1 if function is vkt.all else 0.9)] = 0
    return host | dtype.type(1) if function is vkt.prod and dtype in INTEGERS else host


def check(function, tensor, host, axis=None, **keywords):
    __tracebackhide__ = True
    name, inexact = function.__name__, host.dtype in FLOATS + COMPLEXES
    note = f"{name} over {axis} of {tensor._operand.geometry}"
    result = function(tensor, axis, **keywords)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        wide = host.astype("c16" if host.dtype.kind == "c" else "f8")
        rounded = function in ROUNDED and (inexact or function not in (vkt.sum, vkt.prod))
        expected = np.asarray(
            getattr(np, name)(wide if inexact or rounded else host, axis, **keywords)
        )
        if function in (vkt.min, vkt.max) and inexact:
            assert (result.shape, result.dtype) == (expected.shape, host.dtype), note
            # Which NaN, and which zero, is unspecified.
            got = result.numpy().astype(wide.dtype)
            assert ((got == expected) | np.isnan(got) & np.isnan(expected)).all(), note
        elif rounded:
            dtype = host.dtype if inexact else np.dtype("f4")
            if function in (vkt.var, vkt.std) and dtype.kind == "c":
                dtype = host.real.dtype
            assert (result.shape, result.dtype) == (expected.shape, dtype), note
            steps = 4 + host.size // max(result.size, 1) * (name == "prod" and dtype.itemsize > 2)
            tolerance = 2 * steps * float(ml_dtypes.finfo(dtype).eps)
            got = result.numpy().astype(expected.dtype)
            np.testing.assert_allclose(got, expected, tolerance, 0, err_msg=note)
        else:
            assert_same(
                result,
                expected.astype("i8")
                if expected.dtype.kind == "i" and function not in EXTREMES
                else expected,
                note,
            )


def random_axes(rng, rank):
    return tuple(int(axis) for axis in rng.permutation(rank)[: rng.integers(1, rank + 1)])


@pytest.mark.parametrize(
    ("function", "dtype", "tag"), cases(FUNCTIONS, DTYPES, TARGET_TAGS, count=16, full_count=100)
)
def test_every_function_and_dtype(rng, function, dtype, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    host = values_for(function, rng, (5, 4, 3), dtype)
    tensor = vkt.asarray(host, device=device)
    for axis in None, 0, -1, 1 if function in PLACES else (0, 2):
        check(function, tensor, host, axis, keepdims=axis == 0)


@pytest.mark.parametrize(
    ("function", "dtype", "style"), cases(FUNCTIONS, DTYPES, STYLES, count=15, full_count=30)
)
def test_totals_pass_through_memory_and_teams(rng, styled, function, dtype, style):
    device = styled(style, eager=True)
    if confirm_absent(device, dtype):
        return
    host = values_for(function, rng, (160, 16), dtype)
    check(function, vkt.asarray(host, device=device), host, pick(rng, [None, 0]))


@pytest.mark.parametrize(
    ("placement", "style", "tag", "dtype"),
    cases(PLACEMENTS, STYLES, [None, "minimum"], ["u1", "i4"], count=9, full_count=14),
)
def test_random_views(rng, styled, placement, style, tag, dtype):
    device = styled(style, tag, eager=True)
    for _ in range(2):
        shape = tuple(pick(rng, [1, 3, 4, 8, 13]) for _ in range(rng.integers(1, 4)))
        base, key, axes = random_recipe(rng, shape)
        host = random_array(rng, base, dtype)
        tensor = placement.upload(host, device)
        check(vkt.sum, tensor, host, random_axes(rng, host.ndim))
        tensor, host = tensor[key].transpose(axes), host[key].transpose(axes)
        check(vkt.sum, tensor, host, random_axes(rng, host.ndim))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("shape", "key", "axis"),
    [
        ((70_001,), np.s_[1:], 0),
        ((3, 20_000), np.s_[:, ::-1], 1),
        ((20_000, 3), ..., 1),
        ((20_000, 3), ..., 0),
        ((300, 1028), np.s_[:, 1:], 0),
        ((6, 50, 40), ..., (0, 2)),
    ],
    ids=["ends", "long-rows", "short-rows", "long-columns", "many-columns", "two-axes"],
)
def test_shapes(rng, styled, style, shape, key, axis):
    host = random_array(rng, shape, "i4")
    check(vkt.sum, vkt.asarray(host, device=styled(style))[key], host[key], axis)


@pytest.mark.parametrize("style", STYLES)
def test_ties_go_to_the_first_index_whatever_the_memory_order(rng, styled, style):
    host = rng.integers(0, 3, (40, 48)).astype("f4")
    tensor = vkt.asarray(host, device=styled(style, eager=True))
    check(vkt.argmax, tensor[::-1].T, host[::-1].T)
    check(vkt.argmax, tensor[:, ::-1], host[:, ::-1], 1)
    row = vkt.broadcast_to(tensor[3], (9, 48))
    check(vkt.argmax, row, np.broadcast_to(host[3], (9, 48)), 0)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_work_cut_into_pieces(rng, monkeypatch, styled, placement):
    device, host = styled("cpu"), random_array(rng, (5, 16, 24), "i4")
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 200)
    monkeypatch.setattr(splitting, "MAX_REACH", 4000)
    tensor = placement.upload(host, device)
    for function, axis in (vkt.sum, None), (vkt.sum, 1), (vkt.sum, (0, 2)), (vkt.argmin, None):
        before = device.stats().dispatches
        check(function, tensor[::-1], host[::-1], axis)
        assert device.stats().dispatches - before > 4


def test_rows_too_far_apart_for_one_dispatch(rng, monkeypatch, styled):
    """Each row leaves totals of its own, and together those are too far apart as well."""
    device, host = styled("cpu"), random_array(rng, (3, 3, 128), "i4")
    monkeypatch.setattr(splitting, "MAX_REACH", 1024)
    tensor = vkt.asarray(host, device=device)
    for function in vkt.sum, vkt.argmin:
        check(function, tensor, host, 0)


@pytest.mark.parametrize("shape", [(2048, 512), (1031, 1022)])
def test_columns_of_a_table_too_large_for_the_cache(rng, shape):
    host = rng.integers(-9, 10, shape).astype("f4")
    for function in vkt.sum, vkt.argmax:
        check(function, vkt.asarray(host), host, 0)


def test_subgroups_and_shared_memory_give_the_same_bits(rng, styled):
    host = rng.standard_normal((7, 400)).astype("f4")
    devices = [styled("gpu", tag) for tag in ("apple-m1", "raspberry-pi-5")]
    assert devices[0].features.subgroup_shuffle == device_with().features.subgroup_shuffle
    assert not devices[1].features.subgroup_shuffle
    first, second = (vkt.asarray(host, device=device).sum(1).numpy() for device in devices)
    assert_same(first, second)


def test_several_inputs_broadcast_together(rng):
    a, b = rng.integers(-9, 9, (6, 1, 64), "i4"), rng.integers(-9, 9, (64, 12), "i4")
    x, y = vkt.asarray(a)._operand, TEXTURE.upload(b).T._operand
    out = scratch(x, (6, 12), vkt.int32)
    reduction.reduce(reducers.summing("return int(x0 * x1);", vkt.int32), (2,), out, x, y)
    assert_same(wrap(out), a[:, 0] @ b)


def test_no_copy_is_made_and_a_new_shape_compiles_nothing():
    device = device_with()
    first, second = (vkt.zeros(shape, device=device).T for shape in ((300, 512), (700, 256)))
    first.sum()
    before = device.stats()
    second.sum()
    after = device.stats()
    assert (after.shaders_compiled, after.copies) == (before.shaders_compiled, before.copies)
    assert after.dispatches - before.dispatches <= 2


def test_methods(rng):
    host = rng.integers(0, 3, (4, 5)).astype("f4")
    tensor = vkt.asarray(host)
    for function in FUNCTIONS[:-1]:  # count_nonzero is no method in NumPy either
        method = getattr(tensor, function.__name__)
        assert_same(method(1, keepdims=True), function(tensor, axis=1, keepdims=True).numpy())
    assert_same(tensor.var(ddof=1), vkt.var(tensor, correction=1).numpy())
    assert_same(tensor.cumsum(), host.cumsum())
    assert_same(tensor.cumprod(0), host.cumprod(0))


# Values


@pytest.mark.parametrize("style", STYLES)
def test_sums_are_accurate_and_repeatable(rng, styled, style):
    host = np.stack([np.full(2**19, 0.1), rng.random(2**19)], axis=1).astype("f4")
    tensor, exact = vkt.asarray(host, device=styled(style)), host.sum(0, dtype="f8")
    result = tensor.sum(0).numpy()
    assert (abs(result - exact) <= np.spacing(result)).all()
    assert_same(tensor.sum(0), result)


@pytest.mark.slow
def test_a_sum_of_100m_elements(rng):
    row = rng.random(10_000, "f4")
    result = vkt.broadcast_to(vkt.asarray(row), (10_000, 10_000)).sum()
    assert abs(float(result) - 10_000 * row.sum(dtype="f8")) <= np.spacing(result.numpy())


@pytest.mark.slow
def test_counting_more_elements_than_one_dispatch_takes():
    x = vkt.full(65536 * 1024 + 3, 1, dtype=vkt.uint8)
    assert (int(x[-1]), int(vkt.count_nonzero(x))) == (1, 67108867)


@pytest.mark.parametrize("function", [vkt.sum, vkt.mean, vkt.prod, vkt.var, *EXTREMES])
def test_infinities_zeros_and_nan(function):
    inf, nan = np.inf, np.nan
    rows = [[1, inf, 2], [-inf, 1, inf], [1, nan, nan], [-inf] * 3, [0, -0.0, 0], [-0.0, 0, inf]]
    host = np.array(rows, "f4")
    check(function, vkt.asarray(host), host, 1)


@pytest.mark.parametrize("function", EXTREMES)
def test_subnormals_keep_their_order(function):
    host = np.array([1e-45, 3e-45, -2e-45, -4e-45, 0], "f4")
    assert_same(function(vkt.asarray(host)), getattr(np, function.__name__)(host))


def test_narrow_types_accumulate_wide():
    assert float(vkt.ones(3000, dtype=vkt.float16).sum()) == 3000
    assert float(vkt.ones(3072, dtype=BFLOAT16).sum()) == 3072
    assert float(vkt.full(100, 60000, dtype=vkt.float16).mean()) == 60000


def test_integer_means_and_variances_lose_nothing_before_rounding():
    host = np.array([[2**63 - 1] * 2, [-(2**63)] * 2, [2**60 + 1, -(2**60)], [2**60, 2**60 + 2]])
    assert_same(vkt.asarray(host).mean(1), np.array([2**63, -(2**63), 0.5, 2**60], "f4"))
    assert_same(vkt.asarray(host).var(1), np.array([0, 0, 2.0**120, 1], "f4"))


def test_the_variance_of_huge_integers_does_not_overflow(rng):
    host = random_array(rng, 500, "i8")
    check(vkt.var, vkt.asarray(host), host)


def test_a_variance_does_not_cancel(rng):
    host = (1e6 + rng.standard_normal(3000)).astype("f4")
    check(vkt.var, vkt.asarray(host), host, ddof=1)
    assert float(vkt.full(3000, 0.1).var()) == 0


def test_a_product_is_not_spoilt_by_parts_that_overflow(styled):
    device = styled("gpu")
    assert float(vkt.asarray(counting((500,)), device=device).prod()) == 0
    assert float(vkt.asarray([2.0**100] * 9 + [2.0**-100] * 9, device=device).prod()) == 1
    assert float(vkt.asarray([-1e30] * 9, device=device).prod()) == -math.inf


@pytest.mark.parametrize(
    ("name", "source", "dtype"),
    [("sum", "i4", "i1"), ("sum", "f4", "i4"), ("sum", "u1", "c8"), ("prod", "i1", "?")],
)
def test_elements_are_converted_to_the_dtype_first(name, source, dtype):
    host = np.array([100.9, 0.9, 99.9, 120.0]).astype(source)
    expected = getattr(np, name)(host, dtype=dtype)
    assert_same(getattr(vkt, name)(vkt.asarray(host), dtype=dtype), expected)


# Odd shapes and bad input


@pytest.mark.parametrize("function", FUNCTIONS)
def test_nothing_and_one_element(function):
    host = np.zeros((0, 3), "f4")
    tensor = vkt.asarray(host)
    check(function, tensor, host, 1)
    check(function, vkt.asarray(2.5), np.array(2.5, "f4"))
    for axis in None, 0:
        if function in EXTREMES:
            with pytest.raises(ValueError, match=r"shape \(0, 3\)"):
                function(tensor, axis)
        else:
            check(function, tensor, host, axis)


def test_no_axes_and_many():
    host = counting((2,) * 9 + (1,) * 23)
    tensor = vkt.asarray(host)
    check(vkt.sum, tensor, host, ())
    check(vkt.sum, tensor.T, host.T, tuple(range(0, 32, 2)), keepdims=True)


def test_a_correction_that_leaves_no_freedom_gives_nan():
    x = vkt.asarray([1.0, 2.0])
    assert [math.isnan(vkt.var(x, correction=n)) for n in (1.5, 2, 3)] == [False, True, True]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: x.sum(2), AxisError),
        (lambda x: x.argmax(-3), AxisError),
        (lambda x: x.mean((0, -2)), ValueError),
        (lambda x: x.max(1.0), TypeError),
        (lambda x: x.any(True), TypeError),
        (lambda x: x.argmin((0, 1)), TypeError),
        (lambda x: x.sum(dtype="U3"), TypeError),
        (lambda x: x.var(correction=1, ddof=1), ValueError),
        (lambda x: x.std(correction="1"), TypeError),
        (lambda x: vkt.broadcast_to(x, (2**50, 2, 3)).sum(), vkt.LimitError),
        (lambda x: x.to("minimum").sum(dtype=vkt.float64), vkt.UnsupportedError),
    ],
)
def test_bad_input(call, error):
    with pytest.raises(error):
        call(vkt.ones((2, 3)))


@pytest.mark.parametrize(("placement", "tag"), cases(PLACEMENTS, [None, "minimum"], count=9))
def test_faults_of_other_libraries(styled, placement, tag):
    device = styled("gpu", tag)
    x = placement.upload(np.full((3, 3, 3), 2, "f4"), device)
    assert float((x / x).sum()) == 27  # padding lanes are NaN
    x = placement.upload(counting((2,) * 6), device)
    assert x.T.sum(axis=(0, 2, 3, 4, 5)).tolist() == [976, 1040]
    x = placement.upload(counting((3, 7)), device)  # it underfills a workgroup
    assert x.sum(axis=1).tolist() == [21, 70, 119]


@pytest.mark.parametrize(
    ("shape", "key", "axis", "dtype"),
    [
        ((40, 128), np.s_[:], 1, "f4"),
        ((40, 128), np.s_[:], 0, "f4"),
        ((1030, 255), np.s_[:], 0, "f4"),  # its rows are aligned only to 4 bytes
        ((1030, 270), np.s_[:, 1:], 0, "f2"),
        ((3, 2052), np.s_[:, 1:-2], 1, "f2"),
        ((2**19,), np.s_[:], 0, "f4"),  # it ends where its block of memory does
        ((600, 64), np.s_[::-1], 0, "u1"),
        ((5, 8, 256), np.s_[:, ::2], (0, 2), "i8"),
    ],
)
def test_invocations_in_lockstep_load_lines(rng, tuned, monkeypatch, shape, key, axis, dtype):
    ways, choose = [], tiling._in_lockstep
    monkeypatch.setattr(
        tiling, "_in_lockstep", lambda *given: ways.append(choose(*given)) or ways[-1]
    )
    host = rng.integers(0, 2, shape).astype(dtype)
    x = vkt.asarray(host, device=tuned("lines"))[key]
    assert_same(x.sum(axis), host[key].sum(axis))
    if isinstance(axis, int):
        assert_same(x.argmax(axis), host[key].argmax(axis))
    if len(shape) == 2:
        other = np.ones(host[key].shape[axis], dtype)
        product = (lambda a: a @ other) if axis else (lambda a: other @ a)
        assert_same(product(x), product(host[key]))
    assert any(piece.lockstep for piece in ways)
