"""Comparisons and logic."""

from __future__ import annotations

from typing import Any

from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Axes, Out, Value
from .foreign import comparable
from .reducing import reduction
from .registry import export
from .ufuncs import call, ufunc


@export
@ufunc
def equal(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Compare element by element, as `x1 == x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools. A NaN is unequal to everything, as are None and strings.

    Examples:
        >>> vkt.equal(vkt.arange(3), 1)
        vTensor([False,  True, False], dtype=bool)
    """
    return call(ops.equal, comparable(x1, x2), out, kwargs)


@export
@ufunc
def not_equal(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Compare element by element, as `x1 != x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools. A NaN is unequal to everything, as are None and strings.

    Examples:
        >>> vkt.not_equal(vkt.arange(3), 1)
        vTensor([ True, False,  True], dtype=bool)
    """
    return call(ops.not_equal, comparable(x1, x2), out, kwargs)


@export
@ufunc
def less(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Compare element by element, as `x1 < x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools, which are false where either is NaN.

    Examples:
        >>> vkt.less(vkt.arange(3), 1)
        vTensor([ True, False, False], dtype=bool)
    """
    return call(ops.less, (x1, x2), out, kwargs)


@export
@ufunc
def less_equal(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Compare element by element, as `x1 <= x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools, which are false where either is NaN.

    Examples:
        >>> vkt.less_equal(vkt.arange(3), 1)
        vTensor([ True,  True, False], dtype=bool)
    """
    return call(ops.less_equal, (x1, x2), out, kwargs)


@export
@ufunc
def greater(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Compare element by element, as `x1 > x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools, which are false where either is NaN.

    Examples:
        >>> vkt.greater(vkt.arange(3), 1)
        vTensor([False, False,  True], dtype=bool)
    """
    return call(ops.greater, (x1, x2), out, kwargs)


@export
@ufunc
def greater_equal(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Compare element by element, as `x1 >= x2` does.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools, which are false where either is NaN.

    Examples:
        >>> vkt.greater_equal(vkt.arange(3), 1)
        vTensor([False,  True,  True], dtype=bool)
    """
    return call(ops.greater_equal, (x1, x2), out, kwargs)


@export
@ufunc
def isnan(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell which elements are NaN, or have a NaN part.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.isnan(vkt.asarray([1, vkt.inf, vkt.nan]))
        vTensor([False, False,  True], dtype=bool)
    """
    return call(ops.isnan, (x,), out, kwargs)


@export
@ufunc
def isinf(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell which elements are infinite, or have an infinite part.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.isinf(vkt.asarray([1, vkt.inf, vkt.nan]))
        vTensor([False,  True, False], dtype=bool)
    """
    return call(ops.isinf, (x,), out, kwargs)


@export
@ufunc
def isfinite(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell which elements are neither infinite nor NaN.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.isfinite(vkt.asarray([1, vkt.inf, vkt.nan]))
        vTensor([ True, False, False], dtype=bool)
    """
    return call(ops.isfinite, (x,), out, kwargs)


@export
@ufunc
def signbit(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell which elements have their sign bit set, as -0.0 does.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.signbit(vkt.asarray([-1.0, -0.0, 0.0]))
        vTensor([ True,  True, False], dtype=bool)
    """
    return call(ops.signbit, (x,), out, kwargs)


@export
@ufunc
def logical_and(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell where both are true. Any number but zero is true.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.logical_and(vkt.asarray([0, 1, 2]), [1, 0, 3])
        vTensor([False, False,  True], dtype=bool)
    """
    return call(ops.logical_and, (x1, x2), out, kwargs)


@export
@ufunc
def logical_or(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell where at least one is true. Any number but zero is true.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.logical_or(vkt.asarray([0, 1, 0]), [1, 0, 0])
        vTensor([ True,  True, False], dtype=bool)
    """
    return call(ops.logical_or, (x1, x2), out, kwargs)


@export
@ufunc
def logical_xor(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell where exactly one is true. Any number but zero is true.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.logical_xor(vkt.asarray([0, 1, 2]), [1, 0, 3])
        vTensor([ True,  True, False], dtype=bool)
    """
    return call(ops.logical_xor, (x1, x2), out, kwargs)


@export
@ufunc
def logical_not(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Tell which elements are false, or zero.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        Bools.

    Examples:
        >>> vkt.logical_not(vkt.asarray([0, 2]))
        vTensor([ True, False], dtype=bool)
    """
    return call(ops.logical_not, (x,), out, kwargs)


@export
def all(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> vTensor:
    """Tell whether every element over some axes is true. Any number but zero is true.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        Bools, or `out`. No elements give True.

    Examples:
        >>> vkt.all(vkt.asarray([[1, 0], [2, 3]]), axis=1)
        vTensor([False,  True], dtype=bool)
    """
    return reduction("all", ops.logical_and, a, axis, None, out, keepdims, None, where)


@export
def any(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> vTensor:
    """Tell whether some element over some axes is true. Any number but zero is true.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        Bools, or `out`. No elements give False.

    Examples:
        >>> vkt.any(vkt.asarray([[1, 0], [2, 3]]), axis=1)
        vTensor([ True,  True], dtype=bool)
    """
    return reduction("any", ops.logical_or, a, axis, None, out, keepdims, None, where)
