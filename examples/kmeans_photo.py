"""Repaint a photograph in a few colours found by k-means: one function, on NumPy and on vkt."""

import argparse
import sys
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from pictures import as_rgb, read_photo, sample_photo, write_png

import vkt

# The colours are fitted to at most this many pixels, whose sums then fit int32.
SAMPLE = 2**18


def repaint(xp: ModuleType, photo: np.ndarray, colours: int, rounds: int) -> np.ndarray:
    """Give each pixel its cluster's mean colour. Integers make that the same on any device."""

    def nearest(points: Any, centres: Any) -> Any:
        # The squared distances, but for a term that is the same for every centre.
        return xp.argmin(
            xp.sum(centres**2, axis=1, dtype=xp.int32) - points @ (2 * centres.T), axis=1
        )

    pixels = xp.asarray(photo).reshape(-1, 3).astype(xp.int32)
    sample = pixels[:: len(pixels) // SAMPLE + 1]
    centres = sample[xp.linspace(0, len(sample) - 1, colours, dtype=xp.int64)]
    for _ in range(rounds):
        members = (nearest(sample, centres) == xp.arange(colours)[:, None]).astype(xp.int32)
        counts = xp.sum(members, axis=1, keepdims=True, dtype=xp.int32)
        means = (members @ sample + counts // 2) // xp.maximum(counts, 1)
        centres = xp.where(counts > 0, means, centres)
    painted = centres.astype(xp.uint8)[nearest(pixels, centres)]
    return np.asarray(painted.reshape(photo.shape))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: matplotlib's Grace Hopper")
    parser.add_argument("--colours", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--output", type=Path, default=Path("out/kmeans_photo.png"))
    arguments = parser.parse_args()
    if arguments.colours < 1:
        parser.error("--colours must be at least 1")
    photo = as_rgb(read_photo(arguments.photo or sample_photo()))

    results = []
    for label, xp in ("numpy", np), ("vkt, first run", vkt), ("vkt, warm", vkt):
        start = time.perf_counter()
        results.append(repaint(xp, photo, arguments.colours, arguments.rounds))
        print(f"{label:<16}{time.perf_counter() - start:6.2f} s")
    if not all(np.array_equal(result, results[0]) for result in results):
        sys.exit("error: the device's result differs from NumPy's")
    print(f"All {photo.size // 3:,} pixels agree, on {vkt.device().name}.")
    write_png(np.hstack([photo, results[-1]]), arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except vkt.Error as error:
        sys.exit(f"error: {error}")
