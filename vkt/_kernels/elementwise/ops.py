"""The table of element-wise operations, which serves functions, operators and reductions.

A row has a GLSL expression over the values `a`, `b` and `c` for each family of dtypes that it takes
(see `values.family`): `iuf="a + b"` is for 32-bit or narrower integers, and for floats. `VALUE` is
the values' type. Functions that start with `m_` are in shaders/include/math. `fast` replaces the
expression for floats of up to 32 bits under `jit(fast_math=True)`.
"""

from __future__ import annotations

from math import inf
from typing import Any, Literal

from ..._dtypes import DType
from .planner import HEAVY, LIGHT, MEDIUM
from .values import family

# No operation loops longer. The remainder of float64 takes 134 iterations, and `lcm` of int64 193.
_MOST_ITERATIONS = 200


class Op:
    def __init__(
        self,
        name: str,
        *,
        result: Literal["same", "bool", "real", "uint8", "int32"] = "same",
        on_bits: str = "",
        refuses_bool: bool = False,
        orders: str | None = None,
        weight: int = LIGHT,
        loops: str = "",
        fast: str | None = None,
        include: str | None = None,
        identity: float | None = None,
        associative: bool = False,
        **code: str,
    ) -> None:
        self.name = name
        self.result = result
        # For these families the values are the bits, and SIGN and INFINITY_ are those of a float.
        self.on_bits = on_bits
        # Else a bool that has no expression computes as int8, or as float16.
        self.refuses_bool = refuses_bool
        # A comparison is true for these results of `order` in values.glsl.
        self.orders = orders
        # The value of a Python number can change what these do, not just its type.
        self.reads_numbers = orders is not None or name == "pow"
        self._weight = weight
        # For these families it has a loop that is not unrolled.
        self.loops = loops
        self.fast = fast
        # NumPy's: what a reduction of no elements gives.
        self.identity = identity
        # It is commutative too, so a reduction may take its elements in any order.
        self.is_associative = associative or identity is not None
        # A file with helpers that few operations need.
        self._own = (include,) if include else ()
        self.code = {letter: text for letters, text in code.items() for letter in letters}
        # Its operands are cast to bool.
        self.is_logical = set(self.code) == {"b"}

    def includes(self, dtype: DType) -> tuple[str, ...]:
        """Return the files that the expression for a dtype needs."""
        library = "math/complex.glsl" if dtype.kind == "c" else "math/real.glsl"
        return ("values.glsl", *[library] * ("m_" in self.code[family(dtype)]), *self._own)

    def weight(self, dtype: DType) -> int:
        """Return how much code and time an element takes."""
        if "m_" in self.code[family(dtype)]:
            return (
                max(self._weight, MEDIUM) if family(dtype) == "f" and dtype.itemsize <= 4 else HEAVY
            )
        return self._weight

    def iterations(self, dtype: DType) -> int:
        """Return a bound on those of its loops."""
        return _MOST_ITERATIONS * (family(dtype) in self.loops)

    def __repr__(self) -> str:
        return self.name


def _elementary(name: str, fast: str | None = None) -> Op:
    return Op(name, fc=f"m_{name}(a)", weight=MEDIUM, fast=fast)


def _skipping_nan(name: str, extreme: Op) -> Op:
    code: dict[str, Any] = extreme.code | dict.fromkeys(
        "fc", f"is_nan(b) ? a : is_nan(a) ? b : {extreme.name}(a, b)"
    )
    return Op(name, associative=True, **code)


def _of_divisors(name: str, loops: str, **more: Any) -> Op:
    return Op(
        name,
        iu=f"{name}32(a, b)",
        I=f"signed_{name}64(a, b)",
        U=f"{name}64(a, b)",
        include="math/divisors.glsl",
        weight=HEAVY,
        loops=loops,
        **more,
    )


def _rounding(name: str, function: str, **more: Any) -> Op:
    return Op(name, biuIU="a", f=f"whole(a, {function}(a))", **more)


def _ordering(name: str, orders: str, low: str, high: str) -> Op:
    """Return the comparison `low < high`, or `low <= high` if `orders` has EQUAL."""
    strict = {"b": f"!{low} && {high}", "iuf": f"{low} < {high}", "c": f"less({low}, {high})"}
    strict |= {"I": f"less64({low}, {high})", "U": f"below64({low}, {high})"}
    code: dict[str, Any] = {
        key: f"({text}) || a == b" if "EQUAL" in orders else text for key, text in strict.items()
    }
    return Op(name, result="bool", orders=orders, **code)


add = Op("add", b="a || b", iufc="a + b", IU="add64(a, b)", identity=0)
subtract = Op("subtract", iufc="a - b", IU="subtract64(a, b)", refuses_bool=True)
multiply = Op(
    "multiply", b="a && b", iuf="a * b", IU="multiply64(a, b)", c="multiply(a, b)", identity=1
)
square = Op("square", iuf="a * a", IU="multiply64(a, a)", c="multiply(a, a)")
divide = Op("divide", fc="m_divide(a, b)", fast="a * (1 / b)")
reciprocal = Op(
    "reciprocal",
    i="a == 1 || a == -1 ? a : 0",
    u="uint(a == 1u)",
    I="abs64(a) == ONE64 ? a : ZERO64",
    U="uvec2(a == ONE64, 0)",
    fc="m_reciprocal(a)",
    fast="1 / a",
)
floor_divide = Op(
    "floor_divide",
    iu="divide(a, b).x",
    I="divide_signed64(a, b).xy",
    U="divide64(a, b).xy",
    f="m_floor_divide(a, b)",
    weight=HEAVY,
    loops="IUf",
)
remainder = Op(
    "remainder",
    iu="divide(a, b).y",
    I="divide_signed64(a, b).zw",
    U="divide64(a, b).zw",
    f="m_remainder(a, b)",
    weight=HEAVY,
    loops="IUf",
)
power = Op(
    "pow",
    iu="power(a, b)",
    I="power_signed64(a, b)",
    U="power64(a, b)",
    fc="m_pow(a, b)",
    fast="fast_pow(a, b)",
    weight=HEAVY,
    loops="iuIU",
)

positive = Op("positive", iuIUfc="a", on_bits="f", refuses_bool=True)
negative = Op("negative", iuc="-a", IU="negate64(a)", f="a ^ SIGN", on_bits="f", refuses_bool=True)
absolute = Op(
    "abs",
    buU="a",
    i="a < 0 ? -a : a",
    I="abs64(a)",
    f="a & ~SIGN",
    c="m_abs(a)",
    on_bits="f",
    result="real",
)
sign = Op(
    "sign",
    i="sign(a)",
    u="min(a, 1u)",
    I="is_negative64(a) ? ~ZERO64 : uvec2(a != ZERO64, 0)",
    U="uvec2(a != ZERO64, 0)",
    f="signum(a)",
    c="m_sign(a)",
    refuses_bool=True,
)
conj = Op("conj", iuIUf="a", c="VALUE(a.x, copy_sign(a.y, sign_bit(a.y) ? 1 : -1))", on_bits="f")
copysign = Op("copysign", f="a & ~SIGN | b & SIGN", on_bits="f")
nextafter = Op("nextafter", f="next_after(a, b, SIGN, INFINITY_)", on_bits="f", weight=MEDIUM)

ceil = _rounding("ceil", "round_up")
floor = _rounding("floor", "round_down")
trunc = _rounding("trunc", "round_to_zero")
round_ = _rounding(
    "round",
    "round_to_even",
    c="VALUE(whole(a.x, round_to_even(a.x)), whole(a.y, round_to_even(a.y)))",
)

maximum = Op(
    "maximum",
    b="a || b",
    iu="max(a, b)",
    I="less64(a, b) ? b : a",
    U="below64(a, b) ? b : a",
    fc="maximum(a, b)",
    associative=True,
)
minimum = Op(
    "minimum",
    b="a && b",
    iu="min(a, b)",
    I="less64(b, a) ? b : a",
    U="below64(b, a) ? b : a",
    fc="minimum(a, b)",
    associative=True,
)
clip = Op(
    "clip",
    b="(a || b) && c",
    iu="min(max(a, b), c)",
    I="less64(c, less64(a, b) ? b : a) ? c : less64(a, b) ? b : a",
    U="below64(c, below64(a, b) ? b : a) ? c : below64(a, b) ? b : a",
    fc="minimum(c, maximum(b, a))",
)
# Its first operand is a condition, whatever its dtype.
where = Op("where", biuIUfc="a ? b : c", on_bits="fc")

equal = Op("equal", biuIUfc="a == b", result="bool", orders="EQUAL")
not_equal = Op("not_equal", biuIUfc="!(a == b)", result="bool", orders="~EQUAL")
less = _ordering("less", "BELOW", "a", "b")
less_equal = _ordering("less_equal", "BELOW | EQUAL", "a", "b")
greater = _ordering("greater", "ABOVE", "b", "a")
greater_equal = _ordering("greater_equal", "ABOVE | EQUAL", "b", "a")

isnan = Op("isnan", biuIU="false", fc="is_nan(a)", result="bool")
isinf = Op("isinf", biuIU="false", fc="is_inf(a)", result="bool")
isfinite = Op("isfinite", biuIU="true", fc="is_finite(a)", result="bool")
signbit = Op("signbit", f="(a & SIGN) == SIGN", on_bits="f", result="bool")

# Operands of these are cast to bool.
logical_and = Op("logical_and", b="a && b", identity=True)
logical_or = Op("logical_or", b="a || b", identity=False)
logical_xor = Op("logical_xor", b="a != b", identity=False)
logical_not = Op("logical_not", b="!a")

bitwise_and = Op("bitwise_and", b="a && b", iuIU="a & b", identity=-1)
bitwise_or = Op("bitwise_or", b="a || b", iuIU="a | b", identity=0)
bitwise_xor = Op("bitwise_xor", b="a != b", iuIU="a ^ b", identity=0)
bitwise_invert = Op("bitwise_invert", b="!a", iuIU="~a")
left_shift = Op(
    "bitwise_left_shift",
    iu="VALUE(shift_left(uint(a), uint(b)))",
    IU="shift_left64(a, shift_count(b))",
)
right_shift = Op(
    "bitwise_right_shift",
    i="a >> min(uint(b), 31u)",
    u="shift_right(a, b)",
    I="shift_right_signed64(a, shift_count(b))",
    U="shift_right64(a, shift_count(b))",
)

sqrt = _elementary("sqrt", fast="sqrt(a)")
exp = _elementary("exp", fast="exp(a)")
expm1 = _elementary("expm1")
log = _elementary("log", fast="log(a)")
log1p = _elementary("log1p")
log2 = _elementary("log2", fast="log2(a)")
log10 = _elementary("log10", fast="log2(a) * 0.30103")
sin = _elementary("sin", fast="sin(a)")
cos = _elementary("cos", fast="cos(a)")
tan = _elementary("tan", fast="tan(a)")
asin = _elementary("asin", fast="asin(a)")
acos = _elementary("acos", fast="acos(a)")
atan = _elementary("atan", fast="atan(a)")
sinh = _elementary("sinh", fast="sinh(a)")
cosh = _elementary("cosh", fast="cosh(a)")
tanh = _elementary("tanh", fast="fast_tanh(a)")
asinh = _elementary("asinh")
acosh = _elementary("acosh")
atanh = _elementary("atanh")
atan2 = Op("atan2", f="m_atan2(a, b)", fast="fast_atan2(a, b)")
hypot = Op("hypot", f="m_hypot(a, b)", fast="sqrt(a * a + b * b)", identity=0)
logaddexp = Op("logaddexp", f="m_logaddexp(a, b)", identity=-inf)
logaddexp2 = Op("logaddexp2", f="m_logaddexp2(a, b)", identity=-inf)
exp2 = _elementary("exp2")
cbrt = Op("cbrt", f="m_cbrt(a)")
erf = Op("erf", f="m_erf(a)", include="math/erf.glsl")
float_power = Op("float_power", fc="m_pow(a, b)", weight=HEAVY)
deg2rad = Op("deg2rad", f="m_deg2rad(a)")
rad2deg = Op("rad2deg", f="m_rad2deg(a)")
heaviside = Op("heaviside", f="m_heaviside(a, b)")

fabs = Op("fabs", f="a & ~SIGN", on_bits="f")
fmax = _skipping_nan("fmax", maximum)
fmin = _skipping_nan("fmin", minimum)

fmod = _of_divisors("fmod", "IUf", f="m_fmod(a, b)")
gcd = _of_divisors("gcd", "iuIU", refuses_bool=True, identity=0)
lcm = _of_divisors("lcm", "iuIU", refuses_bool=True)
bitwise_count = Op(
    "bitwise_count",
    iu="uint(bitCount(a < 0 ? -a : a))",
    I="uint(bitCount(abs64(a).x) + bitCount(abs64(a).y))",
    U="uint(bitCount(a.x) + bitCount(a.y))",
    result="uint8",
)

spacing = Op(
    "spacing",
    f="spacing(a, SIGN, INFINITY_)",
    on_bits="f",
    include="math/spacing.glsl",
    weight=MEDIUM,
)
# Its second operand is an int64.
ldexp = Op("ldexp", f="m_ldexp(a, b)")
# These have a row for each of their two results.
frexp = Op("frexp", f="m_mantissa(a)"), Op("frexp", f="m_exponent(a)", result="int32")
modf = (
    Op("modf", f="copy_sign(is_inf(a) ? 0 : a - whole(a, round_to_zero(a)), a)"),
    Op("modf", f=trunc.code["f"]),
)
