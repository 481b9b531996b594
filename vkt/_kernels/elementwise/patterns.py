"""Values that follow from an element's index: progressions and triangles."""

from __future__ import annotations

from functools import cache
from math import isfinite
from struct import pack

from ..._dtypes import DType, float32, float64, int64, kind_of, uint64
from ..._layout.geometry import Geometry, row_major
from ..._storage.operand import Counter, Operand, Scalar
from ..launch.interface import bits_type
from .casts import cast
from .evaluation import evaluate
from .planner import HEAVY, LIGHT, MEDIUM, Expression


def _integer(value: int) -> Scalar:
    return Scalar(pack("<Q", value % 2**64), uint64)


def count(out: Operand, start: int, step: int) -> None:
    """Write `start + i * step` to a row of integers, which wrap."""
    index = Counter(row_major(out.geometry.sizes))
    evaluate(_count_expression(out.dtype), out, index, _integer(step), _integer(start))


@cache
def _count_expression(dtype: DType) -> Expression:
    body = f"uvec2 term = add64(multiply64(x0, x1), x2); return {cast('term', int64, dtype)};"
    return Expression(body, ("cast.glsl", "integer.glsl"), name="arange")


def progression(
    out: Operand,
    start: float,
    step: float,
    precision: DType,
    *,
    first: Scalar,
    pinned: tuple[int, Scalar],
) -> None:
    """Write `i * step + start` to a row, computed in float32 or float64 on any device.

    Element 0 is `first` instead, and one more is `pinned`. Integers are rounded down.
    """
    if not isfinite(step):
        start, step = start + step, 0.0
    native = precision == float32 or out.storage._runtime.features.float64
    code = "<f" if precision == float32 else "<d"
    terms = [Scalar(pack(code, value), precision) for value in (step, start)]
    index = Counter(row_major(out.geometry.sizes))
    expression = _progression_expression(out.dtype, precision, native)
    evaluate(expression, out, index, *terms, first, _integer(pinned[0]), pinned[1])


@cache
def _progression_expression(dtype: DType, precision: DType, native: bool) -> Expression:
    means = "float" if precision == float32 else "double" if native else "integers"
    term = f"term_in_{means}(x0, x1, x2)"
    if kind_of(dtype) in "iu":
        term, precision = f"floor_of({term}, {str(dtype != uint64).lower()})", int64
    body = (
        f"{bits_type(precision)} term = {term};\n"
        f"return x0 == x4 ? x5 : x0 == ZERO64 ? x3 : {cast('term', precision, dtype)};"
    )
    weight = HEAVY if not native else MEDIUM if precision in (float64, int64) else LIGHT
    return Expression(body, ("elementwise/progression.glsl",), weight, "arange/linspace")


def triangle(out: Operand, source: Operand, k: int, *, upper: bool) -> None:
    """Copy the matrices' elements on diagonal `k` and to one side of it, and zero the others."""
    rows, columns = out.geometry.sizes[-2:]
    k, side = min(max(k, -rows), columns), 1 if upper else -1
    distance = Counter(Geometry((rows, columns), (-side, side), -side * k))
    body = f"return int(x0.y) < 0 ? {bits_type(out.dtype)}(0) : x1;"
    evaluate(Expression(body, name="triu" if upper else "tril"), out, distance, source)
