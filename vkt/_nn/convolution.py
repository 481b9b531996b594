"""Convolutions, and their transposes.

`y = conv(x, w)` is linear in each of `x` and `w`. Its two gradients are then convolutions of the
other two tensors, and so are theirs: three kinds of one primitive give derivatives of any order.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from .._dtypes import DType
from .._layout.geometry import Sizes
from .._numpy.arguments import Value, cast
from .._primitives.convolution import Kind, Window, convolve
from .._primitives.inputs import device_of
from .._promotion import result_type
from .._tensor.tensor import vTensor, wrap
from .._tracing.tape import differentiable
from .arguments import PerAxis, floats, per_axis

__all__ = ["conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"]

# The two tensors from which each kind is worked out, in the order that the primitive takes them.
_OPERANDS: dict[Kind, tuple[Kind, Kind]] = {
    "output": ("weight", "input"),
    "input": ("weight", "output"),
    "weight": ("output", "input"),
}


def conv1d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> vTensor:
    """Slide kernels over signals. As in PyTorch, they are not flipped.

    Args:
        input: Of shape (N, C, L), or without N.
        weight: Of shape (outputs, C / groups, kL).
        bias: One number for each output channel.
        stride: The step between windows.
        padding: The zeros on each side; "valid" for none, or "same" to keep the size.
        dilation: The step between a kernel's taps.
        groups: Into how many independent parts the channels fall; C is a depthwise convolution.

    Returns:
        A channel for each output, in the dtype that the tensors promote to, stored as `input` is.

    Examples:
        >>> vkt.nn.conv1d(vkt.asarray([[1.0, 2, 4, 8]]), vkt.asarray([[[-1.0, 1]]])).tolist()
        [[1.0, 2.0, 4.0]]
    """
    return _forward("conv1d", 1, input, weight, bias, stride, padding, dilation, groups)


def conv2d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> vTensor:
    """Slide kernels over pictures. As in PyTorch, they are not flipped.

    Args:
        input: Of shape (N, C, H, W), or without N.
        weight: Of shape (outputs, C / groups, kH, kW).
        bias: One number for each output channel.
        stride: The step between windows, for all axes or for each.
        padding: The zeros on each side; "valid" for none, or "same" to keep the size.
        dilation: The step between a kernel's taps.
        groups: Into how many independent parts the channels fall; C is a depthwise convolution.

    Returns:
        A channel for each output, in the dtype that the tensors promote to, stored as `input` is.

    Examples:
        >>> vkt.nn.conv2d(vkt.ones((1, 2, 3)), vkt.ones((1, 1, 3, 3)), padding="same").tolist()
        [[[4.0, 6.0, 4.0], [4.0, 6.0, 4.0]]]
    """
    return _forward("conv2d", 2, input, weight, bias, stride, padding, dilation, groups)


def conv3d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> vTensor:
    """Slide kernels over volumes. As in PyTorch, they are not flipped.

    Args:
        input: Of shape (N, C, D, H, W), or without N.
        weight: Of shape (outputs, C / groups, kD, kH, kW).
        bias: One number for each output channel.
        stride: The step between windows, for all axes or for each.
        padding: The zeros on each side; "valid" for none, or "same" to keep the size.
        dilation: The step between a kernel's taps.
        groups: Into how many independent parts the channels fall; C is a depthwise convolution.

    Returns:
        A channel for each output, in the dtype that the tensors promote to, stored as `input` is.

    Examples:
        >>> vkt.nn.conv3d(vkt.ones((1, 2, 2, 2)), vkt.ones((1, 1, 2, 2, 2))).tolist()
        [[[[8.0]]]]
    """
    return _forward("conv3d", 3, input, weight, bias, stride, padding, dilation, groups)


def conv_transpose1d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> vTensor:
    """Spread each element over a kernel: the transpose of `conv1d` as a linear map.

    Args:
        input: Of shape (N, C, L), or without N.
        weight: Of shape (C, outputs / groups, kL).
        bias: One number for each output channel.
        stride: The step between the kernels in the result.
        padding: How much is cut from each side of the result.
        output_padding: How much is added at the end, to undo a strided convolution's rounding.
        groups: Into how many independent parts the channels fall.
        dilation: The step between a kernel's taps.

    Returns:
        A channel for each output, in the dtype that the tensors promote to, stored as `input` is.

    Examples:
        >>> vkt.nn.conv_transpose1d(vkt.asarray([[1.0, 2]]), vkt.ones((1, 1, 2)), stride=2).tolist()
        [[1.0, 1.0, 2.0, 2.0]]
    """
    options = stride, padding, output_padding, groups, dilation
    return _transposed("conv_transpose1d", 1, input, weight, bias, *options)


def conv_transpose2d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> vTensor:
    """Spread each element over a kernel: the transpose of `conv2d` as a linear map.

    Args:
        input: Of shape (N, C, H, W), or without N.
        weight: Of shape (C, outputs / groups, kH, kW).
        bias: One number for each output channel.
        stride: The step between the kernels in the result.
        padding: How much is cut from each side of the result.
        output_padding: How much is added at the end, to undo a strided convolution's rounding.
        groups: Into how many independent parts the channels fall.
        dilation: The step between a kernel's taps.

    Returns:
        A channel for each output, in the dtype that the tensors promote to, stored as `input` is.

    Examples:
        >>> vkt.nn.conv_transpose2d(vkt.ones((8, 4, 4)), vkt.ones((8, 3, 2, 2)), stride=2).shape
        (3, 8, 8)
    """
    options = stride, padding, output_padding, groups, dilation
    return _transposed("conv_transpose2d", 2, input, weight, bias, *options)


def conv_transpose3d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> vTensor:
    """Spread each element over a kernel: the transpose of `conv3d` as a linear map.

    Args:
        input: Of shape (N, C, D, H, W), or without N.
        weight: Of shape (C, outputs / groups, kD, kH, kW).
        bias: One number for each output channel.
        stride: The step between the kernels in the result.
        padding: How much is cut from each side of the result.
        output_padding: How much is added at the end, to undo a strided convolution's rounding.
        groups: Into how many independent parts the channels fall.
        dilation: The step between a kernel's taps.

    Returns:
        A channel for each output, in the dtype that the tensors promote to, stored as `input` is.

    Examples:
        >>> vkt.nn.conv_transpose3d(vkt.ones((1, 2, 3, 4)), vkt.ones((1, 1, 2, 2, 2))).shape
        (1, 3, 4, 5)
    """
    options = stride, padding, output_padding, groups, dilation
    return _transposed("conv_transpose3d", 3, input, weight, bias, *options)


def _forward(
    name: str,
    axes: int,
    input: Any,
    weight: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: Any,
) -> vTensor:
    x, w, biases = _tensors(name, axes, input, weight, bias)
    window = _window(name, w, stride, 0 if isinstance(padding, str) else padding, dilation, groups)
    channels, *spatial = x.shape[-axes - 1 :]
    if channels != w.shape[1] * window.groups:
        raise ValueError(
            f"{name}: input has {channels} channels, and weight of shape {w.shape} with "
            f"groups={groups} takes {w.shape[1] * window.groups}"
        )
    spans, added = _spans(w, window), [2 * pad for pad in window.padding]
    if isinstance(padding, str) and padding != "valid":
        if padding != "same":
            raise ValueError(f'{name}: padding must be "same", "valid" or sizes, not {padding!r}')
        if max(window.stride) > 1:
            raise ValueError(f'{name}: padding="same" needs a stride of 1, not {stride}')
        added = [span - 1 for span in spans]
        window = window._replace(padding=tuple(both // 2 for both in added))
    padded = tuple(n + both for n, both in zip(spatial, added, strict=True))
    room = [n - span for n, span in zip(padded, spans, strict=True)]
    if min(room) < 0:
        raise ValueError(
            f"{name}: weight's kernel spans {spans}, and input with its padding only {padded}"
        )
    sizes = (n // step + 1 for n, step in zip(room, window.stride, strict=True))
    return _layer(name, "output", window, (w.shape[0], *sizes), x, w, biases)


def _transposed(
    name: str,
    axes: int,
    input: Any,
    weight: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    output_padding: Any,
    groups: Any,
    dilation: Any,
) -> vTensor:
    x, w, biases = _tensors(name, axes, input, weight, bias)
    window = _window(name, w, stride, padding, dilation, groups)
    channels, *spatial = x.shape[-axes - 1 :]
    if channels != w.shape[0]:
        raise ValueError(
            f"{name}: input has {channels} channels, and weight of shape {w.shape} takes "
            f"{w.shape[0]}"
        )
    extras = per_axis(name, "output_padding", output_padding, axes, 0)
    if any(n >= max(s, d) for n, s, d in zip(extras, window.stride, window.dilation, strict=True)):
        raise ValueError(
            f"{name}: output_padding {extras} must be less than stride {window.stride} or "
            f"dilation {window.dilation}"
        )
    each = zip(spatial, window.stride, _spans(w, window), extras, window.padding, strict=True)
    sizes = tuple((n - 1) * step + span + extra - 2 * pad for n, step, span, extra, pad in each)
    if min(sizes) < 1:
        raise ValueError(
            f"{name}: input of size {tuple(spatial)} with padding {window.padding} leaves a result "
            f"of size {sizes}"
        )
    return _layer(name, "input", window, (w.shape[1] * window.groups, *sizes), x, w, biases)


def _tensors(
    name: str, axes: int, input: Any, weight: Any, bias: Any
) -> tuple[vTensor, vTensor, list[vTensor]]:
    x, w = floats(name, "input", input, weight, bias), floats(name, "weight", weight, input, bias)
    biases = [] if bias is None else [floats(name, "bias", bias, x)]
    device_of(x, w, *biases)  # raises if they have several
    if x.ndim not in (axes + 1, axes + 2):
        raise ValueError(
            f"{name}: input must have {axes + 2} dimensions, or {axes + 1} without a batch, and "
            f"has shape {x.shape}"
        )
    if w.ndim != axes + 2:
        raise ValueError(f"{name}: weight must have {axes + 2} dimensions, and has shape {w.shape}")
    if 0 in w.shape[2:]:
        raise ValueError(f"{name}: weight of shape {w.shape} has an empty kernel")
    return x, w, biases


def _window(name: str, w: vTensor, stride: Any, padding: Any, dilation: Any, groups: Any) -> Window:
    axes = w.ndim - 2
    [count] = per_axis(name, "groups", groups, 1, 1)
    if w.shape[0] % count:
        raise ValueError(
            f"{name}: weight has {w.shape[0]} along its first axis, which groups={count} does not "
            "divide"
        )
    return Window(
        per_axis(name, "stride", stride, axes, 1),
        per_axis(name, "padding", padding, axes, 0),
        per_axis(name, "dilation", dilation, axes, 1),
        count,
    )


def _spans(w: vTensor, window: Window) -> Sizes:
    return tuple((taps - 1) * d + 1 for taps, d in zip(w.shape[2:], window.dilation, strict=True))


def _layer(
    name: str,
    kind: Kind,
    window: Window,
    sizes: Sizes,
    x: vTensor,
    w: vTensor,
    biases: list[vTensor],
) -> vTensor:
    """Return a result that has `sizes` for each sample."""
    if biases and biases[0].shape != sizes[:1]:
        raise ValueError(
            f"{name}: bias has shape {biases[0].shape}, and the result {sizes[0]} channels"
        )
    batch = x if x.ndim == w.ndim else x[None]
    dtype = reduce(result_type, [each.dtype for each in (x, w, *biases)])
    sizes = (batch.shape[0], *sizes)
    y = _convolved(w, batch, *biases, kind=kind, window=window, sizes=sizes, dtype=dtype)
    return y if batch is x else y[0]


def _pullback(
    cotangent: vTensor,
    _: None,
    wanted: Sequence[bool],
    a: vTensor,
    b: vTensor,
    *biases: vTensor,
    kind: Kind,
    window: Window,
    **__: Any,
) -> list[vTensor | None]:
    tensors = {kind: cotangent, **dict(zip(_OPERANDS[kind], (a, b), strict=True))}

    def gradient(of: Kind) -> vTensor:
        operands, like = (tensors[each] for each in _OPERANDS[of]), tensors[of]
        return _convolved(*operands, kind=of, window=window, sizes=like.shape, dtype=like.dtype)

    results = [gradient(of) if wanted[k] else None for k, of in enumerate(_OPERANDS[kind])]
    for bias in biases:
        others = (0, *range(2, cotangent.ndim))
        results.append(cast(cotangent.sum(axis=others), bias.dtype) if wanted[2] else None)
    return results


@differentiable(_pullback, needs_result=False)
def _convolved(
    *tensors: vTensor, kind: Kind, window: Window, sizes: Sizes, dtype: DType
) -> vTensor:
    return wrap(convolve(kind, window, sizes, dtype, *(each._operand for each in tensors)))
