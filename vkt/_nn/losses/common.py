"""What the losses share: reading a target and weights, and reducing the terms."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from ..._dtypes import DType, kind_of
from ..._layout.geometry import Sizes
from ..._layout.views import broadcast_sizes
from ..._numpy.arguments import as_tensor, cast
from ..._numpy.extrema import maximum
from ..._numpy.searching import where
from ..._numpy.surrogates import differentiated_as
from ..._promotion import result_type
from ..._tensor.tensor import vTensor
from ..arguments import result_like, wide_dtype, widened

Reduction: TypeAlias = Literal["none", "mean", "sum"]


def check_reduction(function: str, reduction: str, size_average: Any, reduce: Any) -> None:
    for name, value in ("size_average", size_average), ("reduce", reduce):
        if value is not None:
            raise TypeError(
                f"vkt's {function} does not support the deprecated {name}; pass reduction"
            )
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(
            f"{function}: reduction must be 'none', 'mean' or 'sum', not {reduction!r}"
        )


def reals(function: str, name: str, value: Any, x: vTensor) -> vTensor:
    """Return an argument as floats. Integers and bools take the dtype that `x` computes in."""
    given = as_tensor(value, function, x)
    if given.dtype.kind == "c":
        raise TypeError(f"{function}: {name} must hold real numbers, not {given.dtype}")
    return widened(given) if kind_of(given.dtype) == "f" else cast(given, wide_dtype(x))


def common_shape(function: str, **tensors: vTensor) -> Sizes:
    try:
        return broadcast_sizes(*(x.shape for x in tensors.values()))
    except ValueError:
        shapes = " and ".join(f"{name} of shape {x.shape}" for name, x in tensors.items())
        raise ValueError(f"{function}: {shapes} do not broadcast together") from None


def factor(function: str, name: str, value: Any, x: vTensor) -> vTensor:
    """Return weights, which must broadcast to the shape of `x`."""
    weights = reals(function, name, value, x)
    if common_shape(function, input=x, **{name: weights}) != x.shape:
        raise ValueError(
            f"{function}: {name} of shape {weights.shape} does not broadcast to input's {x.shape}"
        )
    return weights


def matching(function: str, name: str, value: Any, x: vTensor) -> vTensor:
    """Return an argument that must have the shape of `x`."""
    given = reals(function, name, value, x)
    if given.shape != x.shape:
        raise ValueError(f"{function}: {name} has shape {given.shape}, but input has {x.shape}")
    return given


def hinge(x: vTensor) -> vTensor:
    """Unlike `relu`, it passes the gradient at 0."""
    return where(x < 0, 0, x)


def at_least(x: vTensor, least: float) -> vTensor:
    """Unlike `maximum`, it passes the gradient everywhere."""
    return differentiated_as(maximum(x, least), lambda: x)


def reduced(
    terms: vTensor, reduction: str, x: vTensor, *others: Any, count: vTensor | int | None = None
) -> vTensor:
    """Return a loss, in the dtype that the input `x` and any floats among `others` promote to.

    A mean divides by `count`, if there is one.
    """
    dtypes: list[DType] = [
        each.dtype for each in others if isinstance(each, vTensor) and kind_of(each.dtype) == "f"
    ]
    dtype = result_type(x.dtype, *dtypes)
    if reduction == "none":
        return result_like(terms, x, dtype)
    if reduction == "sum":
        return cast(terms.sum(), dtype)
    return cast(terms.mean() if count is None else terms.sum() / count, dtype)
