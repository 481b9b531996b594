"""Gradients through views, writes and shared memory."""

import numpy as np
import pytest
from finite_differences import squares
from helpers import FULL_SWEEP, assert_same, device_with

import vkt
from vkt.lib.stride_tricks import sliding_window_view


def test_arguments_that_share_memory_are_variables_of_their_own(x, grad):
    def loss(a, b):
        return (a * b * b * x).sum()

    assert [g.tolist() for g in grad(loss, (0, 1))(x, x)] == [[1, 8, 27, 64], [2, 16, 54, 128]]
    wide = vkt.broadcast_to(x[:1], (4,))
    assert grad(loss)(wide, x).tolist() == [1, 8, 27, 64]


def test_a_write_is_seen_through_every_alias(x, grad):
    def loss(a, b):
        a[1:] = b[:-1] * 2
        b[:] = a[::-1]
        return squares(x)

    found = grad(loss, (0, 1))(x, x)
    assert [g.tolist() for g in found] == [[2, 0, 0, 0], [8, 16, 24, 0]]
    assert x.tolist() == [6, 4, 2, 1]


@pytest.mark.parametrize("key", ["mask", np.array([3, 0])][: 1 + FULL_SWEEP])
def test_what_a_write_leaves_alone_stays_with_its_own_argument(x, key):
    def loss(a, b):
        x[(x < 2) | (x > 3) if isinstance(key, str) else key] = b[1]
        return (a * x).sum()

    found = vkt.grad(loss, (0, 1))(x, x)
    assert [g.tolist() for g in found] == [[0, 2, 3, 0], [0, 8, 0, 0]]


@pytest.mark.skipif(not FULL_SWEEP, reason="it compiles many shaders")
def test_a_few_additions_by_index_to_a_large_tensor(x, grad):
    def loss(x, indices):
        table = vkt.ones(40) * x[0]
        vkt.add.at(table, indices, x)
        return squares(table)

    assert grad(loss)(x, vkt.asarray([7, 0, 7, -1])).tolist() == [110, 6, 10, 10]


def test_an_overwritten_input_counts_with_its_old_values(grad):
    a = vkt.asarray([[1.0, 2.0]])

    def loss(w):
        product = a @ w
        a[...] *= 10
        return product.sum()

    assert grad(loss)(vkt.ones((2, 1))).tolist() == [[1], [2]]
    assert a.tolist() == [[10, 20]]


def test_a_host_array_counts_with_its_old_values(x):
    def loss(x):
        weights = np.full(4, 2, "f4")
        product = x * weights
        weights[:] = 0
        return product.sum()

    assert vkt.grad(loss)(x).tolist() == [2] * 4


def test_a_gradient_goes_through_a_captured_cache(x, grad):
    cache = vkt.ones((3, 4))

    def loss(x):
        cache[1] = x * x
        return squares(cache[:2])

    assert grad(loss)(x).tolist() == [4, 32, 108, 256]


def test_a_long_recurrence_in_one_tensor():
    def last(x):
        states = vkt.ones(len(x) + 1)
        for k in range(len(x)):
            states[k + 1] = states[k] * x[k]
        return states[-1]

    factors = np.tile([2, 0.5], 20).astype("f4")
    assert_same(vkt.grad(last)(factors), 1 / factors)


@pytest.mark.parametrize("width", [3, 70] if FULL_SWEEP else [3])
def test_windows_count_each_time_that_they_cover_an_element(width):
    found = vkt.grad(lambda x: sliding_window_view(x, width).sum())(vkt.zeros(150))
    assert_same(found, np.convolve(np.ones(151 - width), np.ones(width)).astype("f4"))


def test_what_as_strided_reaches_outside_an_argument_is_constant(x):
    assert vkt.grad(lambda y: squares(y.as_strided((3,), (1,), 0)))(x[1:]).tolist() == [4, 6, 0]


def test_a_mask_needs_no_wait_to_be_written_through(x, grad):
    def loss(x):
        y = x * x
        y[x > 2] = x[0]
        return y.sum()

    assert grad(loss)(x).tolist() == [4, 4, 0, 0]


def test_kept_views_of_an_argument_are_ordinary_tensors_afterwards(x):
    kept = []
    vkt.grad(lambda x: kept.extend((x, x[1:])) or squares(x))(x)
    assert [each.storage for each in kept] == [x.storage] * 2


def test_a_gradient_crosses_devices(x):
    other = device_with("minimum")
    found = vkt.grad(lambda x: squares(x.to(other)))(x)
    assert (found.tolist(), found.device) == ([2, 4, 6, 8], x.device)
