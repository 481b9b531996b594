"""Pooling, resizing, warping and padding on every storage, dtype and driver. NumPy is the oracle.

The options are swept against PyTorch, in tests/interop/libraries.
"""

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    FULL_SWEEP,
    PLACEMENTS,
    assert_same,
    cases,
    confirm_absent,
    traced,
    work_done,
)
from numpy.lib.stride_tricks import sliding_window_view

import vkt
from vkt import nn
from vkt._kernels.windows import planner

GRID = np.random.default_rng(1).uniform(-1.2, 1.2, (2, 3, 4, 2)).astype("f4")
LAYERS = {
    "max_pool": lambda x: nn.max_pool2d(x, 3, 2, 1),
    "avg_pool": lambda x: nn.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
    "mean": lambda x: nn.adaptive_avg_pool2d(x, 1),
    "bicubic": lambda x: nn.interpolate(x, (4, 9), mode="bicubic"),
    "grid_sample": lambda x: nn.grid_sample(x, GRID),
    "pad": lambda x: nn.pad(x, (2, -1, 1, 1), "reflect"),
    "channel_shuffle": lambda x: nn.channel_shuffle(x, 2),
    "pixel_shuffle": lambda x: nn.pixel_shuffle(x, 2),
    "unfold": lambda x: nn.unfold(x, 2, padding=1),
    "fold": lambda x: nn.fold(x[0], (2, 8), 2),
}
# The others are composed of functions with tests of their own, and take many shaders.
CHECKED = [*LAYERS] if FULL_SWEEP else ["max_pool", "bicubic"]


def sample(*shape):
    """Distinct values, which half floats hold exactly if there are few."""
    size = int(np.prod(shape))
    return (
        ((np.random.default_rng(0).permutation(size) - size // 2) / 4).reshape(shape).astype("f4")
    )


def pictures():
    return sample(2, 4, 4, 7)


def pooled(a, reduce, fill):
    padded = np.pad(a, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=fill)
    return reduce(sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, ::2], axis=(4, 5))


def test_pools_are_reductions_of_windows():
    a = pictures()
    assert_same(LAYERS["max_pool"](vkt.asarray(a)), pooled(a, np.max, -np.inf))
    means = LAYERS["avg_pool"](vkt.asarray(a)).numpy()
    np.testing.assert_allclose(means, pooled(a, np.nanmean, np.nan), 1e-6)


def test_a_fractional_scale_keeps_its_grid():
    result = nn.interpolate(vkt.asarray([[[0.0, 10, 40]]]), scale_factor=1.6, mode="linear")
    assert result.tolist() == [[[0, 4.375, 11.875, 30.625]]]


def test_the_last_nan_wins_and_else_the_first_maximum():
    x = vkt.asarray([[np.nan, 9, np.nan, 2, 7, 7, -np.inf, -np.inf, -np.inf]])
    values, indices = nn.max_pool1d(x, 3, return_indices=True)
    assert_same(values, np.array([[np.nan, 7, -np.inf]], "f4"), any_nan=True)
    assert indices.tolist() == [[2, 4, 6]]
    [gradient] = vkt.vjp(lambda x: nn.max_pool1d(x, 3), x)[1](vkt.asarray([[1.0, 2, 3]]))
    assert gradient.tolist() == [[0, 0, 1, 0, 2, 0, 3, 0, 0]]


def test_a_dilated_window_can_miss_the_input():
    values, pullback = vkt.vjp(lambda x: nn.max_pool1d(x, 2, 1, 1, 3), vkt.ones((1, 2)))
    assert values.tolist() == [[-np.inf]]
    assert pullback(vkt.ones((1, 1)))[0].tolist() == [[0, 0]]


def test_windows_longer_than_a_drivers_loops():
    a = sample(1, 70_001)
    values, indices = nn.adaptive_max_pool1d(vkt.asarray(a), 1, return_indices=True)
    assert (values.item(), indices.item()) == (a.max(), a.argmax())
    assert nn.avg_pool1d(vkt.ones(a.shape), 70_000, 1).tolist() == [[1, 1]]


def test_long_windows_upload_their_tables_once():
    x = vkt.ones((1, 1000))
    nn.adaptive_max_pool1d(x, 1)
    before = x.device.stats().bytes_uploaded
    nn.adaptive_max_pool1d(x, 1)
    assert x.device.stats().bytes_uploaded == before


def test_work_is_cut_into_dispatches(monkeypatch):
    monkeypatch.setattr(planner, "_MAX_LOADS", 9 * 7)
    a = sample(3, 1, 5, 6)
    x = vkt.asarray(a)
    before = work_done(x.device)[0]
    assert_same(LAYERS["max_pool"](x), pooled(a, np.max, -np.inf))
    assert work_done(x.device)[0] - before == 4


def test_max_pooling_and_its_gradient_are_a_dispatch_each():
    x, g = vkt.asarray(pictures()), vkt.ones((2, 4, 2, 4))
    before = work_done(x.device)[0]
    vkt.vjp(LAYERS["max_pool"], x)[1](g)
    assert work_done(x.device)[0] - before == 2


@pytest.mark.parametrize(("name", "placement"), cases(CHECKED, PLACEMENTS[2::6], count=2))
def test_any_view_of_any_storage(name, placement):
    layer, a = LAYERS[name], sample(2, 5, 7, 8)
    x = placement.upload(a)[::-1, 1:, ::-1, 1::2].mT
    result = layer(x)
    expected = layer(vkt.asarray(a[::-1, 1:, ::-1, 1::2].swapaxes(2, 3).copy()))
    assert result.storage_type == x.storage_type
    np.testing.assert_allclose(result.numpy(), expected.numpy(), 1e-6, 1e-5)


@pytest.mark.parametrize(("name", "dtype"), cases(CHECKED, ["f2", BFLOAT16], count=2))
def test_half_floats_round_once(name, dtype):
    a = pictures()
    expected = LAYERS[name](vkt.asarray(a)).numpy().astype(dtype)
    assert_same(LAYERS[name](vkt.asarray(a.astype(dtype))), expected)


def test_doubles_keep_their_digits():
    if not confirm_absent(vkt.device(), "f8"):
        a = pictures().astype("f8") / 3
        assert_same(LAYERS["max_pool"](vkt.asarray(a)), pooled(a, np.max, -np.inf))
        line = nn.interpolate(vkt.asarray(a[0, :1, :1]), 19, mode="linear", align_corners=True)
        expected = np.interp(np.linspace(0, 6, 19), range(7), a[0, 0, 0])
        np.testing.assert_allclose(line.numpy()[0, 0], expected, 1e-13, 1e-13)


@pytest.mark.parametrize("name", CHECKED)
def test_a_jitted_gradient_is_the_transpose(name):
    """Each layer is linear, at least near these values, so <g, f(x)> = <pullback(g), x>."""
    layer, x = LAYERS[name], vkt.asarray(pictures())
    y = layer(x).numpy()
    gradient, traces = traced(lambda x, g: vkt.vjp(layer, x)[1](g)[0])
    for g in sample(*y.shape), y:
        pulled = gradient(x, vkt.asarray(g)).numpy()
        error = np.vdot(pulled.astype("f8"), pictures()) - np.vdot(g.astype("f8"), y)
        assert abs(error) <= 1e-6 * np.vdot(abs(g), abs(y))
    assert len(traces) == 1


@pytest.mark.parametrize("name", [name for name in CHECKED if name not in ("grid_sample", "fold")])
def test_an_empty_batch(name):
    x = vkt.asarray(pictures())
    result, pullback = vkt.vjp(LAYERS[name], x[:0])
    assert result.shape == (0, *LAYERS[name](x).shape[1:])
    assert pullback(result)[0].shape == x[:0].shape


def test_empty_grids_and_columns():
    assert nn.grid_sample(vkt.ones((0, 2, 3, 3)), GRID[:0]).shape == (0, 2, 3, 4)
    assert nn.grid_sample(vkt.ones((2, 2, 3, 3)), GRID[:, :0]).shape == (2, 2, 0, 4)
    assert nn.fold(vkt.ones((0, 4, 7)), (2, 8), 2).shape == (0, 1, 2, 8)
    nothing, pullback = vkt.vjp(lambda x: nn.adaptive_max_pool1d(x, 0), vkt.ones((1, 3)))
    assert nothing.shape == (1, 0)
    assert pullback(nothing)[0].tolist() == [[0, 0, 0]]


def test_labels_are_resized_and_padded_exactly():
    labels = vkt.asarray([[[2**40 + 1, 3]]])
    assert nn.interpolate(labels, 3).tolist() == [[[2**40 + 1, 2**40 + 1, 3]]]
    assert nn.pad(labels, (-1, 1), value=2**40 + 1).tolist() == [[[3, 2**40 + 1]]]


def test_a_new_shape_runs_no_compiler():
    def run(*shape):
        x = vkt.asarray(sample(*shape))
        nn.max_pool1d(x[0], shape[2] - 1), nn.max_pool3d(x, 2), nn.interpolate(x, scale_factor=1.5)
        return x.device._runtime.shaders_compiled

    assert run(2, 2, 3, 4) == run(3, 3, 4, 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: nn.max_pool1d(x, 2), r"input must have 2 or 3 axes, and has 4"),
        (lambda x: nn.max_pool2d(x, 5), r"kernel_size \(5, 5\) spans 5 .* only 4"),
        (lambda x: nn.max_pool2d(x, 3, padding=2), r"padding \(2, 2\) is over half"),
        (lambda x: nn.max_pool2d(x, 2, 0), "stride must be at least 1"),
        (lambda x: nn.avg_pool2d(x[..., :0], 1), "empty spatial axis"),
        (lambda x: nn.avg_pool2d(x, 2, divisor_override=0), "divisor_override"),
        (lambda x: nn.adaptive_max_pool2d(x, (1, 2, 3)), "output_size has 3 numbers for 2"),
        (nn.interpolate, "either size or scale_factor"),
        (lambda x: nn.interpolate(x, 2, mode="cubic"), "no mode 'cubic'"),
        (lambda x: nn.interpolate(x, 2, mode="linear"), "must have 3 axes .* has 4"),
        (lambda x: nn.interpolate(x, 2, align_corners=True), "takes no align_corners"),
        (lambda x: nn.interpolate(x, 2, antialias=True), "antialias is for"),
        (lambda x: nn.interpolate(x, 2, mode="lanczos"), "needs antialias"),
        (lambda x: nn.interpolate(x, 2, recompute_scale_factor=True), "needs scale_factor"),
        (lambda x: nn.interpolate(x, scale_factor=0.1), r"turns size \(4, 7\) into"),
        (lambda x: nn.grid_sample(x, GRID[:1]), r"shape \(2, H, W, 2\), not \(1, 3, 4, 2\)"),
        (lambda x: nn.grid_sample(x, GRID, padding_mode="wrap"), "no padding_mode 'wrap'"),
        (lambda x: nn.grid_sample(x[None], GRID, "bicubic"), "must have 4 axes"),
        (lambda x: nn.affine_grid(x[0], (4, 1, 2, 2)), r"\(4, 2, 3\), not \(4, 4, 7\)"),
        (lambda x: nn.pad(x, (1, 2, 3)), "has 3 numbers"),
        (lambda x: nn.pad(x, (7, 0), "reflect"), "axis of 7 elements.* can give 6"),
        (lambda x: nn.pad(x, (-4, -4)), "cuts more than the 7"),
        (lambda x: nn.pad(x, (1, 1), "circular", 2), "takes no value"),
        (lambda x: nn.pixel_shuffle(x, 3), r"C \* 9, H, W\), not \(2, 4, 4, 7\)"),
        (lambda x: nn.pixel_unshuffle(x, 2), r"W \* 2\), not \(2, 4, 4, 7\)"),
        (lambda x: nn.channel_shuffle(x, 3), r"C \* 3, ...\), not \(2, 4, 4, 7\)"),
        (lambda x: nn.lp_pool2d(x, 0, 2), "norm_type cannot be 0"),
        (lambda x: nn.max_unpool2d(x, [0], 2), r"indices has shape \(1,\), but input has \(2, 4"),
        (lambda x: nn.max_unpool1d(x[0, :1, :1], [[[0] * 7]], 2, 2, 0, [16]), r"from \(14,\)"),
        (lambda x: nn.unfold(x, 5), r"kernel_size \(5, 5\) .* size \(4, 7\)"),
        (lambda x: nn.fold(x[0], 4, 2), r"C \* 4, 9\), not \(4, 4, 7\)"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(vkt.empty((2, 4, 4, 7)))


def test_integers_are_not_averaged():
    with pytest.raises(TypeError, match="input must hold floats"):
        nn.interpolate(vkt.empty((1, 1, 2), "uint8"), 3, mode="linear")
