"""Sorting, and searching what is sorted."""

from __future__ import annotations

from .._tensor.base import operand_of
from .._tensor.sorting import sorted_values, sorting_indices
from .._tensor.tensor import vTensor, wrap


def sort(
    x: vTensor, /, *, axis: int | None = -1, descending: bool = False, stable: bool = True
) -> vTensor:
    """Return a copy that is sorted along an axis; with `axis=None`, flattened first.

    The sort is stable whatever `stable` says, and -0.0 equals 0.0. NaNs come last in both
    directions. Complex numbers go by their real parts, and then by their imaginary parts.
    """
    return wrap(sorted_values(operand_of(x, "sort"), axis, descending))


def argsort(
    x: vTensor, /, *, axis: int | None = -1, descending: bool = False, stable: bool = True
) -> vTensor:
    """Return the int64 indices that put `x` in the order of `sort`.

    Equal elements keep their order, in a descending sort too.
    """
    return wrap(sorting_indices(operand_of(x, "argsort"), axis, descending))
