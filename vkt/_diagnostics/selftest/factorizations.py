"""LU, Cholesky and QR, of matrices that are well conditioned, so that NumPy's results are near."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import vkt

from ..._dtypes import Array
from ..comparison import assert_close
from .check import Check, Rng

# The shapes that take registers, an invocation, a small workgroup, and large ones in blocks.
_SHAPES = {"tiny": (5, 3, 3), "many": (70, 7, 7), "small": (2, 19, 19), "large": (150, 150)}


def _dominant(rng: Rng, size: str, dtype: str) -> Array:
    """Return Hermitian matrices with a dominant diagonal."""
    real, imaginary = rng.uniform(-1, 1, (2, *_SHAPES[size]))
    a = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
    rows = a.shape[-1]
    return np.asarray((a + a.conj().swapaxes(-1, -2)) / (4 * rows) + np.eye(rows), dtype)


def _assert_near(actual: vkt.vTensor, expected: Any, what: str) -> None:
    expected = np.asarray(expected)
    assert_close(actual, expected, what, ulps=200, scale=abs(expected).max(), signed_zeros=False)


def lu(rng: Rng, size: str, dtype: str) -> None:
    a = _dominant(rng, size, dtype)
    a = a[..., rng.permutation(a.shape[-1]), :]
    x, b = vkt.asarray(a), a[..., :2] + 1
    _assert_near(vkt.linalg.det(x), np.linalg.det(a), "det")
    _assert_near(vkt.linalg.solve(x, b), np.linalg.solve(a, b), "solve")
    _assert_near(vkt.linalg.inv(x), np.linalg.inv(a), "inv")


def cholesky(rng: Rng, size: str, dtype: str) -> None:
    a = _dominant(rng, size, dtype)
    _assert_near(vkt.linalg.cholesky(a), np.linalg.cholesky(a), "cholesky")


def qr(rng: Rng, size: str, dtype: str) -> None:
    a = _dominant(rng, size, dtype)
    for ours, theirs, what in zip(vkt.linalg.qr(a), np.linalg.qr(a), "QR", strict=True):
        _assert_near(ours, theirs, what)


def singular(rng: Rng) -> None:
    """Rows cancel only if quotients are rounded correctly, and nothing is fused."""
    a = np.array([[[n, 3], [3 * n, 9]] for n in range(1, 100)], "f4")
    assert_close(vkt.linalg.det(a), np.zeros(len(a), "f4"), "det")


def checks() -> Iterator[Check]:
    cases = [*((size, "float32") for size in _SHAPES), ("small", "complex64"), ("small", "float64")]
    yield from (Check("linalg", each, case) for each in (lu, cholesky, qr) for case in cases)
    yield Check("linalg", lu, ("tiny", "complex64"))
    yield Check("linalg", singular)
