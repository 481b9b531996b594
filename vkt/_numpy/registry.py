"""The list of functions on tensors, from which `vkt` and NumPy's dispatch take their names."""

from __future__ import annotations

from collections.abc import Callable
from inspect import isfunction, unwrap
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

FUNCTIONS: dict[str, Callable[..., Any]] = {}


def export(function: Function, alias: str | None = None) -> Function:
    """Make a function `vkt.<name>`, and what `numpy.<name>` calls when it is given a tensor.

    The name goes into the `__all__` of the function's module, which `vkt` imports with `*`.
    """
    name = alias or function.__name__
    FUNCTIONS[name] = function
    definition = function if isfunction(function) else unwrap(function)  # else it is a ufunc
    definition.__globals__.setdefault("__all__", []).append(name)
    return function
