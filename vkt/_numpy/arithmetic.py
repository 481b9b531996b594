"""Arithmetic."""

from __future__ import annotations

from typing import Any

from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Out, Value, as_tensor
from .registry import export
from .ufuncs import Outs, call, call_both, ufunc


@export
@ufunc
def add(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Add element by element, as `x1 + x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The sums. Integers wrap round.

    Examples:
        >>> vkt.add(vkt.asarray([1, 2]), [[10], [20]])
        vTensor([[11, 12],
                 [21, 22]], dtype=int64)
    """
    return call(ops.add, (x1, x2), out, kwargs)


@export
@ufunc
def subtract(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Subtract element by element, as `x1 - x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The differences. Integers wrap round.

    Examples:
        >>> vkt.subtract(vkt.asarray([1, 2]), 10)
        vTensor([-9, -8], dtype=int64)
    """
    return call(ops.subtract, (x1, x2), out, kwargs)


@export
@ufunc
def multiply(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Multiply element by element, as `x1 * x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The products. Integers wrap round.

    Examples:
        >>> vkt.multiply(vkt.asarray([1, 2]), 1.5)
        vTensor([1.5, 3. ], dtype=float32)
    """
    return call(ops.multiply, (x1, x2), out, kwargs)


@export
@ufunc
def divide(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Divide element by element, as `x1 / x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The quotients.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.divide(vkt.asarray([1, 3]), 2)
        vTensor([0.5, 1.5], dtype=float32)
    """
    return call(ops.divide, (x1, x2), out, kwargs)


true_divide = export(divide, "true_divide")


@export
@ufunc
def floor_divide(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Divide and round towards minus infinity, as `x1 // x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The quotients. An integer divided by zero gives 0.

    Differences from NumPy:
        `inf // 2.0` is `inf` and `-2.0 // inf` is -0.0, as the Array API standard has them.

    Examples:
        >>> vkt.floor_divide(vkt.asarray([7, -7]), 2)
        vTensor([ 3, -4], dtype=int64)
    """
    return call(ops.floor_divide, (x1, x2), out, kwargs)


@export
@ufunc
def remainder(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return what `floor_divide` leaves over, as `x1 % x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The remainders, which have the sign of `x2`. An integer divided by zero leaves 0.

    Examples:
        >>> vkt.remainder(vkt.asarray([7, -7]), 3)
        vTensor([1, 2], dtype=int64)
    """
    return call(ops.remainder, (x1, x2), out, kwargs)


mod = export(remainder, "mod")


@export
@ufunc
def divmod(
    x1: Value, x2: Value, /, out: Outs = (None, None), out2: Out = None, **kwargs: Any
) -> tuple[vTensor, vTensor]:
    """Return the results of `floor_divide` and of `remainder`.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A pair of tensors to write the results into, or the first of them.
        out2: The second, if `out` is the first.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The quotients and the remainders.

    Examples:
        >>> [t.tolist() for t in vkt.divmod(vkt.asarray([7, -7]), 3)]
        [[2, -3], [1, 2]]
    """
    return call_both((ops.floor_divide, ops.remainder), (x1, x2), out, out2, kwargs)


@export
@ufunc
def pow(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Raise to a power, as `x1 ** x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: The exponents. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The powers.

    Differences from NumPy:
        An integer to a negative power is a `ValueError` only if the exponent is on the host, since
        checking a tensor would need a wait. Else the result is the true power, truncated.
        A complex power with an infinite or NaN part is `exp(x2 * log(x1))`, which is often NaN.

    Examples:
        >>> vkt.pow(vkt.asarray([2, 3]), 3)
        vTensor([ 8, 27], dtype=int64)
    """
    return call(ops.power, (x1, x2), out, kwargs)


power = export(pow, "power")


@export
@ufunc
def square(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Multiply each element by itself.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The squares.

    Examples:
        >>> vkt.square(vkt.asarray([-3, 4]))
        vTensor([ 9, 16], dtype=int64)
    """
    return call(ops.square, (x,), out, kwargs)


@export
@ufunc
def reciprocal(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `1 / x`, in the dtype of `x`.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The reciprocals. An integer's is truncated.

    Differences from NumPy:
        The integer 0 gives 0. Complex zeros, infinities and NaNs give the standard's values.

    Examples:
        >>> vkt.reciprocal(vkt.asarray([2.0, -4.0]))
        vTensor([ 0.5 , -0.25], dtype=float32)
    """
    return call(ops.reciprocal, (x,), out, kwargs)


@export
@ufunc
def positive(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `+x`.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        A copy.

    Examples:
        >>> vkt.positive(vkt.asarray([1, -2]))
        vTensor([ 1, -2], dtype=int64)
    """
    return call(ops.positive, (x,), out, kwargs)


@export
@ufunc
def negative(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `-x`.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The negated values.

    Examples:
        >>> vkt.negative(vkt.asarray([1, -2]))
        vTensor([-1,  2], dtype=int64)
    """
    return call(ops.negative, (x,), out, kwargs)


@export
@ufunc
def abs(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the absolute values.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The magnitudes. A complex number's is real.

    Examples:
        >>> vkt.abs(vkt.asarray([1, -2]))
        vTensor([1, 2], dtype=int64)
    """
    return call(ops.absolute, (x,), out, kwargs)


absolute = export(abs, "absolute")


@export
@ufunc
def sign(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the signs.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        -1, 0 or 1, or NaN for a NaN; for a complex number, `x / abs(x)`.

    Differences from NumPy:
        Complex zeros, infinities and NaNs give the Array API standard's values.

    Examples:
        >>> vkt.sign(vkt.asarray([-5, 0, 3]))
        vTensor([-1,  0,  1], dtype=int64)
    """
    return call(ops.sign, (x,), out, kwargs)


@export
@ufunc
def conj(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the complex conjugates.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The conjugates; for a real dtype, a copy.

    Examples:
        >>> vkt.conj(vkt.asarray([1 + 2j]))
        vTensor([1.-2.j], dtype=complex64)
    """
    return call(ops.conj, (x,), out, kwargs)


conjugate = export(conj, "conjugate")


@export
@ufunc
def copysign(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Combine the magnitude of `x1` with the sign of `x2`.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Floats with those magnitudes and signs.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.copysign(vkt.asarray([1.0, -2.0]), [-0.0, 5.0])
        vTensor([-1.,  2.], dtype=float32)
    """
    return call(ops.copysign, (x1, x2), out, kwargs)


@export
@ufunc
def nextafter(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the float next to `x1` in the direction of `x2`.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The neighbours; `x2` where the two are equal.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.nextafter(vkt.asarray(1.0), 2).item() == 1 + 2**-23
        True
    """
    return call(ops.nextafter, (x1, x2), out, kwargs)


@export
def real(val: vTensor) -> vTensor:
    """Return the real parts.

    Args:
        val: A tensor.

    Returns:
        A view of them.

    Examples:
        >>> vkt.real(vkt.asarray([1 + 2j]))
        vTensor([1.], dtype=float32)
    """
    return as_tensor(val, "real").real


@export
def imag(val: vTensor) -> vTensor:
    """Return the imaginary parts.

    Args:
        val: A tensor.

    Returns:
        A view of them; for a real dtype, a broadcast zero.

    Examples:
        >>> vkt.imag(vkt.asarray([1 + 2j]))
        vTensor([2.], dtype=float32)
    """
    return as_tensor(val, "imag").imag
