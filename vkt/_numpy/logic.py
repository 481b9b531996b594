"""Comparisons and logic."""

from __future__ import annotations

from typing import Any, Literal

from .._primitives import ops
from .._primitives.reduction import reduce_logical
from .._tensor.tensor import vTensor
from .arguments import Axes, Out, Value, reduced_tensor, stored
from .foreign import comparable
from .registry import export
from .ufuncs import call, serves_as, ufunc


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
@serves_as(logical_and, "reduce")
def all(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Literal[True] = True,
) -> vTensor:
    """Tell whether every element over some axes is true. Any number but zero is true.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Must be True.

    Returns:
        Bools, or `out`. No elements give True.

    Examples:
        >>> vkt.all(vkt.asarray([[1, 0], [2, 3]]), axis=1)
        vTensor([False,  True], dtype=bool)
    """
    a = reduced_tensor(a, "all", out, None, where)
    return stored(a._wrap(reduce_logical(ops.logical_and, a._operand, axis, keepdims)), out, "all")


@export
@serves_as(logical_or, "reduce")
def any(
    a: vTensor,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Literal[True] = True,
) -> vTensor:
    """Tell whether some element over some axes is true. Any number but zero is true.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        where: Must be True.

    Returns:
        Bools, or `out`. No elements give False.

    Examples:
        >>> vkt.any(vkt.asarray([[1, 0], [2, 3]]), axis=1)
        vTensor([ True,  True], dtype=bool)
    """
    a = reduced_tensor(a, "any", out, None, where)
    return stored(a._wrap(reduce_logical(ops.logical_or, a._operand, axis, keepdims)), out, "any")
