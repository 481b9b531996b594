"""Window functions."""

from __future__ import annotations

from collections.abc import Callable
from math import pi, tau

from .._dtypes import float32
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .creation import asarray, ones
from .exponents import exp, sqrt
from .ranges import arange
from .registry import export
from .searching import where
from .special import i0
from .surrogates import differentiated_as
from .trigonometry import cos

# A little beyond this, `i0` overflows in float32.
_LARGE = 80


@export
def bartlett(M: int, *, device: DeviceLike = None) -> vTensor:
    """Return the Bartlett window: a triangle that is zero at its ends.

    Args:
        M: The number of points.
        device: Where to make it.

    Returns:
        A symmetric vector of floats.

    Examples:
        >>> vkt.bartlett(5)
        vTensor([0. , 0.5, 1. , 0.5, 0. ], dtype=float32)
    """
    return _window(M, device, lambda x: 1 - x)


@export
def blackman(M: int, *, device: DeviceLike = None) -> vTensor:
    """Return the Blackman window: three cosine terms, whose side lobes are 58 dB down.

    Args:
        M: The number of points.
        device: Where to make it.

    Returns:
        A symmetric vector of floats.

    Examples:
        >>> vkt.blackman(5)[1:4].round(2)
        vTensor([0.34, 1.  , 0.34], dtype=float32)
    """
    return _window(M, device, lambda x: 0.42 + 0.5 * cos(pi * x) + 0.08 * cos(tau * x))


@export
def hamming(M: int, *, device: DeviceLike = None) -> vTensor:
    """Return the Hamming window: a raised cosine that is 0.08 at its ends.

    Args:
        M: The number of points.
        device: Where to make it.

    Returns:
        A symmetric vector of floats.

    Examples:
        >>> vkt.hamming(5).round(2)
        vTensor([0.08, 0.54, 1.  , 0.54, 0.08], dtype=float32)
    """
    return _window(M, device, lambda x: 0.54 + 0.46 * cos(pi * x))


@export
def hanning(M: int, *, device: DeviceLike = None) -> vTensor:
    """Return the Hann window: a raised cosine that is zero at its ends.

    Args:
        M: The number of points.
        device: Where to make it.

    Returns:
        A symmetric vector of floats.

    Examples:
        >>> vkt.hanning(5).round(2)
        vTensor([0. , 0.5, 1. , 0.5, 0. ], dtype=float32)
    """
    return _window(M, device, lambda x: 0.5 + 0.5 * cos(pi * x))


@export
def kaiser(M: int, beta: float | vTensor, *, device: DeviceLike = None) -> vTensor:
    """Return the Kaiser window, which is made of the Bessel function `i0`.

    Args:
        M: The number of points.
        beta: Its shape: 0 is a rectangle, and more gives a wider main lobe and lower side lobes.
        device: Where to make it.

    Returns:
        A symmetric vector of floats.

    Examples:
        >>> vkt.kaiser(5, 4).round(2)
        vTensor([0.09, 0.63, 1.  , 0.63, 0.09], dtype=float32)
    """
    peak = abs(float(beta._shown() if isinstance(beta, vTensor) else beta))

    def shape(x: vTensor) -> vTensor:
        top = peak * ones((), x.dtype, device=x.device)
        top = differentiated_as(top, lambda: abs(asarray(beta, device=x.device)))
        y = top * sqrt((1 - x) * (1 + x))
        if peak > _LARGE and x.dtype == float32:
            return exp(y - top) * _scaled_i0(y) / _scaled_i0(top)
        return i0(y) / i0(top)

    return _window(M, device, shape)


def _scaled_i0(x: vTensor) -> vTensor:
    """Return `i0(x) * exp(-x)` in float32, from the asymptotic series for large `x`."""
    small, large = x.clip(None, _LARGE), x.clip(_LARGE)  # so that both have finite derivatives
    series = (1 + (1 / 8 + 9 / 128 / large) / large) / sqrt(tau * large)
    return where(x > _LARGE, series, i0(small) * exp(-small))


def _window(size: float, device: DeviceLike, shape: Callable[[vTensor], vTensor]) -> vTensor:
    """`shape` gets each point's distance from the middle, which is 1 at the ends."""
    if (size := float(size)) <= 1:
        return ones(int(size == 1), device=device)
    return shape(abs(arange(1 - size, size, 2, device=device)) / (size - 1))
