"""Losses for choosing one of several classes."""

from __future__ import annotations

from operator import index
from typing import Any

from ..._dtypes import kind_of
from ..._numpy.arguments import Value, as_tensor
from ..._numpy.exponents import exp, log
from ..._numpy.indexing import take, take_along_axis
from ..._numpy.manipulation import expand_dims
from ..._numpy.searching import where
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable
from ..activations.piecewise import rectified
from ..activations.probabilities import along, is_chosen, log_probabilities, probabilities
from ..arguments import checked, floats, integers, shaped, widened
from .common import Reduction, check_reduction, matching, reduced


def cross_entropy(
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: None = None,
    ignore_index: int = -100,
    reduce: None = None,
    reduction: Reduction = "mean",
    label_smoothing: float = 0.0,
) -> vTensor:
    """Return the cross-entropy between a target and the softmax of some scores.

    Args:
        input: The scores, of shape (C,) or (N, C, ...). One of `-inf` rules its class out.
        target: The classes' indices, in that shape without C, or their probabilities, in that
            shape. An index out of range is an `IndexError`, which for a tensor is raised at the
            next wait.
        weight: A factor for each class. With indices, the mean divides by the sum of the targets'
            factors.
        size_average: Deprecated in PyTorch, and refused here.
        ignore_index: A target that adds nothing to the loss, nor to the mean's count.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.
        label_smoothing: The share of the target that is spread evenly over all classes.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.cross_entropy([[0.0, 0.0], [9.0, -vkt.inf]], [1, 0]).round(3)
        vTensor(0.347, dtype=float32)
    """
    check_reduction("cross_entropy", reduction, size_average, reduce)
    x, axis, factors = _scores("cross_entropy", input, target, weight)
    if not 0 <= label_smoothing <= 1:
        raise ValueError(
            f"cross_entropy: label_smoothing must be from 0 to 1, not {label_smoothing}"
        )
    scores, spread = widened(x), label_smoothing / x.shape[axis]
    given = as_tensor(target, "cross_entropy", x)
    if kind_of(given.dtype) == "f" and given.ndim == x.ndim:
        if ignore_index >= 0:
            raise ValueError("cross_entropy: ignore_index needs a target of indices, not of floats")
        shares = matching("cross_entropy", "target", given, x)
        shares = shares * (1 - label_smoothing) + spread if label_smoothing else shares
        terms = -(_weighted_logs(scores, axis, factors) * shares).sum(axis)
        return reduced(terms, reduction, x, target)
    indices, given = _targets("cross_entropy", target, x, axis, index(ignore_index))
    weights = None if factors is None else take(factors, indices)
    terms = _surprisal(scores, indices, axis=axis)
    terms = terms if weights is None else terms * weights
    if label_smoothing:
        everywhere = _weighted_logs(scores, axis, factors).sum(axis)
        terms = (1 - label_smoothing) * terms - spread * everywhere
    return _over_targets(terms, given != ignore_index, weights, reduction, x)


def nll_loss(
    input: Value,
    target: Value,
    weight: Value | None = None,
    size_average: None = None,
    ignore_index: int = -100,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return the negative log-likelihood: minus the input at each target.

    Args:
        input: Logarithms of probabilities, of shape (C,) or (N, C, ...).
        target: The classes' indices, in that shape without C. One out of range is an `IndexError`,
            which for a tensor is raised at the next wait.
        weight: A factor for each class. The mean divides by the sum of the targets' factors.
        size_average: Deprecated in PyTorch, and refused here.
        ignore_index: A target that adds nothing to the loss, nor to the mean's count.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.nll_loss([[-1.0, -2.0], [-3.0, -4.0]], [1, 0])
        vTensor(2.5, dtype=float32)
    """
    check_reduction("nll_loss", reduction, size_average, reduce)
    x, axis, factors = _scores("nll_loss", input, target, weight)
    indices, given = _targets("nll_loss", target, x, axis, index(ignore_index))
    weights = None if factors is None else take(factors, indices)
    terms = -widened(_picked(x, indices, axis=axis))
    terms = terms if weights is None else terms * weights
    return _over_targets(terms, given != ignore_index, weights, reduction, x)


def multi_margin_loss(
    input: Value,
    target: Value,
    p: int = 1,
    margin: float = 1.0,
    weight: Value | None = None,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `max(margin - input[target] + input[i], 0) ** p / C`, summed over the other classes.

    Args:
        input: The scores, of shape (C,) or (N, C).
        target: The classes' indices, as for `nll_loss`.
        p: 1 or 2.
        margin: How far the target's score should lead each other one.
        weight: A factor for each class. The mean divides by N.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.multi_margin_loss([[1.0, 2.0], [3.0, 4.0]], [1, 0])
        vTensor(0.5, dtype=float32)
    """
    check_reduction("multi_margin_loss", reduction, size_average, reduce)
    x, axis, factors = _scores("multi_margin_loss", input, target, weight)
    if x.ndim > 2:
        raise ValueError(f"multi_margin_loss: input must have shape (C,) or (N, C), not {x.shape}")
    if p not in (1, 2):
        raise ValueError(f"multi_margin_loss: p must be 1 or 2, not {p}")
    scores, (indices, _) = widened(x), _targets("multi_margin_loss", target, x, axis, None)
    gaps = rectified(margin - _picked(scores, indices, axis=axis)[..., None] + scores)
    terms = where(is_chosen(x, indices, axis), 0, gaps if p == 1 else gaps * gaps).mean(axis)
    return reduced(terms if factors is None else terms * take(factors, indices), reduction, x)


def _scores(
    function: str, input: Value, target: Value, weight: Value | None
) -> tuple[vTensor, int, vTensor | None]:
    """Return the input, the axis of its classes, and their factors."""
    x = floats(function, "input", input, target, weight)
    axis = min(x.ndim - 1, 1)
    if not x.ndim or not x.shape[axis]:
        raise ValueError(
            f"{function}: input must have shape (C,) or (N, C, ...) with at least 1 class, not "
            f"{x.shape}"
        )
    classes = (x.shape[axis],)
    return x, axis, None if weight is None else shaped(function, "weight", weight, classes, x)


def _targets(
    function: str, target: Value, x: vTensor, axis: int, ignore_index: int | None
) -> tuple[vTensor, vTensor]:
    """Return the classes' indices, with 0 for those that are ignored, and then as given."""
    given = integers(function, "target", target, x)
    wanted = x.shape[:axis] + x.shape[axis + 1 :]
    if given.shape != wanted and (wanted, given.shape) != ((), (1,)):
        raise ValueError(
            f"{function}: target has shape {given.shape}, but an input of shape {x.shape} needs "
            f"indices of shape {wanted}"
        )
    indices = checked(function, "target", given, target, x.shape[axis], ignore_index)
    return indices.reshape(wanted), given.reshape(wanted)


def _weighted_logs(scores: vTensor, axis: int, factors: vTensor | None) -> vTensor:
    logs = log_probabilities(scores, axes=(axis,))
    return logs if factors is None else logs * along(factors, scores, axis)


def _over_targets(
    terms: vTensor, counted: vTensor, weights: vTensor | None, reduction: str, x: vTensor
) -> vTensor:
    terms = where(counted, terms, 0)
    if reduction != "mean":
        return reduced(terms, reduction, x)
    count = counted.sum(dtype=terms.dtype) if weights is None else where(counted, weights, 0).sum()
    return reduced(terms, reduction, x, count=count)


def _picked_pullback(
    cotangent: vTensor, _: None, wanted: Any, x: vTensor, indices: vTensor, *, axis: int
) -> list[vTensor | None]:
    return [where(is_chosen(x, indices, axis), expand_dims(cotangent, axis), 0), None]


@differentiable(_picked_pullback, needs_result=False)
def _picked(x: vTensor, indices: vTensor, *, axis: int) -> vTensor:
    return take_along_axis(x, expand_dims(indices, axis), axis).reshape(indices.shape)


def _surprisal_pullback(
    cotangent: vTensor, _: None, wanted: Any, x: vTensor, indices: vTensor, *, axis: int
) -> list[vTensor | None]:
    errors = probabilities(x, axes=(axis,)) - is_chosen(x, indices, axis)
    return [errors * expand_dims(cotangent, axis), None]


@differentiable(_surprisal_pullback, needs_result=False)
def _surprisal(x: vTensor, indices: vTensor, *, axis: int) -> vTensor:
    """Return minus the `log_softmax` at the targets, with nothing stored for the other classes."""
    top = x.max(axis)
    return (top - _picked(x, indices, axis=axis)) + log(exp(x - expand_dims(top, axis)).sum(axis))
