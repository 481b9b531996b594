"""Attention and its gradients, against their formulas in float64."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import vkt

from ..._dtypes import Array, as_dtype
from ..._kernels.launch.variants import CPU, GPU
from ..comparison import assert_close
from .check import Check, Rng


def by_formula(
    query: Array, key: Array, value: Array, cotangent: Array, bias: Any, gains: Any = 1
) -> list[Array]:
    """Return the output, and the gradients of the query, key, value and scores, not summed."""
    query, key, value, cotangent = (x.astype("f8") for x in (query, key, value, cotangent))
    scale = query.shape[-1] ** -0.5
    scores = query @ key.swapaxes(-1, -2) * scale + bias
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=np.finfo("f8").min))
    weights /= np.maximum(weights.sum(-1, keepdims=True), 1)
    output = weights * gains @ value
    delta = (cotangent * output).sum(-1, keepdims=True)
    of_scores = weights * (cotangent @ value.swapaxes(-1, -2) * gains - delta)
    of_key, of_value = of_scores.swapaxes(-1, -2) @ query, (weights * gains).swapaxes(-1, -2)
    return [output, of_scores @ key * scale, of_key * scale, of_value @ cotangent, of_scores]


def _compare(actual: vkt.vTensor, expected: Array, what: str) -> None:
    ulps, scale = 4 if actual.dtype.itemsize == 2 else 64, abs(expected).max()
    rounded = expected.astype(actual.dtype)
    assert_close(actual, rounded, what, ulps=ulps, scale=scale, signed_zeros=False)


def _samples(rng: Rng, dtype: str, queries: int, keys: int) -> tuple[Array, Array, Array, Array]:
    """Return a query, key, value and cotangent. Three heads share their keys."""
    shapes = (3, queries, 16), (1, keys, 16), (1, keys, 8), (3, queries, 8)
    query, key, value, cotangent = (rng.normal(size=n).astype(as_dtype(dtype)) for n in shapes)
    return query, key, value, cotangent


def decoding(rng: Rng, dtype: str) -> None:
    """One query sees the start of a cache, whose rest is NaN. A GPU merges parts of the keys."""
    arrays, mask = _samples(rng, dtype, 1, 512), np.arange(512) < 300
    expected = by_formula(*arrays, np.where(mask, 0, -np.inf))[0]
    arrays[1][:, ~mask] = arrays[2][:, ~mask] = np.nan
    query, key, value, _ = map(vkt.asarray, arrays)
    output = vkt.nn.scaled_dot_product_attention(query, key, value, vkt.asarray(mask))
    _compare(output, expected, "the output")


def training(rng: Rng, dtype: str) -> None:
    arrays = _samples(rng, dtype, 70, 70)
    output, pullback = vkt.vjp(
        partial(vkt.nn.scaled_dot_product_attention, is_causal=True), *map(vkt.asarray, arrays[:3])
    )
    bias = np.where(np.tri(70, dtype=bool), 0, -np.inf)
    expected = by_formula(*arrays, bias)
    expected[2:] = [each.sum(0, keepdims=True) for each in expected[2:]]
    names = "the output", "the query's gradient", "the key's gradient", "the value's gradient"
    found = output, *pullback(vkt.asarray(arrays[3]))
    for actual, wanted, name in zip(found, expected, names, strict=False):
        _compare(actual, wanted, name)


def dropout(rng: Rng) -> None:
    """Values that are rows of the identity show the weights, and the gradients have the same."""
    state, x = vkt.random.get_state(), vkt.zeros((16, 16), "float32")
    identity = vkt.eye(16, dtype="float32")
    try:
        vkt.random.seed(int(rng.integers(2**32)))
        weights, pullback = vkt.vjp(
            lambda value, mask: vkt.nn.scaled_dot_product_attention(x, x, value, mask, 0.5),
            identity,
            x,
        )
    finally:
        vkt.random.set_state(state)
    kept = weights.numpy() != 0
    _compare(weights, kept / 8, "the weights")
    of_value, of_mask = pullback(identity)
    _compare(of_value, kept.T / 8, "the value's gradient")
    _compare(of_mask, kept.diagonal()[:, None] / 8 * (np.eye(16) - 1 / 16), "the mask's gradient")
    assert_close(np.array(kept.mean()), np.array(0.5), "the share that is kept", ulps=2**50)


def checks() -> Iterator[Check]:
    for dtype in "float16", "bfloat16", "float32", "float64":
        yield Check("attention", decoding, (dtype,))
    yield from (Check("attention", training, (dtype,)) for dtype in ("float16", "float32"))
    yield Check("attention", dropout)
    yield Check("attention/cpu", decoding, ("float16",), tuning=CPU)
    yield Check("attention/gpu", decoding, ("float32",), tuning=GPU)
    # A CPU driver compiles the usual blocks for many seconds.
    small = GPU._replace(matrices=GPU.matrices and GPU.matrices._replace(rows=2, columns=2))
    yield Check("attention/gpu", decoding, ("float16",), "matrices", small, needs_matrices=True)
