"""Singular values and eigenvalues, by whether their factors give the matrix back."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import vkt

from ..._dtypes import Array
from ..._kernels.launch.variants import GPU
from ..comparison import assert_within
from .check import Check, Rng


def _matrices(rng: Rng, dtype: str, n: int) -> Array:
    real, imaginary = rng.uniform(-1, 1, (2, 3, n, n))
    a: Array = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
    return a.astype(dtype)


def _assert_equal(actual: Array, expected: Array, what: str) -> None:
    assert_within(actual, expected, what, 20 * actual.shape[-1] * np.finfo(actual.dtype).eps)


def _adjoint(a: Array) -> Array:
    return a.conj().swapaxes(1, 2)


def svd(rng: Rng, dtype: str, n: int) -> None:
    a = _matrices(rng, dtype, n)
    u, s, vh = (x.numpy() for x in vkt.linalg.svd(vkt.asarray(a)))
    _assert_equal(u * s[:, None] @ vh, a, "U S Vh")
    _assert_equal(_adjoint(u) @ u, np.zeros_like(a) + np.eye(n, dtype=dtype), "U^H U")


def eigh(rng: Rng, dtype: str, n: int) -> None:
    a = _matrices(rng, dtype, n)
    a += _adjoint(a)
    w, v = (x.numpy() for x in vkt.linalg.eigh(vkt.asarray(a)))
    _assert_equal(v * w[:, None] @ _adjoint(v), a, "V W V^H")


def eig(rng: Rng, dtype: str, n: int) -> None:
    a = _matrices(rng, dtype, n)
    a[:, 0] *= 4  # for balancing to have work
    w, v = (x.numpy() for x in vkt.linalg.eig(vkt.asarray(a)))
    _assert_equal(v * w[:, None], a @ v, "V W")
    _assert_equal(np.linalg.norm(v, axis=1), np.ones_like(w.real), "the eigenvectors' lengths")


def checks() -> Iterator[Check]:
    yield Check("spectra", eigh, ("float32", 5))
    yield Check("spectra", eig, ("float32", 5))
    yield Check("spectra", svd, ("complex128", 5))
    # At this size a team of invocations takes each matrix, or each of its columns.
    yield Check("variants/gpu", svd, ("float32", 19), tuning=GPU)
    yield Check("variants/gpu", eig, ("float32", 19), tuning=GPU)
