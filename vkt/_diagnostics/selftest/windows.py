"""Pooling and resizing."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import vkt

from ..._layout.windows import sliding
from ..._primitives.windows import routed_sums
from ..._tensor.tensor import wrap
from ..comparison import assert_within
from .check import Check, Rng, plain
from .samples import whole_numbers


def maximum(rng: Rng) -> None:
    """The maxima, their places, and the sums that are sent back to those places."""
    a = whole_numbers(rng, (3, 9, 11), "float32")
    values, places = vkt.nn.max_pool2d(vkt.asarray(a), 3, 2, return_indices=True)
    expected = sliding_window_view(a, (3, 3), (1, 2))[:, ::2, ::2].max((3, 4))
    assert_within(values, expected, "max_pool2d", 0)
    axes = sliding(9, 4, 3, 2, 0, 1).transposed, sliding(11, 5, 3, 2, 0, 1).transposed
    routed = wrap(routed_sums(values._operand, places.astype("int32")._operand, axes))
    chosen = [np.bincount(row.ravel(), minlength=99) for row in places.numpy() % 99]
    expected = (a * np.reshape(chosen, a.shape)).astype(a.dtype)
    assert_within(routed, expected, "max_pool2d's gradient", 0)


def average(rng: Rng) -> None:
    a = whole_numbers(rng, (3, 9, 21), "float32")
    expected = sliding_window_view(a, (2, 8), (1, 2)).mean((3, 4))
    assert_within(vkt.nn.avg_pool2d(vkt.asarray(a), (2, 8), 1), expected, "avg_pool2d", 1e-6)


def resize(rng: Rng) -> None:
    a = whole_numbers(rng, (1, 1, 9), "float32")
    expected = np.interp(np.arange(33) / 4, np.arange(9), a[0, 0]).astype(a.dtype)
    result = vkt.nn.interpolate(vkt.asarray(a), 33, mode="linear", align_corners=True)
    assert_within(result[0, 0], expected, "interpolate", 0)


def checks() -> Iterator[Check]:
    yield from plain("windows", maximum, average, resize)
