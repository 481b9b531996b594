"""What the transforms share: reading lengths, axes and norms, and going from axis to axis."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from operator import index
from typing import Any, Literal, SupportsIndex, TypeAlias

from ..._dtypes import kind_of
from ..._layout.geometry import as_axis, as_integers
from ..._primitives.fourier import Kind, Transform, fourier
from ..._tensor.tensor import vTensor, wrap
from ..arguments import Out, Value, as_tensor, cast, stored

Length: TypeAlias = "SupportsIndex | None"
Lengths: TypeAlias = "Sequence[SupportsIndex | None] | None"
AxisList: TypeAlias = "Sequence[SupportsIndex] | None"
Norm: TypeAlias = 'Literal["backward", "ortho", "forward"] | None'

# Each function's kind of transform along its last axis, and whether that is an inverse one.
_DIRECTIONS: dict[str, tuple[Kind, bool]] = {
    "fft": ("complex", False),
    "ifft": ("complex", True),
    "rfft": ("real", False),
    "irfft": ("hermitian", True),
    "hfft": ("hermitian", False),
    "ihfft": ("real", True),
}


def along_axis(
    name: str, a: Value, n: Length, axis: SupportsIndex, norm: Norm, out: Out
) -> vTensor:
    """Return the transform that the function of this name gives."""
    x = as_tensor(a, name, out)
    return stored(_transformed(name, x, n, axis, norm, *_DIRECTIONS[name]), out, name)


def over_axes(name: str, a: Value, s: Lengths, axes: AxisList, norm: Norm, out: Out) -> vTensor:
    """As `along_axis`. Only the last of the axes has real numbers on one side."""
    x, (kind, inverse) = as_tensor(a, name, out), _DIRECTIONS[name[:-1]]
    lengths, numbers = _lengths_and_axes(name, x, s, axes)
    if not numbers and kind != "complex":
        raise IndexError(f"{name} needs at least one axis")
    if s is None and kind == "hermitian":
        lengths[-1] = None
    last = len(numbers) - 1
    for i in range(last + 1) if kind == "hermitian" else range(last, -1, -1):
        own_kind = kind if i == last else "complex"
        x = _transformed(name, x, lengths[i], numbers[i], norm, own_kind, inverse)
    return stored(x, out, name)


def _lengths_and_axes(
    name: str, x: vTensor, s: Any, axes: AxisList
) -> tuple[list[Length], list[int]]:
    lengths = s if s is None else s.tolist() if hasattr(s, "tolist") else s
    if lengths is not None and not isinstance(lengths, Sequence):
        raise TypeError(f"{name} takes a sequence for s, with a length for each axis, not {s!r}")
    if axes is None:
        axes = range(-(x.ndim if lengths is None else len(lengths)), 0)
    numbers = [as_axis(axis, x.ndim) for axis in as_integers(axes, "axes")]
    lengths = [-1] * len(numbers) if lengths is None else lengths
    if len(lengths) != len(numbers):
        raise ValueError(f"{name}'s s={s} and axes={axes} have different lengths")
    return [x.shape[i] if n == -1 else n for n, i in zip(lengths, numbers, strict=True)], numbers


def _transformed(
    name: str, x: vTensor, n: Length, axis: SupportsIndex, norm: Norm, kind: Kind, inverse: bool
) -> vTensor:
    number = as_axis(axis, x.ndim)
    default = 2 * (x.shape[number] - 1) if kind == "hermitian" else x.shape[number]
    length = default if n is None else index(n)
    if length < 1:
        raise ValueError(f"Invalid number of FFT data points ({length}) specified for {name}")
    if kind == "real" and x.dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, not {x.dtype}; pass a.real, or use fft")
    transform = Transform(kind, length, inverse, _scale(norm, length, inverse))
    result = wrap(fourier(x._operand, number, transform))
    return cast(result, x.dtype) if kind == "hermitian" and kind_of(x.dtype) == "f" else result


def _scale(norm: Norm, length: int, inverse: bool) -> float:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}; should be "backward", "ortho" or "forward"')
    if norm == "ortho":
        return 1 / sqrt(length)
    return 1 / length if inverse != (norm == "forward") else 1.0
