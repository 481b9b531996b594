"""Scaled dot-product attention."""

from __future__ import annotations

from math import inf, lcm
from typing import Any

from .._dtypes import kind_of
from .._layout.geometry import Sizes
from .._layout.views import broadcast_sizes
from .._numpy.arguments import as_tensor, cast
from .._numpy.choosing import where
from .._numpy.exponents import exp
from .._numpy.ranges import arange
from .._tensor.tensor import vTensor
from .arguments import floats, widened

__all__ = ["scaled_dot_product_attention"]

_NAME = "scaled_dot_product_attention"


def scaled_dot_product_attention(
    query: vTensor,
    key: vTensor,
    value: vTensor,
    attn_mask: vTensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> vTensor:
    """Return `softmax(query @ key.mT * scale + attn_mask) @ value`.

    A query that may attend to no key gets zeros.

    Args:
        query: A tensor of shape (..., L, E). The leading axes of all three broadcast.
        key: A tensor of shape (..., S, E).
        value: A tensor of shape (..., S, Ev).
        attn_mask: Bools that are true where a query attends to a key, or floats to add to the
            scores. It broadcasts to (..., L, S).
        dropout_p: The chance that a weight is dropped, by `vkt.random`'s global stream.
        is_causal: If true, query `i` attends only to the keys up to `i` that the mask allows.
        scale: The factor of the scores; by default `1 / sqrt(E)`.
        enable_gqa: If true, `key` and `value` may have fewer heads than `query`, along axis -3.
            Each then serves a group of neighbouring query heads.

    Returns:
        A tensor of shape (..., L, Ev).

    Examples:
        >>> x = vkt.asarray([[1.0, 0.0], [1.0, 2.0]])
        >>> vkt.nn.scaled_dot_product_attention(x, x, x, is_causal=True, scale=0.0).tolist()
        [[1.0, 0.0], [1.0, 1.0]]
    """
    query = floats(_NAME, "query", query, key, value, attn_mask)
    key, value = floats(_NAME, "key", key, query), floats(_NAME, "value", value, query)
    batch = _checked_batch(query, key, value, enable_gqa)
    shape = *batch, query.shape[-2], value.shape[-1]
    mask = None if attn_mask is None else _as_mask(attn_mask, query, (*shape[:-1], key.shape[-2]))
    if dropout_p:
        raise NotImplementedError(f"{_NAME} does not take dropout_p")
    scale = max(query.shape[-1], 1) ** -0.5 if scale is None else float(scale)
    if enable_gqa:
        query, key, value, mask = _in_groups(query, key, value, mask)
    scores = widened(query) @ widened(key).mT * scale
    if mask is not None:
        scores = where(mask, scores, -inf) if mask.dtype.kind == "b" else scores + mask
    if is_causal:
        rows, columns = (arange(n, device=query.device) for n in scores.shape[-2:])
        scores = where(rows[:, None] >= columns, scores, -inf)
    peak = scores.max(-1, keepdims=True, initial=-inf)
    weights = exp(scores - where(peak == -inf, 0, peak))
    total = weights.sum(-1, keepdims=True)
    return cast(weights @ widened(value) / where(total == 0, 1, total), query.dtype).reshape(shape)


def _checked_batch(query: vTensor, key: vTensor, value: vTensor, grouped: bool) -> Sizes:
    """Return the leading axes of the result."""
    named = {"query": query, "key": key, "value": value}
    for name, x in named.items():
        if x.ndim < (least := 3 if grouped else 2):
            raise ValueError(
                f"{_NAME}: {name} has shape {x.shape}, and needs at least {least} axes"
                + " with enable_gqa" * grouped
            )
        if x.dtype != query.dtype:
            raise TypeError(
                f"{_NAME}: {name} is {x.dtype}, and query is {query.dtype}; convert one with astype"
            )
    if key.shape[-1] != query.shape[-1]:
        raise ValueError(
            f"{_NAME}: key has {key.shape[-1]} features, and query has {query.shape[-1]}"
        )
    if value.shape[-2] != key.shape[-2]:
        raise ValueError(f"{_NAME}: value has length {value.shape[-2]}, and key {key.shape[-2]}")
    batch = query.shape[:-2]
    for name, x in ("key", key), ("value", value):
        own = x.shape[:-2]
        if grouped:
            if batch[-1] % own[-1] if own[-1] else batch[-1]:
                raise ValueError(
                    f"{_NAME}: {name} has {own[-1]} heads, which do not divide query's {batch[-1]}"
                )
            own = *own[:-1], batch[-1]
        try:
            batch = batch if own == batch else broadcast_sizes(batch, own)
        except ValueError:
            hint = "; for fewer heads than query's, pass enable_gqa=True"
            raise ValueError(
                f"{_NAME}: {name}'s leading axes {x.shape[:-2]} do not broadcast with {batch}"
                + hint * (0 < own[-1] < batch[-1])
            ) from None
    return batch


def _as_mask(attn_mask: Any, query: vTensor, scores: Sizes) -> vTensor:
    """Return the mask with as many axes as the scores."""
    mask = as_tensor(attn_mask, _NAME, query)
    if kind_of(mask.dtype) not in "bf":
        raise TypeError(
            f"{_NAME}: attn_mask must hold bools or floats, not {mask.dtype}; "
            "convert it with astype"
        )
    shape = (1,) * (len(scores) - mask.ndim) + mask.shape
    if len(shape) > len(scores) or any(n not in (1, m) for n, m in zip(shape, scores, strict=True)):
        raise ValueError(
            f"{_NAME}: attn_mask has shape {mask.shape}, which does not broadcast to the "
            f"scores' {scores}"
        )
    return mask.reshape(shape)


def _in_groups(
    query: vTensor, key: vTensor, value: vTensor, mask: vTensor | None
) -> tuple[vTensor, vTensor, vTensor, vTensor | None]:
    """Split the heads into an axis of groups and one within a group, along which keys broadcast."""
    groups = max(lcm(key.shape[-3], value.shape[-3]), 1)

    def split(x: vTensor) -> vTensor:
        if 1 < x.shape[-3] < groups:  # keys and values that are grouped differently
            x = x.repeat(groups // x.shape[-3], -3)
        *batch, heads, length, size = x.shape
        outer = groups if heads > 1 else 1
        return x.reshape(*batch, outer, heads // outer, length, size)

    return split(query), split(key), split(value), None if mask is None else split(mask)
