"""Keeps a driver from folding float arithmetic, as in x * 0 = 0 and x - x = 0, which lose a NaN.

An operand is made opaque by or-ing its bits with a zero that comes from gl_NumWorkGroups.z, which
is 1. An instruction's operands get different zeros, so none is a constant and no two are equal.
"""

from __future__ import annotations

from math import isfinite

from .._vulkan.quirks import Folding
from .editor import NUM_WORKGROUPS, Editor
from .opcodes import Decoration, Op
from .spirv import Module
from .types import Matrix, Scalar, Vector

_ARITHMETIC = {Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FRem, Op.FMod}
_PRODUCTS = range(Op.VectorTimesScalar, Op.Dot + 1)  # of vectors and matrices
_COMPARISONS = range(Op.FOrdEqual, Op.FUnordGreaterThanEqual + 1)
_DIVISIONS = {Op.FDiv, Op.FRem, Op.FMod}
# How the names of the functions with a user's code start; see _custom/bodies.
_USERS = "my_", "_operation(", "_map(", "_combine(", "_post_map("
# A product's terms come from memory even where an epilogue is fused into it.
_NEVER_COMPOSED = "multiply_add("


def with_opaque_operands(spirv: bytes, folding: Folding, *, composed: bool) -> bytes:
    """Also make a user's code `precise`. Only `composed` code can give `fma` and its kin a zero."""
    hidden: set[int] = {Op.Dot}  # Mesa drops its terms that have a zero, even if it is `precise`
    if folding >= Folding.QUOTIENTS:
        hidden |= _DIVISIONS
    if folding >= Folding.CONSTANTS:
        hidden |= {*_ARITHMETIC, *_PRODUCTS, *_COMPARISONS, *[Op.ExtInst] * composed}
    module = Module(spirv)
    edit = _Hider(module)
    is_users = is_term = False
    for op, args in module.code[len(module.head) :]:
        if op == Op.Function:
            is_users = module.name(args[1]).startswith(_USERS)
            is_term = module.name(args[1]).startswith(_NEVER_COMPOSED)
        elif op == Op.Label:
            edit.zeros.clear()
        if is_users and (op in _ARITHMETIC or op in _PRODUCTS or op == Op.ExtInst):
            edit.make_precise(args[1])
        if op in hidden and not (is_term and op == Op.ExtInst):
            first = 4 if op == Op.ExtInst else 2
            operands = args[first:]
            if len(operands) > 1 and (op == Op.ExtInst or not any(map(edit.is_ordinary, operands))):
                args = (*args[:first], *(edit.opaque(x, k) for k, x in enumerate(operands)))
        edit.do(op, *args)
    return edit.finish()


class _Hider(Editor):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.zeros: dict[int, int] = {}  # those that this block has computed, by operand

    def make_precise(self, value: int) -> None:
        if Decoration.NoContraction not in self.module.decorations(value):
            self.declare(Op.Decorate, value, Decoration.NoContraction)

    def is_ordinary(self, value: int) -> bool:
        """Tell whether it is a finite literal other than zero, beside which a fold is right."""
        number = self.declared.constants[value][1] if value in self.declared.literals else None
        return isinstance(number, float) and isfinite(number) and number != 0

    def opaque(self, value: int, operand: int) -> int:
        """Return a float, a vector or a matrix in a form that the compiler knows nothing of."""
        id_ = self.type_ids[value]
        type_ = self.declared.known(id_)
        if isinstance(type_, (Vector, Matrix)):
            (inner,) = self.declared.inner[id_]
            count = type_.count if isinstance(type_, Vector) else type_.columns
            parts = [self.value(Op.CompositeExtract, inner, value, k) for k in range(count)]
            return self.value(Op.CompositeConstruct, id_, *(self.opaque(x, operand) for x in parts))
        if not isinstance(type_, Scalar) or type_.dtype.char not in "fd":
            return value
        words, zero = self.uints(type_.size // 4), self._zero(operand)
        if type_.size == 8:
            zero = self.value(Op.CompositeConstruct, words, zero, zero)
        bits = self.value(Op.BitwiseOr, words, self.value(Op.Bitcast, words, value), zero)
        return self.value(Op.Bitcast, id_, bits)

    def _zero(self, operand: int) -> int:
        if operand not in self.zeros:
            one = self.built_in(NUM_WORKGROUPS)[2]
            zero = self.value(Op.ISub, self.uint, one, self.number(1))
            shifted = self.value(Op.ShiftLeftLogical, self.uint, zero, self.number(operand))
            self.zeros[operand] = shifted
        return self.zeros[operand]
