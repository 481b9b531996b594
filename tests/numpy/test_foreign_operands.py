"""Operators with operands that are not arrays of numbers, against NumPy."""

import array
import datetime
import operator
from collections import deque
from decimal import Decimal
from fractions import Fraction
from unittest.mock import ANY

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, assert_same, device_with

import vkt


class Wrapper:
    def __array__(self, dtype=None, copy=None):
        return np.array([0, 5], "i2")


class Clannish:
    __hash__ = None

    def __eq__(self, other):
        return isinstance(other, Clannish)


class Polite:
    __hash__ = None

    def __eq__(self, other):
        return other == 1 if isinstance(other, (int, float)) else NotImplemented


NO_NUMBERS = [None, "1", b"ab", object(), {1}, {0: 1}, ..., int, len, datetime.date(2000, 1, 1)]
NO_NUMBERS += [np.str_("1"), np.datetime64("2000"), np.array([["a"], ["b"]]), ["0", "1"]]
NUMBERS = [Fraction(1), Fraction(1, 3), Decimal(1), Decimal("0.1"), Decimal("nan"), Decimal("inf")]
NUMBERS += [Fraction(10**400), [None, 1], [[0], [None]], np.array([Fraction(0), "a"]), [2**70, 1]]
CONTAINERS = [range(2), deque([0, 5]), array.array("h", [0, 5]), memoryview(b"\0\5"), Wrapper()]


def label(value):
    return type(value).__name__


@pytest.mark.parametrize(
    "other", [*NO_NUMBERS, *NUMBERS, *CONTAINERS, bytearray(b"\0\5")], ids=label
)
def test_equality_is_element_wise(other):
    device = device_with("minimum")
    for placement, host in (BUFFER, np.arange(2)), (TEXTURE, np.array([1 / 3, 1], "f4")):
        t = placement.upload(host, device)
        for compare in operator.eq, operator.ne:
            assert_same(compare(t, other), compare(host, other))
            assert_same(compare(other, t), compare(host, other))
        assert (other in t) is (other in host)


def test_the_functions_take_them_too():
    host = np.arange(2)
    t = vkt.asarray(host)
    for other in None, [None, 1], [Fraction(0), Decimal(1)]:
        assert_same(np.equal(t, other), np.equal(host, other))
        assert_same(np.not_equal(other, t), np.not_equal(other, host))
        assert np.array_equal(t, other) is np.array_equal(host, other)
    assert not np.array_equal("0", t[0])
    assert (t[0] == None).shape == ()  # noqa: E711
    with pytest.raises(ValueError, match="broadcast"):
        np.equal(t, [None] * 3)


@pytest.mark.parametrize("value", [None, "a", ["a", "b"]], ids=label)
def test_two_operands_without_numbers_are_not_called_unequal(value):
    for function in vkt.equal, vkt.not_equal, vkt.array_equal:
        with pytest.raises(TypeError, match="array of numbers"):
            function(value, value)


def test_a_scalar_type_is_no_number():
    assert (vkt.arange(2) == np.float32).tolist() == [False, False]


def test_a_test_for_none_is_told_its_cure():
    with pytest.raises(ValueError, match="`is` in place of"):
        operator.contains([None], vkt.arange(2))


@pytest.mark.parametrize(("dtype", "big"), [("i8", 2**60), ("u8", 2**64 - 2), ("f4", 2**24)])
def test_exact_numbers_are_compared_exactly(dtype, big):
    host = np.array([big, big + 1], dtype)
    for number in Fraction(big), Decimal(big + 1), Fraction(2 * big + 1, 2):
        assert_same(vkt.asarray(host) == number, host == number)


def test_a_comparison_that_needs_the_host_is_refused():
    t = vkt.arange(2)
    for other, cause in [
        (Polite(), "Polite has its own =="),
        ([ANY, 1], "ANY has its own =="),
        ([None, 2**60 + 1], "large integers"),
        (np.ma.array([None, 1], mask=[True, False]), "mask"),
    ]:
        with pytest.raises(TypeError, match=cause):
            operator.eq(t, other)


def test_an_object_with_its_own_operators_gets_its_turn():
    class Own(Wrapper):
        __hash__ = None
        __eq__ = __radd__ = __gt__ = lambda *_: "mine"

    t, host = vkt.arange(2), np.arange(2)
    assert (t == Own(), t + Own(), t < Own()) == ("mine",) * 3
    assert (t == ANY) is True
    assert (t[0] == pytest.approx(7)) is False
    assert_same(t == Clannish(), host == Clannish())
    assert_same(t != Clannish(), host != Clannish())


@pytest.mark.parametrize("other", CONTAINERS, ids=label)
def test_plain_containers_are_arrays(other):
    host = np.arange(2)
    t = vkt.asarray(host)
    for op in operator.sub, operator.lt, operator.matmul:
        assert_same(op(t, other), op(host, other))
        if not hasattr(other, "__add__"):
            assert_same(op(other, t), op(other, host))
    assert operator.iadd(t, other) is t
    assert_same(t, host + other)


@pytest.mark.parametrize("other", [None, "1", object(), {1}], ids=label)
def test_order_and_arithmetic_refuse_what_is_no_number(other):
    t = vkt.arange(2)
    for op in operator.lt, operator.ge, operator.add, operator.isub, operator.or_, operator.matmul:
        for pair in (t, other), (other, t):
            with pytest.raises(TypeError):
                op(*pair)
    assert t.tolist() == [0, 1]


def test_equality_with_none_fuses():
    masked = vkt.jit(lambda x: x * (x != None) + (x == "a"))  # noqa: E711
    assert masked(vkt.asarray([1.0, 2.0])).tolist() == [1, 2]
