"""How a ufunc applies its row of the op table: `out`, and NumPy's other keywords."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .._dtypes import DType, as_dtype, bool_, complex_of
from .._layout.views import broadcast_sizes, is_only_column_major
from .._primitives import ops
from .._primitives.elementwise import apply, resolve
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
from .surrogates import is_taped

Outs: TypeAlias = "Out | tuple[Out, Out]"

_CASTINGS = "no", "equiv", "safe", "same_kind", "unsafe"


def call(op: ops.Op, inputs: Sequence[Any], out: Out, kwargs: dict[str, Any]) -> vTensor:
    """Apply a row of the op table to what the user passed."""
    if kwargs:
        return _call_with_keywords(op, inputs, out, kwargs)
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
    if out is not None and not (out is a and arguments):
        out = optional_output(out, op.name)
    if out is not None:
        apply(op, arguments or as_arguments(inputs), out._operand)
        return out
    if arguments and isinstance(a, vTensor):
        return a._wrap(apply(op, arguments))
    return wrap_like(inputs, apply(op, as_arguments(inputs)))


def call_both(
    pair: tuple[ops.Op, ops.Op], inputs: Sequence[Any], out: Outs, out2: Out, kwargs: dict[str, Any]
) -> tuple[vTensor, vTensor]:
    """Apply the two rows of a ufunc that has two results."""
    name, given = pair[0].name, out if isinstance(out, (tuple, list)) else (out, out2)
    if len(given) != 2 or (given is out and out2 is not None):
        raise ValueError(f"{name} has two results, so it takes two outputs, or a pair of them")
    first, second = (optional_output(each, name) for each in given)
    where, casting = kwargs.pop("where", True), kwargs.get("casting", "same_kind")
    with device_of(*tensors_in(list(inputs)), first, second):
        # Both come before either is stored, which may be over an input.
        if where is not True and is_taped():
            inputs = [_only_where(where, each) for each in inputs]
        one, other = (call(op, inputs, None, dict(kwargs)) for op in pair)
    if where is not True and (first is not None or second is not None):
        where = as_tensors([where], one)[0].copy()
    return _delivered(one, first, name, casting, where), _delivered(
        other, second, name, casting, where
    )


def _call_with_keywords(
    op: ops.Op, inputs: Sequence[Any], out: Out, kwargs: dict[str, Any]
) -> vTensor:
    """`dtype` names the result, and the inputs are cast to it only where they share its dtype."""
    loop = _read_signature(op.name, len(inputs), kwargs)
    result = dtype = None if kwargs.get("dtype") is None else as_dtype(kwargs["dtype"])
    casting = kwargs.get("casting", "same_kind")
    if dtype is not None and (op.result == dtype.name or (dtype == bool_ and op.is_logical)):
        dtype = None
    elif dtype is not None and op.result == "real" and _dtype_of(inputs[0]).kind == "c":
        dtype = complex_of(dtype)
    wanted = [dtype if each is None else each for each in loop]
    if op is ops.ldexp:
        wanted[1] = loop[1]
    if casting in ("no", "equiv") and all(each is None for each in wanted):
        kinds = [type(x) if type(x) in WEAK else _dtype_of(x) for x in inputs]
        wanted = [*resolve(op, kinds).inputs]

    def converting(*values: Any) -> vTensor:
        pairs = zip(values, wanted, strict=True)
        values = tuple(x if to is None else _converted(op.name, x, to, casting) for x, to in pairs)
        found = call(op, values, None, {})
        return found if op.result == "int32" else _checked(op.name, found, result)

    kwargs.pop("dtype", None)
    return with_keywords(op.name, converting, inputs, out, **kwargs)


def _read_signature(name: str, count: int, kwargs: dict[str, Any]) -> list[DType | None]:
    """Return the inputs' dtypes from a `signature` such as "ff->f". The result's is `dtype`."""
    signature = kwargs.pop("signature", None)
    if signature is None:
        return [None] * count
    if kwargs.get("dtype") is not None:
        raise TypeError(f"{name} cannot take both signature and dtype")
    parts = signature.replace("->", "") if isinstance(signature, str) else signature
    if len(parts) <= count:
        raise ValueError(f"{name} needs a dtype for each input and output, not {signature!r}")
    kwargs["dtype"] = parts[count]
    return [None if part is None else as_dtype(part) for part in parts[:count]]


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
    check_option(name, "signature", signature)
    if casting not in _CASTINGS:
        raise ValueError(f"casting must be one of {_CASTINGS}, not {casting!r}")
    order = "K" if order is None else str(order).upper()
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A' and 'K', not {order!r}")
    out, tensors = optional_output(out, name), list(tensors_in(list(inputs)))
    with device_of(*tensors, out, where):  # where host values go
        if dtype is not None:
            dtype = as_dtype(dtype)
            inputs = [_converted(name, each, dtype, casting) for each in inputs]
        if where is not True and is_taped():
            inputs = [_only_where(where, each) for each in inputs]
        result = _delivered(_checked(name, function(*inputs), dtype), out, name, casting, where)
    if out is not None or order == "K":
        return result
    if order == "A" and tensors and all(is_only_column_major(x._operand.geometry) for x in tensors):
        order = "F"
    return result.T.contiguous().T if order == "F" else result.contiguous()


def optional_output(out: Any, name: str) -> Out:
    """Read the `out` of a ufunc, which NumPy passes in a tuple."""
    if type(out) is tuple and len(out) == 1:
        [out] = out
    return None if out is None or out is ... else as_output(out, name)


def _only_where(where: Any, value: Any) -> Any:
    """Keep the elements that `where` leaves out from getting a NaN derivative, as of 1 / 0."""
    if where is None or not isinstance(value, vTensor) or value.dtype.kind in "biu":
        return value
    return call(ops.where, (where, value, True), None, {})


def _checked(name: str, result: vTensor, dtype: DType | None) -> vTensor:
    if dtype is not None and result.dtype != dtype:
        raise TypeError(f"{name} cannot compute in dtype={dtype}: it gives {result.dtype}")
    return result


def _delivered(result: vTensor, out: Out, name: str, casting: str, where: Any) -> vTensor:
    """Store a result in an output, which may be larger, where a mask is true. Else it is zero."""
    if where is None:  # which NumPy would read as False
        raise unsupported(name, "where", where)
    if out is None:
        return result if where is True else call(ops.where, (where, result, False), None, {})
    check_cast(name, result.dtype, out.dtype, casting)
    if where is not True:
        result = call(ops.where, (where, cast(result, out.dtype), out), None, {})
    if broadcast_sizes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{name} gives shape {result.shape}, and out has shape {out.shape}")
    out[...] = result
    return out


def _dtype_of(value: Any) -> DType:
    return result_type(*(part.dtype for part in nested(value, None)[1].values()))


def _converted(name: str, value: Any, dtype: DType, casting: str) -> vTensor:
    is_weak = isinstance(value, (int, float, complex))  # it has a kind, and no width
    check_cast(name, result_type(dtype, value) if is_weak else _dtype_of(value), dtype, casting)
    return cast(value, dtype) if isinstance(value, vTensor) else asarray(value, dtype)
