"""For each distribution, the expression that samples it from a place in a Philox stream.

The inputs are the element's flat index, the stream's number with the offset at which this call
starts, the stream's key, and then the distribution's parameters.
"""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple

from ..._dtypes import DType, complex_of, float32, float64, int64, uint64
from ..elementwise import ops
from ..elementwise.casts import cast
from ..elementwise.evaluation import glsl_of
from ..elementwise.planner import HEAVY, Expression
from ..elementwise.values import decode, encode, value_type
from ..launch.interface import bits_type

_DIGITS = {"float16": 11, "bfloat16": 8}
_COUNTER = "uvec4(add64(x0, x1.xy), x1.zw)"
_ITERATIONS = 65  # of a loop that stops at MOST_TRIES


def _expression(name: str, *lines: str) -> Expression:
    body = "\n".join([f"uvec4 block = philox({_COUNTER}, x2);", *lines])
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
    """From the first parameter to the second less the third, modulo 2^64."""
    return _expression(
        "integers",
        "uvec2 value = add64(x3, up_to(block, subtract64(x4, add64(x3, x5))));",
        f"return {cast('value', uint64, dtype)};",
    )


# The start of a permutation of the integers from 0 to the parameter, which is at least this.
SHUFFLED_FROM = 2**12
shuffled = Expression(
    "return shuffled(x0, x3, x1, x2);",
    ("random/shuffle.glsl",),
    HEAVY,
    "random.permutation",
    iterations=_ITERATIONS,
)


class Distribution(NamedTuple):
    """One that draws as many blocks as it needs from `s`, a source in random/samplers.glsl.

    Attributes:
        parameters: Their names in `code`.
        result: What `code` gives. For "int64", real parameters are pairs, which hold the digits
            that a float lacks. A pair is stored as a complex number.
        counts: The parameters that are int64.
        loops: How many loops a sample goes through.
    """

    name: str
    parameters: tuple[str, ...]
    code: str
    result: Literal["real", "pair", "int64", "key"] = "real"
    counts: tuple[str, ...] = ()
    loops: int = 0


def _real(name: str, parameters: str, code: str, loops: int = 0) -> Distribution:
    return Distribution(name, tuple(parameters.split()), code, loops=loops)


def _whole(name: str, parameters: str, code: str, loops: int = 0, counts: str = "") -> Distribution:
    return _real(name, parameters, code, loops)._replace(result="int64", counts=(*counts.split(),))


@cache
def sampler(distribution: Distribution, working: DType, out: DType, *given: DType) -> Expression:
    """Return the expression that computes in `working`, from parameters of the `given` dtypes."""
    name, parameters, code, result, counts, loops = distribution
    real = value_type(working)
    code = code.replace("VALUE", real)
    lines = [f"Source_{real} s = Source_{real}({_COUNTER}, x2);"]
    for number, (parameter, source) in enumerate(zip(parameters, given, strict=True), 3):
        dtype = complex_of(working) if result == "int64" else working
        dtype = int64 if parameter in counts else dtype
        lines.append(f"{value_type(dtype)} {parameter} = {decode(f'x{number}', source, dtype)};")
    if result == "real":
        lines.append(f"precise {real} value = p_flushed({code});")
        lines += [f"value = mix(value, {each}, is_nan({each}));" for each in parameters]
    else:
        lines.append(f"{value_type(out)} value = {code};")
    body = "\n".join([*lines, f"return {encode('value', out)};"])
    includes = ("random/samplers.glsl",)
    return Expression(body, includes, HEAVY, f"random.{name}", iterations=loops * _ITERATIONS)


exponential = _real("exponential", "scale", "scale * draw_exponential(s)")
laplace = _real("laplace", "loc scale", "loc + scale * draw_laplace(s)")
logistic = _real("logistic", "loc scale", "loc + scale * draw_logistic(s)")
gumbel = _real("gumbel", "loc scale", "loc - scale * p_log(draw_exponential(s))")
lognormal = _real("lognormal", "mean sigma", "p_exp(mean + sigma * draw_normal(s))")
rayleigh = _real("rayleigh", "scale", "scale * p_sqrt(2 * draw_exponential(s))")
weibull = _real("weibull", "a", "mix(p_exp(p_log(draw_exponential(s)) * p_inverse(a)), a, a == 0)")
pareto = _real("pareto", "a", "p_expm1(draw_exponential(s) * p_inverse(a))")
power = _real("power", "a", "p_exp(-draw_exponential(s) * p_inverse(a))")
standard_cauchy = _real("standard_cauchy", "", "draw_cauchy(s)")
triangular = _real("triangular", "left mode right", "draw_triangular(s, left, mode, right)")
wald = _real("wald", "mean scale", "draw_wald(s, mean, scale)")
vonmises = _real("vonmises", "mu kappa", "draw_vonmises(s, mu, kappa)", 1)

gamma = _real("gamma", "shape scale", "draw_gamma(s, shape, scale)", 1)
gamma_parts = Distribution("dirichlet", ("alpha",), "draw_gamma_parts(s, alpha)", "pair", loops=1)
beta = _real("beta", "a b", "draw_beta(s, a, b)", 2)
standard_t = _real("standard_t", "df", "draw_t(s, df)", 1)
chisquare = _real("chisquare", "df", "draw_gamma(s, 0.5 * df, VALUE(2))", 1)
f = _real("f", "dfnum dfden", "draw_f(s, 0.5 * dfnum, dfnum, dfden)", 2)
noncentral_chisquare = _real(
    "noncentral_chisquare",
    "df nonc",
    "draw_gamma(s, draw_noncentral_shape(s, df, nonc), VALUE(2))",
    4,
)
noncentral_f = _real(
    "noncentral_f",
    "dfnum dfden nonc",
    "draw_f(s, draw_noncentral_shape(s, dfnum, nonc), dfnum, dfden)",
    5,
)

poisson = _whole("poisson", "lam", "draw_poisson(s, lam)", 3)
binomial = _whole("binomial", "n p", "draw_binomial(s, n, p)", 3, counts="n")
binomial_by_odds = _whole(
    "multinomial", "good bad n", "draw_binomial(s, n, good, bad)", 3, counts="good bad n"
)
hypergeometric = _whole(
    "hypergeometric",
    "ngood nbad nsample",
    "draw_hypergeometric(s, ngood, nbad, nsample)",
    3,
    counts="ngood nbad nsample",
)
negative_binomial = _whole("negative_binomial", "n p", "draw_negative_binomial(s, n.x, p)", 4)
geometric = _whole("geometric", "p", "draw_geometric(s, p.x, p_complement(p).x)")
logseries = _whole("logseries", "p", "draw_logseries(s, p)")
zipf = _whole("zipf", "a", "draw_zipf(s, a)", 1)
arrival = Distribution("choice", ("p",), "draw_arrival(s, p)", "key")
