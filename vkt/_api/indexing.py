"""Choosing elements by index."""

from __future__ import annotations

from typing import SupportsIndex

from .._tensor import selection
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value


def take(x: vTensor, indices: Value, /, axis: SupportsIndex | None = None) -> vTensor:
    """Return the elements at `indices`, whose shape takes the place of the axis.

    Only a 1-d tensor may go without an axis. An index tensor that is out of range gives 0, and an
    `IndexError` when this thread next waits.
    """
    operand = operand_of(x, "take")
    if axis is None and x.ndim > 1:
        raise ValueError(
            f"take needs an axis for a tensor of shape {x.shape}; x.take(indices) flattens it"
        )
    return wrap(selection.take(operand, indices, axis))


def take_along_axis(x: vTensor, indices: Value, /, axis: SupportsIndex | None = -1) -> vTensor:
    """Index each line along an axis with its own line of `indices`, as `argsort` gives them.

    The other axes broadcast, and `axis=None` flattens `x`. Indices that are out of range are
    treated as in `take`.
    """
    return wrap(selection.take_along_axis(operand_of(x, "take_along_axis"), indices, axis))
