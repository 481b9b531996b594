"""Embeddings."""

from __future__ import annotations

from operator import index
from typing import Any

from .._dtypes import int64
from .._numpy.arguments import Value, as_target, cast, check_option
from .._numpy.arithmetic import add
from .._numpy.creation import zeros
from .._numpy.extrema import maximum
from .._numpy.indexing import take
from .._numpy.linalg.norms import vector_norm
from .._numpy.ranges import arange
from .._numpy.searching import where
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable
from .arguments import checked, floats, integers, result_like, widened

__all__ = ["embedding", "one_hot"]


def embedding(
    input: Value,
    weight: Value,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> vTensor:
    """Look up rows of a table.

    Args:
        input: The rows' indices, in any shape. One that is negative or too large is an
            `IndexError`, which for a tensor of indices is raised at the next wait.
        weight: The table, of shape (rows, features).
        padding_idx: A row that gets no gradient.
        max_norm: Each chosen row with a greater norm is first scaled down to this, in place.
        norm_type: The order of that norm.
        scale_grad_by_freq: Divide each row's gradient by how often it was chosen.
        sparse: Only False, since gradients are dense.

    Returns:
        The rows, with shape `(*input.shape, features)`.

    Examples:
        >>> vkt.nn.embedding([1, 1, 0], [[0.5], [2.0]]).T
        vTensor([[2. , 2. , 0.5]], dtype=float32)
    """
    check_option("embedding", "sparse", sparse, False)
    table = floats("embedding", "weight", weight, input)
    if table.ndim != 2:
        raise ValueError(f"embedding: weight must have shape (rows, features), not {table.shape}")
    if padding_idx is not None and not -len(table) <= index(padding_idx) < len(table):
        raise ValueError(
            f"embedding: padding_idx is {padding_idx}, but weight has {len(table)} rows"
        )
    indices = integers("embedding", "input", input, table)
    indices = checked("embedding", "input", indices, input, len(table))
    if max_norm is not None:
        as_target(weight, "embedding with max_norm")[indices] = _limited(
            take(table, indices, 0), max_norm=max_norm, order=norm_type
        )
    rows = _rows(table, indices, padding=padding_idx, averaged=scale_grad_by_freq)
    return result_like(rows, table)


def _rows_pullback(
    cotangent: vTensor,
    _: None,
    wanted: Any,
    table: vTensor,
    indices: vTensor,
    *,
    padding: int | None,
    averaged: bool,
) -> list[vTensor | None]:
    terms = widened(cotangent)
    totals = zeros(table.shape, terms.dtype, device=table.device)
    add.at(totals, indices, terms)
    if averaged:
        counts = zeros(len(table), terms.dtype, device=table.device)
        add.at(counts, indices, 1)
        totals = totals / maximum(counts, 1)[:, None]
    if padding is not None:
        totals[padding] = 0
    return [cast(totals, table.dtype), None]


@differentiable(_rows_pullback, needs_result=False)
def _rows(table: vTensor, indices: vTensor, *, padding: int | None, averaged: bool) -> vTensor:
    return take(table, indices, 0)


@differentiable(lambda cotangent, *_, **options: [cotangent], needs_result=False)
def _limited(rows: vTensor, *, max_norm: float, order: float) -> vTensor:
    """As in PyTorch, the gradient is that of the rows as they are afterwards."""
    wide = widened(rows)
    norms = vector_norm(wide, axis=-1, keepdims=True, ord=order)
    return cast(where(norms > max_norm, wide * (max_norm / (norms + 1e-7)), wide), rows.dtype)


def one_hot(tensor: Value, num_classes: int = -1) -> vTensor:
    """Return a row for each index, with 1 at that index and 0 elsewhere.

    Args:
        tensor: The indices, in any shape. One that is negative or too large is an `IndexError`,
            which for a tensor of indices is raised at the next wait.
        num_classes: The length of the rows. With -1 it is one more than the greatest index, and
            the call waits for that.

    Returns:
        An int64 tensor of shape `(*tensor.shape, num_classes)`.

    Examples:
        >>> vkt.nn.one_hot([2, 0], 3).tolist()
        [[0, 0, 1], [1, 0, 0]]
    """
    given = integers("one_hot", "tensor", tensor)
    if index(num_classes) == -1:
        if not given.size:
            raise ValueError("one_hot cannot count the classes of no indices; pass num_classes")
        num_classes = max(int(given.max()), 0) + 1
    if num_classes < 1:
        raise ValueError(f"one_hot: num_classes must be positive or -1, not {num_classes}")
    indices = checked("one_hot", "tensor", given, tensor, num_classes)
    return cast(indices[..., None] == arange(num_classes, device=indices.device), int64)
