"""Questions about types."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dtypes import DType, DTypeLike, as_dtype, float16
from .._promotion import floating
from .._tensor.tensor import vTensor
from .arguments import Value, as_tensor
from .data_types import result_type
from .registry import export


@export
def isscalar(element: Any) -> bool:
    """Tell whether a value is a single number or string.

    Args:
        element: Anything.

    Returns:
        The answer.

    Differences from NumPy:
        A 0-d tensor counts, since it stands where NumPy would give a scalar.

    Examples:
        >>> vkt.isscalar(vkt.arange(3).sum()), vkt.isscalar([1])
        (True, False)
    """
    return not element.ndim if isinstance(element, vTensor) else np.isscalar(element)


@export
def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """Return the dtype that tensors of two dtypes promote to.

    Args:
        type1: A dtype.
        type2: Another.

    Returns:
        What `result_type` gives for them.

    Examples:
        >>> vkt.promote_types("u1", "i1").name
        'int16'
    """
    return result_type(as_dtype(type1), as_dtype(type2))


@export
def common_type(*arrays: Value) -> type:
    """Return the float or complex type that holds the elements of some tensors.

    Args:
        *arrays: Tensors. One of integers counts as the default float.

    Returns:
        One of NumPy's scalar types.

    Examples:
        >>> vkt.common_type(vkt.ones(2), vkt.ones(2, vkt.complex64)).__name__
        'complex64'
    """
    dtypes = [as_tensor(each, "common_type").dtype for each in arrays]
    if any(dtype.kind == "b" for dtype in dtypes):
        raise TypeError("common_type takes numbers, not bools")
    return result_type(float16, *map(floating, dtypes)).type


@export
def min_scalar_type(a: Value, /) -> DType:
    """Return the smallest dtype that holds a number. For a 0-d tensor, this waits for its value.

    Args:
        a: A number. A tensor with axes gives its own dtype.

    Returns:
        The dtype.

    Examples:
        >>> vkt.min_scalar_type(300).name
        'uint16'
    """
    if isinstance(a, vTensor):
        return a.dtype if a.ndim else np.min_scalar_type(a.numpy())
    return np.min_scalar_type(a)
