"""Discrete Fourier transforms on the device, of any length and over any axes.

A transform keeps its input's precision: float32 gives complex64, and float64 complex128. Integers
count as the default float, and half floats are computed in float32. Lengths with no prime factor
above 13 are fastest, and the others take about four times as long.

The first transform of a length uploads its twiddle factors, which the device then keeps.
"""

from ._interop.public_names import publish as _publish
from ._numpy.fft.complex import fft, fft2, fftn, ifft, ifft2, ifftn
from ._numpy.fft.frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from ._numpy.fft.real import hfft, ihfft, irfft, irfft2, irfftn, rfft, rfft2, rfftn

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]
_publish(globals(), __all__)
