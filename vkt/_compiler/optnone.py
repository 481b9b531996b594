"""Replaces the instructions that SPIRV-Cross turns into calls of `[[clang::optnone]]` functions.

Those are `umulExtended`, and each `precise` sum, difference and product. The first becomes a 64-bit
product. The others become one `fma` each, which keeps its NoContraction and needs no helper:

    a + b = fma(b, 1, a)        a - b = fma(b, -1, a)        a * b = fma(a, b, -0)

One half of each is exact, so it rounds once, fused or not. The three constants are computed from
gl_NumWorkGroups.z, which is 1, so that no compiler can fold the `fma` back and then contract it.
Nor does Metal reassociate: MoltenVK turns its fast math off for SignedZeroInfNanPreserve.
"""

from __future__ import annotations

from .declarations import expect
from .editor import NUM_WORKGROUPS, Editor
from .opcodes import Decoration, Op
from .spirv import Module
from .types import Scalar, Vector

_INT64 = 11  # of Capability
_FMA = 50  # of GLSL.std.450
# The bits of the float32 that each instruction's `fma` needs.
_NEUTRAL: dict[int, int] = {
    Op.FAdd: 0x3F800000,
    Op.FSub: 0xBF800000,
    Op.FMul: 0x80000000,
    Op.VectorTimesScalar: 0x80000000,
}


def without_helpers(spirv: bytes, *, precise: bool, int64: bool) -> bytes:
    module = Module(spirv)
    editor = Editor(module)
    neutrals: dict[tuple[int, int], int] = {}  # those that this block has computed
    for op, args in module.code[len(module.head) :]:
        if op == Op.Label:
            neutrals.clear()
        if int64 and op == Op.UMulExtended and _scalar(editor, args[2]).size == 4:
            _wide_product(editor, *args)
        elif precise and op in _NEUTRAL and _is_precise(editor, args[1]):
            key = type_, bits = args[0], _NEUTRAL[op]
            if key not in neutrals:
                neutrals[key] = _opaque(editor, type_, bits)
            _fma(editor, op, neutrals[key], *args)
        else:
            editor.do(op, *args)
    return editor.finish()


def _is_precise(editor: Editor, value: int) -> bool:
    decorated = Decoration.NoContraction in editor.module.decorations(value)
    return decorated and isinstance(editor.type_of(value), (Scalar, Vector))


def _scalar(editor: Editor, value: int) -> Scalar:
    type_ = editor.type_of(value)
    return type_.scalar if isinstance(type_, Vector) else expect(type_, Scalar)


def _splat(editor: Editor, type_: int, scalar: int) -> int:
    vector = editor.declared.types[type_]
    if not isinstance(vector, Vector):
        return scalar
    return editor.value(Op.CompositeConstruct, type_, *[scalar] * vector.count)


def _opaque(editor: Editor, type_: int, bits: int) -> int:
    """Return a float of any width, or a vector of it, whose value the compiler cannot know."""
    one = editor.built_in(NUM_WORKGROUPS)[2]
    word = editor.value(Op.IAdd, editor.uint, one, editor.number(bits - 1))
    single = editor.type(Op.TypeFloat, 32)
    value = editor.value(Op.Bitcast, single, word)
    (lane,) = editor.declared.inner.get(type_, (type_,))
    return _splat(
        editor, type_, value if lane == single else editor.value(Op.FConvert, lane, value)
    )


def _fma(editor: Editor, op: int, neutral: int, type_: int, result: int, a: int, b: int) -> None:
    if op == Op.VectorTimesScalar:
        b = _splat(editor, type_, b)
    operands = (b, neutral, a) if op in (Op.FAdd, Op.FSub) else (a, b, neutral)
    glsl = next(id_ for id_, name in editor.module.imports.items() if name == "GLSL.std.450")
    editor.do(Op.ExtInst, type_, result, glsl, _FMA, *operands)


def _wide_product(editor: Editor, pair: int, result: int, a: int, b: int) -> None:
    editor.declare(Op.Capability, _INT64)
    narrow, wide = editor.declared.inner[pair][0], editor.type(Op.TypeInt, 64, 0)
    if isinstance(vector := editor.declared.types[narrow], Vector):
        wide = editor.type(Op.TypeVector, wide, vector.count)
    product = editor.value(Op.IMul, wide, *(editor.value(Op.UConvert, wide, x) for x in (a, b)))
    shift = _splat(editor, narrow, editor.number(32))
    high = editor.value(Op.ShiftRightLogical, wide, product, shift)
    halves = [editor.value(Op.UConvert, narrow, half) for half in (product, high)]
    editor.do(Op.CompositeConstruct, pair, result, *halves)
