"""Whether views share elements. NumPy solves the Diophantine equation."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.exceptions import TooHardError

from .geometry import Geometry
from .views import part

# The exact answer can take exponential time. Past this much, a copy is cheaper than knowing.
QUICK = 10_000
EXACT = -1


def overlaps(a: Geometry, a_itemsize: int, b: Geometry, b_itemsize: int, effort: int) -> bool:
    """Tell whether two views of one storage share a byte; True where `effort` runs out."""
    if not a.size or not b.size:
        return False
    (a_low, a_high), (b_low, b_high) = a.bounds, b.bounds
    if (a_high + 1) * a_itemsize <= b_low * b_itemsize:
        return False
    if (b_high + 1) * b_itemsize <= a_low * a_itemsize:
        return False
    solve: Any = np.shares_memory
    base = 4096 - min(a_low * a_itemsize, b_low * b_itemsize)  # a plan's positions can be negative
    try:
        return bool(
            solve(
                _unbacked_array(a, a_itemsize, base),
                _unbacked_array(b, b_itemsize, base),
                max_work=effort,
            )
        )
    except TooHardError:
        return True


def _unbacked_array(geometry: Geometry, itemsize: int, base: int) -> Any:
    """Return an array with this geometry and no memory behind it. It must never be read."""
    axes = [(n, step) for n, step in zip(geometry.sizes, geometry.strides, strict=True) if n > 1]
    interface = {
        "version": 3,
        "data": (base + geometry.offset * itemsize, True),
        "typestr": f"|V{itemsize}",
        "shape": tuple(n if step else 1 for n, step in axes),
        "strides": tuple(step * itemsize for _, step in axes),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def overlaps_itself(geometry: Geometry) -> bool:
    """Tell whether two indices of a view are the same element."""
    sizes, strides, _, _ = geometry
    if 0 in sizes:
        return False
    reach = 0
    for step, n in sorted((abs(step), n) for n, step in zip(sizes, strides, strict=True) if n > 1):
        if step <= reach:
            break
        reach += step * (n - 1)
    else:
        return False  # each stride steps over everything that the smaller ones reach
    low, high = geometry.bounds
    if geometry.size > high - low + 1:
        return True
    # Two such indices first differ along some axis, and can be moved so that one is 0 there.
    for axis in range(len(sizes)):
        first, rest = (part(geometry, (*[0] * axis, s)) for s in (slice(1), slice(1, None)))
        if overlaps(first, 1, rest, 1, EXACT):
            return True
    return False


def check_writable(geometry: Geometry) -> None:
    if overlaps_itself(geometry):
        raise ValueError(
            f"cannot write to this view of shape {geometry.sizes}: several of its indices share "
            "an element, as in a broadcast; write to a copy instead"
        )
