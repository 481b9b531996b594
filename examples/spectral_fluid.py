"""Roll two shear layers up into vortices, with a spectral solver: one source, on NumPy and on vkt.

The solver says float64, as most NumPy programs do. On a GPU without it, set VKT_PRECISION=single.
"""

import argparse
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy
from pictures import write_png

import vkt

DURATION = 1.2
TOLERANCE = 1e-3  # of the strongest vorticity: the flow is unstable, and amplifies rounding


def simulate(np: ModuleType, size: int) -> numpy.ndarray:
    """The vorticity of 2-D Navier–Stokes flow in a periodic unit square, at the start and end."""
    y, x = np.mgrid[:size, :size].astype(np.float64) / size
    u = np.tanh(30 * (0.25 - np.abs(y - 0.5)))
    v = 0.05 * np.sin(2 * np.pi * x)

    kx = 2 * np.pi * np.fft.rfftfreq(size, 1 / size).astype(np.float64)
    ky = 2 * np.pi * np.fft.fftfreq(size, 1 / size).astype(np.float64)[:, np.newaxis]
    k2 = kx**2 + ky**2
    inverse_k2 = 1 / np.where(k2 == 0, np.inf, k2)
    resolved = np.maximum(kx, np.abs(ky)) < 2 * np.pi * size / 3  # the rest would alias
    viscosity = 0.025 / size
    # From the vorticity's spectrum to those of the velocity and of the vorticity's gradient.
    derivatives = 1j * np.stack(np.broadcast_arrays(ky * inverse_k2, -kx * inverse_k2, kx, ky))

    def rate(spectrum: numpy.ndarray) -> numpy.ndarray:
        u, v, dx, dy = np.fft.irfft2(derivatives * spectrum, (size, size))
        return -np.fft.rfft2(u * dx + v * dy) * resolved - viscosity * k2 * spectrum

    first = spectrum = 1j * (kx * np.fft.rfft2(v) - ky * np.fft.rfft2(u)) * resolved
    steps = int(2 * size * DURATION)
    dt = DURATION / steps
    for _ in range(steps):  # Runge–Kutta of third order
        spectrum = spectrum + dt * rate(
            spectrum + dt / 2 * rate(spectrum + dt / 3 * rate(spectrum))
        )
    return numpy.asarray(np.hstack(np.fft.irfft2(np.stack([first, spectrum]), (size, size))))


def diverging(values: numpy.ndarray) -> numpy.ndarray:
    """Colours from blue through white to red."""
    scaled = values / numpy.abs(values).max()
    channels = (33, 255, 178), (102, 255, 24), (172, 255, 43)
    return numpy.dstack([numpy.interp(scaled, (-1, 0, 1), c) for c in channels]).astype(numpy.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--output", type=Path, default=Path("out/spectral_fluid.png"))
    arguments = parser.parse_args()
    if arguments.size < 8:
        parser.error("--size must be at least 8")

    results = []
    for np in numpy, vkt:
        start = time.perf_counter()
        results.append(simulate(np, arguments.size))
        print(f"{np.__name__:<8}{results[-1].dtype}{time.perf_counter() - start:8.2f} s")
    expected, actual = results
    difference = numpy.abs(actual - expected).max() / numpy.abs(expected).max()
    if not difference <= TOLERANCE:
        sys.exit(f"error: the device's result differs from NumPy's by {difference:.2g}")
    print(f"The vorticities agree to {difference:.2g}, on {vkt.device()} ({vkt.device().name}).")
    write_png(diverging(actual), arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except vkt.Error as error:
        sys.exit(f"error: {error}")
