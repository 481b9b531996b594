"""Python's operators on tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._kernels.elementwise import ops
from .._kernels.elementwise.ops import Op
from .base import TensorBase
from .elementwise import apply
from .reductions import Reductions

if TYPE_CHECKING:
    from typing_extensions import Self

OPERANDS = (TensorBase, int, float, complex, np.ndarray, np.generic, list, tuple)


class Operators(Reductions):
    __slots__ = ()

    def _binary(self, op: Op, a: Any, b: Any) -> Self:
        if not isinstance(b if a is self else a, OPERANDS):
            return NotImplemented  # type: ignore[no-any-return]
        return self._wrap(apply(op, (a, b)))

    def _in_place(self, op: Op, other: Any) -> Self:
        if not isinstance(other, OPERANDS):
            return NotImplemented  # type: ignore[no-any-return]
        apply(op, (self, other), self)
        return self

    def __pos__(self) -> Self:
        return self._wrap(apply(ops.positive, (self,)))

    def __neg__(self) -> Self:
        return self._wrap(apply(ops.negative, (self,)))

    def __abs__(self) -> Self:
        return self._wrap(apply(ops.absolute, (self,)))

    def __invert__(self) -> Self:
        return self._wrap(apply(ops.bitwise_invert, (self,)))

    def __eq__(self, other: Any, /) -> Self:  # type: ignore[override]
        return self._binary(ops.equal, self, other)

    def __ne__(self, other: Any, /) -> Self:  # type: ignore[override]
        return self._binary(ops.not_equal, self, other)

    def __lt__(self, other: Any, /) -> Self:
        return self._binary(ops.less, self, other)

    def __le__(self, other: Any, /) -> Self:
        return self._binary(ops.less_equal, self, other)

    def __gt__(self, other: Any, /) -> Self:
        return self._binary(ops.greater, self, other)

    def __ge__(self, other: Any, /) -> Self:
        return self._binary(ops.greater_equal, self, other)

    __hash__ = None  # type: ignore[assignment]

    def __add__(self, other: Any, /) -> Self:
        return self._binary(ops.add, self, other)

    def __radd__(self, other: Any, /) -> Self:
        return self._binary(ops.add, other, self)

    def __iadd__(self, other: Any, /) -> Self:
        return self._in_place(ops.add, other)

    def __sub__(self, other: Any, /) -> Self:
        return self._binary(ops.subtract, self, other)

    def __rsub__(self, other: Any, /) -> Self:
        return self._binary(ops.subtract, other, self)

    def __isub__(self, other: Any, /) -> Self:
        return self._in_place(ops.subtract, other)

    def __mul__(self, other: Any, /) -> Self:
        return self._binary(ops.multiply, self, other)

    def __rmul__(self, other: Any, /) -> Self:
        return self._binary(ops.multiply, other, self)

    def __imul__(self, other: Any, /) -> Self:
        return self._in_place(ops.multiply, other)

    def __truediv__(self, other: Any, /) -> Self:
        return self._binary(ops.divide, self, other)

    def __rtruediv__(self, other: Any, /) -> Self:
        return self._binary(ops.divide, other, self)

    def __itruediv__(self, other: Any, /) -> Self:
        return self._in_place(ops.divide, other)

    def __floordiv__(self, other: Any, /) -> Self:
        return self._binary(ops.floor_divide, self, other)

    def __rfloordiv__(self, other: Any, /) -> Self:
        return self._binary(ops.floor_divide, other, self)

    def __ifloordiv__(self, other: Any, /) -> Self:
        return self._in_place(ops.floor_divide, other)

    def __mod__(self, other: Any, /) -> Self:
        return self._binary(ops.remainder, self, other)

    def __rmod__(self, other: Any, /) -> Self:
        return self._binary(ops.remainder, other, self)

    def __imod__(self, other: Any, /) -> Self:
        return self._in_place(ops.remainder, other)

    def __pow__(self, other: Any, /) -> Self:
        return self._binary(ops.power, self, other)

    def __rpow__(self, other: Any, /) -> Self:
        return self._binary(ops.power, other, self)

    def __ipow__(self, other: Any, /) -> Self:
        return self._in_place(ops.power, other)

    def __and__(self, other: Any, /) -> Self:
        return self._binary(ops.bitwise_and, self, other)

    def __rand__(self, other: Any, /) -> Self:
        return self._binary(ops.bitwise_and, other, self)

    def __iand__(self, other: Any, /) -> Self:
        return self._in_place(ops.bitwise_and, other)

    def __or__(self, other: Any, /) -> Self:
        return self._binary(ops.bitwise_or, self, other)

    def __ror__(self, other: Any, /) -> Self:
        return self._binary(ops.bitwise_or, other, self)

    def __ior__(self, other: Any, /) -> Self:
        return self._in_place(ops.bitwise_or, other)

    def __xor__(self, other: Any, /) -> Self:
        return self._binary(ops.bitwise_xor, self, other)

    def __rxor__(self, other: Any, /) -> Self:
        return self._binary(ops.bitwise_xor, other, self)

    def __ixor__(self, other: Any, /) -> Self:
        return self._in_place(ops.bitwise_xor, other)

    def __lshift__(self, other: Any, /) -> Self:
        return self._binary(ops.left_shift, self, other)

    def __rlshift__(self, other: Any, /) -> Self:
        return self._binary(ops.left_shift, other, self)

    def __ilshift__(self, other: Any, /) -> Self:
        return self._in_place(ops.left_shift, other)

    def __rshift__(self, other: Any, /) -> Self:
        return self._binary(ops.right_shift, self, other)

    def __rrshift__(self, other: Any, /) -> Self:
        return self._binary(ops.right_shift, other, self)

    def __irshift__(self, other: Any, /) -> Self:
        return self._in_place(ops.right_shift, other)

    def __divmod__(self, other: Any, /) -> tuple[Self, Self]:
        return self // other, self % other

    def __rdivmod__(self, other: Any, /) -> tuple[Self, Self]:
        return other // self, other % self

    def __contains__(self, value: Any, /) -> bool:
        return isinstance(value, OPERANDS) and bool((self == value).any())
