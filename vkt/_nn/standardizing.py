"""What the norms share: subtracting a mean, and dividing by a standard deviation."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from .._layout.geometry import Sizes
from .._numpy.arithmetic import reciprocal, square
from .._numpy.exponents import sqrt
from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable


def moments(x: vTensor, axes: Sizes) -> tuple[vTensor, vTensor]:
    """Return the mean and the variance. Two passes lose nothing to a large mean."""
    mean = x.mean(axes, keepdims=True)
    return mean, square(x - mean).mean(axes, keepdims=True)


def inverse_root(variance: vTensor, eps: float) -> vTensor:
    return reciprocal(sqrt(variance + eps))


def rescaled(
    x: vTensor, mean: vTensor, inverse: vTensor, scale: vTensor | None, shift: vTensor | None
) -> vTensor:
    result = (x - mean) * (inverse if scale is None else inverse * scale)
    return result if shift is None else result + shift


def _standardized_pullback(
    cotangent: vTensor,
    _: None,
    wanted: Sequence[bool],
    x: vTensor,
    mean: vTensor,
    inverse: vTensor,
    scale: vTensor | None,
    shift: Any,
    *,
    axes: Sizes,
) -> list[vTensor | None]:
    """That of `x` includes what passes through its moments, which therefore get none."""
    deviations = x - mean
    of_shift = cotangent.sum(axes, keepdims=True)
    of_scale = (cotangent * deviations).sum(axes, keepdims=True) * inverse
    share = 1 / max(prod(x.shape[axis] for axis in axes), 1)
    of_x = None
    if wanted[0]:
        centred = cotangent - of_shift * share - deviations * (of_scale * inverse * share)
        of_x = centred * (inverse if scale is None else inverse * scale)
    of_parameters = [
        (each[0] if len(each) == 1 else each.sum(0)) if is_wanted else None
        for each, is_wanted in zip((of_scale, of_shift), wanted[3:], strict=True)
    ]
    return [of_x, None, None, *of_parameters]


@differentiable(_standardized_pullback, needs_result=False)
def standardized(
    x: vTensor,
    mean: vTensor,
    inverse: vTensor,
    scale: vTensor | None,
    shift: vTensor | None,
    *,
    axes: Sizes,
) -> vTensor:
    """Return `rescaled`, given the mean and the `inverse_root` of `x` itself over some axes.

    `scale` and `shift` have the shape of `mean[0]`. The gradient takes two sums and one more pass,
    which is half of what the chain rule would.
    """
    return rescaled(x, mean, inverse, scale, shift)
