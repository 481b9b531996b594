"""Scaled dot-product attention."""

from __future__ import annotations

from math import lcm
from typing import Any, SupportsFloat

from .._dtypes import kind_of, uint64
from .._layout.geometry import Sizes
from .._layout.views import broadcast_sizes
from .._numpy.arguments import as_tensor
from .._numpy.creation import zeros
from .._primitives.attention import Options
from .._random.legacy import GLOBAL
from .._tensor.tensor import vTensor
from .arguments import floats, result_like
from .attention_rules import attend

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

    The scores are never stored, so memory grows linearly with the lengths, for gradients too. A
    query that may attend to no key gets zeros. A key that `is_causal` or a mask of bools hides
    from every query costs little time, and has no effect even if it or its value holds NaNs, as the
    unused end of a cache may. PyTorch gives NaN there, and so does a mask of floats.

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
    dropout_p = _number("dropout_p", dropout_p)
    if not 0 <= dropout_p <= 1:
        raise ValueError(f"{_NAME}: dropout_p must be between 0 and 1, not {dropout_p}")
    scale = max(query.shape[-1], 1) ** -0.5 if scale is None else _number("scale", scale)
    if 0 in shape or not key.shape[-2]:
        return result_like(zeros(shape, query.dtype, device=query.device), query)
    inputs = [_with_rank(x, max(len(shape), 3)) for x in (query, key, value)]
    inputs += [] if mask is None else [_with_rank(mask, inputs[0].ndim)]
    if enable_gqa:
        groups = lcm(key.shape[-3], value.shape[-3])
        inputs = [_in_groups(x, groups) for x in inputs]
    mask, seed = None if mask is None else inputs[3], _new_seed(query) if dropout_p else None
    options = Options(scale, bool(is_causal), dropout_p)
    output, _ = attend(*inputs[:3], mask, seed, options=options)
    return result_like(output.reshape(shape), query)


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


def _number(name: str, value: Any) -> float:
    if not isinstance(value, SupportsFloat):
        raise TypeError(f"{_NAME}: {name} must be a number, not {value!r}")
    return float(value)


def _as_mask(attn_mask: Any, query: vTensor, scores: Sizes) -> vTensor:
    if isinstance(attn_mask, (int, float)):
        raise TypeError(
            f"{_NAME}: attn_mask must be a tensor, not {attn_mask!r}; "
            "pass dropout_p and is_causal by keyword"
        )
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
    return mask


def _with_rank(x: vTensor, rank: int) -> vTensor:
    return x if x.ndim == rank else x[(None,) * (rank - x.ndim)]


def _in_groups(x: vTensor, groups: int) -> vTensor:
    """Split the heads into an axis of groups and one within a group, along which keys broadcast."""
    if 1 < x.shape[-3] < groups:  # keys and values that are grouped differently
        x = x.repeat(groups // x.shape[-3], -3)
    *batch, heads, length, size = x.shape
    outer = groups if heads > 1 else 1
    return x.reshape(*batch, outer, heads // outer, length, size)


def _new_seed(x: vTensor) -> vTensor:
    """Draw it on the device, so that each call of a jitted function gets another."""
    with x.device:
        seed: vTensor = GLOBAL.randint(2**64, size=(1,), dtype=uint64)
    return seed
