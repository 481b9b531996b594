"""Sorts, searches and sets."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import vkt

from ..comparison import assert_same
from .check import Check, Rng, plain
from .samples import random_bits, whole_numbers


def sort(rng: Rng, dtype: str) -> None:
    """It is stable, so zeros of both signs and NaNs keep their order."""
    a = random_bits(rng, (3, 211), dtype)
    expected = np.take_along_axis(a, np.argsort(a, kind="stable"), -1)
    assert_same(vkt.sort(vkt.asarray(a)), expected, "sort")


def argsort(rng: Rng) -> None:
    a = whole_numbers(rng, (5003,), "int32", 500)
    result = vkt.argsort(vkt.asarray(a), descending=True)
    assert_same(result, np.argsort(-a, kind="stable"), "descending argsort")


def many_tiles(rng: Rng) -> None:
    """It takes this many keys for a radix sort's workgroups to get more than one tile each."""
    a = random_bits(rng, (1024, 3900), "uint8")
    assert_same(vkt.sort(vkt.asarray(a)), np.sort(a, kind="stable"), "sort")


def searchsorted(rng: Rng) -> None:
    table, a = np.sort(random_bits(rng, (503,), "float32")), random_bits(rng, (1001,), "float32")
    x, y = vkt.asarray(table), vkt.asarray(a)
    assert_same(vkt.searchsorted(x, y), np.searchsorted(table, a), "searchsorted", [a])


def unique(rng: Rng) -> None:
    a = whole_numbers(rng, (1001,), "int32", 200)
    result, (values, counts) = vkt.unique_counts(vkt.asarray(a)), np.unique(a, return_counts=True)
    assert_same(result.values, values, "unique values")
    assert_same(result.counts, counts, "unique counts")


def isin(rng: Rng) -> None:
    a, b = whole_numbers(rng, (2, 301), "int32", 200)
    assert_same(vkt.isin(vkt.asarray(a), vkt.asarray(b)), np.isin(a, b), "isin", [a])
    signed, unsigned = a.astype("i8"), b.astype("u8")  # -1 and 2**64 - 1 have the same bits
    result = vkt.isin(vkt.asarray(signed), vkt.asarray(unsigned))
    assert_same(result, np.isin(a, b) & (a >= 0), "isin of int64 and uint64", [a])


def checks() -> Iterator[Check]:
    dtypes = "uint8", "int64", "float16", "float32", "float64"
    yield from (Check("sorting", sort, (dtype,)) for dtype in dtypes)
    yield from plain("sorting", argsort, searchsorted, unique, isin)
