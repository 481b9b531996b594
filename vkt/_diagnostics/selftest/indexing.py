"""Indexing with arrays and masks."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import vkt

from ..comparison import MismatchError, assert_same
from .check import Check, Rng, plain
from .samples import random_bits


def gather(rng: Rng, storage: str, dtype: str) -> None:
    a, index = random_bits(rng, (101, 7), dtype), rng.integers(-101, 101, 211)
    assert_same(vkt.asarray(a, storage_type=storage)[vkt.asarray(index)], a[index], "x[index]")


def lookup(rng: Rng, dtype: str, index_dtype: str) -> None:
    """Many indices are read several at a time, whether or not they need a check."""
    a, index = random_bits(rng, (101,), dtype), rng.integers(-101, 101, 4099, index_dtype)
    x = vkt.asarray(a)
    assert_same(x[vkt.asarray(index)], a[index], "x[index]")
    assert_same(x[index], a[index], "x[index on the host]")


def scatter(rng: Rng, dtype: str = "uint8") -> None:
    """Among duplicate indices, the last wins."""
    a, values = random_bits(rng, (2, 1001), dtype)
    index, x = rng.integers(0, 1001, 1001), vkt.asarray(a)
    x[vkt.asarray(index)], a[index] = vkt.asarray(values), values
    assert_same(x, a, "x[index] = values")


def mask(rng: Rng) -> None:
    a, chosen = random_bits(rng, (41, 73), "float32"), rng.random((41, 73)) < 0.3
    x, m = vkt.asarray(a), vkt.asarray(chosen)
    assert_same(x[m], a[chosen], "x[mask]")
    assert_same(vkt.nonzero(m)[1], np.nonzero(chosen)[1], "nonzero")
    x[m], a[chosen] = 7, 7
    assert_same(x, a, "x[mask] = 7")


def several_axes(rng: Rng) -> None:
    a, (i, j) = random_bits(rng, (11, 7, 3), "float32"), rng.integers(-7, 7, (2, 211))
    x = vkt.asarray(a)
    assert_same(x[vkt.asarray(i), vkt.asarray(j)], a[i, j], "x[i, j]")
    chosen = rng.random((3, 7, 11)) < 0.3
    assert_same(x.T[vkt.asarray(chosen)], a.T[chosen], "x.T[mask]")


def repeat(rng: Rng) -> None:
    a, counts = random_bits(rng, (211,), "float32"), rng.integers(0, 5, 211)
    assert_same(vkt.repeat(vkt.asarray(a), vkt.asarray(counts)), np.repeat(a, counts), "repeat")


def counting(rng: Rng) -> None:
    """Most of the indices collide, and the sums carry from one word into the next."""
    index = rng.integers(0, 9, 50_021) * (rng.random(50_021) < 0.3)
    assert_same(vkt.bincount(vkt.asarray(index)), np.bincount(index).astype("i8"), "bincount")
    floats = index.astype("f4")
    counts, expected = (xp.histogram(xp.asarray(floats), 4, (0, 8))[0] for xp in (vkt, np))
    assert_same(counts, expected.astype("i8"), "histogram")
    for weights in random_bits(rng, index.shape, "int64"), floats:
        a = np.zeros(9, weights.dtype)
        x = vkt.asarray(a)
        vkt.add.at(x, vkt.asarray(index), vkt.asarray(weights))
        np.add.at(a, index, weights)
        assert_same(x, a, "add.at")


def out_of_range(rng: Rng) -> None:
    """A gather checks one index tensor itself, and a pass of their own checks two."""
    x, index = vkt.asarray(random_bits(rng, (101, 7), "float32")), vkt.asarray([5, 101, 7])
    for key in index, (index, vkt.asarray([0])):
        try:
            x[key].numpy()
        except IndexError as error:
            if not str(error).startswith("index 101 is out of bounds for axis 0 with size 101"):
                raise
        else:
            raise MismatchError("index 101 of 101 rows raised no IndexError")


def checks() -> Iterator[Check]:
    for pair in ("buffer", "float32"), ("buffer", "complex128"), ("texture_2d", "int16"):
        yield Check("indexing", gather, pair)
    for pair in ("float32", "int32"), ("uint8", "int64"):
        yield Check("indexing", lookup, pair)
    yield from (Check("indexing", scatter, (dtype,)) for dtype in ("uint8", "int64"))
    yield from plain("indexing", mask, several_axes, repeat, counting, out_of_range)
