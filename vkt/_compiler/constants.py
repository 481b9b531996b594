"""The values of a module's constants, and the arithmetic that specialization does on them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .opcodes import Op
from .types import Scalar, Type, Vector

Number: TypeAlias = "bool | int | float"
# None is a value that vkt does not work out. That matters only if a size depends on it.
Value: TypeAlias = "Number | tuple[Value, ...] | None"


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


# Operands are read as unsigned for the first table, and as signed for the second.
_UNSIGNED: dict[int, Callable[..., int]] = {
    Op.UConvert: int,
    Op.IAdd: operator.add,
    Op.ISub: operator.sub,
    Op.IMul: operator.mul,
    Op.UDiv: operator.floordiv,
    Op.UMod: operator.mod,
    Op.ShiftRightLogical: operator.rshift,
    Op.ShiftLeftLogical: lambda a, b: a << min(b, 64),
    Op.BitwiseOr: operator.or_,
    Op.BitwiseXor: operator.xor,
    Op.BitwiseAnd: operator.and_,
    Op.Not: operator.invert,
    Op.LogicalEqual: operator.eq,
    Op.LogicalNotEqual: operator.ne,
    Op.LogicalOr: operator.or_,
    Op.LogicalAnd: operator.and_,
    Op.LogicalNot: operator.not_,
    Op.Select: lambda condition, a, b: a if condition else b,
    Op.IEqual: operator.eq,
    Op.INotEqual: operator.ne,
    Op.UGreaterThan: operator.gt,
    Op.UGreaterThanEqual: operator.ge,
    Op.ULessThan: operator.lt,
    Op.ULessThanEqual: operator.le,
}
_SIGNED: dict[int, Callable[..., int]] = {
    Op.SConvert: int,
    Op.SNegate: operator.neg,
    Op.SDiv: _quotient,
    Op.SRem: lambda a, b: a - b * _quotient(a, b),
    Op.SMod: operator.mod,
    Op.ShiftRightArithmetic: lambda a, b: a >> abs(b),
    Op.SGreaterThan: operator.gt,
    Op.SGreaterThanEqual: operator.ge,
    Op.SLessThan: operator.lt,
    Op.SLessThanEqual: operator.le,
}


def from_words(type_: Scalar, words: Sequence[int]) -> Number:
    data = b"".join(word.to_bytes(4, "little") for word in words)
    value: Number = np.frombuffer(data, type_.dtype, 1).item()
    return value


def converted(type_: Scalar, value: Number) -> Number:
    if type_.dtype.kind in "iu":
        return _wrapped(int(value), type_.size, signed=type_.dtype.kind == "i")
    return bool(value) if type_.dtype.kind == "b" else value


def _wrapped(value: int, size: int, *, signed: bool) -> int:
    half = signed << 8 * size - 1
    return (value + half) % (1 << 8 * size) - half


def evaluate(
    type_: Type, op: int, args: Sequence[int], known: Mapping[int, tuple[Type, Value]]
) -> Value:
    """Return the result of an OpSpecConstantOp."""
    if op == Op.CompositeExtract:
        value = known[args[0]][1]
        for index in args[1:]:
            value = value[index] if isinstance(value, tuple) else None
        return value
    if op in (Op.VectorShuffle, Op.CompositeInsert):
        a, b = known[args[0]][1], known[args[1]][1]
        if op == Op.CompositeInsert and isinstance(b, tuple) and len(args) == 3:
            return tuple(a if at == args[2] else old for at, old in enumerate(b))
        if op == Op.VectorShuffle and isinstance(a, tuple) and isinstance(b, tuple):
            both = dict(enumerate(a + b))
            return tuple(map(both.get, args[2:]))
        return None
    if op not in _SIGNED and op not in _UNSIGNED:
        return None
    operands = [known[arg] for arg in args]
    if isinstance(type_, Vector):
        lanes = ([_lane(*operand, at) for operand in operands] for at in range(type_.count))
        return tuple(_apply(type_.scalar, op, lane) for lane in lanes)
    return _apply(type_, op, operands)


def _lane(type_: Type, value: Value, at: int) -> tuple[Type, Value]:
    if isinstance(type_, Vector) and isinstance(value, tuple):
        return type_.scalar, value[at]
    return type_, value


def _apply(type_: Type, op: int, operands: Sequence[tuple[Type, Value]]) -> Value:
    numbers = [
        _wrapped(value, of.size, signed=op in _SIGNED)
        for of, value in operands
        if isinstance(of, Scalar) and isinstance(value, int)
    ]
    if len(numbers) < len(operands) or not isinstance(type_, Scalar):
        return None
    try:
        return converted(type_, (_SIGNED.get(op) or _UNSIGNED[op])(*numbers))
    except (ZeroDivisionError, TypeError):  # the second is a wrong number of operands
        return None
