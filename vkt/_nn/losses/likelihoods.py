"""Losses that compare probabilities, or that are the negative logarithm of a likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from math import pi
from typing import Literal

from ..._numpy.arguments import Value
from ..._numpy.arithmetic import square
from ..._numpy.exponents import exp, log, log1p
from ..._numpy.extrema import maximum
from ..._numpy.searching import where
from ..._primitives.checks import raise_later_if
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable
from ..activations.smooth import log1p_exp
from ..arguments import floats, widened
from .common import (
    Reduction,
    at_least,
    check_reduction,
    common_shape,
    factor,
    matching,
    reals,
    reduced,
)

_LOG_ROOT_TAU = 0.9189385332046728  # log(2 pi) / 2


def binary_cross_entropy(
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `-target * log(input) - (1 - target) * log(1 - input)`, with no logarithm below -100.

    Args:
        input: Probabilities. One outside [0, 1] is a `ValueError`, raised at the next wait.
        target: Probabilities of the same shape, which are checked in the same way.
        weight: Factors for the terms, which broadcast to the input.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.binary_cross_entropy([0.5, 1.0], [1.0, 1.0]).round(3)
        vTensor(0.347, dtype=float32)
    """
    check_reduction("binary_cross_entropy", reduction, size_average, reduce)
    x = floats("binary_cross_entropy", "input", input, target, weight)
    chances, wanted = widened(x), matching("binary_cross_entropy", "target", target, x)
    inside = (chances >= 0) & (chances <= 1) & (wanted >= 0) & (wanted <= 1)
    message = (
        "binary_cross_entropy: input and target must be from 0 to 1; for scores, use "
        "binary_cross_entropy_with_logits"
    )
    raise_later_if((~inside)._operand, ValueError, message)
    terms = _binary_surprisal(chances, wanted)
    if weight is not None:
        terms = terms * factor("binary_cross_entropy", "weight", weight, x)
    return reduced(terms, reduction, x, target)


def _binary_pullback(
    cotangent: vTensor, _: None, wanted: Sequence[bool], x: vTensor, target: vTensor
) -> list[vTensor | None]:
    """PyTorch's: it stays finite at 0 and 1, and does not vanish where a logarithm is clamped."""
    of_x = cotangent * (x - target) / maximum((1 - x) * x, 1e-12) if wanted[0] else None
    of_target = cotangent * (log1p(-x) - log(x)) if wanted[1] else None
    return [of_x, of_target]


@differentiable(_binary_pullback, needs_result=False)
def _binary_surprisal(x: vTensor, target: vTensor) -> vTensor:
    return (target - 1) * maximum(log1p(-x), -100) - target * maximum(log(x), -100)


def binary_cross_entropy_with_logits(
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
    pos_weight: Value | None = None,
) -> vTensor:
    """Return `binary_cross_entropy(sigmoid(input), target)`, accurately for scores of any size.

    Args:
        input: The scores.
        target: Probabilities of the same shape.
        weight: Factors for the terms, which broadcast to the input.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.
        pos_weight: Factors for the part `-target * log(sigmoid(input))` alone, which broadcast to
            the input.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.binary_cross_entropy_with_logits([0.0, 200.0], [1.0, 0.0]).round(3)
        vTensor(100.347, dtype=float32)
    """
    check_reduction("binary_cross_entropy_with_logits", reduction, size_average, reduce)
    function = "binary_cross_entropy_with_logits"
    x = floats(function, "input", input, target, weight, pos_weight)
    scores, wanted = widened(x), matching(function, "target", target, x)
    positive = wanted * log1p_exp(-scores)
    if pos_weight is not None:
        positive = positive * factor(function, "pos_weight", pos_weight, x)
    terms = positive + (1 - wanted) * log1p_exp(scores)
    if weight is not None:
        terms = terms * factor(function, "weight", weight, x)
    return reduced(terms, reduction, x, target)


def soft_margin_loss(
    input: Value,
    target: Value,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `log(1 + exp(-target * input))`.

    Args:
        input: The scores.
        target: 1 or -1 for each score.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.soft_margin_loss([0.0], [-1.0]).round(3)
        vTensor(0.693, dtype=float32)
    """
    check_reduction("soft_margin_loss", reduction, size_average, reduce)
    x = floats("soft_margin_loss", "input", input, target)
    signs = factor("soft_margin_loss", "target", target, x)
    return reduced(log1p_exp(-signs * widened(x)), reduction, x, target)


def multilabel_soft_margin_loss(
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return each sample's mean over its classes of `binary_cross_entropy_with_logits`.

    Args:
        input: The scores, with the classes along the last axis.
        target: 1 for each class that a sample has, and else 0.
        weight: Factors for the terms, which broadcast to the input.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.multilabel_soft_margin_loss([[0.0, 0.0]], [[1.0, 0.0]]).round(3)
        vTensor(0.693, dtype=float32)
    """
    check_reduction("multilabel_soft_margin_loss", reduction, size_average, reduce)
    function = "multilabel_soft_margin_loss"
    x = floats(function, "input", input, target, weight)
    wanted = matching(function, "target", target, x)
    weights = None if weight is None else factor(function, "weight", weight, x)
    terms = binary_cross_entropy_with_logits(widened(x), wanted, weights, reduction="none")
    return reduced(terms.mean(-1), reduction, x, target)


def kl_div(
    input: Value,
    target: Value,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction | Literal["batchmean"] = "mean",
    log_target: bool = False,
) -> vTensor:
    """Return the Kullback-Leibler divergence, whose terms are `target * (log(target) - input)`.

    Args:
        input: Logarithms of probabilities.
        target: Probabilities, which broadcast with the input.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: "batchmean" divides the terms' sum by the size of the first axis, which gives the
            mean divergence. "mean", "sum" and "none" are as in the other losses.
        log_target: The target holds logarithms too.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.kl_div([[-1.0, -2.0]], [[0.0, 1.0]], reduction="batchmean")
        vTensor(2., dtype=float32)
    """
    by_batch = reduction == "batchmean"
    check_reduction("kl_div", "mean" if by_batch else reduction, size_average, reduce)
    x = floats("kl_div", "input", input, target)
    wanted = reals("kl_div", "target", target, x)
    common_shape("kl_div", input=x, target=wanted)
    if log_target:
        terms = exp(wanted) * (wanted - widened(x))
    else:
        terms = wanted * (log(where(wanted == 0, 1, wanted)) - widened(x))
    if by_batch:
        return reduced(terms, "mean", x, target, count=len(x) if x.ndim else 1)
    return reduced(terms, reduction, x, target)


def poisson_nll_loss(
    input: Value,
    target: Value,
    log_input: bool = True,
    full: bool = False,
    size_average: None = None,
    eps: float = 1e-8,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `rate - target * log(rate)`, for counts that have a Poisson distribution.

    Args:
        input: The logarithms of the rates.
        target: The counts, which broadcast with the input.
        log_input: If false, the input holds the rates themselves.
        full: Add Stirling's approximation of `log(target!)`, where the target is over 1.
        size_average: Deprecated in PyTorch, and refused here.
        eps: What is added to a rate before its logarithm is taken.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.poisson_nll_loss([0.0], [3.0])
        vTensor(1., dtype=float32)
    """
    check_reduction("poisson_nll_loss", reduction, size_average, reduce)
    x = floats("poisson_nll_loss", "input", input, target)
    wide, counts = widened(x), reals("poisson_nll_loss", "target", target, x)
    common_shape("poisson_nll_loss", input=x, target=counts)
    terms = exp(wide) - counts * wide if log_input else wide - counts * log(wide + eps)
    if full:
        n = where(counts > 1, counts, 1)
        terms = terms + where(counts > 1, n * log(n) - n + 0.5 * log(2 * pi * n), 0)
    return reduced(terms, reduction, x, target)


def gaussian_nll_loss(
    input: Value,
    target: Value,
    var: Value,
    full: bool = False,
    eps: float = 1e-6,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `(log(var) + (input - target) ** 2 / var) / 2`, for normally distributed targets.

    Args:
        input: The means.
        target: The samples, which broadcast with the input.
        var: The variances, which broadcast to the input, or lack its last axis. A negative one is a
            `ValueError`, raised at the next wait.
        full: Add the constant `log(2 * pi) / 2`.
        eps: The least variance. A smaller one counts as this, and gets its gradient.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.gaussian_nll_loss([1.0], [3.0], [1.0])
        vTensor(2., dtype=float32)
    """
    check_reduction("gaussian_nll_loss", reduction, None, None)
    x = floats("gaussian_nll_loss", "input", input, target, var)
    samples, spread = (
        reals("gaussian_nll_loss", "target", target, x),
        reals("gaussian_nll_loss", "var", var, x),
    )
    common_shape("gaussian_nll_loss", input=x, target=samples)
    if x.ndim and spread.shape == x.shape[:-1]:
        spread = spread[..., None]
    spread = factor("gaussian_nll_loss", "var", spread, x)
    raise_later_if((spread < 0)._operand, ValueError, "gaussian_nll_loss: var must not be negative")
    spread = at_least(spread, eps)
    terms = 0.5 * (log(spread) + square(widened(x) - samples) / spread)
    return reduced(terms + _LOG_ROOT_TAU if full else terms, reduction, x, target, var)
