"""Fourier transforms."""

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor


def passes(run: Run) -> float:
    """Each reads the data once and writes it once. None of these cases is cut into pieces."""
    return len(run.kernels)


def complexes(*shape: int) -> vkt.vTensor:
    return tensor(*shape, dtype="complex64")


@case(Count("FFT of rows of 4,096: passes over memory", passes, at_most=1))
def rows() -> None:
    vkt.fft.fft(complexes(1024, 4096))


@case(Count("real FFT of rows of 1,000 and its inverse: passes", passes, at_most=2))
def real_rows() -> None:
    vkt.fft.irfft(vkt.fft.rfft(tensor(4096, 1000)))


@case(Count("FFT of rows of the prime 1,009: passes", passes, at_most=1))
def prime_rows() -> None:
    vkt.fft.fft(complexes(4096, 1009))


@case(Count("FFT of 1024² and of one row of 2²⁰: passes", passes, at_most=4))
def columns_and_long_rows() -> None:
    vkt.fft.fft2(complexes(1024, 1024))
    vkt.fft.fft(complexes(2**20))


@case()
def others() -> None:
    vkt.fft.fft(complexes(2**20, 8))
    vkt.fft.irfft(vkt.fft.rfft(tensor(4096, 7 * 11 * 13)), 7 * 11 * 13)
    vkt.fft.irfft(vkt.fft.rfft(tensor(2**24)))
    vkt.fft.irfft(vkt.fft.rfft(tensor(2 * 1_000_003)))

    if vkt.device().features.float64:
        vkt.fft.fft(tensor(4096, 1024, dtype="complex128"))
        vkt.fft.irfft(tensor(4096, 13 * 15 + 1, dtype="complex128"))
