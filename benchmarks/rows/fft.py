"""Fourier transforms in single precision. vkt and NumPy allocate the result."""

import numpy as np

import vkt
from benchmarks.client import RemoteJob
from benchmarks.harness import FASTEST, FFT_PEER, NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import complexes, floats
from benchmarks.job import Job, near_spectrum

COMPLEX = "the complex transform"
ROWS = (4096, 1024)


def _contenders(bench: Bench, function: str, signal: np.ndarray) -> dict[str, Job]:
    ours, numpys, x = getattr(vkt.fft, function), getattr(np.fft, function), vkt.asarray(signal)
    expected = numpys(signal)
    return {
        VKT: bench.on_device(lambda: ours(x), expected, agrees=near_spectrum),
        NUMPY: Job(lambda: numpys(signal), expected),
    }


def _race(bench: Bench, function: str, shape: tuple[int, ...]) -> Measurement:
    worker, arguments = bench.workers.get(FFT_PEER), {"function": function, "shape": shape}
    peer = worker and RemoteJob(worker, "fft.transform", arguments)
    return bench.race(_contenders(bench, function, complexes(shape)) | {FFT_PEER: peer})


@row("FFT, 4,096 rows of 1,024", at_most(1, FASTEST), at_most(0.66, NUMPY))
def fft_rows(bench: Bench) -> Measurement:
    """`fft.fft` of complex64. vkdispatch runs the faster of its FFT and VkFFT, in place."""
    return _race(bench, "fft", ROWS)


@row("FFT, 4,096 rows of 1,000", at_most(1, FASTEST), at_most(0.68, NUMPY))
def fft_mixed_radix(bench: Bench) -> Measurement:
    """As `fft_rows`."""
    return _race(bench, "fft", (4096, 1000))


@row("2-D FFT, 1024²", at_most(1, FASTEST), at_most(0.54, NUMPY))
def fft_2d(bench: Bench) -> Measurement:
    """As `fft_rows`, with `fft.fft2`."""
    return _race(bench, "fft2", (1024, 1024))


@row("FFT, one row of 2²⁰", at_most(1, FASTEST), at_most(1.09, NUMPY))
def fft_long_row(bench: Bench) -> Measurement:
    """As `fft_rows`."""
    return _race(bench, "fft", (2**20,))


@row("real FFT, 4,096 rows of 1,024", at_most(1, COMPLEX))
def fft_real_rows(bench: Bench) -> Measurement:
    """`fft.rfft` of float32, and against vkt's own time in `fft_rows`."""
    whole = _contenders(bench, "fft", complexes(ROWS))[VKT]
    return bench.race(_contenders(bench, "rfft", floats(ROWS)) | {COMPLEX: whole})
