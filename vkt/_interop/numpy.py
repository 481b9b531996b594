"""NumPy's dispatch protocols: `numpy.f(tensor, ...)` calls vkt's function of the same name.

That needs no adapters, since each of vkt's functions has NumPy's signature.
"""

from __future__ import annotations

import sys
from collections.abc import Collection
from inspect import signature
from operator import attrgetter
from typing import Any

import numpy as np

from .._errors import user_frame
from .._tensor.base import TensorBase
from .._tensor.tensor import extends_tensor
from .._tracing.floats import TracedFloat

_KNOWN = (TensorBase, np.ndarray, TracedFloat)
_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_NO_VALUE = np._NoValue
# These draw on the host, and go on to use masks, objects and strides in bytes.
_PLOTTING = "matplotlib.", "mpl_toolkits."
_namesakes: dict[Any, Any] = {}


@extends_tensor
class NumPyProtocols(TensorBase):
    """Another library's array among the arguments, such as Dask's, gets to take the call."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        for value in (*inputs, *kwargs.get("out", ())):
            if not isinstance(value, _KNOWN) and hasattr(type(value), "__array_ufunc__"):
                return NotImplemented
        name = ufunc.__name__
        own = _namesake(ufunc, f"numpy.{name}" if hasattr(np, name) else f"ufunc {name!r}")
        if method != "__call__":
            own = getattr(own, method, None)
            if own is None:
                raise _lacking(f"numpy.{name}.{method}")
            kwargs = _given(kwargs)
        elif ufunc in _COMPARISONS and type(inputs[0]) is np.ndarray and not inputs[0].ndim:
            inputs = inputs[0][()], inputs[1]  # NumPy makes an array of the scalar in `scalar < t`
        return own(*inputs, **kwargs)

    def __array_function__(
        self, function: Any, types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        if not all(issubclass(each, _KNOWN) for each in types):
            return NotImplemented
        if user_frame()[0].f_globals.get("__name__", "").startswith(_PLOTTING):
            return function(*map(_on_host, args), **{k: _on_host(v) for k, v in kwargs.items()})
        own = _namesake(function, f"{function.__module__}.{function.__name__}")
        if any(each is _NO_VALUE for each in args):
            args, kwargs = (), signature(own).bind(*args, **kwargs).arguments
        kwargs = _given(kwargs)
        if "device" in (own.__kwdefaults__ or ()) and kwargs.get("device") is None:
            kwargs["device"] = self.device  # for like=
        if function is np.array and kwargs.get("copy") is False and np.__version__[:2] == "1.":
            kwargs["copy"] = None  # there it means "only if needed"
        return own(*args, **kwargs)


def _on_host(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_on_host, value))
    return np.asarray(value) if isinstance(value, TensorBase) else value


def _given(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Drop the marker that NumPy has for a default, which wrappers such as Dask's pass on."""
    return {keyword: value for keyword, value in kwargs.items() if value is not _NO_VALUE}


def _namesake(function: Any, full_name: str) -> Any:
    """Return `vkt.sum` for `numpy.sum`, and `vkt.linalg.solve` for `numpy.linalg.solve`."""
    if (own := _namesakes.get(function)) is None:
        is_top_level = getattr(np, function.__name__, None) is function
        path = full_name.partition(".")[2].replace("lib.scimath", "emath")
        find = attrgetter(function.__name__ if is_top_level else path)
        try:
            theirs, own = find(np), find(sys.modules["vkt"])
        except AttributeError:
            raise _lacking(full_name) from None
        if theirs is not function or own is function:
            raise _lacking(full_name)
        _namesakes[function] = own
    return own


def _lacking(name: str) -> TypeError:
    return TypeError(
        f"vkt has no {name}, and does not download a tensor unasked; "
        "to compute on the host, pass t.numpy()"
    )
