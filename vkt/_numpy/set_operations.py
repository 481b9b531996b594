"""Set operations."""

from __future__ import annotations

from typing import Any, Literal

from .._dtypes import bool_
from .._tensor.tensor import vTensor
from .arguments import Value
from .common_dtype import as_peers
from .creation import ones
from .joining import concatenate
from .registry import export
from .searching import flatnonzero
from .sets import isin, unique
from .sorting import argsort, sort


@export
def in1d(
    ar1: Value,
    ar2: Value,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> vTensor:
    """Return `isin` as a vector. NumPy had this before version 2.4.

    Args:
        ar1: The elements to look for, which are flattened.
        ar2: The values to look among.
        assume_unique: Has no effect.
        invert: Tell whether an element is not among them.
        kind: Has no effect.

    Returns:
        A bool for each element.

    Examples:
        >>> vkt.in1d(vkt.asarray([[0, 1], [2, 3]]), [3, 1])
        vTensor([False,  True, False,  True], dtype=bool)
    """
    return isin(ar1, ar2, assume_unique, invert, kind=kind).ravel()


@export
def intersect1d(
    ar1: Value, ar2: Value, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Return the values that are in both tensors, sorted. This waits for their number.

    Args:
        ar1: A tensor, which is flattened.
        ar2: Another.
        assume_unique: Promise that neither repeats a value, which saves two sorts.
        return_indices: Also return where each value first occurs in `ar1`, and in `ar2`.

    Returns:
        The values; or a tuple of them and the two vectors of indices.

    Examples:
        >>> vkt.intersect1d(vkt.asarray([4, 1, 3, 3]), [3, 2, 4])
        vTensor([3, 4], dtype=int64)
    """
    if not return_indices:
        both = sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
        return both[:-1][both[1:] == both[:-1]]
    first, second = _as_sets(ar1, ar2, assume_unique=True)
    if not assume_unique:
        (first, in_first), (second, in_second) = unique(first, True), unique(second, True)
    both = concatenate([first, second])
    order = argsort(both)
    both = both[order]
    pairs = flatnonzero(both[1:] == both[:-1])
    # The sort is stable, so each pair has the element of `first` in front.
    i, j = order[pairs], order[1:][pairs] - first.size
    return (both[pairs], i, j) if assume_unique else (both[pairs], in_first[i], in_second[j])


@export
def union1d(ar1: Value, ar2: Value) -> vTensor:
    """Return the values that are in either tensor, sorted. This waits for their number.

    Args:
        ar1: A tensor, which is flattened.
        ar2: Another.

    Returns:
        A vector.

    Examples:
        >>> vkt.union1d(vkt.asarray([4, 1, 4]), [2, 1])
        vTensor([1, 2, 4], dtype=int64)
    """
    values: vTensor = unique(concatenate(as_peers([ar1, ar2]), axis=None))
    return values


@export
def setdiff1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> vTensor:
    """Return the values of one tensor that are not in another. This waits for their number.

    Args:
        ar1: A tensor, which is flattened.
        ar2: The values to leave out.
        assume_unique: Promise that `ar1` repeats no value. The result then keeps its order.

    Returns:
        A vector, by default sorted.

    Examples:
        >>> vkt.setdiff1d(vkt.asarray([4, 1, 3, 4]), [3, 2])
        vTensor([1, 4], dtype=int64)
    """
    values, others = as_peers([ar1, ar2])
    values = values.ravel() if assume_unique else unique(values)
    return values[isin(values, others, invert=True)]


@export
def setxor1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> vTensor:
    """Return the values that are in just one of two tensors, sorted. This waits for their number.

    Args:
        ar1: A tensor, which is flattened.
        ar2: Another.
        assume_unique: Promise that neither repeats a value, which saves two sorts.

    Returns:
        A vector.

    Examples:
        >>> vkt.setxor1d(vkt.asarray([4, 1, 3]), [3, 2, 4])
        vTensor([1, 2], dtype=int64)
    """
    both = sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
    changes = ones(both.size + 1, bool_, device=both.device)
    changes[1:-1] = both[1:] != both[:-1]
    return both[changes[1:] & changes[:-1]]


def _as_sets(ar1: Value, ar2: Value, assume_unique: bool) -> list[vTensor]:
    return [x.ravel() if assume_unique else unique(x) for x in as_peers([ar1, ar2])]
