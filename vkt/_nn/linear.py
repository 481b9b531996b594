"""Linear layers."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from .._numpy.arguments import Value, cast
from .._numpy.arithmetic import add
from .._primitives.wide_products import wide_products
from .._promotion import result_type
from .._storage.operand import scratch
from .._tensor.tensor import vTensor, wrap
from .._tracing.tape import differentiable
from .arguments import floats, result_like, widened

__all__ = ["bilinear", "linear"]


def linear(input: Value, weight: Value, bias: Value | None = None) -> vTensor:
    """Return `input @ weight.T + bias`.

    Half-precision weights are read as they are, beside a float32 input too. Half floats are
    multiplied and summed in float32, and rounded once, after the bias is added.

    Args:
        input: Floats of shape (..., in_features).
        weight: Of shape (out_features, in_features). With (in_features,), the result lacks its
            last axis.
        bias: Of shape (out_features,), or any other that broadcasts to the result.

    Returns:
        A tensor of shape (..., out_features), in the dtype that the arguments promote to.

    Examples:
        >>> vkt.nn.linear([1.0, 2.0], [[1.0, 0.0], [1.0, 1.0]], [10.0, 20.0]).tolist()
        [11.0, 23.0]
    """
    x = floats("linear", "input", input, weight, bias)
    w = floats("linear", "weight", weight, x)
    if w.ndim not in (1, 2):
        raise ValueError(f"linear: weight has shape {w.shape}, and needs 1 or 2 axes")
    _check_features("linear", "input", x, w, -1)
    biases = _biases("linear", bias, x, (*x.shape[:-1], *w.shape[:-1]))
    if w.ndim == 1:
        result = _affine(x, w[None], *(b[..., None] for b in biases))[..., 0]
    else:
        result = _affine(x, w, *biases)
    return result_like(result, x, result.dtype)


def bilinear(input1: Value, input2: Value, weight: Value, bias: Value | None = None) -> vTensor:
    """Return `input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`.

    Args:
        input1: Floats of shape (..., in1_features).
        input2: Of shape (..., in2_features), with the same leading axes.
        weight: Of shape (out_features, in1_features, in2_features).
        bias: Of shape (out_features,).

    Returns:
        A tensor of shape (..., out_features), in the dtype that the arguments promote to.

    Examples:
        >>> vkt.nn.bilinear([1.0, 2.0], [3.0, 4.0], [[[1.0, 0.0], [0.0, 1.0]]]).tolist()
        [11.0]
    """
    x = floats("bilinear", "input1", input1, input2, weight, bias)
    y, w = floats("bilinear", "input2", input2, x), floats("bilinear", "weight", weight, x)
    if w.ndim != 3:
        raise ValueError(f"bilinear: weight has shape {w.shape}, and needs 3 axes")
    _check_features("bilinear", "input1", x, w, 1)
    _check_features("bilinear", "input2", y, w, 2)
    if (batch := x.shape[:-1]) != y.shape[:-1]:
        raise ValueError(
            f"bilinear: input1 has shape {x.shape} and input2 has {y.shape}, "
            "but only their last axes may differ"
        )
    biases = _biases("bilinear", bias, x, (*batch, len(w)))
    rows = _affine(widened(y), w.reshape(prod(w.shape[:2]), w.shape[2]))
    result = (rows.reshape(*batch, *w.shape[:2]) * x[..., None, :]).sum(-1)
    dtype = result_type(*(each.dtype for each in (x, y, w, *biases)))
    return result_like(sum(biases, result), x, dtype)


def _check_features(function: str, name: str, x: vTensor, weight: vTensor, axis: int) -> None:
    if x.shape[-1:] != (weight.shape[axis],):
        raise ValueError(
            f"{function}: {name} has shape {x.shape}, but a weight of shape {weight.shape} needs "
            f"{weight.shape[axis]} features along its last axis"
        )


def _biases(function: str, bias: Any, x: vTensor, shape: tuple[int, ...]) -> list[vTensor]:
    """Return the bias in a list, which is empty for None."""
    if bias is None:
        return []
    b = floats(function, "bias", bias, x)
    pairs = zip(reversed(b.shape), reversed(shape), strict=False)
    if b.ndim > len(shape) or any(n not in (1, wanted) for n, wanted in pairs):
        raise ValueError(
            f"{function}: bias has shape {b.shape}, which does not broadcast to the "
            f"result's {shape}"
        )
    return [b]


def _affine_pullback(
    cotangent: vTensor, _: None, wanted: Sequence[bool], x: vTensor, w: vTensor, *biases: vTensor
) -> list[vTensor | None]:
    of_x = of_w = of_bias = None
    if wanted[0]:
        of_x = cast(_affine(cotangent, w.T), x.dtype)
    if wanted[1]:
        left, right = (each.reshape(prod(x.shape[:-1]), each.shape[-1]) for each in (cotangent, x))
        of_w = cast(_affine(left.T, right.T), w.dtype)
    if biases and wanted[2]:
        [b] = biases
        sizes = (1,) * (cotangent.ndim - b.ndim) + b.shape
        repeated = tuple(axis for axis, n in enumerate(sizes) if n == 1)
        of_bias = cast(cotangent.sum(repeated).reshape(b.shape), b.dtype)
    return [of_x, of_w, of_bias][: len(wanted)]


@differentiable(_affine_pullback, needs_result=False)
def _affine(x: vTensor, w: vTensor, *biases: vTensor) -> vTensor:
    if not biases:
        return x @ w.T
    dtype = result_type(*(each.dtype for each in (x, w, *biases)))
    sums = wrap(wide_products(x[..., None, :]._operand, w._operand))
    out = sums if sums.dtype == dtype else wrap(scratch(sums._operand, sums.shape, dtype))
    return add(sums, biases[0], out=out)
