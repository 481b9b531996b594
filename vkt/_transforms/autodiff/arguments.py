"""Checks of what users give the transforms, and of what their functions return."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import partial
from types import FunctionType, MethodType, ModuleType, NoneType
from typing import Any

import numpy as np

from ..._dtypes import kind_of
from ..._numpy.creation import asarray
from ..._tensor.tensor import vTensor
from ..._tracing.floats import TracedFloat
from ..._tracing.trees import children, fields_of, leaves

# How far into an object to look for tensors: a model, its list of layers, a layer, its weights.
_DEPTH = 5
_DATA = vTensor, np.ndarray, TracedFloat, float, int, str, NoneType
_CODE = FunctionType, MethodType, partial, type, ModuleType  # what these hold counts as captured


def positions(numbers: Sequence[int], count: int, name: str) -> list[int]:
    """Count some of a call's positional arguments from the left."""
    if not all(-count <= number < count for number in numbers):
        raise TypeError(
            f"{name} is {tuple(numbers)}, and the call has {count} positional arguments; "
            "keywords do not count"
        )
    found = [number % count for number in numbers]
    if len(set(found)) < len(found):
        raise ValueError(f"{name} names an argument twice: {tuple(numbers)}")
    return found


def check_callable(function: object, name: str) -> None:
    if not callable(function):
        raise TypeError(f"{name} takes a function, not {type(function).__name__}")


def as_tensor_if_inexact(leaf: Any) -> Any:
    """Upload the host's floats and complex numbers, so that they can have a cotangent."""
    is_array = isinstance(leaf, (np.ndarray, np.generic)) and leaf.dtype.kind in "fcV"  # bfloat16
    return asarray(leaf) if is_array or isinstance(leaf, (float, complex, TracedFloat)) else leaf


def has_cotangent(leaf: Any) -> bool:
    return isinstance(leaf, vTensor) and kind_of(leaf.dtype) in "fc"


def check_transparent(tree: Any, name: str) -> None:
    """Refuse a tree with float tensors inside a leaf, where a transform would pass them over."""
    for leaf in leaves(tree):
        if not isinstance(leaf, vTensor) and _holds_floats(leaf):
            raise TypeError(
                f"{name}{path_to(leaf, tree)} has type {type(leaf).__name__}, whose tensors vkt "
                "cannot reach; keep them in plain tuples, lists, dicts and dataclasses"
            )


def _holds_floats(leaf: Any) -> bool:
    level = [leaf]
    for _ in range(_DEPTH):
        level = list({id(part): part for each in level for part in _parts(each)}.values())
        if any(map(has_cotangent, level)):
            return True
    return False


def _parts(value: Any) -> list[Any]:
    if isinstance(value, _DATA + _CODE):
        return []
    items = value.values() if isinstance(value, dict) else value
    is_container = isinstance(value, (dict, tuple, list, deque))
    return [*(items if is_container else ()), *fields_of(value).values()]


def path_to(leaf: Any, tree: Any) -> str:
    """Return the subscripts that lead to a leaf, for a message."""
    for key, child in (children(tree) or {}).items():
        if any(each is leaf for each in leaves(child)):
            return f"[{key!r}]{path_to(leaf, child)}"
    return ""
