"""What the layers share in reading their arguments and in placing their results."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any, TypeAlias

import numpy as np
from numpy.exceptions import AxisError

from .._dtypes import DType, float32, int64, kind_of
from .._layout.geometry import Sizes
from .._numpy.arguments import as_target, as_tensor, cast
from .._numpy.searching import where
from .._primitives.checks import raise_later_if
from .._primitives.elementwise import result_geometry
from .._primitives.host_values import tensors_in
from .._storage.operand import allocate
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable

PerAxis: TypeAlias = "int | Sequence[int]"  # one number stands for every spatial axis


def floats(function: str, name: str, value: Any, *beside: Any) -> vTensor:
    """Return an argument as a tensor, which must hold real floats."""
    x = as_tensor(value, function, *beside)
    if kind_of(x.dtype) != "f":
        raise TypeError(
            f"{function}: {name} must hold floats, not {x.dtype}; convert it with astype"
        )
    return x


def integers(function: str, name: str, value: Any, *beside: Any) -> vTensor:
    """Return an argument as a tensor, which must hold integers."""
    x = as_tensor(value, function, *beside)
    if not x.size:  # an empty list counts as floats
        return cast(x, int64)
    if x.dtype.kind not in "iu":
        raise TypeError(
            f"{function}: {name} must hold integers, not {x.dtype}; convert it with astype"
        )
    return x


def checked(
    function: str, name: str, indices: vTensor, given: Any, count: int, ignored: int | None = None
) -> vTensor:
    """Return indices with 0 for each that is negative or not below `count`.

    Such an index, unless it is the `ignored` one, raises an `IndexError`: at once if the indices
    were `given` on the host, and else at the next wait.
    """
    message = f"{function}: each index in {name} must be at least 0 and less than {count}"
    message += "" if ignored is None else f", or be ignore_index, which is {ignored}"
    outside = (indices < 0) | (indices >= count)
    if tensors_in([given]):
        wrong = outside if ignored is None else outside & (indices != ignored)
        raise_later_if(wrong._operand, IndexError, f"{message} (that call has returned by now)")
    else:
        array = np.asarray(given)
        if (found := array[((array < 0) | (array >= count)) & (array != ignored)]).size:
            raise IndexError(f"{message}, but one is {found[0]}")
    return where(outside, 0, indices)


def shaped(function: str, name: str, value: Any, shape: Sizes, x: vTensor) -> vTensor:
    """Return a layer's parameter, which must have a shape, in the dtype that `x` computes in."""
    parameter = floats(function, name, value, x)
    if parameter.shape != shape:
        raise ValueError(
            f"{function}: {name} has shape {parameter.shape}, but an input of shape {x.shape} "
            f"needs {shape}"
        )
    return cast(parameter, wide_dtype(x))


def as_axis_of(function: str, dim: Any, x: vTensor) -> Sizes:
    """Return the axis `dim` in a tuple, which is empty for the 0 or -1 of a 0-d tensor."""
    rank = max(x.ndim, 1)
    if not -rank <= index(dim) < rank:
        raise AxisError(f"{function}: dim is {dim}, but the input has shape {x.shape}")
    return (index(dim) % rank,)[: x.ndim]


def wide_dtype(x: vTensor) -> DType:
    """Return the dtype that a layer computes in."""
    return float32 if x.dtype.itemsize < 4 else x.dtype


def widened(x: vTensor) -> vTensor:
    """Return half floats as float32, so that a layer of several steps rounds only once."""
    return cast(x, wide_dtype(x))


def result_like(result: vTensor, x: vTensor, dtype: DType | None = None) -> vTensor:
    """Round a result to the dtype of the input `x`. If that is a texture, so is the result."""
    dtype = x.dtype if dtype is None else dtype
    storage, source, _ = x._operand
    if source.packing:
        geometry = result_geometry(storage._runtime, result.shape, dtype, [source])
        if geometry.packing and geometry != result._operand.geometry:
            texture = x._wrap(allocate(x.device, geometry, dtype))
            texture[...] = result
            return texture
    return cast(result, dtype)


def delivered(function: str, result: vTensor, x: vTensor, input: Any, inplace: bool) -> vTensor:
    """Return `result_like(result, x)`, or write it over the `input` that `x` was read from."""
    if not inplace:
        return result_like(result, x)
    as_target(input, f"{function} with inplace=True")[...] = result
    return x


@differentiable(lambda *_: [None], needs_result=False)
def detached(x: vTensor) -> vTensor:
    """Return a copy that no gradient passes through."""
    return x.copy()


def per_axis(function: str, name: str, value: Any, axes: int, least: int) -> Sizes:
    """Return a size, such as a stride, for each of so many spatial axes."""
    given = list(value) if isinstance(value, (list, tuple)) else [value]
    try:
        sizes = tuple(map(index, given * axes if len(given) == 1 else given))
    except TypeError:
        raise TypeError(
            f"{function}: {name} must be one or {axes} integers, not {value!r}"
        ) from None
    if len(sizes) != axes:
        raise ValueError(f"{function}: {name} has {len(sizes)} numbers for {axes} spatial axes")
    if min(sizes) < least:
        raise ValueError(f"{function}: {name} must be at least {least}, not {value!r}")
    return sizes
