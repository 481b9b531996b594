"""The methods through which NumPy hands a call on a tensor over to vkt."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from .._tracing.floats import TracedFloat
from .base import TensorBase

_KNOWN = (TensorBase, np.ndarray, TracedFloat)


@cache
def _handler(name: str) -> Any:
    """The handlers are built on the whole namespace, so they are found by name when needed."""
    return import_module(f"vkt._api.protocols.{name}").handle


class Protocols(TensorBase):
    """Another library's array among the arguments, such as Dask's, gets to take the call."""

    __slots__ = ()
    __array_priority__ = 100  # Dask, and older code, choose among array types by it

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        for value in (*inputs, *options.get("out", ())):
            if not isinstance(value, _KNOWN) and hasattr(type(value), "__array_ufunc__"):
                return NotImplemented
        return _handler("ufuncs")(self, ufunc, method, inputs, options)

    def __array_function__(
        self, function: Any, types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        if not all(issubclass(each, _KNOWN) for each in types):
            return NotImplemented
        return _handler("functions")(self, function, args, kwargs)
