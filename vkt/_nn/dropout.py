"""Dropout. It draws from the stream of `vkt.random`, so `vkt.random.seed` repeats it."""

from __future__ import annotations

from .._dtypes import float32
from .._layout.geometry import Sizes
from .._numpy.arguments import Value, cast
from .._random.legacy import GLOBAL
from .._tensor.tensor import vTensor
from .activations.smooth import SELU_ALPHA, SELU_SCALE
from .arguments import delivered, floats, widened

__all__ = [
    "alpha_dropout",
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "feature_alpha_dropout",
]

_SATURATION = -SELU_ALPHA * SELU_SCALE


def dropout(input: Value, p: float = 0.5, training: bool = True, inplace: bool = False) -> vTensor:
    """Zero elements at random, and divide the others by `1 - p`.

    `vkt.random.seed` repeats the choice. Under `jit`, each call chooses anew.

    Args:
        input: Floats of any shape.
        p: The probability that an element is dropped.
        training: If false, the input itself is returned.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.dropout(vkt.ones(100)).max()
        vTensor(2., dtype=float32)
    """
    x = floats("dropout", "input", input)
    return _dropped("dropout", x, input, x.shape, p, training, inplace)


def dropout1d(
    input: Value, p: float = 0.5, training: bool = True, inplace: bool = False
) -> vTensor:
    """Zero whole channels of sequences at random, as `dropout` does elements.

    Args:
        input: Floats of shape (N, C, L) or (C, L).
        p: The probability that a sample's channel is dropped.
        training: If false, the input itself is returned.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.dropout1d(vkt.ones((100, 3))).sum(1).max()
        vTensor(6., dtype=float32)
    """
    x = _of_rank("dropout1d", input, 3, "(N, C, L) or (C, L)")
    return _dropped("dropout1d", x, input, (*x.shape[:-1], 1), p, training, inplace)


def dropout2d(
    input: Value, p: float = 0.5, training: bool = True, inplace: bool = False
) -> vTensor:
    """Zero whole channels of pictures at random, as `dropout` does elements.

    Args:
        input: Floats of shape (N, C, H, W). As in PyTorch, three axes are (N, C, L), and not one
            picture.
        p: The probability that a sample's channel is dropped.
        training: If false, the input itself is returned.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.dropout2d(vkt.ones((1, 100, 1, 3))).sum((2, 3)).max()
        vTensor(6., dtype=float32)
    """
    x = _of_rank("dropout2d", input, 4, "(N, C, H, W) or (N, C, L)")
    return _dropped("dropout2d", x, input, _channels(x), p, training, inplace)


def dropout3d(
    input: Value, p: float = 0.5, training: bool = True, inplace: bool = False
) -> vTensor:
    """Zero whole channels of volumes at random, as `dropout` does elements.

    Args:
        input: Floats of shape (N, C, D, H, W) or (C, D, H, W).
        p: The probability that a sample's channel is dropped.
        training: If false, the input itself is returned.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.dropout3d(vkt.ones((100, 1, 1, 3))).sum((1, 2, 3)).max()
        vTensor(6., dtype=float32)
    """
    x = _of_rank("dropout3d", input, 5, "(N, C, D, H, W) or (C, D, H, W)")
    return _dropped("dropout3d", x, input, (*x.shape[:-3], 1, 1, 1), p, training, inplace)


def alpha_dropout(
    input: Value, p: float = 0.5, training: bool = False, inplace: bool = False
) -> vTensor:
    """Drop elements to the least value of `selu`, and restore a mean of 0 and a variance of 1.

    Args:
        input: Floats of any shape.
        p: The probability that an element is dropped.
        training: If false, as it is by default, the input itself is returned.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.alpha_dropout(vkt.ones(100), training=True).max().round(3)
        vTensor(1.666, dtype=float32)
    """
    x = floats("alpha_dropout", "input", input)
    return _dropped("alpha_dropout", x, input, x.shape, p, training, inplace, _SATURATION)


def feature_alpha_dropout(
    input: Value, p: float = 0.5, training: bool = False, inplace: bool = False
) -> vTensor:
    """Drop whole channels at random, as `alpha_dropout` does elements.

    Args:
        input: Floats of shape (N, C, ...).
        p: The probability that a sample's channel is dropped.
        training: If false, as it is by default, the input itself is returned.
        inplace: Write the result over `input`, and return that.

    Returns:
        A tensor of the shape and dtype of `input`.

    Examples:
        >>> vkt.nn.feature_alpha_dropout(vkt.ones((1, 100)), training=True).max().round(3)
        vTensor(1.666, dtype=float32)
    """
    function = "feature_alpha_dropout"
    x = floats(function, "input", input)
    return _dropped(function, x, input, _channels(x), p, training, inplace, _SATURATION)


def _channels(x: vTensor) -> Sizes:
    return *x.shape[:2], *[1] * (x.ndim - 2)


def _of_rank(function: str, input: Value, rank: int, shapes: str) -> vTensor:
    x = floats(function, "input", input)
    if x.ndim not in (rank, rank - 1):
        raise ValueError(f"{function}: input must have shape {shapes}, not {x.shape}")
    return x


def _dropped(
    function: str,
    x: vTensor,
    input: Value,
    draws: Sizes,
    p: float,
    training: bool,
    inplace: bool,
    floor: float = 0,
) -> vTensor:
    """The shape of the `draws` broadcasts to that of `x`. What is dropped becomes `floor`."""
    if not 0 <= p <= 1:
        raise ValueError(f"{function}: p must be from 0 to 1, not {p}")
    if not training or p == 0:
        return x
    kept = GLOBAL.random(draws, float32, device=x.device) >= p
    result = widened(x) * kept  # first, so that the gradient keeps only the bools
    if floor and p < 1:
        deviation = ((1 - p) * (1 + p * floor**2)) ** 0.5
        result = (result + floor * (1 - p - cast(kept, result.dtype))) / deviation
    elif p < 1:
        result = result * (1 / (1 - p))
    return delivered(function, result, x, input, inplace)
