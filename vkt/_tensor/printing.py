"""A tensor as text, in NumPy's manner. Of a large one, only what is shown is downloaded."""

from __future__ import annotations

import numpy as np

from .._dtypes import Array
from .._layout.packing import LANES
from .._primitives.copying import download
from .._storage.operand import Operand

_PREFIX = "vTensor("


def _shown(operand: Operand) -> tuple[Array, bool]:
    """Return an array that prints as the tensor would, and whether it must be summarised."""
    options, geometry = np.get_printoptions(), operand.geometry
    if geometry.size <= options["threshold"]:
        return download(operand), False
    # A long axis becomes its head and its tail, with one more each for NumPy to leave out.
    kept = options["edgeitems"] + 1
    axes, shape = [], []
    for size, stride in zip(geometry.sizes, geometry.strides, strict=True):
        cut = size > 2 * kept
        axes += [(2, (size - kept) * stride), (kept, stride)] if cut else [(size, stride)]
        shape.append(2 * kept if cut else size)
    sizes, strides = zip(*([axis for axis in axes if axis[0] > 1] or [(1, 0)]), strict=True)
    edges = operand.seen_as(geometry._replace(sizes=sizes, strides=strides))
    return download(edges).reshape(shape), True


def as_str(operand: Operand) -> str:
    array, summarised = _shown(operand)
    return np.array2string(array, threshold=0) if summarised else str(array)


def as_repr(operand: Operand) -> str:
    storage, geometry, dtype = operand
    array, summarised = _shown(operand)
    values = np.array2string(
        array, separator=", ", prefix=_PREFIX, suffix=",", threshold=0 if summarised else None
    )
    notes = [f"dtype={dtype}"]
    if summarised or (not array.size and array.ndim != 1):
        notes.insert(0, f"shape={geometry.sizes}")
    if geometry.packing:
        notes.append(f"storage_type='{storage.storage_type.value}'")
        if geometry.packing.lanes != LANES:
            notes.append(f"texel_components={geometry.packing.lanes}")
    head, tail = f"{_PREFIX}{values},", ", ".join(notes) + ")"
    fits = len(head.rpartition("\n")[2]) + 1 + len(tail) <= np.get_printoptions()["linewidth"]
    return head + (" " if fits else "\n" + " " * len(_PREFIX)) + tail
