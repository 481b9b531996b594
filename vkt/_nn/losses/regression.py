"""Losses that measure each element's difference from its target."""

from __future__ import annotations

from warnings import warn

from ..._numpy.arguments import Value
from ..._numpy.arithmetic import square
from ..._numpy.searching import where
from ..._tensor.tensor import vTensor
from ..arguments import floats, widened
from .common import Reduction, check_reduction, common_shape, matching, reals, reduced


def mse_loss(
    input: Value,
    target: Value,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
    weight: Value | None = None,
) -> vTensor:
    """Return the squared error, `(input - target) ** 2`.

    Args:
        input: Floats.
        target: Numbers of the same shape. Another shape broadcasts, with a warning.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.
        weight: A factor for each term, in the input's shape. The mean divides by their sum.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.mse_loss([1.0, 2.0], [0.0, 5.0])
        vTensor(5., dtype=float32)
    """
    check_reduction("mse_loss", reduction, size_average, reduce)
    x, errors = _errors("mse_loss", input, target)
    if weight is None:
        return reduced(square(errors), reduction, x, target)
    weights = matching("mse_loss", "weight", weight, x)
    return reduced(square(errors) * weights, reduction, x, target, count=weights.sum())


def l1_loss(
    input: Value,
    target: Value,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
    weight: Value | None = None,
) -> vTensor:
    """Return the absolute error, `abs(input - target)`.

    Args:
        input: Floats.
        target: Numbers of the same shape. Another shape broadcasts, with a warning.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.
        weight: A factor for each term, in the input's shape. The mean divides by their sum.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.l1_loss([1.0, 2.0], [0.0, 5.0])
        vTensor(2., dtype=float32)
    """
    check_reduction("l1_loss", reduction, size_average, reduce)
    x, errors = _errors("l1_loss", input, target)
    if weight is None:
        return reduced(abs(errors), reduction, x, target)
    weights = matching("l1_loss", "weight", weight, x)
    return reduced(abs(errors) * weights, reduction, x, target, count=weights.sum())


def smooth_l1_loss(
    input: Value,
    target: Value,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
    beta: float = 1.0,
) -> vTensor:
    """Return the absolute error less `beta / 2`, rounded off by a parabola within `beta` of 0.

    Args:
        input: Floats.
        target: Numbers of the same shape. Another shape broadcasts, with a warning.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.
        beta: Where the parabola ends. With 0 this is `l1_loss`.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.smooth_l1_loss([1.0, 2.0], [0.0, 5.0])
        vTensor(1.5, dtype=float32)
    """
    check_reduction("smooth_l1_loss", reduction, size_average, reduce)
    if beta < 0:
        raise ValueError(f"smooth_l1_loss: beta must not be negative, but is {beta}")
    x, errors = _errors("smooth_l1_loss", input, target)
    return reduced(_huber(errors, beta) / beta if beta else abs(errors), reduction, x, target)


def huber_loss(
    input: Value,
    target: Value,
    reduction: Reduction = "mean",
    delta: float = 1.0,
    weight: Value | None = None,
) -> vTensor:
    """Return half the squared error up to `delta`, and beyond that a line of the same slope.

    Args:
        input: Floats.
        target: Numbers of the same shape. Another shape broadcasts, with a warning.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.
        delta: Where the parabola ends. It must be positive.
        weight: A factor for each term, in the input's shape. The mean divides by the number of
            terms.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.huber_loss([1.0, 2.0], [0.0, 5.0], delta=2.0)
        vTensor(2.25, dtype=float32)
    """
    check_reduction("huber_loss", reduction, None, None)
    if not delta > 0:
        raise ValueError(f"huber_loss: delta must be positive, not {delta}")
    x, errors = _errors("huber_loss", input, target)
    terms = _huber(errors, delta)
    if weight is not None:
        terms = terms * matching("huber_loss", "weight", weight, x)
    return reduced(terms, reduction, x, target)


def _errors(function: str, input: Value, target: Value) -> tuple[vTensor, vTensor]:
    """Return the input, and its differences from the target."""
    x = floats(function, "input", input, target)
    wanted = reals(function, "target", target, x)
    if wanted.shape != x.shape:
        shape = common_shape(function, input=x, target=wanted)
        warn(
            f"{function}: target has shape {wanted.shape} and input {x.shape}, so they broadcast "
            f"to {shape}; if that is meant, use broadcast_to",
            stacklevel=3,
        )
    return x, widened(x) - wanted


def _huber(errors: vTensor, delta: float) -> vTensor:
    """The parabola gets no large error, whose unused gradient could be NaN."""
    sizes = abs(errors)
    small = sizes < delta
    return where(small, 0.5 * square(where(small, errors, 0)), delta * (sizes - 0.5 * delta))
