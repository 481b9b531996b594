"""Attention against its formulas. Each GPU variant takes lavapipe a second to compile."""

import numpy as np
import pytest
from helpers import FULL_SWEEP, TEXTURE, cases, confirm_absent
from imitated_gpu import imitate

import vkt
from vkt._diagnostics.selftest.attention import by_formula
from vkt._dtypes import as_dtype
from vkt._kernels.attention import choice, planner
from vkt._kernels.launch.variants import CPU, GPU, Blocks
from vkt._vulkan.cooperative import MatrixShape

attention = vkt.nn.scaled_dot_product_attention

TUNINGS = {
    "cpu": CPU,
    "gpu": GPU._replace(matrices=None),
    "matrices": GPU._replace(matrices=Blocks(2, 2, 2, 2, 2)),
    "default": None,
}
ERRORS = {"float64": 1e-13, "float32": 1e-5, "float16": 3e-3, "bfloat16": 2e-2}
wide = pytest.mark.skipif(not FULL_SWEEP, reason="it needs pipelines of its own")


def normals(*shapes, dtype="float32"):
    rng = np.random.default_rng(len(shapes))
    return [rng.normal(size=shape).astype(as_dtype(dtype)) for shape in shapes]


def summed_to(array, shape):
    array = array.sum(tuple(range(array.ndim - len(shape))))
    return array.sum(tuple(axis for axis, n in enumerate(shape) if n == 1), keepdims=True)


def assert_near(tensor, expected, dtype=None):
    assert tensor.shape == expected.shape
    error = ERRORS[(dtype or tensor.dtype).name] * max(abs(expected).max(), 1)
    np.testing.assert_allclose(tensor.numpy().astype("f8"), expected, rtol=0, atol=error)


def bias_of(mask, causal, queries, keys):
    bias = np.where(np.tri(queries, keys, dtype=bool) | (not causal), 0, -np.inf)
    if mask is None:
        return bias
    return bias + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask.astype("f8"))


def check(query, key, value, mask=None, *, causal=False, gradients=True, upload=vkt.asarray):
    """The keys that bools or `causal` hide from every query hold NaNs, and their values too."""
    has_gradient = mask is not None and mask.dtype != bool
    seen = bias_of(None if has_gradient else mask, causal, query.shape[-2], key.shape[-2]) == 0
    seen = seen.any(-2)[..., None]
    poisoned = [np.where(seen, x, np.nan).astype(x.dtype) for x in (key, value)]
    arrays = [query, *poisoned] + [mask] * has_gradient
    others = [] if mask is None or has_gradient else [upload(mask)]
    output, pullback = vkt.vjp(
        lambda *tensors: attention(*tensors, *others, is_causal=causal), *map(upload, arrays)
    )
    [cotangent] = normals(output.shape, dtype=query.dtype)
    bias = bias_of(mask, causal, query.shape[-2], key.shape[-2])
    expected = by_formula(query, key, value, cotangent, bias)
    assert output.dtype == query.dtype
    assert_near(output, expected[0])
    if gradients:
        found = pullback(vkt.asarray(cotangent))
        for gradient, wanted, array in zip(found, expected[1:], arrays, strict=False):
            assert gradient.dtype == array.dtype
            coarser = min(array.dtype, query.dtype, key=lambda dtype: dtype.itemsize)
            assert_near(gradient, summed_to(wanted, array.shape), coarser)


def grouped(queries, keys, key_size=4, value_size=4, dtype="float32", group=3):
    shapes = (2, group, queries, key_size), (2, 1, keys, key_size), (2, 1, keys, value_size)
    return normals(*shapes, dtype=dtype)


def some_mask(kind, queries, keys):
    rng = np.random.default_rng(0)
    if kind == "bools":  # whole tiles are hidden, and so is all of the second row
        mask = (rng.random((queries, keys)) < 0.6) & (np.arange(keys) // 64 % 3 != 1)
        mask[1:2] = mask[:, 5::7] = False
        return mask
    if kind == "padding":
        return np.arange(keys) >= np.array([0, keys // 2]).reshape(2, 1, 1, 1)
    if kind == "slope":  # the peak keeps moving
        return (np.arange(keys) / 8 + rng.normal(size=(queries, keys))).astype("f4")
    return None


def test_tiles_of_a_gpu(retune):
    mask, (query, key, value) = some_mask("bools", 1, 400), grouped(1, 400)
    key *= np.linspace(1, 9, 400, dtype="f4")[:, None]
    with retune(TUNINGS["gpu"]):
        check(query, key, value, mask, gradients=False)
        value[..., -1, 0], mask[0, -1] = (
            np.inf,
            True,
        )  # lines and parts past the end repeat the last
        output = attention(query, key / 9, value, mask).numpy()
    assert (output[..., 0] == np.inf).all()
    assert np.isfinite(output[..., 1:]).all()


@wide
@pytest.mark.parametrize(
    ("subgroup", "matrix", "lengths", "sizes", "mask", "causal"),
    cases(
        [32, 64],
        [None, (16, 16, 16), (16, 8, 16), (8, 16, 16)],
        [(1, 400), (9, 144), (70, 90)],
        [(16, 40), (64, 64), (136, 128)],
        [None, "bools", "slope"],
        [False, True],
        count=1,
        full_count=8,
        where=lambda subgroup, matrix, lengths, sizes, mask, causal: (
            (subgroup == 32 or matrix in (None, (16, 16, 16))) and not (causal and lengths[0] == 1)
        ),
    ),
)
def test_the_sizes_of_gpus(retune, monkeypatch, subgroup, matrix, lengths, sizes, mask, causal):
    device = retune(TUNINGS["gpu"])
    if "llvmpipe Mesa 26" not in device._runtime.physical.driver:
        pytest.skip("only this driver is known to give more shared memory than it promises")
    imitate(monkeypatch, subgroup, matrix and MatrixShape(*matrix, subgroup))
    arrays = grouped(*lengths, *sizes, "float16" if matrix else "float32")
    with device:
        check(*arrays, some_mask(mask, *lengths), causal=causal)


@wide
@pytest.mark.parametrize(
    ("tuning", "dtype", "lengths", "sizes", "mask", "causal", "group", "tag"),
    cases(
        TUNINGS,
        ERRORS,
        [(1, 640), (3, 333), (70, 144), (150, 90), (400, 5)],
        [(1, 3), (16, 40), (64, 64), (72, 24), (128, 128), (264, 136)],
        [None, "bools", "padding", "slope"],
        [False, True],
        [1, 3],
        [None, "minimum"],
        count=1,
        full_count=60,
        where=lambda tuning, dtype, *rest: tuning != "matrices" or dtype == "float16",
    ),
)
def test_any_shape(retune, tuning, dtype, lengths, sizes, mask, causal, group, tag):
    with retune(TUNINGS[tuning], tag) as device:
        if dtype == "float64" and not device.features.float64:
            confirm_absent(device, dtype)
            return
        check(*grouped(*lengths, *sizes, dtype, group), some_mask(mask, *lengths), causal=causal)


@pytest.mark.parametrize(
    ("tuning", "queries", "keys"),
    [("cpu", 2, 3), ("cpu", 37, 21), ("cpu", 70, 101), pytest.param("gpu", 70, 101, marks=wide)],
)
def test_work_that_is_cut_into_parts_and_dispatches(retune, monkeypatch, tuning, queries, keys):
    monkeypatch.setattr(planner, "MOST_LINES", 48)
    monkeypatch.setattr(planner, "MAX_PRODUCTS", {"other": 1})
    with retune(TUNINGS[tuning]), vkt.profile() as profile:
        check(*grouped(queries, keys), some_mask("bools", queries, keys), causal=True)
    assert ("attention_merge" in profile.kernels) == (keys > 48)
    assert ("attention_gradient_merge" in profile.kernels) == (max(3 * queries, keys) > 48)


def test_a_query_that_sees_no_key_gets_zeros():
    query, key, value = grouped(5, 9)
    mask = np.full((5, 9), -np.inf, "f4")  # bools are in `some_mask`
    mask[1, 3] = 0
    output = attention(query, key, value, mask).numpy()
    assert not output[:, :, [0, 2, 3, 4]].any()
    assert (output[:, :, 1] == value[:, :, 3]).all()


@wide
def test_a_huge_finite_mask_leaves_equal_weights():
    query, key, value = grouped(5, 9)
    mask = np.full((5, 9), np.finfo("f4").min)
    output, pullback = vkt.vjp(lambda x: attention(query, key, x, mask), vkt.asarray(value))
    assert_near(output, np.broadcast_to(value.mean(-2, keepdims=True), output.shape))
    assert_near(pullback(vkt.ones_like(output))[0], np.full(value.shape, 15 / 9))


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_special_score_reaches_only_its_row(special):
    mask = np.zeros((5, 9), "f4")
    mask[2, 4] = special
    is_nan = np.isnan(attention(*grouped(5, 9), mask).numpy())
    assert (is_nan == (np.arange(5) == 2)[:, None]).all()


@wide
def test_a_nan_score_reaches_the_gradient_of_every_value():
    query, key, value = grouped(5, 9)
    key[..., 4, 0] = np.nan
    output, pullback = vkt.vjp(lambda x: attention(query, key, x), vkt.asarray(value))
    assert np.isnan(pullback(vkt.ones_like(output))[0].numpy()).all()


def test_a_slice_of_a_cache_is_not_copied():
    query, key, value = grouped(1, 40)
    cache = vkt.asarray(np.stack([key, value]).swapaxes(1, 3).copy()).swapaxes(1, 3)
    heads, keys, values = vkt.asarray(query.reshape(6, 1, 4)), *cache[:, :, 0, 29:2:-1]
    with vkt.profile() as profile:
        output = attention(heads, keys, values, enable_gqa=True)
    assert list(profile.kernels) == ["attention"]
    expected = by_formula(query, key[..., 3:30, :], value[..., 3:30, :], query, 0)[0]
    assert_near(output, expected.reshape(6, 1, 4))


@wide
def test_textures_and_views():
    arrays, mask = grouped(5, 9, 6, 3), some_mask("slope", 5, 9)
    check(*arrays, mask, upload=TEXTURE.upload)
    check(*arrays, mask, upload=lambda array: vkt.asarray(array.T.copy()).T)
    assert attention(*map(TEXTURE.upload, arrays)).storage_type == TEXTURE.upload(mask).storage_type


def test_operands_that_broadcast_differently():
    check(*normals((5, 4), (3, 1, 9, 4), (2, 9, 4)), some_mask("slope", 1, 9), gradients=FULL_SWEEP)


@wide
@pytest.mark.parametrize("rows", [1, 11])
def test_a_mask_s_gradient_in_blocks(monkeypatch, rows):
    monkeypatch.setattr("vkt._nn.attention_rules._FEW_SCORES", 1)
    check(*grouped(11, 9), some_mask("slope", rows, 9), causal=True)


@pytest.mark.parametrize("shapes", [(0, 3, 4, 4), (2, 0, 4, 4), (2, 3, 4, 0)])
def test_empty_operands(shapes):
    tensors = [vkt.asarray(array) for array in grouped(*shapes)]
    output, pullback = vkt.vjp(attention, *tensors)
    assert output.shape == (2, 3, shapes[0], shapes[3])
    found = output, *pullback(output)
    assert [x.shape for x in found[1:]] == [x.shape for x in tensors]
    assert not any(x.numpy().any() for x in found)


def test_without_features_all_keys_count_alike():
    query, key, value = grouped(2, 3, 0, 4)
    expected = np.broadcast_to(value.mean(-2, keepdims=True), (2, 3, 2, 4))
    assert_near(attention(query, key, value), expected)


@wide
@pytest.mark.parametrize("tuning", ["cpu", "gpu", "matrices"])
def test_every_pass_drops_the_same_weights(retune, tuning):
    dtype = "float16" if tuning == "matrices" else "float32"
    keys = 40
    arrays = [*grouped(37, keys, 4, keys, dtype), some_mask("slope", 37, keys) / 4]

    def dropped(*tensors):
        vkt.random.seed(1)
        return attention(*tensors, dropout_p=0.25)

    with retune(TUNINGS[tuning]):
        kept = (
            dropped(*arrays[:2], np.eye(keys, dtype=dtype) + 0 * arrays[2], arrays[3]).numpy() > 0
        )
        output, pullback = vkt.vjp(dropped, *map(vkt.asarray, arrays))
        found = pullback(output)
    assert 0.7 < kept.mean() < 0.8
    assert len({head.tobytes() for head in kept.reshape(6, -1)}) == 6
    expected = by_formula(*arrays[:3], output.numpy(), arrays[3], kept / 0.75)
    assert_near(output, expected[0])
    for gradient, wanted, array in zip(found, expected[1:], arrays, strict=True):
        assert_near(gradient, summed_to(wanted, array.shape), output.dtype)


def test_a_jitted_call_drops_what_the_plain_one_does():
    tensors = [vkt.asarray(array) for array in grouped(37, 4)]

    def twice(function):
        vkt.random.seed(2)
        return [function(*tensors).tolist() for _ in range(2)]

    def dropped(*tensors):
        return attention(*tensors, dropout_p=0.5)

    plain = twice(dropped)
    assert plain[0] != plain[1]
    assert twice(vkt.jit(dropped)) == plain
    assert not attention(*tensors, dropout_p=1).numpy().any()


@pytest.mark.parametrize("memory", [16384, 32768, 49152])
def test_tiles_fit_the_shared_memory(retune, monkeypatch, memory):
    runtime = retune(TUNINGS["gpu"])._runtime
    limits = type("Limits", (), {"max_shared_memory_size": memory})
    monkeypatch.setattr(runtime, "limits", limits)
    for dtype in "float16", "float32":
        for owned in 1, 7, 30, 1000:
            for size in 8, 64, 128, 512:
                for slope in 0, size:
                    lines = choice.Lines(np.dtype(dtype), owned, size, slope, size)
                    variant = choice.choose(runtime, lines)
                    assert 16 * variant.constants["SHARED_RUNS"] + 8 * variant.rows < memory
                    assert 4 <= variant.stretch <= 32
                    assert variant.workgroup >= variant.width * lines.dtype.itemsize // 16


@pytest.mark.parametrize(
    ("shapes", "options", "message"),
    [
        ([(4,), (3, 4), (3, 4)], {}, r"query has shape \(4,\), and needs at least 2 axes"),
        ([(2, 4), (3, 4), (3, 4)], {"enable_gqa": True}, "at least 3 axes with enable_gqa"),
        ([(2, 4), (3, 5), (3, 4)], {}, "key has 5 features, and query has 4"),
        ([(2, 4), (3, 4), (6, 4)], {}, "value has length 6, and key 3"),
        ([(6, 2, 4), (2, 3, 4), (2, 3, 4)], {}, r"key's .* \(2,\) .* \(6,\); .* enable_gqa=True"),
        ([(6, 2, 4), (4, 3, 4), (2, 3, 4)], {"enable_gqa": True}, "key has 4 heads, .* query's 6"),
        ([(2, 4), (3, 4), (3, 4), (3, 2)], {}, r"attn_mask has shape \(3, 2\), .* \(2, 3\)"),
        ([(2, 4), (3, 4), (3, 4), (5, 2, 3)], {}, r"attn_mask has shape \(5, 2, 3\)"),
        ([(2, 4)] * 3, {"dropout_p": 1.5}, "dropout_p must be between 0 and 1, not 1.5"),
    ],
)
def test_bad_shapes(shapes, options, message):
    with pytest.raises(ValueError, match=message):
        attention(*(vkt.empty(shape) for shape in shapes), **options)


def test_bad_dtypes():
    x = vkt.empty((2, 2), "float32")
    with pytest.raises(TypeError, match="key is float16, and query is float32"):
        attention(x, vkt.empty((2, 2), "float16"), x)
    with pytest.raises(TypeError, match="attn_mask must hold bools or floats, not int32"):
        attention(x, x, x, vkt.empty((2, 2), "int32"))
    with pytest.raises(TypeError, match="attn_mask must be a tensor, not True"):
        attention(x, x, x, True)
    for name in "dropout_p", "scale":
        with pytest.raises(TypeError, match=f"{name} must be a number, not '1'"):
            attention(x, x, x, **{name: "1"})
