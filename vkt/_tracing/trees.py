"""Flattens nested tuples, lists and dicts (JAX's pytrees) to leaves and a hashable treedef."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any


def flatten(tree: Any, leaves: list[Any], containers: list[Any]) -> Any:
    """Return a tree's treedef, which is None for a leaf.

    Its leaves are appended to `leaves`, and its lists and dicts to `containers`.
    """
    kind = type(tree)
    if kind is tuple or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return kind, None, tuple([flatten(each, leaves, containers) for each in tree])
    if kind is list or kind is dict or kind is OrderedDict:
        containers.append(tree)
        keys, items = (None, tree) if kind is list else (tuple(tree), tree.values())
        return kind, keys, tuple([flatten(each, leaves, containers) for each in items])
    leaves.append(tree)
    return None


def unflatten(treedef: Any, leaves: Iterator[Any]) -> Any:
    if treedef is None:
        return next(leaves)
    kind, keys, children = treedef
    items = [unflatten(child, leaves) for child in children]
    if keys is not None:
        return kind(zip(keys, items, strict=True))
    return kind(items) if kind is tuple or kind is list else kind._make(items)


def contents(container: Any) -> list[Any]:
    """Return what a list or a dict holds now, to compare by identity."""
    return list(container) if type(container) is list else [*container, *container.values()]


def refill(container: Any, new: Any) -> None:
    container.clear()
    (container.extend if type(container) is list else container.update)(new)
