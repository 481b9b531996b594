"""Activations that turn scores into probabilities along an axis."""

from __future__ import annotations

from typing import Any
from warnings import warn

from ..._dtypes import DTypeLike, float32
from ..._layout.geometry import Sizes
from ..._numpy.arguments import Value, as_tensor, cast
from ..._numpy.exponents import exp, log
from ..._numpy.extrema import maximum
from ..._numpy.manipulation import expand_dims
from ..._numpy.ranges import arange
from ..._numpy.surrogates import differentiated_as
from ..._random.legacy import GLOBAL
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable
from ..arguments import as_axis_of, floats, result_like, widened


def shifted(x: vTensor, axes: Sizes) -> vTensor:
    """Subtract the greatest score, so that no exponential overflows."""
    return x - x.max(axes, keepdims=True) if x.size else x


def along(vector: vTensor, x: vTensor, axis: int) -> vTensor:
    """Return a view of a vector that broadcasts along one axis of `x`."""
    return vector.reshape(-1, *[1] * (x.ndim - axis - 1))


def is_chosen(x: vTensor, indices: vTensor, axis: int) -> vTensor:
    """Mark one class along an axis of `x`. Unlike a scatter, a comparison fuses under `jit`."""
    return expand_dims(indices, axis) == along(arange(x.shape[axis], device=x.device), x, axis)


def _probabilities_pullback(
    cotangent: vTensor, result: vTensor, *_: Any, axes: Sizes
) -> list[vTensor]:
    return [result * (cotangent - (cotangent * result).sum(axes, keepdims=True))]


@differentiable(_probabilities_pullback)
def probabilities(x: vTensor, *, axes: Sizes) -> vTensor:
    weights = exp(shifted(x, axes))
    return weights / weights.sum(axes, keepdims=True)


def _log_probabilities_pullback(
    cotangent: vTensor, result: vTensor, *_: Any, axes: Sizes
) -> list[vTensor]:
    return [cotangent - exp(result) * cotangent.sum(axes, keepdims=True)]


@differentiable(_log_probabilities_pullback)
def log_probabilities(x: vTensor, *, axes: Sizes) -> vTensor:
    scores = shifted(x, axes)
    return scores - log(exp(scores).sum(axes, keepdims=True))


def _scores(
    function: str, input: Value, dim: int | None, stacklevel: int, dtype: DTypeLike | None
) -> tuple[vTensor, Sizes]:
    x = floats(
        function, "input", input if dtype is None else cast(as_tensor(input, function), dtype)
    )
    if dim is None:
        dim = 0 if x.ndim in (0, 1, 3) else 1
        message = (
            f"{function} without dim takes dim={dim} for shape {x.shape}; pass the axis you mean"
        )
        warn(message, stacklevel=stacklevel)
    return x, as_axis_of(function, dim, x)


def softmax(
    input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None
) -> vTensor:
    """Return the exponentials of scores, divided by their sum along an axis.

    Args:
        input: The scores. One of `-inf` gets probability 0, and a row of only those gives NaN.
        dim: The axis. None warns, and means 0 for inputs of 0, 1 or 3 dimensions, and else 1.
        dtype: A dtype to convert the input to first.

    Returns:
        The probabilities, in the shape of `input`.

    Examples:
        >>> vkt.nn.softmax([1.0, 1.0, -vkt.inf], dim=-1)
        vTensor([0.5, 0.5, 0. ], dtype=float32)
    """
    x, axes = _scores("softmax", input, dim, _stacklevel, dtype)
    return result_like(probabilities(widened(x), axes=axes), x)


def softmin(
    input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None
) -> vTensor:
    """Return `softmax(-input)`.

    Args:
        input: The scores.
        dim: The axis, as for `softmax`.
        dtype: A dtype to convert the input to first.

    Returns:
        The probabilities, in the shape of `input`.

    Examples:
        >>> vkt.nn.softmin([1.0, 1.0, vkt.inf], dim=-1)
        vTensor([0.5, 0.5, 0. ], dtype=float32)
    """
    x, axes = _scores("softmin", input, dim, _stacklevel, dtype)
    return result_like(probabilities(-widened(x), axes=axes), x)


def log_softmax(
    input: Value, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None
) -> vTensor:
    """Return `log(softmax(input))`, which stays finite where the probability underflows.

    Args:
        input: The scores.
        dim: The axis, as for `softmax`.
        dtype: A dtype to convert the input to first.

    Returns:
        The logarithms of the probabilities, in the shape of `input`.

    Examples:
        >>> vkt.nn.log_softmax([0.0, 200.0, -vkt.inf], dim=-1)
        vTensor([-200.,    0.,  -inf], dtype=float32)
    """
    x, axes = _scores("log_softmax", input, dim, _stacklevel, dtype)
    return result_like(log_probabilities(widened(x), axes=axes), x)


def gumbel_softmax(
    logits: Value, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> vTensor:
    """Draw classes at random, in a way that has a gradient. `vkt.random.seed` repeats the draws.

    Args:
        logits: The scores, whose `softmax` is each class's chance.
        tau: The temperature. The lower it is, the nearer the result is to 0 or 1.
        hard: Return exactly 1 for the class drawn and 0 for the others, with the same gradient.
        eps: It has no effect, as in PyTorch.
        dim: The axis of the classes.

    Returns:
        The softmax of `(logits + noise) / tau`, where the noise has a Gumbel distribution.

    Examples:
        >>> vkt.nn.gumbel_softmax([0.0, -vkt.inf])
        vTensor([1., 0.], dtype=float32)
    """
    x = floats("gumbel_softmax", "logits", logits)
    axes = as_axis_of("gumbel_softmax", dim, x)
    if not tau > 0:
        raise ValueError(f"gumbel_softmax: tau must be positive, not {tau}")
    uniform = maximum(GLOBAL.random(x.shape, float32, device=x.device), 2**-25)  # and never 0
    soft = probabilities((widened(x) - log(-log(uniform))) / tau, axes=axes)
    if not hard or x.size < 2:
        return result_like(soft, x)
    chosen = is_chosen(x, soft.argmax(dim), axes[0])
    return result_like(differentiated_as(cast(chosen, soft.dtype), lambda: soft), x)
