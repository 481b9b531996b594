"""Reads the arguments of `vkt.random`. All that can be wrong is found before the stream moves."""

from __future__ import annotations

from operator import index
from typing import Any

import numpy as np

from .._dtypes import Array, DType, as_dtype, float32, kind_of
from .._layout.geometry import as_sizes, row_major
from .._layout.overlap import check_writable
from .._layout.views import broadcast_sizes
from .._primitives.bfloat16_rounding import ready_for
from .._primitives.host_values import host_array
from .._primitives.inputs import as_operand, device_of
from .._primitives.random import Request, distributions, word
from .._promotion import result_type
from .._storage.operand import Operand, Scalar, allocate
from .._tensor.base import TensorBase, operand_of
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device


def fractions(size: Any, dtype: Any, out: Any, device: DeviceLike) -> Request:
    target = _float_target("random", size, dtype, out, device)
    return Request(distributions.fraction(target.dtype), target)


def standard_normal(size: Any, dtype: Any, out: Any, device: DeviceLike) -> Request:
    target = _float_target("standard_normal", size, dtype, out, device)
    return _normal(target, np.zeros((), float32), np.ones((), float32))


def normal(loc: Any, scale: Any, size: Any, dtype: Any, device: DeviceLike) -> Request:
    target, (loc, scale) = _with_parameters("normal", (loc, scale), size, dtype, device)
    if isinstance(scale, np.ndarray) and (scale < 0).any():
        raise ValueError(f"normal: scale < 0, as low as {np.nanmin(scale)}")
    return _normal(target, loc, scale)


def uniform(low: Any, high: Any, size: Any, dtype: Any, device: DeviceLike) -> Request:
    target, bounds = _with_parameters("uniform", (low, high), size, dtype, device)
    if all(isinstance(bound, np.ndarray) for bound in bounds):
        working = distributions.working_dtype(target.dtype)
        with np.errstate(all="ignore"):
            rounded = (ready_for(target.dtype, np.asarray(b)).astype(target.dtype) for b in bounds)
            first, last = (bound.astype(working) for bound in rounded)
            if not np.isfinite(last - first).all():
                raise OverflowError(f"uniform: high - low is not finite in {target.dtype}")
        if (bounds[1] < bounds[0]).any():
            raise ValueError("uniform: high - low < 0")
    inputs = tuple(_input(bound, target.dtype, target) for bound in bounds)
    return Request(distributions.uniform(target.dtype, *(x.dtype for x in inputs)), target, inputs)


def integers(
    low: Any, high: Any, size: Any, dtype: Any, endpoint: bool, device: DeviceLike
) -> Request:
    dtype = as_dtype(dtype)
    if dtype.kind not in "biu":
        raise TypeError(f"integers needs an integer dtype or bool, not {dtype}")
    low, high = (0, _bound(low)) if high is None else (_bound(low), _bound(high))
    last = high if endpoint else high - 1
    sizes = () if size is None else as_sizes(size)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if 0 not in sizes:
        if low < least or last > most:
            name, value = ("low", low) if low < least else ("high", high)
            raise ValueError(f"integers: {name} is out of bounds for {dtype}: {value}")
        if low > last:
            raise ValueError(f"integers: low {'>' if endpoint else '>='} high: {low} and {high}")
    target = allocate(find_device(device), row_major(sizes), dtype)
    return Request(distributions.integer(dtype), target, (word(low), word(last - low)))


def _bound(value: Any) -> int:
    if getattr(value, "shape", ()) or isinstance(value, (list, tuple)):
        raise TypeError("integers takes one low and one high, not arrays of them")
    return int(value) if isinstance(value, (float, np.floating, np.bool_)) else index(value)


def _normal(target: Operand, loc: Any, scale: Any) -> Request:
    working = distributions.working_dtype(target.dtype)
    inputs = _input(loc, working, target), _input(scale, working, target)
    return Request(distributions.normal(target.dtype, *(x.dtype for x in inputs)), target, inputs)


def _float_dtype(name: str, dtype: Any, default: DType) -> DType:
    chosen = default if dtype is None else as_dtype(dtype)
    if kind_of(chosen) != "f":
        raise TypeError(f"{name} needs a real floating-point dtype, not {chosen}")
    return chosen


def _device(device: DeviceLike, *values: Any) -> Device:
    """Return the device of the tensors among `values`, which `device` must not contradict."""
    if not any(isinstance(value, TensorBase) for value in values):
        return find_device(device)
    found = device_of(*values)
    if device is not None and find_device(device) is not found:
        raise ValueError(
            f"cannot mix devices: a tensor is on {found}, and device= is {find_device(device)}"
        )
    return found


def _float_target(name: str, size: Any, dtype: Any, out: Any, device: DeviceLike) -> Operand:
    if out is None:
        return _with_parameters(name, (), size, dtype, device)[0]
    target = operand_of(out, f"{name}'s out=")
    _device(device, out)
    if _float_dtype(name, dtype, target.dtype) != target.dtype:
        raise TypeError(f"{name}: out has dtype {target.dtype}, not {as_dtype(dtype)}")
    if size is not None and as_sizes(size) != target.geometry.sizes:
        raise ValueError(f"{name}: size {size} is not out's shape {target.geometry.sizes}")
    check_writable(target.geometry)
    return target


def _with_parameters(
    name: str, values: tuple[Any, ...], size: Any, dtype: Any, device: DeviceLike
) -> tuple[Operand, list[Any]]:
    """Return a new result, and each parameter as a tensor or as a host array."""
    read = [(x, x.dtype) if isinstance(x, TensorBase) else host_array(x, None) for x in values]
    if any(found.kind == "c" for _, found in read):
        raise TypeError(f"{name} takes no complex parameter")
    dtype = _float_dtype(name, dtype, result_type(float32, *(found for _, found in read)))
    shapes = [each.shape for each, _ in read]
    sizes = broadcast_sizes(*shapes) if size is None else as_sizes(size)
    if broadcast_sizes(sizes, *shapes) != sizes:
        raise ValueError(f"{name}: parameters of shapes {shapes} do not broadcast to size {sizes}")
    return allocate(_device(device, *values), row_major(sizes), dtype), [each for each, _ in read]


def _input(value: TensorBase | Array, dtype: DType, target: Operand) -> Operand | Scalar:
    if isinstance(value, TensorBase):
        return value._operand
    value = ready_for(dtype, value).astype(dtype)
    if value.ndim:
        return as_operand(value, target.storage._device)
    return Scalar(value.tobytes(), dtype)
