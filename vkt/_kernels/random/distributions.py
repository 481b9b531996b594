"""For each distribution, the expression that samples it from one block of a Philox stream.

The inputs are the element's flat index, the stream's number with the offset at which this call
starts, the stream's key, and then the distribution's parameters.
"""

from __future__ import annotations

from functools import cache

from ..._dtypes import DType, float32, float64, uint64
from ..elementwise import ops
from ..elementwise.casts import cast
from ..elementwise.evaluation import glsl_of
from ..elementwise.planner import HEAVY, Expression
from ..elementwise.values import decode, encode, value_type
from ..launch.interface import bits_type

_DIGITS = {"float16": 11, "bfloat16": 8}


def _expression(name: str, *lines: str) -> Expression:
    body = "\n".join(["uvec4 block = philox(uvec4(add64(x0, x1.xy), x1.zw), x2);", *lines])
    return Expression(body, ("random/random.glsl",), HEAVY, f"random.{name}")


def working_dtype(dtype: DType) -> DType:
    return float64 if dtype == float64 else float32


@cache
def fraction(dtype: DType) -> Expression:
    """In [0, 1). Digits that a half type lacks are dropped, since rounding could give 1."""
    real, mask = value_type(dtype), 2**32 - 2 ** (32 - _DIGITS.get(dtype.name, 32))
    return _expression(
        "random",
        f"{real} value = fraction_{real}(uvec2(block.x, block.y & {mask}u));",
        f"return {encode('value', dtype)};",
    )


@cache
def uniform(dtype: DType, low: DType, high: DType) -> Expression:
    """In [low, high). What rounds to `high` becomes the value just before it."""
    real, bits = value_type(dtype), bits_type(dtype)
    return _expression(
        "uniform",
        f"{bits} b = {cast('x3', low, dtype)}, a = {cast('x4', high, dtype)};",
        f"{real} low = {decode('b', dtype)}, high = {decode('a', dtype)};",
        f"precise {real} value = low + (high - low) * fraction_{real}(block.xy);",
        f"{bits} rounded = {encode('value', dtype)};",
        f"{real} kept = {decode('rounded', dtype)};",
        "bool reached = (low < high && kept >= high) || (low > high && kept <= high);",
        f"return reached ? {glsl_of(ops.nextafter, dtype)} : rounded;",
    )


@cache
def normal(dtype: DType, loc: DType, scale: DType) -> Expression:
    real, working = value_type(dtype), working_dtype(dtype)
    return _expression(
        "normal",
        f"{real} loc = {decode('x3', loc, working)}, scale = {decode('x4', scale, working)};",
        f"precise {real} value = loc + scale * normal_{real}(block);",
        f"return {encode('value', dtype)};",
    )


@cache
def integer(dtype: DType) -> Expression:
    """From the first parameter to the sum of both, modulo 2^64."""
    return _expression(
        "integers",
        "uvec2 value = add64(x3, up_to(block, x4));",
        f"return {cast('value', uint64, dtype)};",
    )
