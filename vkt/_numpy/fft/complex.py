"""Transforms to and from whole spectra."""

from __future__ import annotations

from typing import SupportsIndex

from ..._tensor.tensor import vTensor
from ..arguments import Out, Value
from .transforms import AxisList, Length, Lengths, Norm, along_axis, over_axes


def fft(
    a: Value, n: Length = None, axis: SupportsIndex = -1, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the discrete Fourier transform along an axis.

    Args:
        a: A real or complex signal.
        n: The length that `a` is cut to, or padded to with zeros.
        axis: The axis to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex spectrum, in the order of `fftfreq`, or `out`.

    Examples:
        >>> vkt.fft.fft(vkt.asarray([1, 2, 3, 4]))
        vTensor([10.+0.j, -2.+2.j, -2.+0.j, -2.-2.j], dtype=complex64)
    """
    return along_axis("fft", a, n, axis, norm, out)


def ifft(
    a: Value, n: Length = None, axis: SupportsIndex = -1, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `fft`.

    Args:
        a: A spectrum, with zero frequency first.
        n: The length that `a` is cut to, or padded to with zeros.
        axis: The axis to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex signal, or `out`.

    Examples:
        >>> vkt.fft.ifft(vkt.asarray([10, -2 + 2j, -2, -2 - 2j]))
        vTensor([1.+0.j, 2.+0.j, 3.+0.j, 4.+0.j], dtype=complex64)
    """
    return along_axis("ifft", a, n, axis, norm, out)


def fft2(
    a: Value, s: Lengths = None, axes: AxisList = (-2, -1), norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the discrete Fourier transform over two axes.

    Args:
        a: A real or complex signal.
        s: For each axis, the length that `a` is cut or padded to; -1 keeps it.
        axes: The axes to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex spectrum, in the order of `fftfreq`, or `out`.

    Examples:
        >>> vkt.fft.fft2(vkt.asarray([[1, 2], [3, 4]])).tolist()
        [[(10+0j), (-2+0j)], [(-4+0j), 0j]]
    """
    return over_axes("fft2", a, s, axes, norm, out)


def ifft2(
    a: Value, s: Lengths = None, axes: AxisList = (-2, -1), norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `fft2`.

    Args:
        a: A spectrum, with zero frequency first.
        s: For each axis, the length that `a` is cut or padded to; -1 keeps it.
        axes: The axes to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex signal, or `out`.

    Examples:
        >>> vkt.fft.ifft2(vkt.asarray([[10, -2], [-4, 0]])).tolist()
        [[(1+0j), (2+0j)], [(3+0j), (4+0j)]]
    """
    return over_axes("ifft2", a, s, axes, norm, out)


def fftn(
    a: Value, s: Lengths = None, axes: AxisList = None, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the discrete Fourier transform over any axes.

    Args:
        a: A real or complex signal.
        s: For each axis, the length that `a` is cut or padded to; -1 keeps it.
        axes: The axes to transform; by default all, or the last `len(s)`.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex spectrum, in the order of `fftfreq`, or `out`.

    Examples:
        >>> vkt.fft.fftn(vkt.ones((2, 3, 4)))[0, 0, 0].item()
        (24+0j)
    """
    return over_axes("fftn", a, s, axes, norm, out)


def ifftn(
    a: Value, s: Lengths = None, axes: AxisList = None, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `fftn`.

    Args:
        a: A spectrum, with zero frequency first.
        s: For each axis, the length that `a` is cut or padded to; -1 keeps it.
        axes: The axes to transform; by default all, or the last `len(s)`.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex signal, or `out`.

    Examples:
        >>> vkt.fft.ifftn(vkt.ones((2, 2, 4)))[0, 0, 0].item()
        (1+0j)
    """
    return over_axes("ifftn", a, s, axes, norm, out)
