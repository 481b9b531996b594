"""Element-wise operations: from a row of the op table and its operands' dtypes to an expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._dtypes import (
    DOUBLES,
    KNOWN,
    DType,
    bool_,
    default_float,
    float64,
    int8,
    int64,
    part_of,
    uint64,
)
from ..._layout.overlap import QUICK, check_writable
from ..._promotion import Weak, inexact, result_type
from ..._storage.operand import COUNT, Form, Input, Operand, scratch, shares_bytes
from ..._vulkan.runtime import Runtime
from ..launch.interface import bits_type
from ..launch.plan import Plan, launch, planned
from . import ops
from .casts import cast
from .copy import contiguous, copy, unaliased
from .ops import Op
from .planner import MEDIUM, Expression, loop_over, plan_map, writes_alongside
from .tables import without_empty
from .values import decode, encode, family, value_type

_TEXTURES_ANYWHERE = 4  # in one dispatch, on any device
_INFINITIES = {"float16": "0x7c00u", "bfloat16": "0x7f80u", "float32": "0x7f800000u"}


class Signature(NamedTuple):
    """The dtypes that an operation converts its inputs to, and that of its result."""

    inputs: tuple[DType, ...]
    result: DType
    by_order: bool = False  # a comparison in types that the device may not have


def resolve(op: Op, dtypes: Sequence[DType | Weak]) -> Signature:
    """Choose the dtype to compute in, as NumPy chooses a ufunc's loop."""
    if op is ops.where:
        common = result_type(*dtypes[1:])
        return Signature((bool_, common, common), common)
    if op is ops.ldexp:
        if (exponents := result_type(dtypes[1])).kind not in "biu":
            raise TypeError(f"ldexp takes integer exponents, not {exponents}")
        common = resolve(ops.fabs, dtypes[:1]).result
        return Signature((common, int64), common)
    common = bool_ if op.is_logical else result_type(*dtypes)
    if op is ops.float_power:
        common = result_type(common, default_float())
    narrower = any(not isinstance(dtype, type) and dtype != float64 for dtype in dtypes)
    if op.orders and narrower and result_type(*dtypes, wide=True) == float64:
        # NumPy's answer is a bool on any device, so it is not rounded to single precision.
        kinds = ["f" if isinstance(dtype, type) else family(dtype) for dtype in dtypes]
        mixed = [float64 if "f" in kinds else uint64 if kind == "U" else int64 for kind in kinds]
        return Signature(tuple(mixed), bool_, by_order=True)
    letter = family(common)
    if letter not in op.code and not op.refuses_bool and letter not in "fc":
        if "i" in op.code:
            common = int8
        elif op is ops.divide:
            common = result_type(common, float)
        else:
            common = result_type(*(inexact(d) if not isinstance(d, type) else d for d in dtypes))
            common = inexact(common)
    if family(common) not in op.code:
        names = ", ".join(getattr(dtype, "__name__", str(dtype)) for dtype in dtypes)
        raise TypeError(f"{op.name} is not supported for operands of dtype {names}")
    result = KNOWN.get(op.result, part_of(common) if op.result == "real" else common)
    return Signature((common,) * len(dtypes), result)


def expression_of(
    op: Op, signature: Signature, sources: Sequence[DType], target: DType
) -> Expression:
    """Return the expression from inputs stored as `sources` to an output stored as `target`."""
    common, result = signature.inputs[0 if op is ops.ldexp else -1], signature.result
    on_bits = signature.by_order or family(common) in op.on_bits
    lines, casts = [], target != result
    for number, (source, dtype) in enumerate(zip(sources, signature.inputs, strict=True)):
        bits = cast(f"x{number}", int64 if source is COUNT else source, dtype)
        casts |= source != dtype
        if on_bits and dtype != bool_:
            lines.append(f"{bits_type(dtype)} {'abc'[number]} = {bits};")
        else:
            lines.append(f"{value_type(dtype)} {'abc'[number]} = {decode(bits, dtype)};")
    code = _by_order(op, signature) if signature.by_order else glsl_of(op, common)

    def body(*statements: str, bits: str = encode("value", result)) -> str:
        end = f"{bits_type(result)} result = {bits};", f"return {cast('result', result, target)};"
        return "\n".join([*lines, *statements, *end])

    weight = max(op.weight(common), MEDIUM if casts or signature.by_order else 0)
    if on_bits and result != bool_:
        return Expression(body(bits=code), op.includes(common), weight, op.name)
    # Fused with its neighbours, it must still round as it does alone.
    precise = "precise " * (family(result) in "fc")
    exact = Expression(
        body(f"{precise}{value_type(result)} value = {code};"),
        op.includes(common),
        weight,
        op.name,
        iterations=op.iterations(common),
    )
    if value_type(common) != "float" or value_type(result) != "float":
        return exact
    fast = exact._replace(body=body(f"float value = {op.fast or code};"))
    if op.fast:
        fast = fast._replace(includes=("math/fast.glsl",), weight=min(weight, MEDIUM))
    return exact._replace(fast=fast)


def glsl_of(op: Op, dtype: DType) -> str:
    """Return an operation's GLSL for one dtype, over `a`, `b` and `c`."""
    wide = dtype in DOUBLES
    sign = "uvec2(0, 1u << 31)" if wide else f"{1 << min(8 * dtype.itemsize, 32) - 1:#x}u"
    infinity = _INFINITIES.get(dtype.type.__name__, "uvec2(0, 0x7ff00000u)")  # `.name` is slow
    code = op.code[family(dtype)].replace("VALUE", value_type(dtype))
    return code.replace("SIGN", sign).replace("INFINITY_", infinity)


def _by_order(op: Op, signature: Signature) -> str:
    if signature.inputs[0] == float64:
        return f"(order_of_float64_bits(a, b) & ({op.orders})) != 0"
    a, b = (
        f"is_negative64({name}), {name}" if dtype == int64 else f"false, {name}"
        for name, dtype in zip("ab", signature.inputs, strict=True)
    )
    return f"(order({a}, {b}) & ({op.orders})) != 0"


def plan_expression(runtime: Runtime, expression: Expression, *forms: Form) -> Plan:
    """Plan one dispatch, for outputs that `staged_operands` leaves where they are."""
    loop = loop_over(forms, expression.outputs, expression.tables)
    return () if loop is None else plan_map(runtime, expression, forms, loop)


def staged_operands(runtime: Runtime, expression: Expression, *forms: Form) -> list[int]:
    """Return the numbers of the textures that a dispatch cannot take, and buffers stand in for."""
    textures = [k for k, (geometry, _) in enumerate(forms) if geometry and geometry.packing]
    bound = [
        k for k in textures if k >= expression.outputs or writes_alongside(expression, k, forms)
    ]
    return [k for k in textures if k not in bound[: runtime.limits.max_storage_images]]


def evaluate(expression: Expression, out: Operand, *inputs: Input) -> None:
    """Write `expression(inputs)` to `out`. The inputs broadcast to it, and may overlap it.

    An expression's further outputs come before its inputs. No two outputs may share an element.
    """
    runtime = out.storage._runtime
    if expression.outputs > 1 or expression.tables or len(inputs) >= _TEXTURES_ANYWHERE:
        _evaluate_many(runtime, expression, [out, *inputs])
        return
    safe = [unaliased(each, out) if type(each) is Operand else each for each in inputs]
    plan = planned(runtime, plan_expression, expression, out.form, *[each.form for each in safe])
    launch(runtime, plan, (out, *safe))


def _evaluate_many(runtime: Runtime, expression: Expression, given: list[Any]) -> None:
    outputs, tables = expression.outputs, expression.tables
    operands: list[Any] = [without_empty(x) if k in tables else x for k, x in enumerate(given)]
    staged = planned(runtime, staged_operands, expression, *[each.form for each in operands])
    for k in staged:
        if k < outputs:
            check_writable(given[k].geometry)
        unread = k < outputs and k not in tables
        _, geometry, dtype = given[k]
        operands[k] = scratch(given[k], geometry.sizes, dtype) if unread else contiguous(given[k])
    for k in range(outputs, len(operands)):
        for j, target in enumerate(operands[:outputs]):
            source = operands[k]
            if type(source) is not Operand or type(target) is not Operand:
                continue
            if k not in tables and j not in tables:
                operands[k] = unaliased(source, target)
            elif shares_bytes(source, target, QUICK):
                operands[k] = contiguous(source)
    plan = planned(runtime, plan_expression, expression, *[each.form for each in operands])
    launch(runtime, plan, operands)
    for k in staged:
        if k < outputs:
            copy(given[k], operands[k])
