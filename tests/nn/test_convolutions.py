"""Convolutions against NumPy, tap by tap. Small integers make every sum exact in any order."""

import random
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    FLOATS,
    FULL_SWEEP,
    PLACEMENTS,
    TEXTURE,
    TUNINGS,
    Placement,
    cases,
    confirm_absent,
    device_with,
)

import vkt
from vkt import nn
from vkt._kernels.convolution import choice, planner
from vkt._kernels.launch import tuning
from vkt._kernels.launch.variants import GPU, Blocks
from vkt._kernels.matmul import planner as products

NHWC = Placement("buffer", "channels_packed")
full_sweep = pytest.mark.skipif(not FULL_SWEEP, reason="only with VKT_TEST_SWEEP=full")


class Layer(NamedTuple):
    x: tuple[int, ...]
    w: tuple[int, ...]
    stride: tuple[int, ...] = (1, 1)
    padding: tuple[int, ...] = (1, 1)
    dilation: tuple[int, ...] = (1, 1)

    @property
    def groups(self):
        return self.x[1] // self.w[1]

    @property
    def y(self):
        each = zip(self.x[2:], self.w[2:], *self[2:], strict=True)
        sizes = ((n + 2 * pad - (k - 1) * d - 1) // s + 1 for n, k, s, pad, d in each)
        return self.x[0], self.w[0], *sizes

    def __call__(self, x, w, bias=None):
        return getattr(nn, f"conv{len(self.stride)}d")(x, w, bias, *self[2:], self.groups)

    def expected(self, x, w, dy):
        """Return y without its bias, dx and dw."""
        x, w, dy = (a.astype("f8") for a in (x, w, dy))
        padded = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in self.padding)])
        xs, dys = (a.reshape(len(a), self.groups, -1, *a.shape[2:]) for a in (padded, dy))
        ws = w.reshape(self.groups, -1, *w.shape[1:])
        y, dx, dw = map(np.zeros_like, (dys, xs, ws))
        for tap in np.ndindex(w.shape[2:]):
            each = zip(tap, self.y[2:], self.stride, self.dilation, strict=True)
            seen, tap = (..., *(slice(t * d, t * d + n * s, s) for t, n, s, d in each)), (..., *tap)
            y += np.einsum("ngc...,goc->ngo...", xs[seen], ws[tap])
            dx[seen] += np.einsum("ngo...,goc->ngc...", dys, ws[tap])
            flat = (a.reshape(*a.shape[:3], -1) for a in (dys, xs[seen]))
            dw[tap] = np.einsum("ngop,ngcp->goc", *flat)
        inside = (slice(pad, pad + n) for pad, n in zip(self.padding, x.shape[2:], strict=True))
        return y.reshape(self.y), dx.reshape(padded.shape)[(..., *inside)], dw.reshape(w.shape)


SMALL = Layer((2, 4, 5, 6), (8, 4, 3, 3))


def integers(rng, *shapes, dtype="f4"):
    return [rng.integers(-2, 3, shape).astype(dtype) for shape in shapes]


def same(result, expected):
    assert result.shape == expected.shape
    np.testing.assert_array_equal(
        *(a.astype(result.dtype).astype("f8") for a in (result.numpy(), expected))
    )


def check(rng, layer, dtype="f4", upload=BUFFER.upload, *, gradients=True):
    """Return the names of the kernels that ran, and the result."""
    x, w, bias, dy = integers(rng, layer.x, layer.w, layer.w[:1], layer.y, dtype=dtype)
    y, dx, dw = layer.expected(x, w, dy)
    tensors, cotangent = (upload(x), upload(w), vkt.asarray(bias)), upload(dy)
    with vkt.profile() as profile:
        result, pullback = vkt.vjp(lambda x, w: layer(x, w, tensors[2]), *tensors[:2])
        found = pullback(cotangent) if gradients else ()
    assert result.dtype == dtype
    same(result, y + bias.astype("f8").reshape(-1, *[1] * (y.ndim - 2)))
    for gradient, expected in zip(found, (dx, dw), strict=False):
        same(gradient, expected)
    return str(profile), result


def random_layer(seed):
    draw = random.Random(seed)
    axes, groups = draw.choice([1, 2, 2, 2, 3]), draw.choice([1, 1, 1, 2, 4, 5])
    inputs, outputs = draw.choice([1, 1, 3, 4, 8, 16, 20]), draw.choice([1, 1, 3, 4, 16, 35])
    taps, stride, padding, dilation = (
        tuple(draw.choices(values, k=axes))
        for values in ([1, 2, 3, 3], [1, 1, 2, 3, 4], [0, 1, 2], [1, 1, 2])
    )
    sizes = ((k - 1) * d + draw.randint(1, 12 // axes) for k, d in zip(taps, dilation, strict=True))
    x = draw.choice([1, 2, 8]), groups * inputs, *sizes
    return Layer(x, (groups * outputs, inputs, *taps), stride, padding, dilation)


def reversed_view(array):
    """Every axis runs backwards, from an offset that aligns nothing."""
    whole = vkt.asarray(np.pad(np.flip(array), 1))
    return whole[(slice(-2, 0, -1),) * array.ndim]


# The other tests have dense tensors.
_PLACEMENTS = [*PLACEMENTS * FULL_SWEEP, reversed_view]


@pytest.mark.parametrize("seed", range(300) if FULL_SWEEP else [1])
def test_random_layers(rng, retune, seed):
    draw = random.Random(-seed)
    placement, dtype = _PLACEMENTS[seed % len(_PLACEMENTS)], draw.choice(FLOATS)
    if placement in PLACEMENTS and not placement.holds(dtype):
        dtype = BFLOAT16
    with retune(GPU if draw.random() < 0.5 else None) as device:
        if not confirm_absent(device, dtype):
            check(rng, random_layer(seed), dtype, getattr(placement, "upload", placement))


def test_depthwise_with_a_stride_and_another_dilation():
    x, w = (
        np.arange(50, dtype="f4").reshape(1, 2, 5, 5),
        np.arange(8, dtype="f4").reshape(2, 1, 2, 2),
    )
    y = nn.conv2d(x, w, stride=2, dilation=(1, 3), groups=2)
    assert y.numpy().ravel().tolist() == [37, 97, 651, 871]


@pytest.mark.parametrize(
    ("channels", "outputs", "groups"), [(3, 6, 1), (6, 6, 6), (8, 8, 2)][: 3 if FULL_SWEEP else 2]
)
def test_textures_are_read_and_written_in_place(rng, channels, outputs, groups):
    layer = Layer((2, channels, 5, 7), (outputs, channels // groups, 3, 3), (2, 1))
    x, w, dy = integers(rng, layer.x, layer.w, layer.y)
    texture, weight = TEXTURE.upload(x), vkt.asarray(w)
    before = vkt.device().stats()
    y = layer(texture, weight)
    after = vkt.device().stats()
    assert (after.dispatches - before.dispatches, after.copies - before.copies) == (1, 0)
    assert (y.storage_type, y.memory_layout) == (texture.storage_type, texture.memory_layout)
    same(y, layer.expected(x, w, dy)[0])


@pytest.mark.parametrize(
    ("name", "placement", "layer"),
    [
        pytest.param("cpu", NHWC, Layer((1, 16, 5, 6), (20, 16, 3, 3)), id="deep"),
        pytest.param("gpu", BUFFER, Layer((2, 12, 6, 6), (20, 12, 1, 1), padding=(0, 0)), id="1x1"),
        *(
            pytest.param(name, placement, Layer((8, 48, 12, 20), (160, 48, k, k)), marks=full_sweep)
            for name in TUNINGS
            for placement in (BUFFER, NHWC, TEXTURE)
            for k in (1, 3)
        ),
    ],
)
def test_large_blocks_and_wide_loads(rng, retune, monkeypatch, name, placement, layer):
    monkeypatch.setattr(choice, "_LIGHT_PRODUCTS", 0)
    monkeypatch.setattr(choice, "ENOUGH_TILES", 0)
    with retune(TUNINGS[name]):
        kernels, y = check(rng, layer, upload=placement.upload, gradients=FULL_SWEEP)
    if not placement.is_texture:
        assert ("convolution_tiles" in kernels) == (name == "gpu")
    assert y.memory_layout == vkt.MemoryLayout(placement.layout)


@pytest.mark.parametrize("placement", [BUFFER, NHWC][: 1 + FULL_SWEEP], ids=str)
def test_cooperative_matrices(rng, retune, placement):
    with retune(GPU._replace(matrices=Blocks(2, 2, 1, 1, 2))) as device:
        has_them = bool(tuning.tuning_for(device._runtime).matrices)
        layer = Layer((2, 24, 5, 7), (24, 24, 3, 3))
        kernels, _ = check(rng, layer, "f2", placement.upload, gradients=FULL_SWEEP)
    assert ("convolution_cooperative" in kernels) == has_them


@pytest.mark.parametrize(
    ("name", "tag"), cases(TUNINGS, [None, "minimum"])[: 4 if FULL_SWEEP else 1]
)
def test_long_sums_and_far_positions_are_cut(rng, retune, monkeypatch, name, tag):
    monkeypatch.setattr(planner, "LONGEST_SLAB", 16)
    monkeypatch.setattr(products, "MAX_PRODUCTS", 2**10)
    monkeypatch.setattr(planner, "_reaches", lambda forms: [64] * len(forms))
    with retune(TUNINGS[name], tag) as device:
        before = device.stats().dispatches
        kernels, _ = check(rng, SMALL, gradients=FULL_SWEEP)
        assert device.stats().dispatches - before > 6
    assert "convolution_partials" in kernels


def test_elements_that_no_tap_reaches_get_the_bias_once(retune, monkeypatch):
    monkeypatch.setattr(planner, "LONGEST_SLAB", 4)
    x, w, bias = np.ones((8, 2), "f4"), np.ones((8, 1, 1), "f4"), np.float32([100])
    with retune():
        assert nn.conv_transpose1d(x, w, bias, stride=2).tolist() == [[108, 100, 108]]
        assert nn.conv_transpose1d(x[:, :1], w, bias, stride=10**12).tolist() == [[108]]


def test_a_sum_longer_than_any_loop_may_be():
    x, w = (vkt.broadcast_to(vkt.ones(1), shape) for shape in ((1, 2**19, 1), (2, 2**19, 1)))
    assert nn.conv1d(x, w).flatten().tolist() == [2**19] * 2


def test_half_weights_are_read_as_they_are_and_sums_are_wide():
    x, w = vkt.asarray(np.float32([[2049, 1, 1]])), vkt.asarray(np.ones((1, 1, 3), "f2"))
    before = vkt.device().stats().dispatches
    y = nn.conv1d(x, w)
    assert vkt.device().stats().dispatches - before == 1
    assert (y.dtype, y.item()) == (vkt.float32, 2051)


def test_padding_hides_special_values_from_other_windows(rng):
    x, w, dy = integers(rng, SMALL.x, SMALL.w, SMALL.y)
    x[0, 0, 0, 0], x[1, 3, 4, 5] = np.nan, np.inf
    with np.errstate(invalid="ignore"):
        same(SMALL(vkt.asarray(x), vkt.asarray(w)), SMALL.expected(x, w, dy)[0])


def test_a_new_shape_runs_no_compiler(rng):
    SMALL(*map(vkt.asarray, integers(rng, SMALL.x, SMALL.w)))
    before = device_with()._runtime.shaders_compiled
    SMALL(*map(vkt.asarray, integers(rng, (3, 4, 9, 7), SMALL.w)))
    assert device_with()._runtime.shaders_compiled == before


def test_derivatives_of_gradients(rng):
    """The sum of dy * conv(x, w) is linear in each, so its mixed derivatives are convolutions."""
    x, w, dy, v = integers(rng, SMALL.x, SMALL.w, SMALL.y, SMALL.w)

    def weight_gradient(x, dy):
        return vkt.vjp(partial(SMALL, x), vkt.asarray(w))[1](dy)[0]

    _, pullback = vkt.vjp(weight_gradient, vkt.asarray(x), vkt.asarray(dy))
    by_x, by_dy = pullback(vkt.asarray(v))
    y, dx, _ = SMALL.expected(x, v, dy)
    same(by_x, dx)
    same(by_dy, y)


@pytest.mark.parametrize(
    ("name", "placement", "transposed"),
    [("cpu", BUFFER, False), *cases(TUNINGS, [NHWC, TEXTURE], [False, True]) * FULL_SWEEP],
)
def test_what_follows_is_fused(rng, retune, name, placement, transposed):
    def block(x, w, bias, shift):
        y = (nn.conv_transpose2d if transposed else nn.conv2d)(x, w, None, padding=1)
        return nn.relu((y + bias[:, None, None]) * 2 + shift + x)

    with retune(TUNINGS[name]) as device:
        x, w, bias, shift = integers(rng, (2, 8, 5, 6), (8, 8, 3, 3), 8, (8, 1, 1))
        tensors, jitted = (placement.upload(x), *map(vkt.asarray, (w, bias, shift))), vkt.jit(block)
        before = device.stats().dispatches
        result = jitted(*tensors)
        assert device.stats().dispatches - before == 1
    y = Layer(x.shape, w.shape).expected(x, w, x)[transposed]
    same(result, np.maximum((y + bias[:, None, None]) * 2 + shift + x, 0))


def test_empty_tensors():
    w, bias = vkt.ones((2, 3, 3)), vkt.asarray([1.0, 2.0])
    assert nn.conv1d(vkt.ones((0, 3, 5)), w, bias).shape == (0, 2, 3)
    assert nn.conv1d(vkt.ones((0, 3, 5)), w, padding="valid").shape == (0, 2, 3)
    assert nn.conv_transpose1d(vkt.ones((0, 2, 5)), w).shape == (0, 3, 7)
    assert nn.conv1d(vkt.ones((0, 4)), vkt.ones((2, 0, 3)), bias).tolist() == [[1, 1], [2, 2]]
    _, pullback = vkt.vjp(partial(nn.conv1d, vkt.ones((0, 3, 5))), w)
    same(pullback(vkt.ones((0, 2, 3)))[0], np.zeros(w.shape))


@pytest.mark.parametrize(
    ("function", "x", "w", "options", "message"),
    [
        ("conv2d", (4, 5), (2, 4, 3, 3), {}, r"input must have 4 dimensions.*\(4, 5\)"),
        ("conv2d", (4, 5, 5), (2, 4, 3), {}, r"weight must have 4 dimensions.*\(2, 4, 3\)"),
        ("conv1d", (4, 5), (2, 3, 3), {}, "input has 4 channels.* takes 3"),
        ("conv1d", (4, 5), (3, 2, 3), {"groups": 2}, "weight has 3 .* groups=2"),
        ("conv1d", (4, 5), (2, 4, 3), {"groups": 0}, "groups must be at least 1"),
        ("conv1d", (4, 5), (2, 4, 0), {}, "empty kernel"),
        ("conv1d", (4, 5), (2, 4, 3), {"dilation": 3}, r"spans \(7,\).* only \(5,\)"),
        ("conv1d", (4, 5), (2, 4, 3), {"bias": [1.0]}, r"bias has shape \(1,\).* 2 channels"),
        ("conv1d", (4, 5), (2, 4, 3), {"stride": (1, 1)}, "stride has 2 numbers for 1"),
        ("conv1d", (4, 5), (2, 4, 3), {"padding": -1}, "padding must be at least 0"),
        ("conv1d", (4, 5), (2, 4, 3), {"padding": "full"}, "not 'full'"),
        ("conv1d", (4, 5), (2, 4, 3), {"padding": "same", "stride": 2}, "needs a stride of 1"),
        ("conv_transpose1d", (4, 5), (2, 4, 3), {}, "input has 4 channels.* takes 2"),
        ("conv_transpose1d", (2, 5), (2, 4, 3), {"output_padding": 1}, "output_padding .* less"),
        ("conv_transpose1d", (2, 5), (2, 4, 3), {"padding": 4}, r"result of size \(-1,\)"),
    ],
)
def test_bad_shapes_are_named(function, x, w, options, message):
    with pytest.raises(ValueError, match=f"{function}: .*{message}"):
        getattr(nn, function)(vkt.empty(x), vkt.empty(w), **options)


def test_integers_are_refused():
    with pytest.raises(TypeError, match="conv1d: input must hold floats, not int32"):
        nn.conv1d(vkt.empty((1, 3), vkt.int32), vkt.empty((1, 1, 1)))
