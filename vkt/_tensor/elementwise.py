"""Applies a row of the op table to what users pass: tensors, arrays and numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np

from .._dtypes import DOUBLES, DType, as_dtype, float64, int64, kind_of
from .._kernels.elementwise import ops
from .._kernels.elementwise.evaluation import evaluate, expression_of, plan_expression, resolve
from .._kernels.elementwise.ops import Op
from .._kernels.elementwise.planner import Expression
from .._kernels.elementwise.transfer import upload
from .._kernels.launch.plan import Plan, launch, planned, remember
from .._layout.geometry import Geometry, Sizes, fresh, has_layout, row_major
from .._layout.kinds import LAYOUTS, StorageType
from .._layout.views import broadcast_sizes
from .._promotion import check_same_kind
from .._storage.operand import COUNT, Counter, Operand, Scalar, allocate
from .._storage.storage import new_buffer, texture_problem
from .._tracing.floats import TracedFloat
from .._vulkan.device import Device
from .._vulkan.device import device as current_device
from .._vulkan.runtime import Runtime
from .base import TensorBase, operand_of
from .copies import assembled
from .host_values import host_array, tensors_in
from .scalars import packer, varying_scalar

WEAK = frozenset((bool, int, float, complex))
_new = tuple.__new__


@dataclass(slots=True)
class _Call:
    """All that follows from an operation and its operands' forms."""

    geometry: Geometry
    dtype: DType
    nbytes: int
    packers: tuple[tuple[int, Callable[[Any], Scalar]], ...]  # for the Python numbers, by place
    expression: Expression
    plan: Plan


def apply(op: Op, arguments: Sequence[Any], out: object = None) -> Operand:
    """Return `op(arguments)`, in a new tensor or in `out`.

    Small operations cost only Python's time, so a repeated call goes straight to its plan.
    """
    key: list[Any] = [op]
    inputs = []
    storage = None
    for argument in arguments:
        if isinstance(argument, TensorBase):
            operand = argument._operand
            storage = operand.storage
            key += operand.geometry, operand.dtype, storage._runtime
            inputs.append(operand)
        elif type(argument) in WEAK:
            matters = op.reads_numbers and (type(argument) is int or argument == 2)
            key += type(argument), argument if matters else None
            inputs.append(argument)
        else:
            return _apply_anew(op, arguments, out, None)
    if storage is None:
        return _apply_anew(op, arguments, out, None)
    if out is not None:
        target = operand_of(out, "out=")
        for each in inputs:
            if each is not target and type(each) is Operand and each[0] is target[0]:
                return _apply_anew(op, arguments, out, None)  # they may overlap
        key += target[1], target[2], target[0]._runtime
    runtime = storage._runtime
    call = runtime.plans.get(tuple(key))
    if call is None:
        return _apply_anew(op, arguments, out, tuple(key))
    for place, pack in call.packers:
        inputs[place] = pack(inputs[place])
    if out is None:
        geometry = call.geometry
        if geometry.packing is None:
            target = _new(Operand, (new_buffer(storage._device, call.nbytes), geometry, call.dtype))
        else:
            target = allocate(storage._device, geometry, call.dtype)
    inputs.insert(0, target)
    launch(runtime, call.plan, inputs)
    return target


def _apply_anew(op: Op, arguments: Sequence[Any], out: object, shortcut: Hashable) -> Operand:
    target = None if out is None else operand_of(out, "out=")
    arguments = joined(arguments)
    device = device_of(*arguments, out)
    varying = {k: each for k, each in enumerate(arguments) if type(each) is TracedFloat}
    if varying:  # no rule depends on the value of a NaN
        arguments = [nan if k in varying else each for k, each in enumerate(arguments)]
    if op is ops.power:
        _check_exponent(*arguments)
    read = _as_compared if op.orders else as_input
    inputs = [read(argument, device, *arguments) for argument in arguments]
    if op.reads_numbers and (settled := _settle_numbers(op, *inputs)):
        (op, inputs), shortcut = settled, None
    forms = tuple([type(each) if type(each) in WEAK else each.form for each in inputs])
    hosted = tuple([not isinstance(argument, TensorBase) for argument in arguments])
    runtime = device._runtime
    call = planned(runtime, _prepare, op, forms, hosted[: len(forms)], target and target.form)
    if shortcut:
        remember(runtime, shortcut, call)
    for place, pack in call.packers:
        inputs[place] = pack(inputs[place])
    for place, parameter in varying.items():
        inputs[place] = varying_scalar(parameter, inputs[place].dtype)
    if target is None:
        target = allocate(device, call.geometry, call.dtype)
        launch(runtime, call.plan, (target, *inputs))
    else:
        evaluate(call.expression, target, *inputs)
    return target


def clipped(x: Any, low: Any, high: Any, out: object) -> Operand:
    if isinstance(x, TensorBase) and x.dtype.kind in "iu":  # a bound past the dtype is no bound
        least, most = _integer_range(x.dtype)
        low = None if type(low) is int and low <= least else low
        high = None if type(high) is int and high >= most else high
    if low is None or high is None:
        op, bound = (ops.minimum, high) if low is None else (ops.maximum, low)
        return apply(op, (x if bound is None else bound, x), out)
    return apply(ops.clip, (x, low, high), out)


def device_of(*arguments: object) -> Device:
    """Return the device of the tensors among the arguments; without any, the current one."""
    found = None
    for argument in arguments:
        if isinstance(argument, (TensorBase, Operand)):
            operand = argument._operand if isinstance(argument, TensorBase) else argument
            device = operand.storage._device
            if found is not None and device is not found:
                raise ValueError(
                    f"cannot mix devices: the operands are on {found} and on {device}; "
                    "move one with .to(device=...)"
                )
            found = device
    return found or current_device()


def joined(arguments: Sequence[Any]) -> list[Any]:
    """Return the arguments, with each list that holds tensors made one tensor, on their device."""
    return [
        assembled(each, None, device_of(*found))
        if isinstance(each, (list, tuple)) and (found := tensors_in(each))
        else each
        for each in arguments
    ]


def as_operand(value: Any, device: Device, *beside: Any) -> Operand:
    """Return a tensor's operand, or upload a host value with the dtype that it implies.

    A list keeps its floats unrounded if an array `beside` it has double precision.
    """
    if isinstance(value, TensorBase):
        return value._operand
    array, dtype = host_array(value, None)
    arrays = (each for each in beside if isinstance(each, (TensorBase, Operand, np.ndarray)))
    if array.dtype in DOUBLES and any(each.dtype in DOUBLES for each in arrays):
        dtype = array.dtype
    operand = allocate(device, row_major(array.shape), dtype, for_host=True)
    upload(operand, array)
    return operand


def as_input(value: Any, device: Device, *beside: Any) -> Any:
    """Return an `Input`, or a Python number, whose dtype follows from the other operands."""
    if isinstance(value, TensorBase):
        return value._operand
    if type(value) in WEAK or type(value) in (Operand, Counter):
        return value
    if isinstance(value, (np.generic, int, float, complex)):
        dtype = as_dtype(value.dtype) if isinstance(value, np.generic) else None
        if dtype is None or kind_of(dtype) in "fc":  # NumPy's floats count as Python's
            return np.asarray(value).item()
        return Scalar(np.asarray(value).tobytes(), dtype)
    return as_operand(value, device, *beside)


def _as_compared(value: Any, device: Device, *beside: Any) -> Any:
    """A comparison reads float64 as bits, so a host's needs no rounding and no device feature."""
    if isinstance(value, (np.ndarray, list, tuple)):
        array, dtype = host_array(value, None)
        integers = any(isinstance(x, TensorBase) and x.dtype.kind in "iu" for x in beside)
        if dtype == float64 or (integers and array.dtype == float64):
            return as_operand(array.astype(float64).view(int64), device)._replace(dtype=float64)
    return as_input(value, device, *beside)


def _check_exponent(base: Any, exponent: Any) -> None:
    if not isinstance(exponent, (int, np.generic, np.ndarray, list, tuple)):
        return
    exponents = np.asarray(exponent)
    dtype = base.dtype if isinstance(base, TensorBase) else np.asarray(base).dtype
    if dtype.kind in "biu" and exponents.dtype.kind == "i" and (exponents < 0).any():
        raise ValueError(f"integers cannot be raised to the negative power {exponents.min()}")


def _settle_numbers(op: Op, a: Any, b: Any) -> tuple[Op, list[Any]] | None:
    """Apply the few rules that depend on a number's value. None means that nothing changes."""
    if op is ops.power:
        squared = type(b) in (int, float) and b == 2 and type(a) not in WEAK
        return (ops.square, [a]) if squared and kind_of(a.dtype) == "f" else None
    for number, other, order in (a, b, 1), (b, a, -1):
        if type(number) is int and type(other) not in WEAK and other.dtype.kind in "biu":
            low, high = _integer_range(other.dtype)
            if not low <= number <= high:  # it is past every element, as infinity is
                return op, [inf if number > 0 else -inf, other][::order]
    return None


@cache
def _integer_range(dtype: DType) -> tuple[int, int]:
    info = np.iinfo(np.int64 if dtype.kind == "b" else dtype)
    return info.min, info.max


def _prepare(
    runtime: Runtime, op: Op, forms: tuple[Any, ...], hosted: tuple[bool, ...], out: Any
) -> _Call:
    dtypes = [form if isinstance(form, type) else form[1] for form in forms]
    signature = resolve(op, [int64 if dtype is COUNT else dtype for dtype in dtypes])
    packers = tuple(
        (place, packer(dtype))
        for place, (form, dtype) in enumerate(zip(forms, signature.inputs, strict=True))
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
        tensors = [geometry for (geometry, _), host in zip(forms, hosted, strict=True) if not host]
        geometry = result_geometry(runtime, sizes, dtype, tensors)
        runtime.buffers.check_size(geometry.size * dtype.itemsize)  # before planning for all of it
    expression = expression_of(op, signature, sources, dtype)
    plan = plan_expression(runtime, expression, (geometry, dtype), *forms)
    return _Call(geometry, dtype, geometry.size * dtype.itemsize, packers, expression, plan)


def result_geometry(
    runtime: Runtime, sizes: Sizes, dtype: DType, tensors: Sequence[Geometry]
) -> Geometry:
    """Keep the storage type and the layout where the tensors agree and the result fits."""
    types = {g.packing.storage_type if g.packing else StorageType.BUFFER for g in tensors}
    layout = next((each for each in LAYOUTS if all(has_layout(g, each) for g in tensors)), None)
    if len(types) != 1 or layout is None:
        return row_major(sizes)
    geometry = fresh(sizes, types.pop(), layout)
    if geometry.packing and texture_problem(runtime.limits, geometry.packing, dtype):
        return row_major(sizes)
    return geometry
