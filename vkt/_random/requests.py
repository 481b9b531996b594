"""Reads a distribution's arguments. All that can be wrong is found before the stream moves.

Each function takes the size first, and returns a `Request` with a new result or with `out`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import (
    Array,
    DType,
    as_dtype,
    complex_of,
    default_float,
    float32,
    float64,
    int64,
    kind_of,
    uint64,
)
from .._layout.geometry import Sizes, as_sizes, row_major
from .._layout.overlap import check_writable
from .._layout.views import broadcast_sizes
from .._numpy.arguments import cast, raise_if
from .._primitives.bfloat16_rounding import ready_for
from .._primitives.host_values import host_array
from .._primitives.inputs import as_operand, device_of
from .._primitives.random import Request, distributions, word
from .._promotion import result_type
from .._storage.operand import Operand, Scalar, allocate
from .._tensor.base import TensorBase, operand_of
from .._tensor.copies import joined
from .._tensor.tensor import vTensor
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device


class Rule(NamedTuple):
    """What is wrong with some parameters. `is_broken` takes tensors and host arrays alike."""

    names: str
    is_broken: Callable[..., Any]
    message: str


class Family:
    """A distribution with the rules for its parameters. A call makes a request."""

    def __init__(self, distribution: distributions.Distribution, *rules: Rule) -> None:
        self._distribution, self._rules = distribution, rules

    def __call__(
        self, size: Any, *values: Any, dtype: Any = None, out: Any = None, device: DeviceLike = None
    ) -> Request:
        name, names, _, result, counts, _ = distribution = self._distribution
        if result == "real":
            target, read = _float_target(name, values, size, dtype, out, device)
            working = distributions.working_dtype(target.dtype)
        else:
            read, dtypes = _read(name, values)
            # Integer results need no doubles for a host array, whose digits a pair holds.
            kept = [x.dtype for x in read if isinstance(x, vTensor)]
            working = _default_dtype(dtypes if result == "pair" else kept)
            working = float32 if counts == names else working
            dtype = {"pair": complex_of(working), "int64": int64, "key": uint64}[result]
            target = _new(name, read, size, dtype, device)
        parameters = {
            each: _as_counts(x) if each in counts else _as_reals(x, working)
            for each, x in zip(names, read, strict=True)
        }
        for rule in self._rules:
            checked = _comparable([parameters[each] for each in rule.names.split()], working)
            with np.errstate(all="ignore"):
                refuse(rule.is_broken(*checked), f"{name}: {rule.message}")
        reals = complex_of(working) if result == "int64" else working
        inputs = [_input(x, int64 if k in counts else reals, target) for k, x in parameters.items()]
        given = (each.dtype for each in inputs)
        expression = distributions.sampler(distribution, working, target.dtype, *given)
        return Request(expression, target, tuple(inputs))


def refuse(condition: Any, message: str) -> None:
    """Raise a `ValueError` if any element is true. For a tensor that waits, except under `jit`."""
    if isinstance(condition, vTensor):
        raise_if(condition, ValueError, message)
    elif np.any(condition):
        raise ValueError(message)


def fractions(size: Any, dtype: Any = None, out: Any = None, device: DeviceLike = None) -> Request:
    target, _ = _float_target("random", (), size, dtype, out, device)
    return Request(distributions.fraction(target.dtype), target)


def standard_normal(size: Any, dtype: Any, out: Any, device: DeviceLike) -> Request:
    target, _ = _float_target("standard_normal", (), size, dtype, out, device)
    return _normal(target, np.zeros((), float32), np.ones((), float32))


def normal(size: Any, loc: Any, scale: Any, dtype: Any, device: DeviceLike) -> Request:
    target, (loc, scale) = _float_target("normal", (loc, scale), size, dtype, None, device)
    if isinstance(scale, np.ndarray) and (scale < 0).any():
        raise ValueError(f"normal: scale < 0, as low as {np.nanmin(scale)}")
    return _normal(target, loc, scale)


def uniform(
    size: Any, low: Any, high: Any, ordered: bool, dtype: Any, device: DeviceLike
) -> Request:
    target, bounds = _float_target("uniform", (low, high), size, dtype, None, device)
    if all(isinstance(bound, np.ndarray) for bound in bounds):
        working = distributions.working_dtype(target.dtype)
        with np.errstate(all="ignore"):
            rounded = (ready_for(target.dtype, np.asarray(b)).astype(target.dtype) for b in bounds)
            first, last = (bound.astype(working) for bound in rounded)
            if not np.isfinite(last - first).all():
                raise OverflowError(f"uniform: high - low is not finite in {target.dtype}")
        if ordered and (bounds[1] < bounds[0]).any():
            raise ValueError("uniform: high - low < 0")
    inputs = tuple(_input(bound, target.dtype, target) for bound in bounds)
    return Request(distributions.uniform(target.dtype, *(x.dtype for x in inputs)), target, inputs)


def integers(
    size: Any, low: Any, high: Any, endpoint: bool, dtype: Any = None, device: DeviceLike = None
) -> Request:
    dtype = int64 if dtype is None else as_dtype(dtype)
    if dtype.kind not in "biu":
        raise TypeError(f"integers needs an integer dtype or bool, not {dtype}")
    low, high = map(_bound, joined((0, low) if high is None else (low, high)))
    request = between(size, low, high, endpoint, dtype, device)
    if request.out.geometry.size:
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        for name, bound, is_outside in [
            ("low", low, low < least),
            ("high", high, high > most + (not endpoint)),
        ]:
            value = f": {bound}" * isinstance(bound, int)
            refuse(is_outside, f"integers: {name} is out of bounds for {dtype}{value}")
        values = f": {low} and {high}" if isinstance(low, int) and isinstance(high, int) else ""
        is_empty, sign = (low > high, ">") if endpoint else (low >= high, ">=")
        refuse(is_empty, f"integers: low {sign} high{values}")
    return request


def between(
    size: Any, low: Any, high: Any, endpoint: bool, dtype: DType, device: DeviceLike
) -> Request:
    """As `integers`, for bounds that are known to be right."""
    target = _new("integers", (low, high), size, dtype, device)
    inputs = _words(low, target), _words(high, target), word(not endpoint)
    return Request(distributions.integer(dtype), target, inputs)


def shuffled(size: int, count: int, device: Device) -> Request:
    """The first items of a permutation of a long range."""
    target = allocate(device, row_major((size,)), int64)
    return Request(distributions.shuffled, target, (word(count - 1),))


def _bound(value: Any) -> Any:
    """Return an int, or an array or a tensor of integers. Floats are truncated, as in NumPy."""
    if type(value) is int:
        return value
    if isinstance(value, vTensor) and value.dtype.kind != "c":
        return value if value.dtype == uint64 else cast(value, int64)
    if isinstance(value, vTensor) or (array := np.asarray(value)).dtype.kind not in "biufO":
        raise TypeError(f"integers takes integers as bounds, not {value!r:.60}")
    if not array.ndim:
        return int(array.item())
    if array.dtype.kind in "iu":
        return array
    # Python's integers, since a bound such as 2^64 fits no dtype.
    exact = np.frompyfunc(int, 1, 1)(np.asarray(value, object))
    return exact.astype(int64) if (abs(exact) < 2**63).all() else exact


def _words(bound: Any, target: Operand) -> Operand | Scalar:
    if isinstance(bound, int):
        return word(bound)
    if isinstance(bound, vTensor):
        return bound.view(uint64)._operand
    return _input(bound % 2**64 if bound.dtype.kind == "O" else bound, uint64, target)


def _normal(target: Operand, loc: Any, scale: Any) -> Request:
    working = distributions.working_dtype(target.dtype)
    inputs = _input(loc, working, target), _input(scale, working, target)
    return Request(distributions.normal(target.dtype, *(x.dtype for x in inputs)), target, inputs)


def _float_dtype(name: str, dtype: Any, default: DType) -> DType:
    chosen = default if dtype is None else as_dtype(dtype)
    if kind_of(chosen) != "f":
        raise TypeError(f"{name} needs a real floating-point dtype, not {chosen}")
    return chosen


def common_device(device: DeviceLike, *values: Any) -> Device:
    """Return the device of the tensors among `values`, which `device` must not contradict."""
    if not any(isinstance(value, TensorBase) for value in values):
        return find_device(device)
    found = device_of(*values)
    if device is not None and find_device(device) is not found:
        raise ValueError(
            f"cannot mix devices: a tensor is on {found}, and device= is {find_device(device)}"
        )
    return found


def _default_dtype(dtypes: Sequence[DType]) -> DType:
    return result_type(default_float(), *dtypes)


def _float_target(
    name: str, values: Sequence[Any], size: Any, dtype: Any, out: Any, device: DeviceLike
) -> tuple[Operand, list[Any]]:
    """Return where the samples go, and each parameter as a tensor or as a host array."""
    read, dtypes = _read(name, values)
    if out is None:
        dtype = _float_dtype(name, dtype, _default_dtype(dtypes))
        return _new(name, read, size, dtype, device), read
    target = operand_of(out, f"{name}'s out=")
    common_device(device, out, *read)
    if _float_dtype(name, dtype, target.dtype) != target.dtype:
        raise TypeError(f"{name}: out has dtype {target.dtype}, not {as_dtype(dtype)}")
    if size is not None and as_sizes(size) != target.geometry.sizes:
        raise ValueError(f"{name}: size {size} is not out's shape {target.geometry.sizes}")
    result_sizes(name, target.geometry.sizes, *(each.shape for each in read))
    check_writable(target.geometry)
    return target, read


def _read(name: str, values: Sequence[Any]) -> tuple[list[Any], list[DType]]:
    """Return each value as a tensor or as a host array, and the dtypes that they imply."""
    read = [(x, x.dtype) if isinstance(x, vTensor) else host_array(x, None) for x in joined(values)]
    if any(dtype.kind == "c" for _, dtype in read):
        raise TypeError(f"{name} takes no complex parameter")
    return [each for each, _ in read], [dtype for _, dtype in read]


def read_parameter(name: str, value: Any) -> tuple[Any, DType]:
    [read], [dtype] = _read(name, [value])
    return read, dtype


def result_sizes(name: str, size: Any, *shapes: Sizes) -> Sizes:
    """Return `size`, to which the shapes must broadcast, or without it their common shape."""
    sizes = broadcast_sizes(*shapes) if size is None else as_sizes(size)
    if broadcast_sizes(sizes, *shapes) != sizes:
        raise ValueError(
            f"{name}: parameters of shapes {list(shapes)} do not broadcast to size {sizes}"
        )
    return sizes


def _new(name: str, read: Sequence[Any], size: Any, dtype: DType, device: DeviceLike) -> Operand:
    sizes = result_sizes(name, size, *(getattr(each, "shape", ()) for each in read))
    return allocate(common_device(device, *read), row_major(sizes), dtype)


def read_counts(name: str, value: Any) -> Any:
    """Return a value as a tensor or a host array of int64."""
    return _as_counts(read_parameter(name, value)[0])


def _as_counts(x: vTensor | Array) -> vTensor | Array:
    with np.errstate(invalid="ignore"):  # what does not fit turns negative, which rules refuse
        return cast(x, int64) if isinstance(x, vTensor) else x.astype(int64)


def _as_reals(x: vTensor | Array, working: DType) -> vTensor | Array:
    """Host values keep their digits until they have been checked."""
    return cast(x, working) if isinstance(x, vTensor) else x.astype(float64)


def _comparable(values: list[Any], working: DType) -> list[Any]:
    """Narrow the host's doubles that will meet a tensor, whose device may have none."""
    if all(isinstance(x, np.ndarray) for x in values):
        return values
    return [x.astype(working) if x.dtype == float64 != working else x for x in values]


def _input(value: vTensor | Array, dtype: DType, target: Operand) -> Operand | Scalar:
    if isinstance(value, vTensor):
        return value._operand
    value = _as_pairs(value, dtype) if dtype.kind == "c" else ready_for(dtype, value).astype(dtype)
    if value.ndim:
        return as_operand(value, target.storage._device)
    return Scalar(value.tobytes(), dtype)


def _as_pairs(value: Array, dtype: DType) -> Array:
    """Return each value rounded, with its rounding error as the imaginary part."""
    with np.errstate(all="ignore"):
        pairs = value.astype(dtype)
        pairs.imag = np.where(np.isfinite(pairs.real), value - pairs.real, 0)
    return pairs
