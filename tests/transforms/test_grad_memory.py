"""What a tape keeps, and the work that it adds."""

import gc
import weakref
from functools import partial

import numpy as np
from finite_differences import squares
from helpers import (
    work_done,
)

import vkt


def launches(function, *args):
    function(*args)
    before = work_done(vkt.device())
    function(*args)
    return sum(work_done(vkt.device())[:2]) - sum(before[:2])


def test_whole_tensors_need_no_fill_and_no_copy(x):
    def loss(w):
        return ((w.reshape(2, 2).T + 1).T.reshape(-1) * x).sum()

    assert launches(vkt.grad(loss), x) == launches(loss, x) + 2  # the seed, and one product
    assert launches(vkt.jit(vkt.grad(lambda x: squares(x * x + x))), x) == 1


def test_a_write_saves_only_what_a_rule_needs(x):
    def loss(update, w):
        y = w + 1
        update(y, x)
        return y.sum()

    adding, multiplying = (
        partial(vkt.grad(loss, 1), f) for f in (vkt.vTensor.__iadd__, vkt.vTensor.__imul__)
    )
    assert launches(adding, x) == launches(multiplying, x) == 5


def test_a_small_slice_of_a_large_storage_takes_little_memory():
    large, sizes = vkt.zeros((64, 4096)), []

    @vkt.custom_vjp
    def watched(x):
        return x

    def backward(_, g):
        sizes.append(vkt.device().stats().bytes_in_use - before)
        return (g,)

    watched.defvjp(lambda x: (x, None), backward)
    before = vkt.device().stats().bytes_in_use
    found = vkt.grad(lambda c: watched(c[0]) + sum(c[k : k + 4].sum() for k in range(0, 64, 4)))(
        large[:, 5]
    )
    assert found.tolist() == [2] + [1] * 63
    assert sizes[0] < large.nbytes // 16


def test_the_backward_pass_frees_residuals_as_it_goes(x):
    storages, alive = [], []
    watched = vkt.custom_vjp(lambda x: x)
    watched.defvjp(
        lambda x: (x, None), lambda _, g: alive.append([bool(s()) for s in storages]) or (g,)
    )

    def loss(x):
        needed = watched(x) + 1
        unneeded = needed * needed
        storages.extend(weakref.ref(each.storage) for each in (needed, unneeded))
        total = unneeded.sum()
        del needed, unneeded
        alive.append([bool(each()) for each in storages])
        return total

    gc.disable()
    try:
        vkt.grad(loss)(x)
    finally:
        gc.enable()
    assert alive == [[True, False], [False, False]]


def test_a_pullback_keeps_values_that_change_later(x):
    weights = x.copy()
    y, pullback, hidden = vkt.vjp(lambda x: ((h := x * weights) * h, h), x, has_aux=True)
    for each in x, y, weights, hidden:
        each.fill(0)
    for _ in range(2):
        assert pullback(np.ones(4))[0].tolist() == [2, 16, 54, 128]


def test_views_that_overlap_share_one_saved_copy():
    rows, sizes = vkt.ones((100, 256)), []

    def loss(rows):
        cache, total = vkt.zeros(rows.shape), 0
        for k, row in enumerate(rows):
            cache[k] = row
            total = total + squares(cache[: k + 1])
        vkt.device().synchronize()
        sizes.append(vkt.device().stats().bytes_in_use - before)
        return total

    before = vkt.device().stats().bytes_in_use
    assert vkt.grad(loss)(rows)[:, 0].tolist() == list(range(200, 0, -2))
    assert sizes[0] < 6 * rows.nbytes  # a copy for each step would make it over 20
