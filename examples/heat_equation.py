"""Let heat spread through a plate, by a five-point stencil: one function, on NumPy and on vkt."""

import argparse
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy as np
from pictures import write_png

import vkt

RATE = 0.2  # diffusivity × time step / spacing², which is stable up to 0.25
TOLERANCE = 1e-4  # of temperatures between 0 and 1; a GPU may fuse a multiplication and an addition


def diffuse(xp: ModuleType, size: int, steps: int) -> np.ndarray:
    """Temperatures at four times, side by side. A ring and a bar start hot; the edge stays cold."""
    x, y = xp.meshgrid(xp.arange(size) - size // 2, xp.arange(size) - size // 2)
    squared = x**2 + y**2
    ring = (squared > (size // 4) ** 2) & (squared < (size // 3) ** 2)
    bar = (xp.abs(x + y) < size // 16) & (xp.abs(x - y) < size * 3 // 4)
    u = (ring | bar).astype(xp.float32)

    frames = [u.copy()]
    for step in range(1, steps + 1):
        neighbours = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] += RATE * (neighbours - 4 * u[1:-1, 1:-1])
        if step in (steps // 16, steps // 4, steps):
            frames.append(u.copy())
    return np.asarray(xp.hstack(frames))


def glow(temperatures: np.ndarray) -> np.ndarray:
    """Colours from black through red and yellow to white."""
    return (255 * np.clip(3 * temperatures[:, :, None] - np.arange(3), 0, 1)).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--steps", type=int, default=640)
    parser.add_argument("--output", type=Path, default=Path("out/heat_equation.png"))
    arguments = parser.parse_args()
    if arguments.size < 1:
        parser.error("--size must be at least 1")

    results = []
    for label, xp in ("numpy", np), ("vkt, first run", vkt), ("vkt, warm", vkt):
        start = time.perf_counter()
        results.append(diffuse(xp, arguments.size, arguments.steps))
        print(f"{label:<16}{time.perf_counter() - start:6.2f} s")
    difference = np.abs(np.stack(results) - results[0]).max()
    if not difference <= TOLERANCE:
        sys.exit(f"error: the device's result differs from NumPy's by {difference:.2g}")
    print(f"The temperatures agree to {difference:.2g}, on {vkt.device().name}.")
    write_png(glow(results[-1]), arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except vkt.Error as error:
        sys.exit(f"error: {error}")
