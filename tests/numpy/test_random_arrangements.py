"""Choices, permutations and shuffles, of tensors and of the host's objects."""

import collections
import math

import numpy as np
import pytest
from helpers import BUFFER, FULL_SWEEP, TEXTURE, assert_same, counting, device_with

import vkt
from vkt.random import default_rng

WORDS = ["ant", "bee", "cat", "dog", "eel"]


def order(count):
    return default_rng(0).permutation(count).numpy()


@pytest.mark.parametrize("count", [0, 1, 5, 4096, 4097, 8193, 70_001])
def test_a_permutation_has_each_item_once(count):
    assert_same(np.sort(order(count)), np.arange(count, dtype="i8"))
    assert default_rng(0).choice(count, count // 2, False).tolist() == [*order(count)[: count // 2]]


def test_a_long_permutation_has_no_ascending_runs():
    p = order(2**22 if FULL_SWEEP else 2**20)
    assert abs((np.diff(p) > 0).mean() - 0.5) < 1e-3


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_shuffling_a_view_changes_nothing_else(placement):
    host = counting((4, 7))
    tensor = placement.upload(host)
    assert default_rng(0).shuffle(tensor[1:, ::-1], axis=-1) is None
    host[1:, ::-1] = host[1:, ::-1][:, order(7)]
    assert_same(tensor, host)


def test_the_hosts_containers_are_shuffled_in_place():
    expected = [WORDS[k] for k in order(5)]
    for items in [*WORDS], np.array(WORDS), np.array(WORDS, object), collections.deque(WORDS):
        default_rng(0).shuffle(items)
        assert [*items] == expected
    rows, tensors = counting((2, 5)), [vkt.zeros(k) for k in range(5)]
    default_rng(0).shuffle(rows, axis=1)
    assert_same(rows, counting((2, 5))[:, order(5)])
    default_rng(0).shuffle(tensors)
    assert [*map(len, tensors)] == [*order(5)]


def test_items_that_are_not_numbers_stay_on_the_host():
    assert default_rng(0).permutation(WORDS).tolist() == [WORDS[k] for k in order(5)]
    indices = default_rng(0).choice(5, (2, 3)).numpy()
    assert default_rng(0).choice(WORDS, (2, 3)).tolist() == np.array(WORDS)[indices].tolist()
    assert isinstance(default_rng(0).choice(WORDS), str)
    assert default_rng(0).choice([len, None, {}], p=[1, 0, 0]) is len
    assert sorted(default_rng(0).permuted(WORDS)) == WORDS


def test_choice_takes_along_an_axis_on_its_operands_device():
    host, device = counting((2, 5, 3)), device_with("minimum")
    for options in {}, {"replace": False}, {"p": [0.2] * 5}, {"p": [0.2] * 5, "replace": False}:
        for size in None, (), (2, 2), 0:
            indices = default_rng(0).choice(5, size, **options).numpy()
            chosen = default_rng(0).choice(host, size, axis=-2, **options)
            assert_same(chosen, host.take(indices, 1))
    assert default_rng(0).choice(vkt.asarray(host, device=device)).device is device
    assert default_rng(0).choice(range(10, 20), 3).dtype == "i8"
    assert default_rng(0).choice([], 0).shape == default_rng(0).choice(0, 0).shape == (0,)


def test_impossible_items_are_never_chosen_and_unlikely_ones_come_last():
    p = np.float64([0, 1e-60, 1, 0, 1e-20])
    assert default_rng(0).choice(5, 3, False, p).tolist() == [2, 4, 1]
    assert {*default_rng(0).choice(5, 100, p=vkt.asarray(p, "f4")).tolist()} == {2}


def test_permuted_orders_each_line_alone():
    host = np.tile(np.arange(20, dtype="f4"), (6, 1))
    lines = default_rng(0).permuted(host.T, axis=0).numpy().T
    assert_same(np.sort(lines), host)
    assert len(np.unique(lines, axis=0)) == 6
    expected = host.ravel()[order(120)].reshape(6, 20)
    for x in vkt.asarray(host), host:
        assert default_rng(0).permuted(x, out=x) is x
        assert_same(x, expected)


BAD_CALLS = [
    lambda rng: rng.choice(0),
    lambda rng: rng.choice(-1, 3),
    lambda rng: rng.choice(2.5),
    lambda rng: rng.choice([]),
    lambda rng: rng.choice({1, 2}),
    lambda rng: rng.choice(3, 4, replace=False),
    lambda rng: rng.choice(3, -1),
    lambda rng: rng.choice([1, 2], axis=1),
    lambda rng: rng.choice(2, p=[1]),
    lambda rng: rng.choice(2, p=[[0.5], [0.5]]),
    lambda rng: rng.choice(2, p=[0.5, 0.5001]),
    lambda rng: rng.choice(2, p=[1.5, -0.5]),
    lambda rng: rng.choice(2, p=[1, math.nan]),
    lambda rng: rng.choice(2, 2, replace=False, p=[1, 0]),
    lambda rng: rng.permutation(2.5),
    lambda rng: rng.permutation([1, 2], axis=1),
    lambda rng: rng.shuffle(5),
    lambda rng: rng.shuffle([[1, 2]], axis=1),
    lambda rng: rng.shuffle(np.zeros(3), axis=1),
    lambda rng: rng.permuted([1, 2], out=[0, 0]),
    lambda rng: rng.permuted([1, 2], out=np.zeros(3)),
    lambda rng: rng.permuted([1.5, 2], out=np.zeros(2, int)),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_raises_what_numpy_raises_and_draws_nothing(call):
    with pytest.raises((TypeError, ValueError, IndexError, NotImplementedError)) as expected:
        call(np.random.default_rng(0))
    rng = default_rng(0)
    with pytest.raises(expected.type):
        call(rng)
    assert rng.bit_generator.state == default_rng(0).bit_generator.state
