"""The derivatives of the op table's rows. Ties and kinks follow PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from math import inf, pi
from math import log as ln
from math import sqrt as root
from typing import Any

from ...._dtypes import float32, kind_of, part_of
from ...._numpy.arguments import cast
from ...._numpy.arithmetic import conj, sign
from ...._numpy.common_dtype import widened
from ...._numpy.creation import full
from ...._numpy.divisors import fmod
from ...._numpy.exponents import exp, exp2, log, logaddexp, logaddexp2, sqrt
from ...._numpy.extrema import CLIP_ABOVE, CLIP_BELOW
from ...._numpy.floating_point import fmax, fmin, frexp, ldexp
from ...._numpy.logic import isnan, less
from ...._numpy.rounding import rint
from ...._numpy.searching import where
from ...._numpy.trigonometry import cos, cosh, deg2rad, hypot, rad2deg, sin, sinh, tanh
from ...._primitives import ops
from ...._promotion import result_type
from ...._tensor.tensor import vTensor
from ..registry import defop


def _same(g: vTensor) -> vTensor:
    return g


def _negated(g: vTensor) -> vTensor:
    return -g


def conjugated(g: vTensor) -> vTensor:
    return conj(g) if g.dtype.kind == "c" else g


def _abs(g: vTensor, a: vTensor) -> vTensor:
    return g.real * conjugated(sign(a))


def _sign(g: vTensor, a: vTensor) -> vTensor | None:
    """Only that of a complex number varies, and only along the unit circle."""
    if a.dtype.kind != "c":
        return None
    return (g * sign(a)).imag * 1j / where(a == 0, inf, a)


def _share(g: vTensor, loses: vTensor, ties: vTensor) -> vTensor:
    return where(loses, 0, where(ties, g * 0.5, g))


def _is_chosen(a: Any, extreme: vTensor) -> Any:
    return (extreme == a) | isnan(extreme)


def _base(g: vTensor, a: vTensor, b: Any) -> Any:
    if type(b) not in (int, float):
        b = _as_tensor(b, a)
        return g * (b * a ** where((a == 0) & (b == 0), 0, b - 1))
    if b in (0, 1):
        return g if b else None
    return g * (b * (a if b == 2 else a ** (b - 1)))


def _exponent(g: vTensor, a: Any, b: vTensor, result: vTensor) -> vTensor:
    a = _as_tensor(a, b)
    return g * (result * log(where((a == 0) & (b.real >= 0), 1, a)))


def _as_tensor(value: Any, beside: vTensor) -> vTensor:
    """A number keeps all the digits that it had in the operation."""
    if isinstance(value, vTensor):
        return value
    dtype = result_type(beside.dtype, complex if isinstance(value, complex) else float)
    return full((), value, dtype, device=beside.device)


def _asin(g: vTensor, a: vTensor) -> vTensor:
    return g / sqrt((1 - a) * (1 + a))


def _asinh(g: vTensor, a: vTensor) -> vTensor:
    return g / (sqrt(1 + a * a) if a.dtype.kind == "c" else hypot(a, 1))


def _acosh(g: vTensor, a: vTensor) -> vTensor:
    a = a if a.dtype.kind == "c" else abs(a)  # PyTorch's is finite below -1
    return g / (sqrt(a - 1) * sqrt(a + 1))


def _tanh(g: vTensor, a: vTensor) -> vTensor:
    """Near 1, the result in a half float has too few digits left. `jit` reuses a wider one."""
    return g * (1 - tanh(a) ** 2)


def _over_squares(x: Any, a: Any, b: Any) -> Any:
    """Return x / (a² + b²), with no square that could overflow. It is 0 at the origin."""
    length = hypot(a, b)
    length = where(length == 0, 1, length)
    return x / length / length


def _in_one_dtype(pullback: Callable[..., Any]) -> Callable[..., Any]:
    """Give a pullback its tensors in a common float or complex dtype, of at least 32 bits."""

    @wraps(pullback)
    def widening(g: vTensor, **values: Any) -> Any:
        tensors = {name: x for name, x in values.items() if isinstance(x, vTensor)}
        dtypes = {x.dtype for x in tensors.values()}
        if g.itemsize < 4 or dtypes - {g.dtype}:
            inexact = [dtype for dtype in dtypes if kind_of(dtype) in "fc"]
            dtype = result_type(float32, part_of(g.dtype), *inexact)
            g, values = widened(g), values | {name: cast(x, dtype) for name, x in tensors.items()}
        return pullback(g, **values)

    return widening


def _defwide(op: ops.Op, *pullbacks: Callable[..., Any]) -> None:
    defop(op, *(each if each is _same else _in_one_dtype(each) for each in pullbacks))


# Constant between their jumps.
for _op in ops.ceil, ops.floor, ops.trunc, ops.round_, ops.modf[1], ops.spacing:
    defop(_op, None)
defop(ops.floor_divide, None, None)

# These pass the cotangent on, choose from it or round it once, so any dtype serves.
defop(ops.add, _same, _same)
defop(ops.subtract, _same, _negated)
defop(ops.multiply, lambda g, b: g * b, lambda g, a: g * a)
defop(ops.square, lambda g, a: g * (2 * a))
defop(ops.exp, lambda g, result: g * result)
defop(ops.positive, _same)
defop(ops.negative, _negated)
defop(ops.conj, conjugated)
defop(ops.absolute, _abs)
defop(ops.fabs, _abs)
defop(ops.sign, _sign)
defop(ops.copysign, lambda g, a, result: g * sign(a) * sign(result), None)
defop(ops.nextafter, lambda g, a, b: where(a == b, 0, g), None)
defop(ops.heaviside, None, lambda g, a: where(a == 0, g, 0))
defop(ops.deg2rad, lambda g: deg2rad(g.real))
defop(ops.rad2deg, lambda g: rad2deg(g.real))
defop(ops.ldexp, lambda g, b: ldexp(g.real, b), None)
defop(ops.frexp[0], lambda g, a: ldexp(g.real, -frexp(a)[1]))
defop(ops.modf[0], _same)
defop(ops.where, None, lambda g, a: where(a, g, 0), lambda g, a: where(a, 0, g))
defop(
    ops.maximum, lambda g, a, b: _share(g, a < b, a == b), lambda g, a, b: _share(g, a > b, a == b)
)
defop(
    ops.minimum, lambda g, a, b: _share(g, a > b, a == b), lambda g, a, b: _share(g, a < b, a == b)
)
defop(
    ops.fmax,
    lambda g, a, b: where(_is_chosen(a, fmax(a, b)), g, 0),
    lambda g, a, b: where(_is_chosen(a, fmax(a, b)), 0, g),
)
defop(
    ops.fmin,
    lambda g, a, b: where(_is_chosen(a, fmin(a, b)), g, 0),
    lambda g, a, b: where(_is_chosen(a, fmin(a, b)), 0, g),
)
defop(CLIP_BELOW, lambda g, a, b: where(b < a, g, 0), lambda g, a, b: where(b >= a, g, 0))
defop(CLIP_ABOVE, lambda g, a, b: where(b > a, g, 0), lambda g, a, b: where(b <= a, g, 0))
defop(
    ops.clip,
    lambda g, a, b, c: where((a >= b) & (a <= c), g, 0),
    lambda g, a, b, c: where(less(a, b) & (b < c), g, 0),
    lambda g, a, b, c: where(less(c, a) | (c < b), g, 0),
)

# These take several steps, in which half floats would overflow or lose their digits.
_defwide(ops.divide, lambda g, b: g / b, lambda g, a, b: -g * (a / b / b))
_defwide(ops.reciprocal, lambda g, a: -g / a / a)
_defwide(ops.remainder, _same, lambda g, a, b: -g * (a // b))
_defwide(ops.fmod, _same, lambda g, a, b: g * rint((fmod(a, b) - a) / b))
_defwide(ops.power, _base, _exponent)
_defwide(ops.float_power, _base, _exponent)
_defwide(ops.sqrt, lambda g, result: g / (2 * result))
_defwide(ops.cbrt, lambda g, result: g / (3 * result * result))
_defwide(ops.hypot, lambda g, a, result: g * (a / result), lambda g, b, result: g * (b / result))
_defwide(ops.exp2, lambda g, result: g * (result * ln(2)))
_defwide(ops.expm1, lambda g, a: g * exp(a))
_defwide(ops.log, lambda g, a: g / a)
_defwide(ops.log2, lambda g, a: g / ln(2) / a)
_defwide(ops.log10, lambda g, a: g / ln(10) / a)
_defwide(ops.log1p, lambda g, a: g / (1 + a))
_defwide(
    ops.logaddexp,
    lambda g, a, b: g * exp(-logaddexp(b - a, 0)),
    lambda g, a, b: g * exp(-logaddexp(a - b, 0)),
)
_defwide(
    ops.logaddexp2,
    lambda g, a, b: g * exp2(-logaddexp2(b - a, 0)),
    lambda g, a, b: g * exp2(-logaddexp2(a - b, 0)),
)
_defwide(ops.sin, lambda g, a: g * cos(a))
_defwide(ops.cos, lambda g, a: -g * sin(a))
_defwide(ops.tan, lambda g, result: g * (1 + result * result))
_defwide(ops.asin, _asin)
_defwide(ops.acos, lambda g, a: _asin(-g, a))
_defwide(ops.atan, lambda g, a: g / (1 + a * a))
_defwide(
    ops.atan2,
    lambda g, a, b: g * _over_squares(b, a, b),
    lambda g, a, b: g * _over_squares(-a, a, b),
)
_defwide(ops.sinh, lambda g, a: g * cosh(a))
_defwide(ops.cosh, lambda g, a: g * sinh(a))
_defwide(ops.tanh, _tanh)
_defwide(ops.asinh, _asinh)
_defwide(ops.acosh, _acosh)
_defwide(ops.atanh, lambda g, a: g / ((1 - a) * (1 + a)))
_defwide(ops.erf, lambda g, a: g * (exp(-a * a) * (2 / root(pi))))
