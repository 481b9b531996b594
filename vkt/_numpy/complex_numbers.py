"""Complex numbers."""

from __future__ import annotations

from math import pi

from .._tensor.tensor import vTensor
from .arguments import Value, as_floats, as_tensor
from .data_types import finfo
from .registry import export
from .trigonometry import atan2


@export
def angle(z: Value, deg: bool = False) -> vTensor:
    """Return the angles from the positive real axis.

    Args:
        z: A tensor, an array, a number or nested lists.
        deg: Give degrees, and not radians.

    Returns:
        The angles, from -pi to pi.

    Examples:
        >>> vkt.angle(vkt.asarray([1j, -1]), deg=True)
        vTensor([ 90., 180.], dtype=float32)
    """
    z = as_tensor(z, "angle")
    if z.dtype.kind == "b":
        [z] = as_floats([z])
    radians = atan2(z.imag, z.real)
    return radians * (180 / pi) if deg else radians


@export
def isreal(x: Value) -> vTensor:
    """Tell which elements have an imaginary part of zero.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        Bools.

    Examples:
        >>> vkt.isreal(vkt.asarray([1, 1j]))
        vTensor([ True, False], dtype=bool)
    """
    return as_tensor(x, "isreal").imag == 0


@export
def iscomplex(x: Value) -> vTensor:
    """Tell which elements have an imaginary part other than zero.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        Bools.

    Examples:
        >>> vkt.iscomplex(vkt.asarray([1, 1j]))
        vTensor([False,  True], dtype=bool)
    """
    return as_tensor(x, "iscomplex").imag != 0


@export
def real_if_close(a: Value, tol: float = 100) -> vTensor:
    """Drop the imaginary parts if all are tiny. For complex numbers this waits for the device.

    Args:
        a: A tensor, an array, a number or nested lists.
        tol: The bound on those parts: above 1 in units of the dtype's epsilon, else absolute.

    Returns:
        A view of the real parts, or else `a`.

    Examples:
        >>> vkt.real_if_close(vkt.asarray([2 + 1e-9j]))
        vTensor([2.], dtype=float32)
    """
    a = as_tensor(a, "real_if_close")
    if a.dtype.kind != "c":
        return a
    bound = tol * float(finfo(a.dtype).eps) if tol > 1 else tol
    return a.real if (abs(a.imag) < bound).all() else a
