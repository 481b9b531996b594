"""A jitted call's arguments, split into a cache key and the values that a replay takes."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..._storage.operand import Operand
from ..._tensor.base import TensorBase
from ..._tracing.trees import flatten
from ..._vulkan.device import device as current_device

ALIGNMENT = 16  # bytes; one trace serves all offsets that differ by a multiple of this
_SIGNED = complex, np.generic  # keyed by repr, since -0.0 == 0.0


class FlatArguments:
    """One call's arguments as a list of leaves, with the `key` under which its trace is cached.

    Tensors that may overlap form a group, and their offsets from each other are part of the key.
    `storages` has each group's storage, and `starts` the byte at which its first tensor starts.
    Those two and the `floats` may differ between calls that have the same key.
    """

    __slots__ = ("containers", "floats", "groups", "key", "leaves", "starts", "storages", "treedef")

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.leaves: list[Any] = []
        self.containers: list[Any] = []
        self.treedef = flatten((args, kwargs) if kwargs else (args,), self.leaves, self.containers)
        self.floats: list[Any] = []
        key: list[Any] = [self.treedef, current_device()]
        tensors = []
        for leaf in self.leaves:
            if isinstance(leaf, TensorBase):
                operand = leaf._operand
                tensors.append(operand)
                sizes, strides, _, packing = operand.geometry
                key += sizes, strides, packing, operand.dtype, operand.storage._device
            elif isinstance(leaf, (float, np.floating)):
                self.floats.append(leaf)
                key.append(type(leaf))
            else:
                key.append((type(leaf), repr(leaf) if isinstance(leaf, _SIGNED) else leaf))
        self.storages: list[Any] = []
        self.starts: list[int] = []
        self.groups: list[int] = []  # the group of each tensor
        shared = len({id(operand.storage) for operand in tensors}) < len(tensors)
        for number, first in enumerate(_group_leaders(tensors) if shared else range(len(tensors))):
            storage, geometry, dtype = tensors[number]
            start = geometry.offset * dtype.itemsize
            if first == number:
                self.groups.append(len(self.starts))
                self.storages.append(storage)
                self.starts.append(start)
                key.append(start if geometry.packing else start % ALIGNMENT)
            else:
                self.groups.append(group := self.groups[first])
                key.append((group, start - self.starts[group]))
        self.key = tuple(key)

    def check_hashable(self) -> None:
        for leaf in self.leaves:
            if isinstance(leaf, TensorBase):
                continue
            try:
                hash(leaf)
            except TypeError:
                way = "convert it with vkt.asarray" if isinstance(leaf, np.ndarray) else _ADVICE
                raise TypeError(
                    f"a jitted function cannot take an argument of type {type(leaf).__name__}, "
                    f"which is no tensor and has no hash; {way}"
                ) from None


_ADVICE = "pass tensors in tuples, lists and dicts"


def _group_leaders(tensors: list[Operand]) -> list[int]:
    """For each tensor, return the index of the first tensor in its group."""
    reaches = defaultdict(list)
    for number, (storage, geometry, dtype) in enumerate(tensors):
        low, high = (0, np.inf) if geometry.packing else geometry.bounds
        reaches[id(storage)].append((low * dtype.itemsize, (high + 1) * dtype.itemsize, number))
    groups: list[list[int]] = []
    for ranges in reaches.values():
        end = -np.inf
        for low, high, number in sorted(ranges):
            groups += [[]] * (low >= end)
            groups[-1].append(number)
            end = max(end, high)
    leaders = {number: min(group) for group in groups for number in group}
    return [leaders[number] for number in range(len(tensors))]
