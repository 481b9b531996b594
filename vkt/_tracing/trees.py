"""Flattens nested containers (JAX's pytrees) to leaves and a hashable treedef.

Tuples, named tuples, lists, dicts and slices are always nodes, and dataclasses where a caller says.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import MemberDescriptorType
from typing import Any

_SEQUENCE, _MAPPING, _SLICE, _DATACLASS = range(1, 5)
_STRINGS = {str}


@lru_cache(maxsize=1024)
def _family(kind: Any) -> int:
    if kind is tuple or kind is list or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return _SEQUENCE
    if kind is dict or kind is OrderedDict:
        return _MAPPING
    if hasattr(kind, "__dataclass_fields__") and kind.__new__ is object.__new__:
        return _DATACLASS
    return _SLICE if kind is slice else 0


class Flattener:
    """Collects the `leaves` of trees, and their `nodes` other than plain tuples and slices.

    `opens(dataclass, leaves)` tells whether a dataclass that has those leaves is a node. Objects
    whose ids are `closed` are leaves.
    """

    __slots__ = ("_closed", "_opens", "leaves", "nodes")

    def __init__(
        self, opens: Callable[[Any, list[Any]], bool] | None = None, closed: Any = ()
    ) -> None:
        self.leaves: list[Any] = []
        self.nodes: list[Any] = []
        self._opens, self._closed = opens, closed

    def flatten(self, tree: Any) -> Any:
        """Return a tree's treedef, which is None for a leaf."""
        kind: Any = type(tree)
        family = _family(kind)
        if not family or id(tree) in self._closed:
            self.leaves.append(tree)
            return None
        if family == _DATACLASS:
            return self._dataclass(tree)
        if family == _SLICE:
            return kind, None, tuple(map(self.flatten, (tree.start, tree.stop, tree.step)))
        if kind is not tuple:
            self.nodes.append(tree)
        if family == _SEQUENCE:
            return kind, None, tuple(map(self.flatten, tree))
        if _STRINGS.issuperset(map(type, tree)):
            return kind, tuple(tree), tuple(map(self.flatten, tree.values()))
        return kind, None, tuple(map(self.flatten, tree.items()))  # keys too: 1 == 1.0 == True

    def _dataclass(self, tree: Any) -> Any:
        if self._opens is not None:
            inner, fields = Flattener(self._opens, {*self._closed, id(tree)}), _fields(tree)
            children = tuple(map(inner.flatten, fields.values()))
            is_cyclic = any(leaf is tree for leaf in inner.leaves)
            if not is_cyclic and self._opens(tree, inner.leaves):
                self.leaves += inner.leaves
                self.nodes += tree, *inner.nodes
                return type(tree), tuple(fields), children
        self.leaves.append(tree)
        return None


def unflatten(treedef: Any, leaves: Iterator[Any], nodes: list[Any] | None = None) -> Any:
    """Build a tree, and append to `nodes` what a `Flattener` would."""
    if treedef is None:
        return next(leaves)
    kind, keys, children = treedef
    if nodes is None or kind is tuple or kind is slice:
        return _node(kind, keys, [unflatten(child, leaves, nodes) for child in children])
    position = len(nodes)
    nodes.insert(position, _node(kind, keys, [unflatten(c, leaves, nodes) for c in children]))
    return nodes[position]


def _node(kind: Any, keys: tuple[str, ...] | None, items: list[Any]) -> Any:
    if keys is not None:
        items = list(zip(keys, items, strict=True))
    if kind is tuple or kind is list or kind is dict or kind is OrderedDict:
        return kind(items)
    if keys is None:
        return slice(*items) if kind is slice else kind._make(items)
    # `__init__` is not run again, since `__post_init__` has already done its work.
    refill(instance := object.__new__(kind), items)
    return instance


def contents(node: Any) -> list[Any]:
    """Return a node's items now; those of a dict or a dataclass are pairs."""
    if isinstance(node, (list, tuple)):
        return list(node)
    return list((node if isinstance(node, dict) else _fields(node)).items())


def refill(node: Any, items: list[Any]) -> None:
    """Give a list, a dict or a dataclass the items that `contents` would then return."""
    if isinstance(node, (list, dict)):
        node.clear()
        (node.extend if isinstance(node, list) else node.update)(items)
        return
    for name in _fields(node).keys() - dict(items):
        object.__delattr__(node, name)
    for name, value in items:
        if name in _slots(type(node)):
            object.__setattr__(node, name, value)
        else:
            vars(node)[name] = value


def _fields(instance: Any) -> dict[str, Any]:
    """Return all that an instance stores, with what `__post_init__` added."""
    fields = dict(getattr(instance, "__dict__", ()))
    for name in _slots(type(instance)):
        with suppress(AttributeError):
            fields[name] = object.__getattribute__(instance, name)
    return fields


def _slots(kind: type) -> tuple[str, ...]:
    members = (each for base in kind.__mro__ for each in vars(base).values())
    return tuple(each.__name__ for each in members if type(each) is MemberDescriptorType)
