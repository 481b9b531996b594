"""The built-in reductions, as records for the kernel that planner.py plans."""

from __future__ import annotations

from functools import cache
from math import inf, nan

import numpy as np

from ..._dtypes import DType, bool_, float32, int32, int64, kind_of, part_of, uint32, uint64
from ..elementwise import ops
from ..elementwise.casts import cast
from ..elementwise.evaluation import glsl_of
from ..elementwise.ops import Op
from ..elementwise.planner import LIGHT, MEDIUM
from ..elementwise.values import accumulator_of, decode, encode, family, value_type
from ..launch.interface import bits_type
from .shader import Reduction, Terms

_INCLUDES = ("reduction/totals.glsl",)
_WITH_MATH = *_INCLUDES, "math/real.glsl"


def widened(dtype: DType) -> DType:
    """Return the dtype that has the same value type, and all of that type's bits."""
    return (
        dtype
        if dtype.itemsize >= 4
        else {"b": bool_, "i": int32, "u": uint32, "f": float32}[kind_of(dtype)]
    )


def _returning(value: str, dtype: DType) -> str:
    return f"{value_type(dtype)} result = {value}; return {encode('result', dtype)};"


def _folding(name: str, op: Op, dtype: DType, identity: str, term: str) -> Reduction:
    """Apply a row of the op table to the values that the function body `term` returns."""
    type_, code = value_type(dtype), glsl_of(op, dtype)
    return Reduction(
        members=(("value", widened(dtype)),),
        identity=f"Total({identity})",
        map=term,
        combine=f"{type_} a = left.value, b = right.value; return Total({code});",
        finish=_returning("total.value", dtype),
        terms=Terms(type_, f"return {code};", "return Total(a);"),
        includes=_INCLUDES,
        name=name,
    )


def summing(term: str, dtype: DType, name: str = "sum") -> Reduction:
    """Add up the values, of `value_type(dtype)`, that the function body `term` returns."""
    type_ = value_type(dtype)
    plain = _folding(name, ops.add, dtype, f"{type_}(0)", term)
    if kind_of(dtype) not in "fc":
        return plain
    return plain._replace(
        members=(("value", widened(dtype)), ("error", widened(dtype))),
        identity=f"Total({type_}(0), {type_}(0))",
        combine=f"""
            precise {type_} sum = left.value + right.value;
            {type_} lost = rounding_error(left.value, right.value, sum);
            return Total(sum, left.error + right.error + lost);""",
        finish=_returning("corrected(total.value, total.error)", dtype),
        terms=Terms(
            type_,
            f"precise {type_} sum = a + b; return sum;",  # fused, the terms may be x and -x
            f"return Total(a, {type_}(0));",
            f"precise {type_} sum = IDENTITY.value + a; return widen(sum);",
        ),
    )


def _element(source: DType, dtype: DType) -> str:
    return f"{bits_type(dtype)} bits = {cast('x0', source, dtype)}; return {decode('bits', dtype)};"


@cache
def sum_of(source: DType, dtype: DType) -> Reduction:
    if family(dtype) in "IU" and kind_of(source) in "biu" and source.itemsize <= 2:
        terms = Terms("int", "return a + b;", "return Total(uvec2(a, a >> 31));")
        return summing(_element(source, int32), dtype)._replace(terms=terms)
    converts = source != dtype and "f" in (kind_of(part_of(source)), kind_of(part_of(dtype)))
    return summing(_element(source, dtype), dtype)._replace(weight=MEDIUM if converts else LIGHT)


@cache
def count_of(source: DType) -> Reduction:
    term = f"return int({cast('x0', source, bool_)});"
    return sum_of(bool_, int64)._replace(map=term, name="count_nonzero")


@cache
def reducer_of(op: Op, source: DType, dtype: DType) -> Reduction:
    """Return the reduction by an associative row of the op table, in `dtype`."""
    if op is ops.add:
        return sum_of(source, dtype)
    if op is ops.multiply:
        return product_of(source, dtype)
    if op in (ops.maximum, ops.minimum) and source == dtype:
        return extreme_of(op, dtype)
    name = {ops.logical_and: "all", ops.logical_or: "any"}.get(op, op.name)
    return _folding(name, op, dtype, neutral(op, dtype), _element(source, dtype))._replace(
        includes=(*_INCLUDES, *op.includes(dtype)[1:]),
        weight=op.weight(dtype),
        iterations=op.iterations(dtype),
    )


def neutral(op: Op, dtype: DType) -> str:
    """Return the GLSL for the value of `neutral_bits`."""
    dtype = accumulator_of(dtype)
    words = np.frombuffer(neutral_bits(op, dtype).ljust(4, b"\0"), uint32)
    return decode(f"{bits_type(dtype)}({', '.join(f'{word:#x}u' for word in words)})", dtype)


def neutral_bits(op: Op, dtype: DType) -> bytes:
    """Return the value that an associative operation ignores. Even `maximum` has one."""
    is_maximum = op in (ops.maximum, ops.fmax)
    value: complex
    if op.identity is not None:
        value = op.identity
    elif dtype.kind == "b":
        value = not is_maximum
    elif dtype.kind in "iu":
        value = np.iinfo(dtype).min if is_maximum else np.iinfo(dtype).max
    else:
        part = nan if op in (ops.fmax, ops.fmin) else -inf if is_maximum else inf
        value = complex(part, part) if dtype.kind == "c" else part
    return np.array(value).astype(dtype).tobytes()


@cache
def product_of(source: DType, dtype: DType) -> Reduction:
    type_ = value_type(dtype)
    one = f"{type_}(1, 0)" if family(dtype) in "IUc" else f"{type_}(1)"
    if kind_of(dtype) not in "fc":
        return _folding("prod", ops.multiply, dtype, one, _element(source, dtype))
    # The exponent is kept apart. Else one part could overflow while another is zero, and give NaN.
    split = "int n; x = normalized(x, n); return Total(x, {});"
    exponent = "clamp(left.exponent + right.exponent + n, -(1 << 29), 1 << 29)"
    return Reduction(
        members=(("value", widened(dtype)), ("exponent", int32)),
        identity=f"Total({one}, 0)",
        map=f"{type_} x = {decode('x0', source, dtype)}; {split.format('n')}",
        combine=f"""
            {type_} a = left.value, b = right.value, x = {glsl_of(ops.multiply, dtype)};
            {split.format(exponent)}""",
        finish=_returning("times_two_to(total.value, total.exponent)", dtype),
        includes=ops.sqrt.includes(dtype),  # the library of elementary functions
        weight=MEDIUM,
        name="prod",
    )


# Means and variances. Their last input is the divisor, a scalar of the result's widened real dtype.


def _divided(total: str, divisor: str, dtype: DType) -> str:
    by = decode(divisor, part_of(widened(dtype)))
    parts = [f"({total}).{part}" for part in "xy"] if dtype.kind == "c" else [total]
    return f"{value_type(dtype)}({', '.join(f'm_divide({part}, {by})' for part in parts)})"


def _averaging(term: str, dtype: DType, divisor: str, result: str = "a") -> Reduction:
    """`result` is an expression over the mean, `a`."""
    mean = _divided("corrected(total.value, total.error)", divisor, dtype)
    finish = f"{value_type(dtype)} a = {mean}; {_returning(result, dtype)}"
    return summing(term, dtype, "mean")._replace(finish=finish, includes=_WITH_MATH)


@cache
def mean_of(source: DType) -> Reduction:
    if kind_of(source) in "fc":
        return _averaging(_element(source, source), source, "x1")
    # Integers add up exactly, in 128 bits.
    sign = "uvec2(int(a.y) >> 31)" if source != uint64 else "ZERO64"
    total = f"return Total(a, {sign});"
    wide = cast("x0", source, int64)
    short = source.itemsize < 8
    return Reduction(
        members=(("low", uint64), ("high", uint64)),
        identity="Total(ZERO64, ZERO64)",
        map=f"return {wide};" if short else f"uvec2 a = {wide}; {total}",
        combine="""
            uvec4 sum = add128(uvec4(left.low, left.high), uvec4(right.low, right.high));
            return Total(sum.xy, sum.zw);""",
        finish=_returning(
            _divided("float_of(uvec4(total.low, total.high))", "x1", float32), float32
        ),
        terms=Terms("uvec2", "return add64(a, b);", total) if short else None,
        includes=_WITH_MATH,
        name="mean",
    )


def _offset(source: DType) -> str:
    """Return the statements that give `offset`, x0 - x1, as a float. Integers subtract exactly."""
    if kind_of(source) in "fc":
        difference = f"{decode('x0', source)} - {decode('x1', source)}"
        return f"precise {value_type(source)} offset = {difference};"
    if source.itemsize <= 2:
        return f"float offset = {decode('x0', source, int32)} - {decode('x1', source, int32)};"
    wide = uint64 if source == uint64 else int64
    return f"""
        uvec2 a = {cast("x0", source, wide)}, b = {cast("x1", source, wide)};
        float offset = difference64(a, b, {glsl_of(ops.less, wide)});"""


def _weight(source: DType) -> int:
    return MEDIUM if source.kind in "iu" and source.itemsize > 2 else LIGHT


@cache
def mean_offset_of(source: DType, dtype: DType) -> Reduction:
    """The mean of x0 - x1, where x1 is one of the elements, so no large common part is left."""
    return _averaging(f"{_offset(source)} return offset;", dtype, "x2")._replace(
        weight=_weight(source)
    )


@cache
def variance_of(source: DType, centre: DType, dtype: DType, *, root: bool) -> Reduction:
    """x2 is the result of `mean_offset_of`, in the dtype `centre`."""
    # The squares of 64-bit integers would overflow as they add up.
    unit = 2.0**32 if family(source) in "IU" else 1.0
    term = f"""
        {_offset(source)}
        precise {value_type(centre)} deviation = (offset - {decode("x2", centre)}) * {1 / unit};
        return dot(deviation, deviation);"""
    result = f"{glsl_of(ops.sqrt, dtype)} * {unit}" if root else f"a * {unit**2}"
    return _averaging(term, dtype, "x3", result)._replace(
        weight=_weight(source),
        name="std" if root else "var",
    )


# Extremes. Real floats are compared as integers, and a NaN as the most extreme of all.


def _key_dtype(dtype: DType) -> DType:
    return (int64 if dtype.itemsize == 8 else int32) if kind_of(dtype) == "f" else widened(dtype)


def _worst(op: Op, dtype: DType) -> str:
    """Return the key that every other one beats or equals."""
    low = op is ops.maximum
    if dtype.kind == "c":
        infinity = "uintBitsToFloat(0x7f800000u)"
        return f"{value_type(dtype)}({'-' * low}{infinity})"
    lowest = {
        "b": "false",
        "u": "0u",
        "i": "int(1u << 31)",
        "U": "ZERO64",
        "I": "uvec2(0, 1u << 31)",
    }
    flip = "" if low else "!" if dtype.kind == "b" else "~"
    return flip + lowest[family(_key_dtype(dtype))]


def _key(op: Op, dtype: DType, *, one_zero: bool) -> str:
    """Return the statements that give `key`, for x0."""
    key = _key_dtype(dtype)
    if kind_of(dtype) != "f":
        return f"{value_type(key)} key = {decode('x0', dtype)};"
    wide = widened(dtype)
    bits, best = bits_type(wide), _worst(ops.minimum if op is ops.maximum else ops.maximum, dtype)
    zero = f"a = ({glsl_of(ops.absolute, wide)}) == {bits}(0) ? {bits}(0) : a;"
    return f"""
        {bits} a = {cast("x0", dtype, wide)};
        {zero if one_zero else ""}
        bool nan = is_nan({decode("a", wide)});
        {value_type(key)} key = nan ? {best} : {decode("float_order(a)", key)};"""


@cache
def extreme_of(op: Op, dtype: DType) -> Reduction:
    """`op` is maximum or minimum."""
    key = _key_dtype(dtype)
    term = f"{_key(op, dtype, one_zero=False)} return key;"
    finish = _returning("total.value", dtype)
    if kind_of(dtype) == "f":
        wide = widened(dtype)
        quiet = "uvec2(0, 0x7ff80000u)" if wide.itemsize == 8 else "0x7fc00000u"
        finish = f"""
            {bits_type(wide)} bits = float_order({encode("total.value", key)});
            bits = is_nan({decode("bits", wide)}) ? {quiet} : bits;
            return {cast("bits", wide, dtype)};"""
    folding = _folding(op.name[:3], op, key, _worst(op, dtype), term)._replace(finish=finish)
    if widened(dtype) != float32:
        return folding
    # Three integer extremes of the bits cost less than a key for each element.
    return folding._replace(
        map=f"return uvec3({cast('x0', dtype, float32)});",
        terms=Terms("uvec3", "return join_extremes(a, b);", f"return Total({op.name}_key(a));"),
    )


@cache
def arg_extreme_of(op: Op, dtype: DType) -> Reduction:
    """The first index, x1, at which `extreme_of` has its value."""
    key = _key_dtype(dtype)
    beats = glsl_of(ops.greater if op is ops.maximum else ops.less, key)
    ties = "a == b"
    if dtype.kind == "c":
        beats, ties = f"{beats} || is_nan(a) && !is_nan(b)", "a == b || is_nan(a) && is_nan(b)"
    return Reduction(
        members=(("key", key), ("index", uint64)),
        identity=f"Total({_worst(op, dtype)}, ~ZERO64)",
        map=f"{_key(op, dtype, one_zero=True)} return Total(key, x1);",
        combine=f"""
            {value_type(key)} a = left.key, b = right.key;
            bool beats = {beats}, ties = {ties}, earlier = below64(left.index, right.index);
            bool wins = beats || ties && earlier;
            return Total(wins ? a : b, wins ? left.index : right.index);""",
        finish="return total.index;",
        includes=_INCLUDES,
        weight=MEDIUM,
        name=f"arg{op.name[:3]}",
    )
