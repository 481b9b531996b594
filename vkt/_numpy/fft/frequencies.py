"""The frequencies of a spectrum's terms, and their order."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from ..._dtypes import DTypeLike, as_dtype, kind_of
from ..._layout.geometry import SizesLike, as_axis, as_integers
from ..._primitives.inputs import device_of
from ..._tensor.tensor import vTensor
from ..._vulkan.device import DeviceLike
from ..arguments import Value, as_tensor, cast
from ..joining import concatenate
from ..ranges import arange
from ..tiling import roll


def fftfreq(
    n: int, d: Value = 1.0, device: DeviceLike = None, *, dtype: DTypeLike | None = None
) -> vTensor:
    """Return the frequency of each term of `fft`, in cycles for a unit of `d`.

    Args:
        n: The number of samples.
        d: The spacing of the samples: a number or a 0-d tensor.
        device: The device; by default that of `d`, or the current one.
        dtype: A float type; by default that of Python's floats.

    Returns:
        `n` frequencies: zero, the positive ones, and then the negative ones.

    Examples:
        >>> vkt.fft.fftfreq(4, d=0.125)
        vTensor([ 0.,  2., -4., -2.], dtype=float32)
    """
    return _frequencies("fftfreq", n, d, device, dtype)


def rfftfreq(
    n: int, d: Value = 1.0, device: DeviceLike = None, *, dtype: DTypeLike | None = None
) -> vTensor:
    """Return the frequency of each term of `rfft`, in cycles for a unit of `d`.

    Args:
        n: The number of samples.
        d: The spacing of the samples: a number or a 0-d tensor.
        device: The device; by default that of `d`, or the current one.
        dtype: A float type; by default that of Python's floats.

    Returns:
        `n // 2 + 1` frequencies, from zero up.

    Examples:
        >>> vkt.fft.rfftfreq(4, d=0.125)
        vTensor([0., 2., 4.], dtype=float32)
    """
    return _frequencies("rfftfreq", n, d, device, dtype)


def _frequencies(name: str, n: Any, d: Any, device: DeviceLike, dtype: Any) -> vTensor:
    n = n.item() if isinstance(n, (vTensor, np.integer)) and not n.ndim else n
    if not isinstance(n, int) or n < 0:
        raise ValueError(f"{name}'s n should be an integer that is not negative, not {n!r}")
    if dtype is not None and kind_of(as_dtype(dtype)) != "f":
        raise TypeError(f"{name} gives real floats, not {as_dtype(dtype)}")
    count, step = n // 2 + 1, 1.0 / (n * d)
    device = device_of(d) if device is None else device

    def mirrored(half: vTensor) -> vTensor:
        return concatenate([half[: (n + 1) // 2], -half[:0:-1]]) if name == "fftfreq" else half

    if type(step) in (float, np.float64) and 0 < abs(step) < inf:  # then it is rounded only once
        wide = dtype if dtype is not None and as_dtype(dtype).itemsize == 8 else None
        stop = (count - 0.5) * float(step)
        result = mirrored(arange(0.0, stop, float(step), wide, device=device))
    else:
        result = mirrored(arange(count, device=device)) * step
    return result if dtype is None else cast(result, dtype)


def fftshift(x: Value, axes: SizesLike | None = None) -> vTensor:
    """Move the term of zero frequency to the middle, so that the frequencies increase.

    Args:
        x: A spectrum.
        axes: The axes to shift; by default all.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.fft.fftshift(vkt.asarray([0, 1, 2, -2, -1]))
        vTensor([-2, -1,  0,  1,  2], dtype=int64)
    """
    return _shifted(as_tensor(x, "fftshift"), axes, 1)


def ifftshift(x: Value, axes: SizesLike | None = None) -> vTensor:
    """Undo `fftshift`, from which this differs for odd lengths.

    Args:
        x: A spectrum that has zero frequency in the middle.
        axes: The axes to shift; by default all.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.fft.ifftshift(vkt.asarray([-2, -1, 0, 1, 2]))
        vTensor([ 0,  1,  2, -2, -1], dtype=int64)
    """
    return _shifted(as_tensor(x, "ifftshift"), axes, -1)


def _shifted(x: vTensor, axes: SizesLike | None, sign: int) -> vTensor:
    numbers = as_integers(range(x.ndim) if axes is None else axes, "axes")
    return roll(x, [sign * (x.shape[as_axis(axis, x.ndim)] // 2) for axis in numbers], numbers)
