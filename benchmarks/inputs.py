"""The rows' inputs. They are seeded, so Kompute's worker makes the same ones for itself."""

from collections.abc import Sequence

import numpy as np

LARGE = 16 * 2**20  # float32 elements in 64 MiB
SQUARE = (4096, 4096)
MATRIX = (512, 512)
NCHW = (16, 4, 512, 512)
SMALL_COUNT = 317
SMALL = 1024  # elements


def floats(shape: int | Sequence[int]) -> np.ndarray:
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def complexes(shape: Sequence[int]) -> np.ndarray:
    """complex64 about zero, so that no term of their spectrum dwarfs the others."""
    return (floats((*shape, 2)) - 0.5).view(np.complex64)[..., 0]


def repeated_sum(count: int) -> np.ndarray:
    """The first row of `floats((2, SMALL))`, with the second added `count` times."""
    total, step = floats((2, SMALL))
    for _ in range(count):
        total = total + step
    return total


def small_arrays(count: int = SMALL_COUNT) -> list[np.ndarray]:
    """Vectors of 16 to 1,024 float32, like the biases and scales of a model."""
    rng = np.random.default_rng(0)
    return [rng.random(16 << (index % 7), dtype=np.float32) for index in range(count)]


def whole_numbers(*shapes: Sequence[int]) -> list[np.ndarray]:
    """Small positive float32, whose products add up to the same bits in any order."""
    rng = np.random.default_rng(0)
    return [rng.integers(1, 8, shape).astype(np.float32) for shape in shapes]
