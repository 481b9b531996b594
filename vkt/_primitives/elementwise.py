"""Applies a row of the op table: the inputs broadcast, and their dtypes promote."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np

from .._dtypes import DType, float64, int64, kind_of, uint64
from .._kernels.elementwise import ops
from .._kernels.elementwise.casts import cast
from .._kernels.elementwise.evaluation import evaluate, expression_of, plan_expression
from .._kernels.elementwise.evaluation import resolve as resolve
from .._kernels.elementwise.ops import Op
from .._kernels.elementwise.planner import HEAVY, Expression
from .._kernels.launch.plan import Plan, launch, planned, remember
from .._layout.geometry import Geometry, Sizes, fresh, has_layout, row_major
from .._layout.kinds import LAYOUTS, StorageType
from .._layout.views import broadcast_sizes
from .._precision import Mode, current_mode
from .._promotion import check_same_kind
from .._storage.operand import COUNT, Operand, Scalar, allocate
from .._storage.storage import new_buffer, texture_problem
from .._tracing.floats import TracedFloat
from .._tracing.tape import primitive, recorder, recorders
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .host_values import host_array
from .inputs import WEAK, as_input, as_operand, device_of
from .scalars import as_scalar, packer, varying_scalar

_new = tuple.__new__

# As in NumPy, which shows in the root of -0 and of minus infinity.
_SIMPLE_POWERS = {2: ops.square, 0.5: ops.sqrt}
# The same for an exponent that a jitted function gets anew on each call. `m_pow` has the square.
_VARYING_POWER = Op(
    "pow", f="mix(m_pow(a, b), m_sqrt(a), b == 0.5)", fast=ops.power.fast, weight=HEAVY
)


@dataclass(slots=True)
class _PreparedOp:
    """All that follows from an operation and its operands' forms."""

    geometry: Geometry
    dtype: DType
    nbytes: int
    packers: tuple[tuple[int, Callable[[Any], Scalar]], ...]  # for the Python numbers, by position
    expression: Expression
    plan: Plan


def apply(op: Op, arguments: Sequence[Any], out: Operand | None = None) -> Operand:
    """Return `op(arguments)`, in `out` or a new operand. Some may be numbers or host arrays.

    Small operations cost only Python's time, so a repeated call goes straight to its plan.
    """
    if recorders and recorder():
        return applied(op, *arguments, out=out)
    key: list[Any] = [op, current_mode()]
    storage = None
    for argument in arguments:
        if type(argument) is Operand:
            storage = argument.storage
            key += argument.geometry, argument.dtype, storage._runtime
            if out is not None and storage is out.storage and argument is not out:
                return _apply_anew(op, arguments, out, None)  # they may overlap
        elif type(argument) in WEAK:
            matters = op.reads_numbers and (type(argument) is int or argument in (2, 0.5))
            key += type(argument), argument if matters else None
        else:
            return _apply_anew(op, arguments, out, None)
    if storage is None:
        return _apply_anew(op, arguments, out, None)
    if out is not None:
        key += out.geometry, out.dtype, out.storage._runtime
    runtime = storage._runtime
    prepared = runtime.plans.get(tuple(key))
    if prepared is None:
        return _apply_anew(op, arguments, out, tuple(key))
    if out is None:
        geometry, dtype = prepared.geometry, prepared.dtype
        if geometry.packing is None:
            out = _new(Operand, (new_buffer(storage._device, prepared.nbytes), geometry, dtype))
        else:
            out = allocate(storage._device, geometry, dtype)
    operands = [out, *arguments]
    for number, pack in prepared.packers:
        operands[number + 1] = pack(arguments[number])
    launch(runtime, prepared.plan, operands)
    return out


@primitive(writes="out")
def applied(op: Op, a: Any, b: Any = ..., c: Any = ..., *, out: Operand | None) -> Operand:
    """`apply` as a tape sees it, with a name for each input."""
    return apply(op, [each for each in (a, b, c) if each is not ...], out)


def _apply_anew(
    op: Op, arguments: Sequence[Any], out: Operand | None, shortcut: Hashable
) -> Operand:
    device = device_of(*arguments, out)
    varying = {k: each for k, each in enumerate(arguments) if type(each) is TracedFloat}
    if varying:  # no rule depends on the value of a NaN
        arguments = [_nan_like(each) if k in varying else each for k, each in enumerate(arguments)]
    if op is ops.power:
        _check_exponent(*arguments)
    read = as_compared if op.orders else as_input
    inputs = [read(argument, device, *arguments) for argument in arguments]
    if op.reads_numbers and (settled := _settle_numbers(op, *inputs)):
        (op, inputs), shortcut = settled, None
    if op is ops.power and 1 in varying and type(inputs[1]) in WEAK and _is_float_array(inputs[0]):
        op = _VARYING_POWER
    forms = tuple([type(each) if type(each) in WEAK else each.form for each in inputs])
    from_host = tuple([type(argument) is not Operand for argument in arguments])
    runtime = device._runtime
    target, mode = out and out.form, current_mode()
    prepared = planned(runtime, _prepare, op, forms, from_host[: len(forms)], target, mode)
    if shortcut:
        remember(runtime, shortcut, prepared)
    for number, pack in prepared.packers:
        inputs[number] = pack(inputs[number])
    for number, parameter in varying.items():
        inputs[number] = varying_scalar(parameter, inputs[number].dtype)
    if out is None:
        out = allocate(device, prepared.geometry, prepared.dtype)
        launch(runtime, prepared.plan, (out, *inputs))
    else:
        evaluate(prepared.expression, out, *inputs)
    return out


def round_to_multiple(x: Operand, step: int) -> Operand:
    """Return the multiples of `step` nearest to some integers, exactly. A tie goes to the even."""
    result = apply(ops.positive, (x,))
    body = f"""
        uvec2 a = {cast("x0", x.dtype, int64)};
        bool negative = {"is_negative64(a)" if x.dtype.kind == "i" else "false"};
        uvec4 parts = divide64(negative ? negate64(a) : a, x1);
        uvec2 short_by = subtract64(x1, parts.zw);
        bool up = short_by == parts.zw ? (parts.x & 1u) != 0u : below64(short_by, parts.zw);
        a = multiply64(add64(parts.xy, uvec2(up, 0)), negative ? negate64(x1) : x1);
        return {cast("a", int64, x.dtype)};"""
    divisor = as_scalar(step if step < 2**64 else 0, uint64)
    evaluate(Expression(body, ("values.glsl",), HEAVY, "round"), result, result, divisor)
    return result


def as_compared(value: Any, device: Device, *beside: Any) -> Any:
    """A comparison reads float64 as bits, so a host's needs no rounding and no device feature."""
    if isinstance(value, (np.ndarray, list, tuple)) and type(value) is not Operand:
        array, dtype = host_array(value, None)
        integers = any(type(x) is Operand and x.dtype.kind in "iu" for x in beside)
        if dtype == float64 or (integers and array.dtype == float64):
            return as_operand(array.astype(float64).view(int64), device)._replace(dtype=float64)
    return as_input(value, device, *beside)


def _check_exponent(base: Any, exponent: Any) -> None:
    on_host = isinstance(exponent, (int, np.generic, np.ndarray, list, tuple))
    if not on_host or type(exponent) is Operand:
        return
    exponents = np.asarray(exponent)
    dtype = base.dtype if type(base) is Operand else np.asarray(base).dtype
    if dtype.kind in "biu" and exponents.dtype.kind == "i" and (exponents < 0).any():
        raise ValueError(f"integers cannot be raised to the negative power {exponents.min()}")


def _settle_numbers(op: Op, a: Any, b: Any) -> tuple[Op, list[Any]] | None:
    """Apply the few rules that depend on a number's value. None means that nothing changes."""
    if op is ops.power:
        simpler = _SIMPLE_POWERS.get(b) if type(b) in (int, float) else None
        return (simpler, [a]) if simpler and _is_float_array(a) else None
    for number, other, order in (a, b, 1), (b, a, -1):
        if type(number) is int and type(other) not in WEAK and other.dtype.kind in "biu":
            low, high = integer_range(other.dtype)
            if not low <= number <= high:  # it is past every element, as infinity is
                return op, [inf if number > 0 else -inf, other][::order]
    return None


def _nan_like(number: TracedFloat) -> Any:
    """NumPy's floats keep their type, which promotes otherwise than Python's in `double` mode."""
    value = number.unguarded
    return value.dtype.type(nan) if isinstance(value, np.generic) else nan


def _is_float_array(value: Any) -> bool:
    return type(value) not in WEAK and kind_of(value.dtype) == "f"


@cache
def integer_range(dtype: DType) -> tuple[int, int]:
    info = np.iinfo(np.int64 if dtype.kind == "b" else dtype)
    return info.min, info.max


def _prepare(
    runtime: Runtime, op: Op, forms: tuple[Any, ...], from_host: tuple[bool, ...], out: Any, _: Mode
) -> _PreparedOp:
    """Apply the dtype rule and the shape rule, and plan the dispatch. The mode keys the cache."""
    dtypes = [form if isinstance(form, type) else form[1] for form in forms]
    signature = resolve(op, [int64 if dtype is COUNT else dtype for dtype in dtypes])
    packers = tuple(
        (number, packer(dtype))
        for number, (form, dtype) in enumerate(zip(forms, signature.inputs, strict=True))
        if isinstance(form, type)
    )
    forms = tuple(
        (None, dtype) if isinstance(form, type) else form
        for form, dtype in zip(forms, signature.inputs, strict=True)
    )
    sources = [dtype for _, dtype in forms]
    sizes = broadcast_sizes(*(geometry.sizes for geometry, _ in forms if geometry is not None))
    if out is not None:
        geometry, dtype = out
        check_same_kind(op.name, signature.result, dtype)
        if broadcast_sizes(sizes, geometry.sizes) != geometry.sizes:
            raise ValueError(
                f"the output of shape {geometry.sizes} doesn't match the broadcast shape {sizes}"
            )
    else:
        dtype = signature.result
        tensors = [
            geometry for (geometry, _), host in zip(forms, from_host, strict=True) if not host
        ]
        geometry = result_geometry(runtime, sizes, dtype, tensors)
    expression = expression_of(op, signature, sources, dtype)
    plan = plan_expression(runtime, expression, (geometry, dtype), *forms)
    return _PreparedOp(geometry, dtype, geometry.size * dtype.itemsize, packers, expression, plan)


def result_geometry(
    runtime: Runtime, sizes: Sizes, dtype: DType, tensors: Sequence[Geometry]
) -> Geometry:
    """Keep the storage type, texel and layout where the tensors agree and the result fits."""
    packings = (g.packing for g in tensors)
    types = {(p.storage_type, p.lanes) if p else (StorageType.BUFFER, 0) for p in packings}
    layout = next((each for each in LAYOUTS if all(has_layout(g, each) for g in tensors)), None)
    if len(types) != 1 or layout is None:
        return row_major(sizes)
    [(storage_type, lanes)] = types
    geometry = fresh(sizes, storage_type, layout, lanes)
    if geometry.packing and texture_problem(runtime, geometry.packing, dtype):
        return row_major(sizes)
    return geometry
