"""Indices whose number depends on values. These wait for the device, to learn it."""

from __future__ import annotations

import sys

import numpy as np

from .._dtypes import Array, int64
from .._kernels.indexing import compaction
from .._layout.views import part
from .._storage.operand import Operand, scratch
from .._tracing.tape import primitive
from .copying import upload

flat_nonzero = primitive()(compaction.flat_nonzero)


def nonzero(x: Operand) -> list[Operand]:
    """Return the int64 indices of the elements that are not zero, a vector for each axis."""
    return compaction.coordinates(flat_nonzero(x), x.geometry.sizes)


def argwhere(x: Operand) -> Operand:
    """Return the vectors of `nonzero` as the columns of one matrix."""
    sizes, flat = x.geometry.sizes, flat_nonzero(x)
    out = scratch(x, (flat.geometry.size, len(sizes)), int64)
    for axis in range(len(sizes)):
        compaction.unravel(out.seen_as(part(out.geometry, (..., axis))), flat, sizes, axis)
    return out


def repeated_indices(counts: Operand | Array, beside: Operand) -> Operand:
    """Return each index `i`, `counts[i]` times. Counts from the host need no wait."""
    size = counts.geometry.size if isinstance(counts, Operand) else counts.size
    if not size:
        return scratch(beside, (0,), int64)
    if isinstance(counts, Operand):
        check_count(compaction.first_outside(counts, sys.maxsize // size) or 0, size)
        return compaction.repeated_indices(counts, None)
    for extreme in counts.min(), counts.max():
        check_count(int(extreme), size)
    uploaded = scratch(beside, counts.shape, int64, for_host=True)
    upload(uploaded, counts)
    return compaction.repeated_indices(uploaded, int(counts.sum(dtype=np.int64)))


def check_count(count: int, among: int) -> None:
    if count < 0:
        raise ValueError(f"repeats may not contain negative values, such as {count}")
    if count * among > sys.maxsize:  # their sum could wrap round
        raise ValueError(f"repeating an element {count} times makes a tensor that is too big")
