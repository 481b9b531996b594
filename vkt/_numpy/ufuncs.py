"""What makes a function a ufunc: `out`, NumPy's other keywords, and methods such as `outer`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .._dtypes import DType, as_dtype, bool_
from .._layout.views import broadcast_sizes
from .._primitives import ops
from .._primitives.elementwise import apply
from .._primitives.host_values import tensors_in
from .._primitives.inputs import WEAK, device_of
from .._tensor.parts import nested
from .._tensor.tensor import vTensor
from .arguments import (
    Out,
    as_arguments,
    as_output,
    as_tensors,
    cast,
    check_cast,
    check_option,
    unsupported,
    wrap_like,
)
from .creation import asarray
from .data_types import result_type
from .registry import Function, export


def ufunc(function: Function) -> Function:
    """Export an element-wise function. One with two inputs also gets the method `outer`."""

    def outer(a: Any, b: Any, /, **kwargs: Any) -> Any:
        a, b = as_tensors((a, b), *tensors_in(kwargs.get("out")))
        return function(a[(..., *(None,) * b.ndim)], b, **kwargs)

    if function.__code__.co_posonlyargcount == 2:
        _add_method(function, "outer", outer)
    return export(function)


def call(op: ops.Op, inputs: Sequence[Any], out: Out, kwargs: dict[str, Any]) -> vTensor:
    """Apply a row of the op table to what the user passed."""
    if kwargs:
        gives_bools = op.result == "bool" or set(op.code) == {"b"}
        if gives_bools and kwargs.get("dtype") is not None and kwargs["dtype"] == bool_:
            del kwargs["dtype"]  # it names the result, and is nothing to cast the inputs to
        return with_keywords(op.name, lambda *x: call(op, x, None, {}), inputs, out, **kwargs)
    # A small operation costs only Python's time, so the usual inputs skip the general helpers.
    a, b = inputs[0], inputs[-1]
    arguments: Sequence[Any] = ()
    if len(inputs) == 1 and isinstance(a, vTensor):
        arguments = (a._operand,)
    elif len(inputs) == 2 and isinstance(a, vTensor):
        if isinstance(b, vTensor):
            arguments = a._operand, b._operand
        elif type(b) in WEAK:
            arguments = a._operand, b
    elif len(inputs) == 2 and type(a) in WEAK and isinstance(b, vTensor):
        arguments, a = (a, b._operand), b
    if out is not None:
        out = out if out is a and arguments else as_output(out, op.name)
        apply(op, arguments or as_arguments(inputs), out._operand)
        return out
    if arguments and isinstance(a, vTensor):
        return a._wrap(apply(op, arguments))
    return wrap_like(inputs, apply(op, as_arguments(inputs)))


def with_keywords(
    name: str,
    function: Callable[..., vTensor],
    inputs: Sequence[Any],
    out: Out,
    /,
    *,
    where: Any = True,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: Any = None,
    subok: bool = True,
    signature: None = None,
    **others: Any,
) -> vTensor:
    """Call `function(*inputs)` as a ufunc's keywords ask."""
    for keyword, value in others.items():
        raise unsupported(name, keyword, value)
    check_option(name, "casting", casting, "same_kind", "unsafe")
    check_option(name, "order", order, "K", "C")
    check_option(name, "signature", signature)
    if where is not True and out is None:
        raise TypeError(f"vkt's {name} takes where= only together with out=")
    out = None if out is None else as_output(out, name)
    with device_of(*tensors_in(list(inputs)), out):  # where host values go
        if dtype is not None:
            dtype = as_dtype(dtype)
            inputs = [_converted(name, each, dtype, casting) for each in inputs]
        result = function(*inputs)
    if dtype is not None and result.dtype != dtype:
        raise TypeError(f"{name} cannot compute in dtype={dtype}: it gives {result.dtype}")
    if out is None:
        return result.contiguous() if order == "C" else result
    return broadcast_into(out, result, name, casting, where)


def broadcast_into(
    out: vTensor, result: vTensor, name: str, casting: str = "same_kind", where: Any = True
) -> vTensor:
    """Store a ufunc's result in an output, which may be larger, where a mask is true."""
    check_cast(name, result.dtype, out.dtype, casting)
    if where is not True:
        result = call(ops.where, (where, cast(result, out.dtype), out), None, {})
    if broadcast_sizes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{name} gives shape {result.shape}, and out has shape {out.shape}")
    out[...] = result
    return out


def _converted(name: str, value: Any, dtype: DType, casting: str) -> vTensor:
    if isinstance(value, (int, float, complex)):  # it has a kind, and no width
        check_cast(name, result_type(dtype, value), dtype, casting)
    else:
        parts = nested(value, None)[1].values()
        check_cast(name, result_type(*(part.dtype for part in parts)), dtype, casting)
    return cast(value, dtype) if isinstance(value, vTensor) else asarray(value, dtype)


def serves_as(function: Callable[..., Any], method: str) -> Callable[[Function], Function]:
    """Make a reduction a ufunc's method too, as `sum` is `add.reduce` with axis 0 by default."""

    def decorate(reduction: Function) -> Function:
        def fold(
            array: Any, axis: Any = 0, dtype: Any = None, out: Any = None, **kwargs: Any
        ) -> Any:
            if "dtype" in reduction.__annotations__:
                kwargs["dtype"] = dtype
            elif dtype is not None and not (name.startswith("logical") and dtype == bool_):
                raise unsupported(f"{name}.{method}", "dtype", dtype)
            out = None if out is None else as_output(out, name)
            return reduction(array, axis=axis, out=out, **kwargs)

        _add_method(function, method, fold)
        return reduction

    name = function.__name__
    return decorate


def _add_method(function: Callable[..., Any], name: str, method: Callable[..., Any]) -> None:
    method.__module__, method.__qualname__ = "vkt", f"{function.__name__}.{name}"
    setattr(function, name, method)
