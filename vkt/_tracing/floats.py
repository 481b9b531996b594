"""The symbolic floats that a traced function gets, whose values may differ from call to call."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from math import ceil, floor, trunc
from typing import Any

import numpy as np

from .scalars import ScalarExpressions, ScalarRef, Varying
from .trees import Flattener, unflatten


def _arithmetic(function: Any, order: int = 1) -> Any:
    def method(self: TracedFloat, *others: Any) -> Any:
        if others and not isinstance(others[0], (int, float, complex, np.generic)):
            return NotImplemented  # such as a tensor, whose own operator takes over
        return self._derive(function, (self, *others)[::order])

    return method


def _reading(function: Any) -> Any:
    def method(self: TracedFloat, *others: Any, **options: Any) -> Any:
        return function(self.read(), *others, **options)

    return method


def _comparing(function: Callable[..., Any]) -> Any:
    def method(self: TracedFloat, other: Any) -> Any:
        if hasattr(type(other), "_operand"):
            return NotImplemented
        return function(self.read(), _numbers(other))

    return method


def _numbers(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_numbers, value))
    return value.read() if type(value) is TracedFloat else value


class TracedFloat:
    """Stands in for a float argument, or for the result of arithmetic on one.

    It is no subclass of float, because C code could read the value of that unnoticed. So any use
    that is no scalar expression goes through `read`, which specializes the trace on the value.
    """

    __slots__ = ("_reference", "_scalars", "_sources", "_value")

    def __init__(
        self, value: Any, scalars: ScalarExpressions, reference: ScalarRef, sources: frozenset[int]
    ) -> None:
        self._value, self._scalars = value, scalars
        self._reference = reference
        self._sources = sources  # the indices of the float arguments that it depends on

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._value)  # for isinstance

    def read(self) -> Any:
        self._scalars.static |= self._sources
        return self._value

    @property
    def unguarded(self) -> Any:
        """Its value in the traced call."""
        return self._value

    def reference_in(self, scalars: ScalarExpressions) -> Any:
        """Return this float's `ScalarRef`, or its plain value if it belongs to another trace."""
        return self._reference if scalars is self._scalars else self._value

    def bits(self, pack: Callable[..., bytes], *arguments: Any) -> bytes:
        """Return `pack(value, *arguments)`, for a scalar operand."""
        now = pack(self._value, *arguments)
        if not self._scalars.open:
            return now
        return Varying.of(self._scalars.once(pack, self._reference, *arguments), len(now))

    def _derive(self, function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        scalars = self._scalars
        ours = [each for each in operands if type(each) is TracedFloat and each._scalars is scalars]
        values = [each._value if type(each) is TracedFloat else each for each in operands]
        try:
            value = function(*values)
        except ArithmeticError:  # the function may catch it, which is a branch
            scalars.static.update(*(each._sources for each in ours))
            raise
        # Whether a fractional power is real depends on the sign of its base.
        unsure = function is pow and not isinstance(values[1], int) and values[0] <= 0
        if not scalars.open or unsure or not isinstance(value, (float, np.floating)):
            scalars.static.update(*(each._sources for each in ours))
            return value
        arguments = [
            each._reference if any(each is own for own in ours) else constant
            for each, constant in zip(operands, values, strict=True)
        ]
        sources = frozenset().union(*(each._sources for each in ours))
        return TracedFloat(value, scalars, scalars.once(function, *arguments), sources)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, -1)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, -1)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, -1)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, -1)
    __pow__, __rpow__ = _arithmetic(pow), _arithmetic(pow, -1)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, -1)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv), _arithmetic(operator.floordiv, -1)
    __divmod__, __rdivmod__ = _arithmetic(divmod), _arithmetic(divmod, -1)
    __neg__, __pos__, __abs__ = map(_arithmetic, (operator.neg, operator.pos, operator.abs))

    __eq__, __ne__, __lt__ = map(_comparing, (operator.eq, operator.ne, operator.lt))
    __le__, __gt__, __ge__ = map(_comparing, (operator.le, operator.gt, operator.ge))
    __bool__, __int__, __float__, __complex__ = map(_reading, (bool, int, float, complex))
    __round__, __floor__, __ceil__, __trunc__ = map(_reading, (round, floor, ceil, trunc))
    __hash__, __repr__, __str__, __format__ = map(_reading, (hash, repr, str, format))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.read(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return self.__array_function__(getattr(ufunc, method), (), inputs, options)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        """NumPy gets the number itself, which promotes otherwise than an array of it."""
        return function(*_numbers(args), **{name: _numbers(it) for name, it in kwargs.items()})

    def __reduce_ex__(self, protocol: Any) -> Any:
        return type(self._value), (self.read(),)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._value, name)
        self.read()
        return found


def packed(pack: Callable[[Any], bytes], tree: Any) -> bytes:
    """Return `pack(tree)`. If the tree has traced floats, each call will pack it again."""
    flat = Flattener()
    treedef, leaves = flat.flatten(tree), flat.leaves
    open_ = [leaf._scalars for leaf in leaves if type(leaf) is TracedFloat and leaf._scalars.open]
    if not open_:
        return pack(tree)

    def repack(*values: Any) -> bytes:
        return pack(unflatten(treedef, iter(values), []))

    now = repack(*[leaf._value if type(leaf) is TracedFloat else leaf for leaf in leaves])
    refs = [leaf.reference_in(open_[0]) if type(leaf) is TracedFloat else leaf for leaf in leaves]
    return Varying.of(open_[0].append(repack, *refs), len(now))
