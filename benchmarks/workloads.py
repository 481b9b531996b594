"""The work that every peer is given, and what it must answer. Workers use this, so no vkt here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchmarks import programs
from benchmarks.inputs import (
    LARGE,
    MATRIX,
    NCHW,
    SMALL,
    SQUARE,
    floats,
    small_arrays,
    whole_numbers,
)
from benchmarks.job import same_bits

ACTIVATIONS = (8192, 1024)
GRID = (64, 64)
IMAGE = (1080, 1920, 3)
BODIES = 2048
TO_NHWC = (0, 2, 3, 1)


@dataclass(frozen=True)
class Workload:
    """`program(xp, *inputs())` gives an array or a list of them, always float32.

    A result must have NumPy's bits, or with `rtol` be that near to NumPy's in float64.
    `least_bytes` must be read and written, for a kernel whose limit should be the memory's speed.
    """

    inputs: Callable[[], Sequence[np.ndarray]]
    program: Callable[..., Any]
    least_bytes: int = 0
    rtol: float = 0
    atol: float = 0

    def expected(self, inputs: Sequence[np.ndarray]) -> Any:
        if self.rtol:
            inputs = [array.astype(np.float64) for array in inputs]
        return self.program(np, *inputs)

    def agrees(self, result: Any, expected: Any) -> bool:
        if not self.rtol:
            return same_bits(result, expected)
        if isinstance(expected, list):
            return len(result) == len(expected) and all(map(self.agrees, result, expected))
        result = np.asarray(result)
        if (result.shape, result.dtype) != (expected.shape, np.float32):
            return False
        return bool((abs(result - expected) <= self.atol + self.rtol * abs(expected)).all())


def _one(shape: int | Sequence[int]) -> Callable[[], list[np.ndarray]]:
    return lambda: [floats(shape)]


def _two(*shape: int) -> Callable[[], list[np.ndarray]]:
    return lambda: list(floats((2, *shape)))


def _activations() -> list[np.ndarray]:
    return [8 * floats(ACTIVATIONS) - 4]


def _layer() -> list[np.ndarray]:
    return [*_activations(), *floats((2, ACTIVATIONS[1]))]


def _picture() -> list[np.ndarray]:
    image = np.random.default_rng(0).integers(0, 256, IMAGE, np.uint8)
    return [image, np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])]


def _bodies() -> list[np.ndarray]:
    position, velocity, mass = floats((3, BODIES, 3))
    return [position, velocity - 0.5, mass[:, 0] / BODIES]


_near = partial(Workload, rtol=1e-4, atol=1e-5)
_MIB = 2**20

WORKLOADS = {
    "upload": Workload(_one(LARGE), lambda xp, a: a),
    "download": Workload(_one(LARGE), lambda xp, a: a),
    "small_uploads": Workload(small_arrays, lambda xp, *arrays: list(arrays)),
    "dense_copy": Workload(_one(LARGE), lambda xp, a: a, 128 * _MIB),
    "transpose": Workload(_one(SQUARE), lambda xp, a: a.T, 128 * _MIB),
    "nchw_to_nhwc": Workload(_one(NCHW), lambda xp, a: a.transpose(TO_NHWC), 128 * _MIB),
    "add": Workload(_two(LARGE), lambda xp, a, b: a + b, 192 * _MIB),
    "add_transposed": Workload(_two(*SQUARE), lambda xp, a, b: a + b.T, 192 * _MIB),
    "chain": _near(_two(SMALL), programs.chain),
    "sum_all": _near(_one(LARGE), lambda xp, a: a.sum(), 64 * _MIB),
    "sum_rows": _near(_one(SQUARE), lambda xp, a: a.sum(axis=1), 64 * _MIB),
    "sum_columns": _near(_one(SQUARE), lambda xp, a: a.sum(axis=0), 64 * _MIB),
    "matmul": Workload(partial(whole_numbers, MATRIX, MATRIX), lambda xp, a, b: a @ b),
    "matmul_vector": Workload(
        partial(whole_numbers, SQUARE, SQUARE[:1]), lambda xp, a, v: a @ v, 64 * _MIB
    ),
    # The formula itself is this far from the true GELU, and some peers use a rough tanh.
    "gelu": _near(_activations, programs.gelu, 64 * _MIB, atol=5e-4),
    # Its results are small: an absolute tolerance would let most of them be anything.
    "softmax": _near(_activations, programs.softmax, 64 * _MIB, atol=0),
    "layer_norm": _near(_layer, programs.layer_norm, 64 * _MIB),
    "stencil": _near(_one(GRID), programs.stencil),
    "preprocess": _near(_picture, programs.preprocess, 3 * programs.CROP_SIDE**2 * (1 + 4)),
    "nbody": _near(_bodies, programs.nbody),
}
