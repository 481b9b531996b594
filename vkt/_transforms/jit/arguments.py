"""A jitted call's arguments, split into a cache key and the values that a replay takes."""

from __future__ import annotations

from collections import defaultdict
from types import MethodType, SimpleNamespace
from typing import Any

import numpy as np

from ..._precision import current_mode
from ..._storage.operand import Operand
from ..._tensor.base import TensorBase
from ..._tensor.tensor import MAY_HASH
from ..._tracing.trees import Flattener
from ..._vulkan.device import device as current_device
from .state.objects import is_frozen

ALIGNMENT = 16  # bytes; one trace serves all offsets that differ by a multiple of this
_PLAIN = frozenset([int, bool, str, type(None)])
_SIGNED = complex, np.generic  # keyed by repr, since -0.0 == 0.0


class FlatArguments:
    """One call's arguments as a list of leaves, with the `key` under which its trace is cached.

    Tensors that may overlap form a group, and their offsets from each other are part of the key.
    `storages` has each group's storage, and `starts` the byte at which its first tensor starts.
    Those two and the `floats` may differ between calls that have the same key.

    `objects` are the leaves that may have state. The key has those in `identities` by their ids,
    so that it does not keep them alive.
    """

    __slots__ = (
        *("floats", "groups", "identities", "key", "leaves", "nodes", "objects"),
        *("returned", "starts", "storages", "treedef"),
    )

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any], is_method: bool) -> None:
        flat = Flattener(_is_node)
        self.treedef = flat.flatten((args, kwargs) if kwargs else (args,))
        self.leaves, self.nodes = flat.leaves, flat.nodes
        self.floats: list[Any] = []
        self.objects: list[Any] = []
        self.identities: list[Any] = []
        self.returned: list[Any] = []  # outside objects among the results, which the guards find
        key: list[Any] = [self.treedef, current_device(), current_mode()]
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
            elif type(leaf) in _PLAIN:
                key.append((type(leaf), leaf))
            else:
                is_self = is_method and bool(args) and leaf is args[0]
                key.append((type(leaf), self._key_of_object(leaf, is_self)))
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
        if shared:  # the function may ask whether `query is key`
            firsts: dict[int, int] = {}
            given = (leaf for leaf in self.leaves if isinstance(leaf, TensorBase))
            key.append(tuple([firsts.setdefault(id(leaf), len(firsts)) for leaf in given]))
        self.key = tuple(key)

    def _key_of_object(self, leaf: Any, is_self: bool) -> Any:
        if isinstance(leaf, _SIGNED):
            return repr(leaf)
        self.objects.append(leaf)
        kind: Any = type(leaf)
        if kind is MethodType and _is_hashed_by_id(leaf.__self__):
            self.identities.append(leaf.__self__)
            return leaf.__func__, id(leaf.__self__)
        is_dataclass = hasattr(kind, "__dataclass_fields__") or kind is SimpleNamespace
        has_value = _has_hash(leaf) if is_dataclass else kind.__base__ is tuple or not is_self
        if has_value and not _is_hashed_by_id(leaf):
            return leaf
        self.identities.append(leaf)
        return _Identity, id(leaf)

    def part(self, position: int) -> Any:
        """Return one of the leaves and then the nodes."""
        count = len(self.leaves)
        return self.leaves[position] if position < count else self.nodes[position - count]

    def check_hashable(self) -> None:
        for leaf in self.objects:
            if not _has_hash(leaf) and not any(leaf is each for each in self.identities):
                way = "convert it with vkt.asarray" if isinstance(leaf, np.ndarray) else _ADVICE
                raise TypeError(
                    f"a jitted function cannot take an argument of type {type(leaf).__name__}, "
                    f"which is no tensor and has no hash; {way}"
                ) from None


_ADVICE = "pass tensors in tuples, lists, dicts and dataclasses"


class _Identity:
    """Marks an id in a key."""


def _is_hashed_by_id(value: Any) -> bool:
    kind: Any = type(value)
    return kind.__hash__ is object.__hash__


def _has_hash(value: Any) -> bool:
    token = MAY_HASH.set(False)
    try:
        hash(value)
    except TypeError:
        return False
    finally:
        MAY_HASH.reset(token)
    return True


def _is_node(instance: Any, leaves: list[Any]) -> bool:
    """Tell whether a dataclass is a record of values. If not, it is an object like any other."""
    others = [leaf for leaf in leaves if not isinstance(leaf, TensorBase)]
    holds_tensors = len(others) < len(leaves)
    is_record = instance.__hash__ is None or (holds_tensors and is_frozen(type(instance)))
    return is_record and _has_hash(tuple(others))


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
