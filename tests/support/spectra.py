"""Signals for Fourier transforms, and the error of a whole spectrum."""

import numpy as np

import vkt


def signal(rng, name, shape, real="f4"):
    """Noise that the function of this name takes."""
    parts = rng.standard_normal((2, *shape)).astype(real)
    return parts[0] if name.startswith(("rfft", "ihfft")) else parts[0] + 1j * parts[1]


def error_of(result, exact):
    """The root mean square of the error, relative to the spectrum's, in epsilons."""
    assert (result.shape, result.dtype.kind) == (exact.shape, exact.dtype.kind)
    error = np.linalg.norm((result.numpy() - exact).ravel()) / np.linalg.norm(exact.ravel())
    return error / np.finfo(result.dtype).eps


def assert_transforms(name, a, device=None, **options):
    """The oracle works in double precision, so for doubles the bound has to hold its error too."""
    exact = getattr(np.fft, name)(a.astype(np.promote_types(a.dtype, "f8")), **options)
    result = getattr(vkt.fft, name)(vkt.asarray(a, device=device), **options)
    assert result.real.dtype == a.real.dtype
    assert error_of(result, exact) < (3 if a.real.dtype == "f4" else 5), options
