"""Embeddings."""

from __future__ import annotations

from math import inf
from operator import index
from typing import Any, Literal

from .._dtypes import int64
from .._numpy.arguments import Value, as_target, cast, check_option
from .._numpy.arithmetic import add
from .._numpy.creation import full, zeros
from .._numpy.extrema import maximum, minimum
from .._numpy.indexing import take
from .._numpy.linalg.norms import vector_norm
from .._numpy.logic import equal, isnan
from .._numpy.ranges import arange
from .._numpy.searching import where
from .._numpy.sorting import searchsorted
from .._numpy.surrogates import differentiated_as
from .._primitives.checks import raise_later_if
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable
from .arguments import checked, detached, floats, integers, result_like, widened

__all__ = ["embedding", "embedding_bag", "one_hot"]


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
    options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
    table, _, rows = _look_up("embedding", input, weight, *options)
    return result_like(rows, table)


def embedding_bag(
    input: Value,
    weight: Value,
    offsets: Value | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: Literal["sum", "mean", "max"] = "mean",
    sparse: bool = False,
    per_sample_weights: Value | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> vTensor:
    """Look up rows of a table, and join those of each bag. An empty bag gives zeros.

    Args:
        input: The rows' indices: a matrix with a row for each bag, or a vector that `offsets` cuts.
        weight: The table, of shape (rows, features).
        offsets: Where each bag starts. Unless they rise from 0 and stay within the input, the next
            wait raises a `ValueError`.
        max_norm: Each chosen row with a greater norm is first scaled down to this, in place.
        norm_type: The order of that norm.
        scale_grad_by_freq: Divide each row's gradient by how often it was chosen.
        mode: How to join a bag's rows: by their "sum", "mean" or "max".
        sparse: Only False, since gradients are dense.
        per_sample_weights: For "sum", a factor for each index.
        include_last_offset: The last offset ends the last bag, and starts none.
        padding_idx: A row that is left out of the bags.

    Returns:
        A tensor of shape (bags, features).

    Examples:
        >>> vkt.nn.embedding_bag([[1, 1], [1, 0]], [[0.5], [2.0]], mode="sum").T
        vTensor([[4. , 2.5]], dtype=float32)
    """
    if mode not in ("sum", "mean", "max"):
        raise ValueError(f"embedding_bag: mode must be 'sum', 'mean' or 'max', not {mode!r}")
    options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
    table, indices, rows = _look_up("embedding_bag", input, weight, *options)
    bags, count = _bags(indices, offsets, include_last_offset)
    rows = widened(rows)
    if per_sample_weights is not None:
        factors = floats("embedding_bag", "per_sample_weights", per_sample_weights, table)
        if mode != "sum" or factors.shape != indices.shape:
            raise ValueError(
                f"embedding_bag: per_sample_weights needs mode 'sum' and the input's shape "
                f"{indices.shape}, not mode {mode!r} and shape {factors.shape}"
            )
        rows = rows * factors[..., None]
    if padding_idx is not None:  # one more bag takes what belongs in none
        bags = where(indices.ravel() == padding_idx % len(table), count, bags)
    rows = rows.reshape(indices.size, table.shape[1])
    if mode == "max":
        rows = where(_are_first_maxima(detached(rows), bags, count + 1), rows, 0)
    return result_like(_totals(rows, bags, count + 1, averaged=mode == "mean")[:count], table)


def _bags(indices: vTensor, offsets: Value | None, has_end: bool) -> tuple[vTensor, int]:
    """Return the bag of each index, and the number of bags."""
    if indices.ndim != (2 if offsets is None else 1):
        raise ValueError(
            f"embedding_bag: input must be a matrix, or with offsets a vector, but it has shape "
            f"{indices.shape} and offsets are {'missing' if offsets is None else 'given'}"
        )
    positions = arange(indices.size, device=indices.device)
    if offsets is None:
        return positions // max(indices.shape[1], 1), len(indices)
    starts = cast(integers("embedding_bag", "offsets", offsets, indices), int64)
    if starts.ndim != 1 or len(starts) < has_end:
        raise ValueError(
            f"embedding_bag: offsets must have shape (bags{' + 1' * has_end},), not {starts.shape}"
        )
    message = "embedding_bag: offsets must rise from 0, and not pass the end of the input"
    for wrong in starts[:1] != 0, starts[1:] < starts[:-1], starts[-1:] > indices.size:
        raise_later_if(wrong._operand, ValueError, message)
    return searchsorted(starts, positions, "right") - 1, len(starts) - has_end


def _are_first_maxima(rows: vTensor, bags: vTensor, count: int) -> vTensor:
    """Mark one row for each bag and feature. A NaN wins, and in a tie the first does."""
    tops = full((count, rows.shape[1]), -inf, rows.dtype, device=rows.device)
    maximum.at(tops, bags, rows)
    positions = arange(len(rows), device=rows.device)[:, None]
    firsts = full(tops.shape, len(rows), positions.dtype, device=rows.device)
    minimum.at(firsts, bags, where((rows == tops[bags]) | isnan(rows), positions, len(rows)))
    return equal(positions, firsts[bags])


def _totals(terms: vTensor, indices: vTensor, count: int, *, averaged: bool) -> vTensor:
    """Return for each index below `count` the sum of the rows that have it, or their mean."""
    totals = zeros((count, terms.shape[-1]), terms.dtype, device=terms.device)
    add.at(totals, indices, terms)
    if not averaged:
        return totals
    counts = zeros(count, terms.dtype, device=terms.device)
    add.at(counts, indices, 1)
    return totals / maximum(counts, 1)[:, None]


def _look_up(
    function: str,
    input: Value,
    weight: Value,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
    sparse: bool,
) -> tuple[vTensor, vTensor, vTensor]:
    """Return the table, the indices and their rows."""
    check_option(function, "sparse", sparse, False)
    table = floats(function, "weight", weight, input)
    if table.ndim != 2:
        raise ValueError(f"{function}: weight must have shape (rows, features), not {table.shape}")
    if padding_idx is not None and not -len(table) <= index(padding_idx) < len(table):
        raise ValueError(
            f"{function}: padding_idx is {padding_idx}, but weight has {len(table)} rows"
        )
    indices = integers(function, "input", input, table)
    indices = checked(function, "input", indices, input, len(table))
    if max_norm is not None:
        target = as_target(weight, f"{function} with max_norm")
        target[indices] = _limited(take(table, indices, 0), max_norm, norm_type)
    return table, indices, _rows(table, indices, padding=padding_idx, averaged=scale_grad_by_freq)


def _limited(rows: vTensor, max_norm: float, order: float) -> vTensor:
    """As in PyTorch, the gradient is that of the rows as they are afterwards."""
    wide = widened(rows)
    norms = vector_norm(wide, axis=-1, keepdims=True, ord=order)
    scaled = where(norms > max_norm, wide * (max_norm / (norms + 1e-7)), wide)
    return differentiated_as(cast(scaled, rows.dtype), lambda: rows)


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
    totals = _totals(widened(cotangent), indices, len(table), averaged=averaged)
    if padding is not None:
        totals[padding] = 0
    return [cast(totals, table.dtype), None]


@differentiable(_rows_pullback, needs_result=False)
def _rows(table: vTensor, indices: vTensor, *, padding: int | None, averaged: bool) -> vTensor:
    return take(table, indices, 0)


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
