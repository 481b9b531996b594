"""`__array_ufunc__`: calls of NumPy's ufuncs, and their `reduce`, `accumulate` and `outer`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._dtypes import as_dtype, bool_
from ..._layout.views import broadcast_sizes
from ..._tensor.parts import nested
from ..._tensor.tensor import vTensor
from .. import cumulative, statistics, utilities
from ..conveniences import cast
from ..creation import asarray
from ..data_types import result_type
from ..elementwise.arithmetic import floor_divide, remainder
from ..searching import where
from .functions import invoke, namesake
from .results import check_cast, destination, lacking, refused

_FOLDS: dict[tuple[np.ufunc, str], Any] = {
    (np.add, "reduce"): statistics.sum,
    (np.multiply, "reduce"): statistics.prod,
    (np.maximum, "reduce"): statistics.max,
    (np.minimum, "reduce"): statistics.min,
    (np.logical_and, "reduce"): utilities.all,
    (np.logical_or, "reduce"): utilities.any,
    (np.add, "accumulate"): cumulative.cumulative_sum,
    (np.multiply, "accumulate"): cumulative.cumulative_prod,
}
_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}


def handle(
    tensor: vTensor, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]
) -> Any:
    if getattr(np, ufunc.__name__, None) is not ufunc:
        raise lacking(f"ufunc {ufunc.__name__!r}")
    name = f"numpy.{ufunc.__name__}" + ("" if method == "__call__" else f".{method}")
    outs = [out if out is None else destination(name, out) for out in options.pop("out", ())]
    outs = outs or [None] * ufunc.nout
    if _gives_bools(ufunc) and options.get("dtype") is not None and options["dtype"] == bool_:
        del options["dtype"]
    if fold := _FOLDS.get((ufunc, method)):
        return invoke(tensor, name, fold, inputs, {"axis": 0, "out": outs[0], **options})
    if method == "outer":
        a, b = (asarray(each, device=tensor.device) for each in inputs)
        inputs = a[(..., *(None,) * b.ndim)], b
    elif method != "__call__":
        raise lacking(name)
    elif ufunc in _COMPARISONS and type(inputs[0]) is np.ndarray and not inputs[0].ndim:
        inputs = inputs[0][()], inputs[1]  # NumPy makes an array of the scalar in `scalar < t`
    if ufunc is np.divmod:  # both before either is stored, which may be over an input
        results = [invoke(tensor, name, own, inputs, options) for own in (floor_divide, remainder)]
        pairs = zip(results, outs, strict=True)
        return tuple(x if out is None else _store(name, x, out, "same_kind") for x, out in pairs)
    if (function := namesake(tensor, ufunc)) is None:
        raise lacking(name)
    if _gives_bools(ufunc) and options.get("dtype") is not None:
        raise refused(name, "dtype", options["dtype"])
    return _call(tensor, name, function, inputs, outs[0], options)


def _gives_bools(ufunc: np.ufunc) -> bool:
    return ufunc in _COMPARISONS or ufunc.__name__.startswith(("is", "logical_", "signbit"))


def _call(
    tensor: vTensor, name: str, own: Any, inputs: Sequence[Any], out: Any, options: dict[str, Any]
) -> Any:
    if not options and own.__name__ != "vecdot":  # which has no `out`
        return own(*inputs, out=out)
    dtype, casting = options.pop("dtype", None), options.pop("casting", "same_kind")
    mask = options.pop("where", True)
    if casting not in ("same_kind", "unsafe"):
        raise refused(name, "casting", casting)
    if mask is not True and out is None:
        raise TypeError(f"{name} on a vTensor takes where= only together with out=")
    if (order := options.pop("order", "K")) not in ("K", "C", None):
        raise refused(name, "order", order)
    if dtype is not None:
        dtype = as_dtype(dtype)
        inputs = [_as_input(name, each, dtype, casting, tensor) for each in inputs]
    result = invoke(tensor, name, own, inputs, options)
    if dtype is not None and result.dtype != dtype:
        raise TypeError(f"{name} cannot compute in dtype={dtype}: it gives {result.dtype}")
    if out is None:
        return result.contiguous() if order == "C" else result
    return _store(name, result, out, casting, mask)


def _as_input(name: str, value: Any, dtype: Any, casting: str, tensor: vTensor) -> vTensor:
    if isinstance(value, (int, float, complex)):  # it has a kind, and no width
        check_cast(name, result_type(dtype, value), dtype, casting)
    else:
        parts = nested(value, None)[1].values()
        check_cast(name, result_type(*(part.dtype for part in parts)), dtype, casting)
    if isinstance(value, vTensor):
        return cast(value, dtype)
    return asarray(value, dtype, device=tensor.device)


def _store(name: str, result: vTensor, out: vTensor, casting: str, mask: Any = True) -> vTensor:
    check_cast(name, result.dtype, out.dtype, casting)
    if mask is not True:
        result = where(mask, cast(result, out.dtype), out)
    if broadcast_sizes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{name} gives shape {result.shape}, and out has shape {out.shape}")
    out[...] = result
    return out
