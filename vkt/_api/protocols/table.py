"""The table of functions that stand in for NumPy's, by name.

A parameter that is positional-only takes NumPy's at that place, and the rest go by name.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ..._tensor.elementwise import device_of
from ..._tensor.host_values import tensors_in
from ..._tensor.tensor import vTensor
from ..creation import asarray

ADAPTERS: dict[str, Callable[..., Any]] = {}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def adapter(function: _Function) -> _Function:
    ADAPTERS[function.__name__] = function
    return function


def as_tensors(values: Any) -> list[vTensor]:
    """Put host values on the device of the tensors beside them."""
    device = device_of(*tensors_in(list(values)))
    return [asarray(value, device=device) for value in values]
