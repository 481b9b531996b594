"""Every expression in the table of element-wise operations, on special and ordinary values."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

import vkt

from ..._dtypes import Array, as_dtype, kind_of, part_of
from ..._kernels.elementwise import ops
from ..comparison import assert_close
from .check import Check, Rng, plain
from .samples import complex_of, operands, special_values

_NUMPY_NAMES = {
    "pow": "power",
    "round": "rint",
    "bitwise_invert": "invert",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
    **{name: f"arc{name[1:]}" for name in ("asin", "acos", "atan", "atan2")},
    **{name: f"arc{name[1:]}" for name in ("asinh", "acosh", "atanh")},
}
# By the letters of ops.py. Dtypes that share an expression take turns.
_DTYPES = {
    "b": ["bool"],
    "i": ["int32", "int8", "int16"],
    "u": ["uint8", "uint32", "uint16"],
    "I": ["int64"],
    "U": ["uint64"],
    "f": ["float32", "float16", "float32", "bfloat16", "float32", "float64"],
    "c": ["complex64"] * 5 + ["complex128"],
}
_ROUNDING = "ceil", "floor", "trunc", "round"
_SINGLES = {"float64": "float32", "complex128": "complex64"}
# The bounds in docs/accuracy.md, and one more for the rounding of the expected value.
_REAL_ULPS, _COMPLEX_ULPS = 4 + 1, 6 + 1


def _numpy_function(name: str) -> Any:
    lacking = {"bitwise_count": _count_bits, "erf": np.vectorize(math.erf, "d")}
    return lacking.get(name) or getattr(np, _NUMPY_NAMES.get(name, name))


def _count_bits(integers: Array) -> Array:
    """NumPy 1.26 has no `bitwise_count`."""
    return np.array([n.bit_count() for n in integers.tolist()], "uint8")


def _arity(name: str) -> int:
    return 3 if name in ("clip", "where") else int(getattr(_numpy_function(name), "nin", 1))


def exact(name: str, rng: Rng, dtype: str) -> None:
    """Subnormal operands are left out, since a device may flush them here."""
    kind = kind_of(as_dtype(dtype))
    specials = special_values(part_of(as_dtype(dtype)).name, subnormal=False)
    if kind == "c":
        specials = specials[:-1] if name == "clip" else specials  # NumPy ignores a NaN bound
        specials = complex_of(*np.meshgrid(specials, specials)).ravel()[:: _arity(name) ** 3]
    arrays = operands(rng, dtype, _arity(name), specials)
    if name == "where":
        arrays[0] = rng.random(arrays[0].size) < 0.5
    if name == "pow" and kind == "i":
        arrays[1] &= np.iinfo(dtype).max  # NumPy refuses negative powers
    if name == "reciprocal":
        arrays[0][arrays[0] == 0] = 1  # NumPy's result is the processor's
    unchanged = name in _ROUNDING and kind in "biu"  # the standard keeps the dtype
    expected = arrays[0] if unchanged else _numpy_function(name)(*arrays)
    if name == "clip":
        expected = expected.astype(arrays[0].dtype)  # NumPy widens bfloat16
    result = getattr(vkt, name)(*map(vkt.asarray, arrays))
    either_zero = name in ("maximum", "minimum", "fmax", "fmin", "clip", "sign")
    assert_close(result, expected, name, arrays, signed_zeros=not either_zero)


def real_function(name: str, rng: Rng, dtype: str) -> None:
    arrays = operands(rng, dtype, _arity(name), special_values(dtype))
    if name == "ldexp":
        arrays[1] = rng.integers(-300, 300, arrays[0].size, "int32")
    result, function = getattr(vkt, name)(*map(vkt.asarray, arrays)), _numpy_function(name)
    a, b = arrays[0], arrays[-1]
    if name in ("remainder", "fmod", "ldexp"):
        assert_close(result, function(a, b), name, arrays)
    elif name == "floor_divide":  # at infinities the standard is not NumPy
        expected = np.where(np.isinf(a) | np.isinf(b), a / b, function(a, b))
        assert_close(result, expected, name, arrays, ulps=_REAL_ULPS * (abs(expected) > 2**20))
    else:
        expected = function(*map(_widened, arrays)).astype(a.dtype)
        cancels = name.startswith("logaddexp")
        scale = np.nan_to_num(abs(np.maximum(a, b))) if cancels else 0
        assert_close(
            result, expected, name, arrays, ulps=_REAL_ULPS, scale=scale, signed_zeros=not cancels
        )


def complex_function(name: str, rng: Rng, dtype: str) -> None:
    """It tries both sides of the branch cuts, but no infinities, where C libraries differ."""
    along, zeros = np.meshgrid([-3, -0.5, 0.5, 3], [0.0, -0.0])
    cuts = np.concatenate([complex_of(along, zeros), complex_of(zeros, along)]).astype(dtype)
    arrays = operands(rng, dtype, _arity(name), cuts.ravel())
    result, wide = getattr(vkt, name)(*map(vkt.asarray, arrays)), list(map(_widened, arrays))
    # NumPy 1.26 has another sign.
    exact_value = wide[0] / abs(wide[0]) if name == "sign" else _numpy_function(name)(*wide)
    expected = exact_value.astype(part_of(arrays[0].dtype) if name == "abs" else dtype)
    growth = 1 + abs(wide[-1]) * (1 + abs(np.log(wide[0]))) if "pow" in name else 1
    growth = 1 + abs(wide[0]) if name == "exp2" else growth
    assert_close(result, expected, name, arrays, ulps=_COMPLEX_ULPS * growth, signed_zeros=False)


def _widened(array: Array) -> Array:
    double = part_of(array.dtype).itemsize == 8
    wide: Any = np.longdouble if double else np.float64
    return array.astype(np.result_type(wide, np.complex64) if array.dtype.kind == "c" else wide)


def mixed_dtypes(rng: Rng) -> None:
    (a,) = operands(rng, "int64", 1, special_values("int64"))
    b = rng.permuted(a.view("u8").reshape(-1, 1).repeat(2, 1), axis=0)
    b[::2, 0] = a[::2].view("u8")
    expected = a.astype(object)[:, None] < b.astype(object)
    assert_close(vkt.asarray(a)[:, None] < vkt.asarray(b), expected, "int64 < uint64")
    pixels = rng.integers(256, size=1001, dtype="u1")
    assert_close(vkt.asarray(pixels) * 0.5, pixels * np.float32(0.5), "uint8 * 0.5", [pixels])


def exact_quotients(rng: Rng) -> None:
    """Many GPUs divide by a reciprocal and a product, and would make 82 / 41 less than 2."""
    a, b = rng.integers(1, 4096, (2, 5000)).astype("f4")
    assert_close(vkt.asarray(a * b) / vkt.asarray(b), a, "a * b / b", [a, b])
    assert_close(vkt.asarray(a[:, None].repeat(41, 1)).mean(axis=1), a, "a mean of equal values")


def round_integers(rng: Rng) -> None:
    a = rng.integers(-9999, 9999, 1001, dtype="i4")
    assert_close(vkt.asarray(a).round(-1), a.round(-1), "round(decimals=-1)", [a])


def split_floats(rng: Rng, dtype: str) -> None:
    (a,) = operands(rng, dtype, 1, special_values(dtype, subnormal=False))
    a = a[np.isfinite(a)]  # the exponent of the others is the C library's
    for name in "frexp", "modf":
        parts = zip(getattr(vkt, name)(vkt.asarray(a)), getattr(np, name)(a), strict=True)
        for result, expected in parts:
            assert_close(result, expected, name, [a])


def gelu_tail(rng: Rng) -> None:
    """Its op is not in the table."""
    a = rng.uniform(-12, 6, 1001).astype("f4")
    expected = np.array([x * math.erfc(-x / math.sqrt(2)) / 2 for x in a.tolist()], "f4")
    assert_close(vkt.nn.gelu(a), expected, "gelu", [a], ulps=16)


def on_textures(rng: Rng) -> None:
    a, b = rng.integers(-99, 99, (2, 5, 7, 11)).astype("f2")
    x, y = vkt.asarray(a, storage_type="texture_3d"), vkt.asarray(b, storage_type="texture_2d")
    x += y[:, ::-1]
    assert_close(x, a + b[:, ::-1], "x += y[:, ::-1]")


def _expressions() -> Iterator[tuple[str, str, str]]:
    """Yield an operation's name, an expression, and one of the families of dtypes that share it."""
    table = [op for op in vars(ops).values() if isinstance(op, ops.Op)]
    for number, op in enumerate(table):
        sharing: dict[tuple[str, str], list[str]] = {}
        for letter, code in op.code.items():
            sharing.setdefault((code, letter if letter in "fc" else ""), []).append(letter)
        for (code, _), letters in sharing.items():
            if code not in ("a", "true", "false"):  # which only copy or fill
                yield op.name, code, letters[number % len(letters)]


def checks() -> Iterator[Check]:
    """Each check is a pipeline, so there is no time for every operation in every dtype."""
    turns = {letter: cycle(names) for letter, names in _DTYPES.items()}
    for name, code, letter in _expressions():
        if letter == "c" and ("m_" in code or "multiply" in code):
            function, dtypes = complex_function, [next(turns[letter])]
        elif "m_" in code:
            function, dtypes = real_function, ["float32", "float64"]
        elif letter == "f" and name in _ROUNDING:  # doubles have code of their own
            function, dtypes = exact, ["float64"]
        else:
            function, dtypes = exact, [next(turns[letter])]
        # A device without float64 must not miss an expression.
        if dtypes[0] in _SINGLES:
            dtypes.insert(0, _SINGLES[dtypes[0]])
        for dtype in dtypes:
            yield Check("elementwise", partial(function, name), (dtype,), name)
    yield from plain(
        "elementwise", mixed_dtypes, exact_quotients, round_integers, gelu_tail, on_textures
    )
    yield from (Check("elementwise", split_floats, (dtype,)) for dtype in ("float32", "float64"))
