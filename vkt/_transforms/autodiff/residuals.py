"""The values that rules need: held as views, and copied before a write would lose them."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..._layout.geometry import Geometry
from ..._layout.loops import collapse
from ..._layout.overlap import QUICK, overlaps
from ..._layout.views import broadcast
from ..._primitives.copying import contiguous
from ..._storage.aliases import Alias, root_of
from ..._storage.operand import Operand, allocate
from ..._tensor.base import TensorBase
from ..._tensor.copies import converted
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.trees import mapped
from .variables import Variables

# A write is compared with so many views of its storage at most. Past that, all are copied.
_MOST_COMPARED = 32


class Residual:
    __slots__ = ("dtype", "geometry", "storage")

    def __init__(self, operand: Operand) -> None:
        self.storage, self.geometry, self.dtype = operand

    @property
    def operand(self) -> Operand:
        return Operand(self.storage, self.geometry, self.dtype)


def _save(residuals: Iterable[Residual]) -> None:
    """Point residuals at copies, which have no more elements than they have distinct ones.

    Views that overlap, such as a stencil's or the growing part of a cache, share one copy.
    """
    groups = defaultdict(list)
    for each in residuals:
        groups[id(each.storage), each.dtype, each.geometry.packing].append(each)
    for (_, _, packing), group in groups.items():
        lows, highs = zip(*(each.geometry.bounds for each in group), strict=True)
        low, length = min(lows), max(highs) - min(lows) + 1
        distinct = sum(each.geometry.distinct_size for each in group)
        if length < distinct or (length == distinct and len(group) > 1):
            shared = contiguous(group[0].operand.seen_as(Geometry((length,), (1,), low, packing)))
            for each in group:
                sizes, strides, offset, _ = each.geometry
                each.storage, each.geometry = shared.storage, Geometry(sizes, strides, offset - low)
            continue
        for each in group:
            view = each.geometry
            sizes = tuple(n if step else 1 for n, step in zip(*view[:2], strict=True))
            copy = converted(each.operand.seen_as(view._replace(sizes=sizes)), copy=True)
            each.storage, each.geometry = copy.storage, broadcast(copy.geometry, view.sizes)


class Residuals:
    """Those of one tape that are still views of the function's own tensors."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._views: defaultdict[int, dict[Any, Residual]] = defaultdict(dict)  # by storage's id

    def hold(self, tree: Any) -> Any:
        """Return a tree from which `recalled` gives the values that this one has now."""
        return mapped(self._hold, tree, Operand)

    def _hold(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.copy()
        operand = value._operand if isinstance(value, TensorBase) else value
        if type(operand) is not Operand:
            return value
        storage, geometry, dtype = operand = self._variables.outside(operand)
        if not geometry.size:
            return Residual(operand)
        views = self._views[id(root_of(storage))]
        return views.setdefault((id(storage), geometry, dtype), Residual(operand))

    def protect(self, target: Operand) -> None:
        """Copy what a write to this view would change."""
        views = self._views.get(id(root_of(target.storage)), {})
        _, written, dtype = target
        changing = [
            key
            for key, each in views.items()
            if len(views) > _MOST_COMPARED
            or overlaps(each.geometry, each.dtype.itemsize, written, dtype.itemsize, QUICK)
        ]
        _save([views[key] for key in changing])
        for key in changing:
            del views[key]

    def protect_shared(self) -> None:
        """Copy all that anything else refers to, and so could change when no tape is watching."""
        for views in self._views.values():
            residuals = list(views.values())
            if not all(_is_alone(each, len(residuals)) for each in residuals):
                _save(residuals)

    def close(self) -> None:
        self._views.clear()


def recalled(tree: Any) -> Any:
    return mapped(lambda each: wrap(each.operand) if type(each) is Residual else each, tree)


def _references(holder: Any) -> int:
    return sys.getrefcount(holder.storage)


def _references_to_one() -> int:
    """Return what `_references` counts where there is only the holder's, in this interpreter."""
    holder = SimpleNamespace(storage=object())
    return _references(holder)


_ALONE = _references_to_one()


def _is_alone(residual: Residual, holders: int) -> bool:
    """Tell whether so many residuals are all that refers to this one's storage."""
    return type(residual.storage) is not Alias and _references(residual) == _ALONE + holders - 1


def private(tensors: list[Any], wanted: Geometry | None = None) -> vTensor:
    """Take the last tensor off a list, and return its values in memory that nothing else has.

    That has the `wanted` geometry, which is a new tensor's, if one is given.
    """
    held = Residual(tensors.pop()._operand)
    is_alone, operand = _is_alone(held, 1), held.operand
    if wanted is None:
        return wrap(operand if is_alone else converted(operand, copy=True))
    storage, geometry, dtype = operand
    is_whole = wanted.packing or storage._length == geometry.size * dtype.itemsize
    is_in_order = collapse([wanted, geometry]) == collapse([wanted, wanted])
    if is_alone and is_whole and is_in_order and geometry.packing == wanted.packing:
        return wrap(operand.seen_as(wanted))
    return wrap(allocate(storage._device, wanted, dtype)).copyfrom(wrap(operand))
