"""Normalization layers."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import index

import numpy as np

from .._layout.geometry import Sizes, as_integers
from .._layout.windows import sliding, unchanged
from .._numpy.arguments import Out, Value, as_target, stored
from .._numpy.arithmetic import square
from .._numpy.linalg.norms import vector_norm
from .._numpy.searching import where
from .._tensor.tensor import vTensor
from .arguments import as_axis_of, detached, floats, per_axis, result_like, shaped, widened
from .standardizing import inverse_root, moments, rescaled, standardized
from .windows import sums

__all__ = [
    "batch_norm",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "local_response_norm",
    "normalize",
    "rms_norm",
]


def layer_norm(
    input: Value,
    normalized_shape: int | Sequence[int],
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
) -> vTensor:
    """Give the last axes a mean of 0 and a variance of 1, and then scale and shift them.

    Args:
        input: Floats.
        normalized_shape: The sizes of those axes.
        weight: The scales, of that shape.
        bias: The shifts, of that shape.
        eps: What is added to the variance, to keep the division finite.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.layer_norm([[1.0, 5.0]], [2]).round(3)
        vTensor([[-1.,  1.]], dtype=float32)
    """
    x = floats("layer_norm", "input", input, weight, bias)
    shape, axes = _last_axes("layer_norm", normalized_shape, x)
    result = _by_own_moments(widened(x), axes, eps)
    if weight is not None:
        result = result * shaped("layer_norm", "weight", weight, shape, x)
    if bias is not None:
        result = result + shaped("layer_norm", "bias", bias, shape, x)
    return result_like(result, x)


def rms_norm(
    input: Value,
    normalized_shape: int | Sequence[int],
    weight: Value | None = None,
    eps: float | None = None,
) -> vTensor:
    """Divide the last axes by their root mean square, and then scale them.

    Args:
        input: Floats.
        normalized_shape: The sizes of those axes.
        weight: The scales, of that shape.
        eps: What is added to the mean square. By default it is the epsilon of float32, or for a
            float64 input that of float64.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.rms_norm([[1.0, 7.0]], [2]).round(3)
        vTensor([[0.2, 1.4]], dtype=float32)
    """
    x = floats("rms_norm", "input", input, weight)
    shape, axes = _last_axes("rms_norm", normalized_shape, x)
    wide = widened(x)
    eps = float(np.finfo(wide.dtype).eps) if eps is None else eps
    result = wide * inverse_root(square(wide).mean(axes, keepdims=True), eps)
    if weight is not None:
        result = result * shaped("rms_norm", "weight", weight, shape, x)
    return result_like(result, x)


def group_norm(
    input: Value,
    num_groups: int,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
) -> vTensor:
    """Give each sample's groups of channels a mean of 0 and a variance of 1.

    Args:
        input: Floats of shape (N, C, ...).
        num_groups: How many groups of consecutive channels there are. It must divide C.
        weight: A scale for each channel, which is applied afterwards.
        bias: A shift for each channel.
        eps: What is added to the variance, to keep the division finite.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.group_norm([[1.0, 5.0, 30.0, 10.0]], 2).round(3)
        vTensor([[-1.,  1.,  1., -1.]], dtype=float32)
    """
    x = _with_channels("group_norm", input, weight, bias)
    samples, channels, *rest = x.shape
    if index(num_groups) < 1 or channels % num_groups:
        raise ValueError(
            f"group_norm: num_groups is {num_groups}, which does not divide the input's "
            f"{channels} channels"
        )
    groups = widened(x).reshape(samples, num_groups, channels // num_groups * prod(rest))
    result = _by_own_moments(groups, (2,), eps).reshape(x.shape)
    if weight is not None:
        result = result * _per_channel("group_norm", "weight", weight, x)
    if bias is not None:
        result = result + _per_channel("group_norm", "bias", bias, x)
    return result_like(result, x)


def batch_norm(
    input: Value,
    running_mean: Value | None,
    running_var: Value | None,
    weight: Value | None = None,
    bias: Value | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> vTensor:
    """Give each channel a mean of 0 and a variance of 1, over the batch and all positions.

    Args:
        input: Floats of shape (N, C, ...).
        running_mean: Each channel's mean, as estimated so far. In training it may be None.
        running_var: The same for the variance.
        weight: A scale for each channel, which is applied afterwards.
        bias: A shift for each channel.
        training: Use the batch's own statistics, and move the running ones towards them, in place
            and with no gradient. Else use the running ones, so that the layer is element-wise.
        momentum: The batch's share in the new running statistics.
        eps: What is added to the variance, to keep the division finite.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> mean, var = vkt.zeros(1), vkt.ones(1)
        >>> vkt.nn.batch_norm([[1.0], [5.0]], mean, var, training=True).round(3).T
        vTensor([[-1.,  1.]], dtype=float32)
        >>> mean.round(3), var.round(3)
        (vTensor([0.3], dtype=float32), vTensor([1.7], dtype=float32))
    """
    x = _with_channels("batch_norm", input, running_mean, running_var, weight, bias)
    axes = (0, *range(2, x.ndim)) if training else None
    return _by_channel(
        "batch_norm", x, axes, running_mean, running_var, weight, bias, momentum, eps
    )


def instance_norm(
    input: Value,
    running_mean: Value | None = None,
    running_var: Value | None = None,
    weight: Value | None = None,
    bias: Value | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> vTensor:
    """Give each channel of each sample a mean of 0 and a variance of 1.

    Args:
        input: Floats of shape (N, C, ...).
        running_mean: Each channel's mean, as estimated so far.
        running_var: The same for the variance.
        weight: A scale for each channel, which is applied afterwards.
        bias: A shift for each channel.
        use_input_stats: Use each sample's own statistics, and move any running ones towards their
            average, in place and with no gradient. Else use the running ones.
        momentum: The batch's share in the new running statistics.
        eps: What is added to the variance, to keep the division finite.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.instance_norm([[[1.0, 5.0]]]).round(3)
        vTensor([[[-1.,  1.]]], dtype=float32)
    """
    x = _with_channels("instance_norm", input, running_mean, running_var, weight, bias)
    axes = tuple(range(2, x.ndim)) if use_input_stats else None
    return _by_channel(
        "instance_norm", x, axes, running_mean, running_var, weight, bias, momentum, eps
    )


def local_response_norm(
    input: Value, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> vTensor:
    """Divide by `(k + alpha * m) ** beta`, where `m` is the mean square of the nearest channels.

    Args:
        input: Floats of shape (N, C, ...).
        size: How many channels each mean takes. Those past either end count as 0.
        alpha: The factor of the mean square.
        beta: The exponent.
        k: What is added before that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.local_response_norm([[[1.0], [3.0]]], 2, 1.0, 1.0).round(3).ravel()
        vTensor([0.667, 0.5  ], dtype=float32)
    """
    x = _with_channels("local_response_norm", input)
    [size] = per_axis("local_response_norm", "size", size, 1, 1)
    wide, channels, pixels = widened(x), x.shape[1], prod(x.shape[2:])
    axes = sliding(channels, channels, size, 1, size // 2, 1), unchanged(pixels)
    totals = sums(square(wide).reshape(len(x), channels, pixels), axes=axes, dtype=wide.dtype)
    return result_like(wide / (k + alpha / size * totals.reshape(x.shape)) ** beta, x)


def normalize(
    input: Value,
    p: float = 2.0,
    dim: int | Sequence[int] | None = 1,
    eps: float = 1e-12,
    out: Out = None,
) -> vTensor:
    """Divide vectors by their norms.

    Args:
        input: Floats.
        p: The order of the norm.
        dim: The axis or axes of each vector. None is all of them.
        eps: The least number to divide by.
        out: A tensor to write the result into.

    Returns:
        A tensor of the shape and dtype of `input`, or `out`.

    Examples:
        >>> vkt.nn.normalize([[3.0, 4.0]])
        vTensor([[0.6, 0.8]], dtype=float32)
    """
    x = floats("normalize", "input", input, out)
    dims = range(x.ndim) if dim is None else as_integers(dim, "normalize's dim")
    axes = tuple(axis for each in dims for axis in as_axis_of("normalize", each, x))
    wide = widened(x)
    norms = vector_norm(wide, axis=axes, keepdims=True, ord=p)
    return stored(result_like(wide / where(norms < eps, eps, norms), x), out, "normalize")


def _by_own_moments(x: vTensor, axes: Sizes, eps: float) -> vTensor:
    mean, variance = moments(x, axes)
    return standardized(x, mean, inverse_root(variance, eps), None, None, axes=axes)


def _last_axes(function: str, normalized_shape: object, x: vTensor) -> tuple[Sizes, Sizes]:
    shape = tuple(as_integers(normalized_shape, f"{function}'s normalized_shape"))
    if not shape or x.shape[-len(shape) :] != shape:
        raise ValueError(
            f"{function}: normalized_shape is {shape}, which is not the end of the input's shape "
            f"{x.shape}"
        )
    return shape, tuple(range(x.ndim - len(shape), x.ndim))


def _with_channels(function: str, input: Value, *beside: object) -> vTensor:
    x = floats(function, "input", input, *beside)
    if x.ndim < 2:
        raise ValueError(f"{function}: input must have shape (N, C, ...), not {x.shape}")
    return x


def _per_channel(function: str, name: str, value: Value, x: vTensor) -> vTensor:
    return shaped(function, name, value, x.shape[1:2], x).reshape(x.shape[1], *[1] * (x.ndim - 2))


def _by_channel(
    function: str,
    x: vTensor,
    axes: Sizes | None,
    running_mean: Value | None,
    running_var: Value | None,
    weight: Value | None,
    bias: Value | None,
    momentum: float,
    eps: float,
) -> vTensor:
    """Normalize by the statistics over some axes, or with None by the running ones."""
    if eps < 0:
        raise ValueError(f"{function}: eps must not be negative, but is {eps}")
    scale = None if weight is None else _per_channel(function, "weight", weight, x)
    shift = None if bias is None else _per_channel(function, "bias", bias, x)
    if (running_mean is None) != (running_var is None):
        raise ValueError(f"{function} takes both of running_mean and running_var, or neither")
    given = {"running_mean": running_mean, "running_var": running_var}
    running = [
        _per_channel(function, name, each, x) for name, each in given.items() if each is not None
    ]
    wide = widened(x)
    if axes is None:
        if not running:
            raise ValueError(
                f"{function} needs running_mean and running_var, unless it uses the input's own"
            )
        mean, variance = running
        return result_like(rescaled(wide, mean, inverse_root(variance, eps), scale, shift), x)
    count = prod(x.shape[axis] for axis in axes)
    if count == 1:
        raise ValueError(
            f"{function}: an input of shape {x.shape} has only 1 value for each variance, which "
            "needs at least 2"
        )
    mean, variance = moments(wide, axes)
    if running and x.size:
        targets = [as_target(each, function) for each in given.values()]
        shares = momentum, momentum * count / (count - 1)  # the running variance is unbiased
        for target, old, new, share in zip(targets, running, (mean, variance), shares, strict=True):
            new_average = detached(new)[0] if len(new) == 1 else detached(new).mean(0)
            target[...] = ((1 - momentum) * old + share * new_average).reshape(-1)
    result = standardized(wide, mean, inverse_root(variance, eps), scale, shift, axes=axes)
    return result_like(result, x)
