"""Flattens nested containers (JAX's pytrees) to leaves and a hashable treedef.

Tuples, named tuples, lists, dicts and slices are always nodes. Records, which are dataclasses and
`SimpleNamespace`s, are nodes where the caller says.
"""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from functools import lru_cache
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, cast

_SEQUENCE, _MAPPING, _SLICE, _RECORD = range(1, 5)
_STRINGS = {str}
MAPPINGS: set[type] = {dict, OrderedDict}


@lru_cache(maxsize=1024)
def _family(kind: Any) -> int:
    if kind is tuple or kind is list or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return _SEQUENCE
    if kind in MAPPINGS:
        return _MAPPING
    if hasattr(kind, "__dataclass_fields__") and kind.__new__ is object.__new__:
        return _RECORD
    return {slice: _SLICE, SimpleNamespace: _RECORD}.get(kind, 0)


class Flattener:
    """Collects the `leaves` of trees, and their `nodes` other than plain tuples and slices.

    `opens(record, leaves)` tells whether a record that has those leaves is a node. Objects
    whose ids are `closed` are leaves.
    """

    __slots__ = ("_closed", "_numbers", "_opens", "leaves", "nodes")

    def __init__(
        self, opens: Callable[[Any, list[Any]], bool] | None = None, closed: Container[int] = ()
    ) -> None:
        self.leaves: list[Any] = []
        self.nodes: list[Any] = []  # each after its children
        self._opens, self._closed = opens, closed
        self._numbers: dict[int, int | None] = {}  # by id; None while a node is being flattened

    def flatten(self, tree: Any) -> Any:
        """Return a tree's treedef: None for a leaf, and a number for a node met before."""
        kind: Any = type(tree)
        family = _family(kind)
        if family and id(tree) not in self._closed:
            if kind is tuple:
                return kind, None, tuple(map(self.flatten, tree))
            if kind is slice:
                return kind, None, tuple(map(self.flatten, (tree.start, tree.stop, tree.step)))
            treedef = (
                self._numbers[id(tree)] if id(tree) in self._numbers else self._node(tree, family)
            )
            if treedef is not None:
                return treedef
        self.leaves.append(tree)
        return None

    def _node(self, tree: Any, family: int) -> Any:
        if family == _RECORD and self._opens is None:
            return None
        self._numbers[id(tree)] = None
        first_leaf, first_node, keys = len(self.leaves), len(self.nodes), None
        children = fields_of(tree) if family == _RECORD else tree
        if family != _SEQUENCE and _STRINGS.issuperset(map(type, children)):
            keys, children = tuple(children), children.values()
        elif family != _SEQUENCE:
            children = children.items()  # the keys are leaves too, since 1 == 1.0 == True
        treedef = type(tree), keys, tuple(map(self.flatten, children))
        if family == _RECORD and self._opens:
            leaves = self.leaves[first_leaf:]
            if any(leaf is tree for leaf in leaves) or not self._opens(tree, leaves):
                for node in self.nodes[first_node:]:
                    del self._numbers[id(node)]
                del self.leaves[first_leaf:], self.nodes[first_node:]
                return None
        self._numbers[id(tree)] = len(self.nodes)
        self.nodes.append(tree)
        return treedef


def unflatten(treedef: Any, leaves: Iterator[Any], nodes: list[Any]) -> Any:
    """Build a tree, and append to `nodes` what a `Flattener` would."""
    if treedef is None:
        return next(leaves)
    if type(treedef) is int:
        return nodes[treedef]
    kind, keys, children = treedef
    node = _node(kind, keys, [unflatten(child, leaves, nodes) for child in children])
    if kind is not tuple and kind is not slice:
        nodes.append(node)
    return node


def _node(kind: Any, keys: tuple[str, ...] | None, items: list[Any]) -> Any:
    if keys is not None:
        items = list(zip(keys, items, strict=True))
    if kind is tuple or kind is list or kind is dict or kind is OrderedDict:
        return kind(items)
    if keys is None:
        return slice(*items) if kind is slice else kind._make(items)
    # `__init__` is not run again, since `__post_init__` has already done its work.
    refill(instance := kind.__new__(kind), items)
    return instance


def mapped(function: Callable[[Any], Any], tree: Any, leaf: Any = ()) -> Any:
    """Return a tree of `function(each leaf)`. Records are nodes, and instances of `leaf` not."""
    kind: Any = type(tree)
    family = _family(kind)
    if not family or family == _SLICE or isinstance(tree, leaf):
        return function(tree)
    if family == _SEQUENCE:
        return _node(kind, None, [mapped(function, each, leaf) for each in tree])
    fields = fields_of(tree) if family == _RECORD else tree
    return _node(kind, tuple(fields), [mapped(function, each, leaf) for each in fields.values()])


def leaves(tree: Any, leaf: Any = ()) -> list[Any]:
    """Return the leaves that `mapped` visits, in its order."""
    found = None if isinstance(tree, leaf) else children(tree)
    return [tree] if found is None else [x for each in found.values() for x in leaves(each, leaf)]


def children(tree: Any) -> dict[Any, Any] | None:
    """Return the children of one of `mapped`'s nodes by index or key; None for a leaf."""
    family = _family(cast("Any", type(tree)))
    if not family or family == _SLICE:
        return None
    return dict(enumerate(tree) if family == _SEQUENCE else contents(tree))


def contents(node: Any) -> list[Any]:
    """Return a node's items now; those of a dict or a dataclass are pairs."""
    if isinstance(node, (list, tuple)):
        return list(node)
    return list((node if isinstance(node, dict) else fields_of(node)).items())


def refill(node: Any, items: list[Any]) -> None:
    """Give a list, a dict or a dataclass the items that `contents` would then return."""
    if isinstance(node, (list, deque, dict)):
        node.clear()
        node.update(dict(items)) if isinstance(node, dict) else node.extend(items)
        return
    for name in fields_of(node).keys() - dict(items):
        object.__delattr__(node, name)
    for name, value in items:
        if name in _slots(type(node)):
            object.__setattr__(node, name, value)
        else:
            vars(node)[name] = value


def fields_of(instance: Any) -> dict[str, Any]:
    """Return all that an instance stores, with what `__post_init__` added."""
    fields = dict(getattr(instance, "__dict__", ()))
    for name in _slots(type(instance)):
        with suppress(AttributeError):
            fields[name] = object.__getattribute__(instance, name)
    return fields


def _slots(kind: type) -> tuple[str, ...]:
    members = (each for base in kind.__mro__ for k, each in vars(base).items() if k != "__dict__")
    return tuple(each.__name__ for each in members if type(each) is MemberDescriptorType)
