"""A result's dtype: NumPy 2's rules, but outside `double` mode only arrays ask for doubles."""

from __future__ import annotations

from functools import cache, reduce
from typing import TypeAlias

from . import _dtypes
from ._dtypes import DOUBLES, KNOWN, DType, kind_of, part_of
from ._precision import current_mode

# Python's numbers have a kind and no width.
Weak: TypeAlias = "type[bool | int | float | complex]"
_DEFAULTS: dict[object, DType] = {
    bool: _dtypes.bool_,
    int: _dtypes.int64,
    float: _dtypes.float32,
    complex: _dtypes.complex64,
}
_RANK = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def result_type(*operands: DType | Weak, wide: bool = False) -> DType:
    """With `wide`, integers may promote to double precision too, as they do in NumPy."""
    wide = wide or current_mode() == "double"
    strong = [operand for operand in operands if not isinstance(operand, type)]
    weak = [_DEFAULTS[operand] for operand in operands if isinstance(operand, type)]
    # Higher kinds first, so that two integers never make a float that the real floats did not.
    strong.sort(key=lambda dtype: -_RANK[kind_of(dtype)])
    result = reduce(_promote, strong, _dtypes.bool_)
    for default in weak:
        if _RANK[default.kind] > _RANK[kind_of(result)]:
            exact = wide and kind_of(result) != "f" and default.kind in "fc"
            result = _promote(_dtypes.float64 if exact else result, default)
    return (
        result if wide or any(dtype in DOUBLES for dtype in strong) else DOUBLES.get(result, result)
    )


@cache
def _promote(a: DType, b: DType) -> DType:
    if a == b or b.kind == "b":
        return a
    if a.kind == "b":
        return b
    if a.kind == b.kind and a.kind in "iu":
        return max(a, b, key=lambda dtype: dtype.itemsize)
    if a.kind in "iu" and b.kind in "iu":
        size = max(dtype.itemsize * (1 + (dtype.kind == "u")) for dtype in (a, b))
        return KNOWN[f"int{8 * size}"] if size <= 8 else _dtypes.float64
    # A float holds integers of half its size.
    size = min(max(2 * d.itemsize if d.kind in "iu" else part_of(d).itemsize for d in (a, b)), 8)
    if "c" in (a.kind, b.kind):
        return KNOWN[f"complex{16 * max(size, 4)}"]
    floats = [dtype for dtype in (a, b) if kind_of(dtype) == "f"]
    return floats[0] if size == 2 and len(floats) == 1 else KNOWN[f"float{8 * max(size, 4)}"]


def inexact(dtype: DType) -> DType:
    """Return the dtype in which a function such as `sin` computes."""
    return dtype if kind_of(dtype) in "fc" else result_type(dtype, _dtypes.float16)


def counts_as_weak(dtype: DType) -> bool:
    """Tell whether one of NumPy's scalars promotes as Python's do. Its floats do, unless asked."""
    return kind_of(dtype) in "fc" and current_mode() != "double"


def floating(*operands: DType | Weak) -> DType:
    """Return the dtype of a result such as a mean: the common one, or for integers the default."""
    return result_type(*operands, float)


def accumulated(dtype: DType, asked: object = None) -> DType:
    """Return the dtype of a sum or a product: the one asked for, else integers widen to 64 bits."""
    if asked is not None:
        return _dtypes.as_dtype(asked)
    return {"b": _dtypes.int64, "i": _dtypes.int64, "u": _dtypes.uint64}.get(dtype.kind, dtype)


def can_cast_safely(source: DType, target: DType) -> bool:
    return _promote(source, target) == target


def check_same_kind(name: str, source: DType, target: DType) -> None:
    """Refuse to store a result where NumPy's default rule for `out=` would."""
    if "buifc".index(kind_of(source)) > "buifc".index(kind_of(target)):
        raise TypeError(
            f"cannot cast the output of {name} from {source} to {target} "
            "with casting rule 'same_kind'"
        )
