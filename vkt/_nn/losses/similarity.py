"""Distances between vectors, and the losses that keep a margin."""

from __future__ import annotations

from ..._numpy.arguments import Value
from ..._numpy.exponents import sqrt
from ..._numpy.extrema import minimum
from ..._numpy.linalg.norms import vector_norm
from ..._numpy.manipulation import broadcast_arrays
from ..._numpy.searching import where
from ..._tensor.tensor import vTensor
from ..arguments import as_axis_of, floats, widened
from .common import Reduction, at_least, check_reduction, common_shape, hinge, reals, reduced


def cosine_similarity(x1: Value, x2: Value, dim: int = 1, eps: float = 1e-8) -> vTensor:
    """Return the cosines of the angles between vectors.

    Args:
        x1: Floats.
        x2: Floats that broadcast with them.
        dim: The axis of each vector.
        eps: The least norm to divide a vector by.

    Returns:
        The cosines, without that axis.

    Examples:
        >>> vkt.nn.cosine_similarity([[3.0, 4.0]], [[2.0, 0.0]])
        vTensor([0.6], dtype=float32)
    """
    x, first, second = _pair("cosine_similarity", x1=x1, x2=x2)
    first, second = broadcast_arrays(first, second)
    axes = as_axis_of("cosine_similarity", dim, first)
    u, v = (a / at_least(vector_norm(a, axis=axes, keepdims=True), eps) for a in (first, second))
    return reduced((u * v).sum(axes), "none", x, x2)


def pairwise_distance(
    x1: Value, x2: Value, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> vTensor:
    """Return the norms of `x1 - x2 + eps` along the last axis.

    Args:
        x1: Floats.
        x2: Floats that broadcast with them.
        p: The order of the norm.
        eps: What is added to each difference.
        keepdim: Keep the last axis, with size 1.

    Returns:
        The distances.

    Examples:
        >>> vkt.nn.pairwise_distance([[3.0, 4.0]], [[0.0, 0.0]]).round(3)
        vTensor([5.], dtype=float32)
    """
    x, first, second = _pair("pairwise_distance", x1=x1, x2=x2)
    return reduced(_distances(first, second, p, eps, keepdim), "none", x, x2)


def cosine_embedding_loss(
    input1: Value,
    input2: Value,
    target: Value,
    margin: float = 0,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `1 - cosine` for pairs that are alike, and `max(cosine - margin, 0)` for the others.

    Args:
        input1: A vector, or a matrix with one in each row.
        input2: The vectors to compare them with.
        target: 1 for each pair that is alike, and -1 for each that is not.
        margin: The greatest cosine that costs an unlike pair nothing.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.cosine_embedding_loss([[3.0, 4.0]], [[2.0, 0.0]], [1]).round(3)
        vTensor(0.4, dtype=float32)
    """
    check_reduction("cosine_embedding_loss", reduction, size_average, reduce)
    function = "cosine_embedding_loss"
    x, first, second = _pair(function, input1=input1, input2=input2)
    signs = reals(function, "target", target, x)
    if signs.ndim > 1 or not first.ndim == second.ndim == signs.ndim + 1:
        raise ValueError(
            f"{function}: target must have shape (N,) for inputs of shape (N, D), or () for (D,), "
            f"not {signs.shape} for {first.shape} and {second.shape}"
        )
    # PyTorch's constant, which keeps a vector of zeros finite.
    squares = [(each * each).sum(-1) + 1e-12 for each in (first, second)]
    cosines = (first * second).sum(-1) / sqrt(squares[0] * squares[1])
    common_shape(function, pairs=cosines, target=signs)
    terms = where(signs == 1, 1 - cosines, where(signs == -1, hinge(cosines - margin), 0))
    return reduced(terms, reduction, x, input2)


def triplet_margin_loss(
    anchor: Value,
    positive: Value,
    negative: Value,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `max(distance(anchor, positive) - distance(anchor, negative) + margin, 0)`.

    Args:
        anchor: Vectors along the last axis.
        positive: Vectors that should be near them.
        negative: Vectors that should be far from them.
        margin: How much farther those should be. It must be positive.
        p: The order of the distances, as in `pairwise_distance`.
        eps: What is added to each difference.
        swap: Take a negative's distance from the positive, where that is less.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.triplet_margin_loss([[0.0, 0.0]], [[3.0, 4.0]], [[0.0, 2.0]]).round(3)
        vTensor(4., dtype=float32)
    """
    check_reduction("triplet_margin_loss", reduction, size_average, reduce)
    function = "triplet_margin_loss"
    if not margin > 0:
        raise ValueError(f"{function}: margin must be positive, not {margin}")
    x, centre, near = _pair(function, anchor=anchor, positive=positive)
    far = reals(function, "negative", negative, x)
    common_shape(function, anchor=centre, positive=near, negative=far)
    apart = _distances(centre, far, p, eps)
    if swap:
        apart = minimum(apart, _distances(near, far, p, eps))
    terms = hinge(margin + _distances(centre, near, p, eps) - apart)
    return reduced(terms, reduction, x, positive, negative)


def margin_ranking_loss(
    input1: Value,
    input2: Value,
    target: Value,
    margin: float = 0,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return `max(margin - target * (input1 - input2), 0)`.

    Args:
        input1: Scores.
        input2: The scores to rank them against.
        target: 1 where the first should be the greater, and -1 where the second should.
        margin: How much greater it should be.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.margin_ranking_loss([1.0, 5.0], [2.0, 2.0], [1, 1])
        vTensor(0.5, dtype=float32)
    """
    check_reduction("margin_ranking_loss", reduction, size_average, reduce)
    function = "margin_ranking_loss"
    x, first, second = _pair(function, input1=input1, input2=input2)
    signs = reals(function, "target", target, x)
    common_shape(function, input1=first, input2=second, target=signs)
    return reduced(hinge(margin - signs * (first - second)), reduction, x, input2)


def hinge_embedding_loss(
    input: Value,
    target: Value,
    margin: float = 1.0,
    size_average: None = None,
    reduce: None = None,
    reduction: Reduction = "mean",
) -> vTensor:
    """Return the input for pairs that are alike, and `max(margin - input, 0)` for the others.

    Args:
        input: The pairs' distances.
        target: 1 for each pair that is alike, and -1 for each that is not.
        margin: The least distance that costs an unlike pair nothing.
        size_average: Deprecated in PyTorch, and refused here.
        reduce: Deprecated in PyTorch, and refused here.
        reduction: Return the terms' "mean", their "sum", or with "none" the terms themselves.

    Returns:
        The loss.

    Examples:
        >>> vkt.nn.hinge_embedding_loss([3.0, 2.0], [1, -1])
        vTensor(1.5, dtype=float32)
    """
    check_reduction("hinge_embedding_loss", reduction, size_average, reduce)
    x, distances, signs = _pair("hinge_embedding_loss", input=input, target=target)
    terms = where(signs != 1, hinge(margin - distances), 0) + where(signs != -1, distances, 0)
    return reduced(terms, reduction, x)


def _pair(function: str, **arguments: Value) -> tuple[vTensor, vTensor, vTensor]:
    """Return the first of two arguments, and then both as they are computed with."""
    (name, value), (other_name, other) = arguments.items()
    x = floats(function, name, value, other)
    second = reals(function, other_name, other, x)
    common_shape(function, **{name: x, other_name: second})
    return x, widened(x), second


def _distances(a: vTensor, b: vTensor, p: float, eps: float, keepdims: bool = False) -> vTensor:
    differences = a - b + eps
    return vector_norm(differences, axis=-1 if differences.ndim else (), keepdims=keepdims, ord=p)
