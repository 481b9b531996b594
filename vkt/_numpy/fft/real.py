"""Transforms between real numbers and the half of a Hermitian sequence that settles the rest."""

from __future__ import annotations

from typing import SupportsIndex

from ..._tensor.tensor import vTensor
from ..arguments import Out, Value
from .transforms import AxisList, Length, Lengths, Norm, along_axis, over_axes


def rfft(
    a: Value, n: Length = None, axis: SupportsIndex = -1, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the terms of a real signal's `fft` whose frequencies are not negative.

    Args:
        a: A real signal.
        n: The length that `a` is cut to, or padded to with zeros.
        axis: The axis to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        `n // 2 + 1` complex terms, in the order of `rfftfreq`, or `out`.

    Examples:
        >>> vkt.fft.rfft(vkt.asarray([1, 2, 3, 4]))
        vTensor([10.+0.j, -2.+2.j, -2.+0.j], dtype=complex64)
    """
    return along_axis("rfft", a, n, axis, norm, out)


def irfft(
    a: Value, n: Length = None, axis: SupportsIndex = -1, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `rfft`.

    The imaginary part of the first term is ignored, and for an even `n` that of term `n // 2` too.

    Args:
        a: Half a spectrum. It is cut or padded to `n // 2 + 1` terms.
        n: The result's length; by default `2 * (m - 1)` for `m` terms. An odd one must be given.
        axis: The axis to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The real signal, or `out`.

    Examples:
        >>> vkt.fft.irfft(vkt.asarray([10, -2 + 2j, -2]))
        vTensor([1., 2., 3., 4.], dtype=float32)
    """
    return along_axis("irfft", a, n, axis, norm, out)


def hfft(
    a: Value, n: Length = None, axis: SupportsIndex = -1, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the `fft` of a Hermitian signal, which is real.

    The imaginary part of the first term is ignored, and for an even `n` that of term `n // 2` too.

    Args:
        a: The first half of the signal. It is cut or padded to `n // 2 + 1` terms.
        n: The result's length; by default `2 * (m - 1)` for `m` terms. An odd one must be given.
        axis: The axis to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The real spectrum, or `out`.

    Examples:
        >>> vkt.fft.hfft(vkt.asarray([1, 1j, 2]))
        vTensor([ 3.,  1.,  3., -3.], dtype=float32)
    """
    return along_axis("hfft", a, n, axis, norm, out)


def ihfft(
    a: Value, n: Length = None, axis: SupportsIndex = -1, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `hfft`.

    Args:
        a: A real spectrum.
        n: The length that `a` is cut to, or padded to with zeros.
        axis: The axis to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The first `n // 2 + 1` terms of the Hermitian signal, or `out`.

    Examples:
        >>> vkt.fft.ihfft(vkt.asarray([3, 1, 3, -3]))
        vTensor([1.-0.j, 0.+1.j, 2.-0.j], dtype=complex64)
    """
    return along_axis("ihfft", a, n, axis, norm, out)


def rfft2(
    a: Value, s: Lengths = None, axes: AxisList = (-2, -1), norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the transform of a real signal over two axes.

    Args:
        a: A real signal.
        s: For each axis, the length that `a` is cut or padded to; -1 keeps it.
        axes: The axes to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex spectrum, with `n // 2 + 1` of the `n` terms along the last of `axes`, or `out`.

    Examples:
        >>> vkt.fft.rfft2(vkt.ones((4, 6))).shape
        (4, 4)
    """
    return over_axes("rfft2", a, s, axes, norm, out)


def irfft2(
    a: Value, s: Lengths = None, axes: AxisList = (-2, -1), norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `rfft2`.

    Args:
        a: Half a spectrum along the last of `axes`, and all of it along the others.
        s: The result's length along each axis. The last is by default `2 * (m - 1)` for `m` terms.
        axes: The axes to transform.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The real signal, or `out`.

    Examples:
        >>> vkt.fft.irfft2(vkt.asarray([[10, -2], [-4, 0]])).tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    return over_axes("irfft2", a, s, axes, norm, out)


def rfftn(
    a: Value, s: Lengths = None, axes: AxisList = None, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the transform of a real signal over any axes.

    Args:
        a: A real signal.
        s: For each axis, the length that `a` is cut or padded to; -1 keeps it.
        axes: The axes to transform; by default all, or the last `len(s)`.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The complex spectrum, with `n // 2 + 1` of the `n` terms along the last of `axes`, or `out`.

    Examples:
        >>> vkt.fft.rfftn(vkt.ones((2, 4, 6))).shape
        (2, 4, 4)
    """
    return over_axes("rfftn", a, s, axes, norm, out)


def irfftn(
    a: Value, s: Lengths = None, axes: AxisList = None, norm: Norm = None, out: Out = None
) -> vTensor:
    """Return the inverse of `rfftn`.

    Args:
        a: Half a spectrum along the last of `axes`, and all of it along the others.
        s: The result's length along each axis. The last is by default `2 * (m - 1)` for `m` terms.
        axes: The axes to transform; by default all, or the last `len(s)`.
        norm: Which direction divides by the length: "backward", "forward", or "ortho" for both.
        out: A tensor for the result.

    Returns:
        The real signal, or `out`.

    Examples:
        >>> vkt.fft.irfftn(vkt.ones((2, 4, 3)), s=(4, 5), axes=(1, 2)).shape
        (2, 4, 5)
    """
    return over_axes("irfftn", a, s, axes, norm, out)
