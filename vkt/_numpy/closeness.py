"""Comparing whole tensors."""

from __future__ import annotations

import numpy as np

from .._dtypes import DOUBLES, KNOWN, float32, kind_of
from .._layout.views import broadcast_sizes
from .._primitives.inputs import device_of
from .._tensor.copies import joined
from .._tensor.parts import Part
from .._tensor.tensor import vTensor
from .arguments import Value, cast
from .creation import asarray
from .data_types import result_type
from .extrema import maximum, minimum
from .foreign import comparable
from .logic import equal, isfinite, isnan
from .registry import export


@export
def isclose(
    a: Value, b: Value, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> vTensor:
    """Tell for each pair whether `abs(a - b) <= atol + rtol * abs(b)`, or the two are equal.

    Args:
        a: A tensor, an array, a number or nested lists.
        b: Another, which is the reference. The two broadcast together.
        rtol: The tolerance relative to `b`.
        atol: The absolute tolerance.
        equal_nan: Whether two NaNs count as equal.

    Returns:
        Bools.

    Examples:
        >>> vkt.isclose(vkt.asarray([1.0, 2.0]), [1.000001, 2.1])
        vTensor([ True, False], dtype=bool)
    """
    x, y = _tensors(a, b)
    common = result_type(x, y)
    if kind_of(common) in "biu":
        # Floats would round the operands. Their distance always fits the unsigned type.
        unsigned = KNOWN[f"uint{8 * common.itemsize}"]
        distance = cast(maximum(x, y), unsigned) - cast(minimum(x, y), unsigned)
        return distance <= atol + rtol * abs(cast(y, float32))
    if kind_of(y.dtype) in "biu":
        y = cast(y, result_type(common, float32))
    close = (abs(x - y) <= atol + rtol * abs(y)) & isfinite(y) | (x == y)
    return close | isnan(x) & isnan(y) if equal_nan else close


@export
def allclose(
    a: Value, b: Value, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Tell whether `isclose` holds everywhere. This waits for the device.

    Args:
        a: A tensor, an array, a number or nested lists.
        b: Another, which is the reference. The two broadcast together.
        rtol: The tolerance relative to `b`.
        atol: The absolute tolerance.
        equal_nan: Whether two NaNs count as equal.

    Returns:
        A Python bool.

    Examples:
        >>> vkt.allclose(vkt.asarray([0.1]) * 3, 0.3)
        True
    """
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


@export
def array_equal(a1: Value, a2: Value, equal_nan: bool = False) -> bool:
    """Tell whether two tensors have the same shape and values. This waits for the device.

    Args:
        a1: A tensor, an array, a number or nested lists.
        a2: Another.
        equal_nan: Whether two NaNs count as equal.

    Returns:
        A Python bool.

    Examples:
        >>> vkt.array_equal(vkt.arange(3), [0, 1, 2])
        True
    """
    a1, a2 = joined((a1, a2))
    if not equal_nan:  # with it, NumPy too takes only numbers
        a1, a2 = comparable(a1, a2)
    if Part.of(a1).sizes != Part.of(a2).sizes:
        return False
    if not equal_nan and all(isinstance(each, (vTensor, np.ndarray)) for each in (a1, a2)):
        return bool(equal(a1, a2).all())  # it takes the host's doubles on any device
    x, y = _tensors(a1, a2)
    return bool(((x == y) | isnan(x) & isnan(y) if equal_nan else x == y).all())


@export
def array_equiv(a1: Value, a2: Value) -> bool:
    """Tell whether two tensors broadcast together, and are then equal. This waits for the device.

    Args:
        a1: A tensor, an array, a number or nested lists.
        a2: Another.

    Returns:
        A Python bool.

    Examples:
        >>> vkt.array_equiv(vkt.asarray([[1, 2], [1, 2]]), [1, 2])
        True
    """
    a1, a2 = comparable(*joined((a1, a2)))
    try:
        broadcast_sizes(Part.of(a1).sizes, Part.of(a2).sizes)
    except ValueError:
        return False
    return bool(equal(a1, a2).all())


def _tensors(a: Value, b: Value) -> tuple[vTensor, vTensor]:
    """Put two values on one device. Python's floats take the precision of what is beside them."""
    a, b = joined((a, b))
    device = device_of(a, b)

    def tensor(value: Value, other: Value) -> vTensor:
        if isinstance(value, (vTensor, np.ndarray)):
            return asarray(value, device=device)
        array, _, dtype = Part.of(value)
        if kind_of(dtype) in "fc" and dtype not in DOUBLES:
            dtype = result_type(Part.of(other).dtype, 1j if dtype.kind == "c" else 1.0)
        return asarray(array, dtype, device=device)

    return tensor(a, b), tensor(b, a)
