"""What functions share in reading their arguments and in writing to `out`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from .._dtypes import Array, DType, DTypeLike, as_dtype
from .._primitives.checks import raise_later_if
from .._primitives.host_values import host_array
from .._primitives.inputs import as_operand, device_of
from .._promotion import Weak, check_same_kind, floating
from .._storage.operand import Operand
from .._tensor.copies import converted, joined
from .._tensor.options import check_option as check_option
from .._tensor.options import unsupported as unsupported
from .._tensor.tensor import vTensor, wrap
from .._tracing import tracer
from .._tracing.floats import TracedFloat

Value: TypeAlias = "vTensor | Array | np.generic | complex | list[Any] | tuple[Any, ...]"
Axis: TypeAlias = "SupportsIndex | None"
Axes: TypeAlias = "SupportsIndex | tuple[SupportsIndex, ...] | None"
Out: TypeAlias = "vTensor | None"


def as_tensor(value: Any, function: str, *beside: Any) -> vTensor:
    """Return an argument as a tensor. A host value goes to the device of those beside it."""
    if isinstance(value, vTensor):
        value._operand.storage  # noqa: B018 - raises if the tensor is unusable
        return value
    if value is None or isinstance(value, (str, bytes, dict, set)):
        raise TypeError(
            f"{function} takes a tensor, an array or numbers, not {type(value).__name__}"
        )
    return as_tensors([value], *beside)[0]


def operand_of(value: Any, function: str) -> Operand:
    return as_tensor(value, function)._operand


def as_floats(values: Iterable[Any], *beside: Any) -> list[vTensor]:
    """Return values as tensors of one float or complex dtype. Integers give the default float.

    Python's numbers and lists take the width of the arrays among them, and are rounded only once.
    """
    values = joined(values)
    device = device_of(*values, *beside)
    dtype = floating(*map(promotes_as, values))
    return [
        cast(x, dtype)
        if isinstance(x, vTensor)
        else vTensor(np.shape(x), dtype, device=device).copyfrom(x)
        for x in values
    ]


def promotes_as(value: Any) -> DType | Weak:
    if isinstance(value, vTensor):
        return value.dtype
    if isinstance(value, np.ndarray):
        return as_dtype(value.dtype)
    is_complex = type(value) is not TracedFloat and host_array(value, None)[1].kind == "c"
    return complex if is_complex else float


def raise_if(condition: vTensor, kind: type[Exception], message: str) -> None:
    """Raise if any element is true. That waits; under `jit`, the next wait raises instead."""
    if tracer():
        raise_later_if(condition._operand, kind, message)
    elif condition.any():
        raise kind(message)


def as_tensors(values: Iterable[Any], *beside: Any) -> list[vTensor]:
    """Upload the host values among some, to the device of the tensors among or beside them."""
    values = joined(values)
    device = device_of(*values, *beside)
    return [x if isinstance(x, vTensor) else wrap(as_operand(x, device)) for x in values]


def as_arguments(values: Iterable[Any]) -> list[Any]:
    """Return values as primitives take them: a tensor, or a list that holds some, is an operand."""
    arguments = []
    for value in values:
        if isinstance(value, vTensor):
            value = value._operand
        elif isinstance(value, (list, tuple)) and (whole := joined([value])[0]) is not value:
            value = whole._operand
        arguments.append(value)
    return arguments


def wrap_like(inputs: Iterable[Any], result: Operand) -> vTensor:
    """Return a result as a tensor of the first input's class, as NumPy keeps a subclass."""
    for value in inputs:
        if isinstance(value, vTensor):
            return value._wrap(result)
    return wrap(result)


def cast(x: vTensor, dtype: DTypeLike) -> vTensor:
    """Convert if need be. This is `astype(copy=False)`, for the chapters that lie below it."""
    return x._same_or_new(converted(x._operand, dtype=as_dtype(dtype)))


def check_cast(function: str, source: DType, target: DType, casting: Any) -> None:
    if casting == "same_kind":
        check_same_kind(function, source, target)
    elif not np.can_cast(source, target, casting):
        raise TypeError(
            f"{function} cannot cast {source} to {target} with casting rule {casting!r}"
        )


def as_output(out: Any, function: str) -> vTensor:
    if type(out) is tuple and len(out) == 1:  # as NumPy passes a ufunc's
        [out] = out
    if not isinstance(out, vTensor):
        raise TypeError(
            f"out= takes a vTensor: {function} cannot write into {type(out).__name__}, as "
            "`array += t` or out=array asks; use `array += t.numpy()` to compute on the host, or "
            "`array + t` or out=vkt.asarray(array) to stay on the device"
        )
    out._operand.storage  # noqa: B018 - raises if the tensor is unusable
    return out


def as_target(value: Any, function: str) -> vTensor:
    """Return the argument that a function changes in place."""
    if not isinstance(value, vTensor):
        raise TypeError(f"{function} writes into a vTensor, not into {type(value).__name__}")
    return as_tensor(value, function)


def stored(result: vTensor, out: Any, function: str, casting: str = "same_kind") -> vTensor:
    """Return a result, or copy it into an `out` of the same shape and return that."""
    if out is None:
        return result
    target = as_output(out, function)
    if result.shape != target.shape:
        raise ValueError(f"{function} gives shape {result.shape}, and out has shape {target.shape}")
    check_cast(function, result.dtype, target.dtype, casting)
    target[...] = result
    return target
