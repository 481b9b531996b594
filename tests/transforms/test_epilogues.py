"""Element-wise work inside the product before it: fewer dispatches, and the same bits."""

import numpy as np
import pytest
from helpers import FULL_SWEEP, TUNINGS, VARIANTS, assert_same

import vkt
from vkt._compiler.float_modes import FloatMode
from vkt._kernels.launch.recipe import Recipe
from vkt._kernels.matmul import planner
from vkt._vulkan.float_controls import FloatControls
from vkt._vulkan.subgroups import Subgroups

in_full_sweep = pytest.mark.skipif(not FULL_SWEEP, reason="each takes a new shader")


def dispatches(function, *hosts, device=None, **placement):
    """How many a replay takes. Results and arguments must end as they do without jit."""
    jitted, device = vkt.jit(function), device or vkt.device()
    for _ in range(2):
        ours, theirs = ([vkt.asarray(a, device=device, **placement) for a in hosts] for _ in "ab")
        before = device.stats().dispatches
        got = jitted(*ours)
        count = device.stats().dispatches - before
        wanted = function(*theirs)
        results = zip(*((r if type(r) is tuple else (r,)) for r in (got, wanted)), strict=True)
        for a, b in [*results, *zip(ours, theirs, strict=True)]:
            if b is not None:
                assert_same(a, b.numpy(), any_nan=True)
    return count


def layer(rows=6, inner=20, columns=24, dtype="f4"):
    """Return an input, a weight, a bias and a residual."""
    rng = np.random.default_rng(rows + inner)
    shapes = (rows, inner), (inner, columns), (columns,), (rows, columns)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


def block(x, w, b, r):
    return vkt.maximum(x @ w + b, 0) + r


def in_place(x, w, b, r):
    y = x @ w
    y += b
    r -= y
    return y


def saved(x, w, b, r):
    product = x @ w
    return product, product + b > r


def into_a_view(x, w, b, r):
    r[::-1] = x @ w + vkt.arange(24)
    return r


def late_operand(x, w, b, r):
    product = x @ w
    return product * (x @ w[::-1])


def written_between(x, w, b, r):
    product = x @ w
    x[...] = r[:, :20] @ w[:, 4:]
    return vkt.maximum(product + b, 0) + r


def into_a_factor(x, w, b, r):
    x += x @ w[:, :20]
    return x


def over_its_own_operand(x, w, b, r):
    r[...] = x @ w + r[::-1]


def read_between(x, w, b, r):
    y = x @ w
    sums = y.cumsum(0)
    y += r
    return sums, y


def changed_between(x, w, b, r):
    product = x @ w
    product[0] = b
    return vkt.sort(product), product + r


CASES = {
    block: 1,
    saved: 1,
    written_between: 2,
    into_a_factor: 2,
    in_place: 1,
    into_a_view: 1,
    late_operand: 2,
    changed_between: None,
    over_its_own_operand: 2,
    read_between: None,
}


@pytest.mark.parametrize(
    "function", [*CASES][: None if FULL_SWEEP else 4], ids=lambda function: function.__name__
)
def test_an_epilogue_is_fused_where_that_is_safe(function):
    count = dispatches(function, *layer())
    assert CASES[function] in (count, None)


@in_full_sweep
@pytest.mark.parametrize(
    ("function", "count"),
    [
        (lambda x, w, b, r: (x @ w).T.reshape(6, 4, 6) * 0.5, 1),
        (lambda x, w, b, r: (x @ w)[1:] + b, 2),
        (lambda x, w, b, r: (lambda y: y + y[::-1])(x @ w), 2),
    ],
)
def test_it_must_read_each_element_once(function, count):
    assert dispatches(function, *layer()) <= count


@pytest.mark.parametrize(
    ("rows", "columns", "dtype"),
    [(4, 40, "f4"), *[(70, 72, "f4"), (20, 71, "f4"), (70, 72, "f2"), (20, 70, "i8")] * FULL_SWEEP],
)
def test_the_tiles_of_a_gpu_store_through_it(retune, rows, columns, dtype):
    device = retune(TUNINGS["gpu"])
    assert dispatches(block, *layer(rows, 20, columns, dtype), device=device) == 1


@pytest.mark.parametrize(("subgroup", "is_fused"), [(32, True), (64, False)], ids=["RDNA", "GCN"])
def test_it_never_joins_a_product_that_flushes_subnormals(monkeypatch, retune, subgroup, is_fused):
    device, recipes = retune(TUNINGS["gpu"]), []
    physical, controls = device._runtime.physical, FloatControls((32,), (32,), (), True)
    arguments = [vkt.empty(each.shape, each.dtype, device=device) for each in layer(4, 20, 40)]
    monkeypatch.setattr(physical, "float_controls", controls)
    monkeypatch.setattr(physical, "subgroups", Subgroups(64, subgroup, 64))

    def build(recipe):  # the driver never sees modes that it may lack
        recipes.append(recipe)
        raise InterruptedError

    monkeypatch.setattr(Recipe, "build", build)
    for function in block, vkt.jit(block):
        with pytest.raises(InterruptedError):
            function(*arguments)
    eager, jitted = recipes
    assert jitted.modes == eager.modes
    assert ("+" in jitted.name) == ((FloatMode.DenormPreserve, 32) in jitted.modes) == is_fused


def test_only_the_last_slab_has_it(monkeypatch, retune):
    monkeypatch.setattr(planner, "ENOUGH_SUMS", 1)
    assert dispatches(block, *layer(inner=2100), device=retune()) == 3


@in_full_sweep
def test_a_second_pass_has_it():
    assert dispatches(block, *layer(inner=6144)) == 2


@in_full_sweep
def test_a_product_with_a_vector_has_it():
    def gated(x, w, b, r):
        return vkt.maximum(x[0] @ w, b) + r[0]

    assert dispatches(gated, *layer(1, 40, 7168)) == 1


@in_full_sweep
def test_it_reads_textures():
    def residual(x, w, b, r):
        return (x @ w + r).to(storage_type="buffer")

    dispatches(residual, *layer(), storage_type="texture_2d")


@pytest.mark.parametrize(
    ("dtype", "in_place"), [("f4", True), *[("f2", True), ("f4", False)] * FULL_SWEEP]
)
def test_a_convolution_stores_whole_texels_through_it(rng, dtype, in_place):
    """Six channels leave padding in every other texel. A buffer beside it gives a buffer."""
    x, w, b = (rng.normal(size=n).astype(dtype) for n in ((2, 6, 3, 5), (6, 1, 1, 1), (6, 1, 1)))
    w, b = vkt.asarray(w), vkt.asarray(b)

    def residual(x):
        y = vkt.nn.conv2d(x, w, groups=6)
        if in_place:
            y += b
            y *= x
            return y
        return vkt.maximum(y + b, 0) + x

    assert dispatches(residual, x, storage_type="texture_3d", memory_layout="channels_packed") == 1


@in_full_sweep
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("dtype", "transposed"), [("f4", False), ("f2", False), ("f2", True)])
def test_a_product_with_a_vector_updates_each_element_once(retune, variant, dtype, transposed):
    def update(x, w, r):
        r += x[0] @ (w.T if transposed else w)

    x, w, r, _ = (each.round() for each in layer(1, 70, 4099, dtype))
    dispatches(update, x, w.T.copy() if transposed else w, r, device=retune(VARIANTS[variant]))


@in_full_sweep
def test_both_may_have_fused_code():
    def twice(x, w, b, r):
        y = vkt.stack([x[0], x[0] * 2]).sum(0) @ (w * 2 + 1)
        return y * b + vkt.stack([r[0], r[0] * 3]).sum(0) + vkt.random.default_rng(0).random(7168)

    dispatches(twice, *(each.round() for each in layer(1, 40, 7168)))


@in_full_sweep
@pytest.mark.parametrize("variant", TUNINGS)
@pytest.mark.parametrize("dtype", ["f4", "c8"])
@pytest.mark.parametrize("rows", [1, 20])
def test_names_in_the_library_are_not_the_kernels(retune, variant, dtype, rows):
    device = retune(TUNINGS[variant])
    for function in vkt.sin, vkt.arccosh, vkt.exp, lambda y: y**y / (y + 1):
        hosts = layer(rows, 20, 72, dtype)[:2]
        assert dispatches(lambda x, w, f=function: f(x @ w), *hosts, device=device) == 1
