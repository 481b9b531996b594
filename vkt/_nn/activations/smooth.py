"""Activations that are made of exponentials."""

from __future__ import annotations

from math import pi, sqrt
from typing import Any, Literal

from ..._numpy import trigonometry
from ..._numpy.arguments import Value
from ..._numpy.arithmetic import reciprocal
from ..._numpy.exponents import exp, expm1, logaddexp
from ..._numpy.searching import where
from ..._primitives.special import normal_cdf
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable
from ..arguments import as_axis_of, delivered, floats, result_like, widened

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _logistic_pullback(cotangent: vTensor, result: vTensor, *_: Any) -> list[vTensor]:
    return [cotangent * (1 - result) * result]


@differentiable(_logistic_pullback)
def logistic(x: vTensor) -> vTensor:
    """The chain rule would multiply 0 by an exponential that has overflowed."""
    return reciprocal(1 + exp(-x))


@differentiable(lambda cotangent, _, wanted, x: [cotangent * logistic(x)], needs_result=False)
def log1p_exp(x: vTensor) -> vTensor:
    return logaddexp(x, 0)


def _normal_cdf_pullback(cotangent: vTensor, _: None, wanted: Any, x: vTensor) -> list[vTensor]:
    return [cotangent * (exp(-0.5 * x * x) * (1 / sqrt(2 * pi)))]


@differentiable(_normal_cdf_pullback, needs_result=False)
def _normal_cdf(x: vTensor) -> vTensor:
    return x._wrap(normal_cdf(x._operand))


def _exponential_linear(x: vTensor, alpha: float, width: float | None = None) -> vTensor:
    """The exponential must not overflow where it is unused, or its gradient would be NaN."""
    positive = x > 0
    rest = where(positive, 0, x)
    return where(positive, x, alpha * expm1(rest if width is None else rest / width))


def elu(input: Value, alpha: float = 1.0, inplace: bool = False) -> vTensor:
    """Return the input where it is positive, and elsewhere `alpha * (exp(input) - 1)`.

    Args:
        input: Floats of any shape.
        alpha: How far below 0 the result can go.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.elu([-1.0, 2.0]).round(3)
        vTensor([-0.632,  2.   ], dtype=float32)
    """
    x = floats("elu", "input", input)
    return delivered("elu", _exponential_linear(widened(x), alpha), x, input, inplace)


def selu(input: Value, inplace: bool = False) -> vTensor:
    """Return `1.0507 * elu(input, 1.6733)`, which keeps a mean of 0 and a variance of 1.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.selu([-1.0, 2.0]).round(3)
        vTensor([-1.111,  2.101], dtype=float32)
    """
    x = floats("selu", "input", input)
    result = SELU_SCALE * _exponential_linear(widened(x), SELU_ALPHA)
    return delivered("selu", result, x, input, inplace)


def celu(input: Value, alpha: float = 1.0, inplace: bool = False) -> vTensor:
    """Return the input where it is positive, and elsewhere `alpha * (exp(input / alpha) - 1)`.

    Args:
        input: Floats of any shape.
        alpha: How far below 0 the result can go. It must not be 0.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.celu([-1.0, 2.0], 2.0).round(3)
        vTensor([-0.787,  2.   ], dtype=float32)
    """
    x = floats("celu", "input", input)
    if alpha == 0:
        raise ValueError("celu: alpha must not be 0; for that limit, use relu")
    return delivered("celu", _exponential_linear(widened(x), alpha, alpha), x, input, inplace)


def gelu(input: Value, approximate: Literal["none", "tanh"] = "none") -> vTensor:
    """Return the input times the standard normal distribution function of it.

    Args:
        input: Floats of any shape.
        approximate: With "tanh", that function is `(1 + tanh(u)) / 2`, where `u` is
            `sqrt(2 / pi) * (input + 0.044715 * input**3)`.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.gelu([-1.0, 2.0]).round(3)
        vTensor([-0.159,  1.954], dtype=float32)
    """
    x = floats("gelu", "input", input)
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    wide = widened(x)
    if approximate == "none":
        return result_like(wide * _normal_cdf(wide), x)
    # This is (1 + tanh(u)) / 2, with no cancellation in the lower tail.
    gate = logistic(wide * (sqrt(8 / pi) + sqrt(8 / pi) * 0.044715 * wide * wide))
    return result_like(wide * gate, x)


def silu(input: Value, inplace: bool = False) -> vTensor:
    """Return `input * sigmoid(input)`, which is also called swish.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.silu([-1.0, 2.0]).round(3)
        vTensor([-0.269,  1.762], dtype=float32)
    """
    x = floats("silu", "input", input)
    wide = widened(x)
    return delivered("silu", wide * logistic(wide), x, input, inplace)


def mish(input: Value, inplace: bool = False) -> vTensor:
    """Return `input * tanh(softplus(input))`.

    Args:
        input: Floats of any shape.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.mish([-1.0, 2.0]).round(3)
        vTensor([-0.303,  1.944], dtype=float32)
    """
    x = floats("mish", "input", input)
    wide = widened(x)
    return delivered("mish", wide * trigonometry.tanh(log1p_exp(wide)), x, input, inplace)


def sigmoid(input: Value) -> vTensor:
    """Return `1 / (1 + exp(-input))`.

    Args:
        input: Floats of any shape.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.sigmoid([0.0, 2.0]).round(3)
        vTensor([0.5  , 0.881], dtype=float32)
    """
    x = floats("sigmoid", "input", input)
    return result_like(logistic(widened(x)), x)


def logsigmoid(input: Value) -> vTensor:
    """Return `log(sigmoid(input))`, which stays finite far below 0.

    Args:
        input: Floats of any shape.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.logsigmoid([-200.0, 0.0]).round(3)
        vTensor([-200.   ,   -0.693], dtype=float32)
    """
    x = floats("logsigmoid", "input", input)
    return result_like(-log1p_exp(-widened(x)), x)


def tanh(input: Value) -> vTensor:
    """Return the hyperbolic tangent.

    Args:
        input: Floats of any shape.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.tanh([0.0, 2.0]).round(3)
        vTensor([0.   , 0.964], dtype=float32)
    """
    x = floats("tanh", "input", input)
    return trigonometry.tanh(x)


def softplus(input: Value, beta: float = 1.0, threshold: float = 20.0) -> vTensor:
    """Return `log(1 + exp(beta * input)) / beta`, a smooth `relu`.

    Args:
        input: Floats of any shape.
        beta: The sharpness of the bend.
        threshold: Where `beta * input` is above this, the result is the input itself.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.softplus([0.0, 200.0]).round(3)
        vTensor([  0.693, 200.   ], dtype=float32)
    """
    x = floats("softplus", "input", input)
    wide = widened(x)
    scaled = wide * beta
    return result_like(where(scaled > threshold, wide, log1p_exp(scaled) / beta), x)


def softsign(input: Value) -> vTensor:
    """Return `input / (1 + abs(input))`.

    Args:
        input: Floats of any shape.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.softsign([-1.0, 3.0])
        vTensor([-0.5 ,  0.75], dtype=float32)
    """
    x = floats("softsign", "input", input)
    wide = widened(x)
    return result_like(wide / (1 + abs(wide)), x)


def tanhshrink(input: Value) -> vTensor:
    """Return `input - tanh(input)`.

    Args:
        input: Floats of any shape.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.tanhshrink([0.0, 2.0]).round(3)
        vTensor([0.   , 1.036], dtype=float32)
    """
    x = floats("tanhshrink", "input", input)
    wide = widened(x)
    return result_like(wide - trigonometry.tanh(wide), x)


def glu(input: Value, dim: int = -1) -> vTensor:
    """Return `a * sigmoid(b)`, where `a` and `b` are the two halves of the input.

    Args:
        input: Floats, with an even size along `dim`.
        dim: The axis to halve.

    Returns:
        A tensor of half the size along `dim`.

    Examples:
        >>> vkt.nn.glu([3.0, 0.0])
        vTensor([1.5], dtype=float32)
    """
    x = floats("glu", "input", input)
    axes = as_axis_of("glu", dim, x)
    if not axes or x.shape[dim] % 2:
        raise ValueError(f"glu: dim {dim} must have an even size, but input has shape {x.shape}")
    before, half = (slice(None),) * axes[0], x.shape[dim] // 2
    values, gates = x[(*before, slice(half))], x[(*before, slice(half, None))]
    return result_like(widened(values) * logistic(widened(gates)), x)
