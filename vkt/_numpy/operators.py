"""Python's operators on tensors. Each forwards to a function of the namespace.

They call the definition inside a ufunc, since a small operation costs only Python's time.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from inspect import unwrap
from math import nan
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from .._tensor.tensor import HASHED, extends_tensor, vTensor
from . import arithmetic, bitwise, linear_algebra, logic
from .foreign import is_plain_array, overrides_operators
from .manipulation import shape

_OPERANDS = (vTensor, int, float, complex, np.ndarray, np.generic, list, tuple)

_Result = TypeVar("_Result")
_Operator: TypeAlias = Callable[[vTensor, Any], _Result]


def _unary(function: Callable[[vTensor], vTensor]) -> Callable[[vTensor], vTensor]:
    """The method is not the function itself, since a bound method is pickled by its `__name__`."""
    function = unwrap(function)
    return lambda self: function(self)  # noqa: PLW0108


def _forward(function: Callable[..., _Result]) -> _Operator[_Result]:
    function = unwrap(function)

    def operator(self: vTensor, other: Any, /) -> Any:
        known = isinstance(other, _OPERANDS) or is_plain_array(other)
        return function(self, other) if known else NotImplemented

    return operator


def _equality(function: Callable[..., vTensor], name: str) -> _Operator[vTensor]:
    """Return `==` or `!=`. If both operands declined, Python would compare their identities."""
    function, unequal = unwrap(function), name == "__ne__"

    def operator(self: vTensor, other: Any, /) -> Any:
        if isinstance(other, _OPERANDS):
            return function(self, other)
        if overrides_operators(other):
            return NotImplemented
        answer = getattr(type(other), name)(other, self)
        if answer is NotImplemented:
            return function(self, other)
        # Many classes say "unequal" to a stranger, and that holds for each element.
        return function(self, nan) if answer is unequal else answer

    return operator


def _binary(
    function: Callable[..., _Result],
) -> tuple[_Operator[_Result], _Operator[_Result], _Operator[_Result]]:
    """Return the methods for `t + x`, `x + t` and `t += x`."""
    function = unwrap(function)

    def reflected(self: vTensor, other: Any, /) -> Any:
        known = isinstance(other, _OPERANDS) or is_plain_array(other, on_left=True)
        return function(other, self) if known else NotImplemented

    def in_place(self: vTensor, other: Any, /) -> Any:
        known = isinstance(other, _OPERANDS) or is_plain_array(other)
        if known and self._operand.geometry.sizes:
            return function(self, other, self)
        if known and id(self) not in HASHED:
            with suppress(TypeError, ValueError):  # as on NumPy's scalars, `n /= 2` makes a new one
                return function(self, other, self)
        return NotImplemented

    return _forward(function), reflected, in_place


def _matmul(x1: Any, x2: Any, out: vTensor | None = None) -> vTensor:
    if out is not None and len(right := shape(x2)) < 2:
        raise ValueError(f"@= needs a matrix on the right, not shape {right}")
    return linear_algebra.matmul(x1, x2, out)


def _power(x1: Any, x2: Any, out: vTensor | None = None) -> vTensor:
    """NumPy's operator squares bools as int8, where its function gives int64."""
    if type(x2) is int and x2 == 2 and x1.dtype.kind == "b":
        return arithmetic.square(x1, out)
    return arithmetic.pow.__wrapped__(x1, x2, out)


def _contains(self: vTensor, value: Any, /) -> bool:
    return bool(np.any(self == value))


@extends_tensor
class Operators:  # noqa: PLW1641 - vTensor has the hash
    __pos__ = _unary(arithmetic.positive)
    __neg__ = _unary(arithmetic.negative)
    __abs__ = _unary(arithmetic.abs)
    __invert__ = _unary(bitwise.bitwise_invert)

    __eq__: ClassVar[_Operator[vTensor]] = _equality(logic.equal, "__eq__")  # type: ignore[assignment]
    __ne__: ClassVar[_Operator[vTensor]] = _equality(logic.not_equal, "__ne__")  # type: ignore[assignment]
    __lt__ = _forward(logic.less)
    __le__ = _forward(logic.less_equal)
    __gt__ = _forward(logic.greater)
    __ge__ = _forward(logic.greater_equal)
    __contains__ = _contains

    __add__, __radd__, __iadd__ = _binary(arithmetic.add)
    __sub__, __rsub__, __isub__ = _binary(arithmetic.subtract)
    __mul__, __rmul__, __imul__ = _binary(arithmetic.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _binary(arithmetic.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary(arithmetic.floor_divide)
    __mod__, __rmod__, __imod__ = _binary(arithmetic.remainder)
    __divmod__, __rdivmod__ = _binary(arithmetic.divmod)[:2]
    __pow__, __rpow__, __ipow__ = _binary(_power)
    __matmul__, __rmatmul__, __imatmul__ = _binary(_matmul)
    __and__, __rand__, __iand__ = _binary(bitwise.bitwise_and)
    __or__, __ror__, __ior__ = _binary(bitwise.bitwise_or)
    __xor__, __rxor__, __ixor__ = _binary(bitwise.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _binary(bitwise.bitwise_left_shift)
    __rshift__, __rrshift__, __irshift__ = _binary(bitwise.bitwise_right_shift)
