"""The workloads as lists of dispatches, for the peers whose users write shaders by hand.

Each such peer has the kernels named here in its own language. Sizes are compiled in, and must be
whole multiples of the tiles, so no kernel pays for a bounds test.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from benchmarks import programs
from benchmarks.peers import Way
from benchmarks.programs import CHAIN

Array = np.ndarray
Ways = Iterator[Way]

GROUP = 256  # threads
ROW_GROUPS = (8, 64)  # threads that share a row: a CPU's subgroup, and a GPU's
SLICES = 64  # into which a long sum is cut
CONSTANTS = {
    "GROUP": GROUP,
    "ROWS": 4,
    "COLUMNS": 4,
    "INNER": 4,
    **{
        name: getattr(programs, name)
        for name in ("EPSILON", "CROP_TOP", "CROP_LEFT", "CROP_SIDE", "SOFTENING", "TIME_STEP")
    },
}


class Session(Protocol):
    def upload(self, array: Array) -> Any: ...

    def empty(self, count: int) -> Any:
        """A buffer for `count` float32."""

    def download(self, buffer: Any) -> Array:
        """The buffer's contents as flat float32."""

    def bind(self, kernel: str, groups: tuple[int, int], *buffers: Any, **constants: int) -> Any:
        """A dispatch that can be submitted many times. The first buffer is the result."""

    def submit(self, dispatches: list[Any]) -> None:
        """Record the dispatches in one pass, submit it and wait."""

    def copy(self, result: Any, source: Any) -> None:
        """Copy with the transfer command, and wait."""


def source(folder: Path, suffix: str, declare: Callable[..., str], constants: dict) -> str:
    """All the shader files of a peer, after the constants as `declare(name, value)` spells them."""
    lines = [declare(name, value) for name, value in (CONSTANTS | constants).items()]
    return "\n".join(lines + [path.read_text() for path in sorted(folder.glob(f"*{suffix}"))])


def _way(gpu: Session, dispatches: list[Any], result: Any, shape: tuple, note: str) -> Way:
    return Way(lambda: gpu.submit(dispatches), lambda _: gpu.download(result).reshape(shape), note)


def _kernels(gpu: Session, shape: tuple, *inputs: Array, **sizes: int) -> Callable[..., Way]:
    """Upload the inputs, and give a function that makes a way out of one dispatch over them."""
    buffers = [gpu.upload(array) for array in inputs]

    def way(note: str, kernel: str, x: int, y: int = 1, **constants: int) -> Way:
        result = gpu.empty(int(np.prod(shape)))  # its own, or another way's answer would pass
        dispatch = gpu.bind(kernel, (x, y), result, *buffers, **sizes, **constants)
        return _way(gpu, [dispatch], result, shape, note)

    return way


def _elementwise(gpu: Session, kernel: str, *inputs: Array) -> Way:
    return _kernels(gpu, inputs[0].shape, *inputs)("vec4", kernel, inputs[0].size // 4 // GROUP)


def _by_rows(gpu: Session, kernel: str, shape: tuple, *inputs: Array) -> Ways:
    rows, columns = inputs[0].shape
    way = _kernels(gpu, shape, *inputs, COLUMNS=columns)
    for group in ROW_GROUPS:
        yield way(f"{group} threads a row", kernel, rows, GROUP=group)


def dense_copy(gpu: Session, a: Array) -> Ways:
    result, buffer = gpu.empty(a.size), gpu.upload(a)
    yield Way(lambda: gpu.copy(result, buffer), lambda _: gpu.download(result), "copy command")
    yield _elementwise(gpu, "copy", a)


def transpose(gpu: Session, a: Array) -> Ways:
    rows, columns = a.shape
    way = _kernels(gpu, a.T.shape, a, ROWS=rows, COLUMNS=columns)
    yield way("4×4 a thread", "transpose_blocks", rows // 32, columns // 32)
    yield way("shared tiles", "transpose_tiles", rows // 32, columns // 32)


def nchw_to_nhwc(gpu: Session, a: Array) -> Ways:
    images, channels, height, width = a.shape
    way = _kernels(gpu, (images, height, width, channels), a, COLUMNS=height * width)
    yield way("4 pixels a thread", "interleave", height * width // 4 // GROUP, images)


def add(gpu: Session, a: Array, b: Array) -> Ways:
    yield _elementwise(gpu, "add", a, b)


def add_transposed(gpu: Session, a: Array, b: Array) -> Ways:
    rows, columns = b.shape
    way = _kernels(gpu, a.shape, a, b, ROWS=rows, COLUMNS=columns)
    yield way("4×4 a thread", "add_transposed", rows // 32, columns // 32)


def chain(gpu: Session, start: Array, step: Array) -> Ways:
    total, steps = gpu.empty(start.size), gpu.upload(step)
    groups = (start.size // 4 // GROUP, 1)
    first = gpu.bind("add", groups, total, gpu.upload(start), steps)
    others = [gpu.bind("accumulate", groups, total, steps)] * (CHAIN - 1)
    yield _way(gpu, [first, *others], total, start.shape, "in place, one submit")


def sum_all(gpu: Session, a: Array) -> Ways:
    buffer, rows = gpu.upload(a), 1024
    for group in ROW_GROUPS:
        parts, total = gpu.empty(rows), gpu.empty(1)
        passes = [
            gpu.bind("sum_rows", (rows, 1), parts, buffer, COLUMNS=a.size // rows, GROUP=group),
            gpu.bind("sum_rows", (1, 1), total, parts, COLUMNS=rows, GROUP=group),
        ]
        yield _way(gpu, passes, total, (), f"two passes, groups of {group}")


def sum_rows(gpu: Session, a: Array) -> Ways:
    yield from _by_rows(gpu, "sum_rows", a.shape[:1], a)


def sum_columns(gpu: Session, a: Array) -> Ways:
    rows, columns = a.shape
    buffer, across = gpu.upload(a), columns // 4 // GROUP
    for slices in (SLICES, 4 * SLICES):
        parts, total = gpu.empty(slices * columns), gpu.empty(columns)
        height = rows // slices
        passes = [
            gpu.bind("sum_columns", (across, slices), parts, buffer, ROWS=height, COLUMNS=columns),
            gpu.bind("sum_columns", (across, 1), total, parts, ROWS=slices, COLUMNS=columns),
        ]
        yield _way(gpu, passes, total, (columns,), f"two passes, {slices} slices")


def matmul(gpu: Session, a: Array, b: Array) -> Ways:
    (rows, inner), columns = a.shape, b.shape[1]
    way = _kernels(gpu, (rows, columns), a, b, INNER=inner, COLUMNS=columns)
    yield way("8×4 a thread", "matmul_blocks", columns // 32, rows // 64)
    yield way("8×4 a thread, shared tiles", "matmul_tiles", columns // 32, rows // 64)


def matmul_vector(gpu: Session, a: Array, vector: Array) -> Ways:
    yield from _by_rows(gpu, "matmul_vector", a.shape[:1], a, vector)


def gelu(gpu: Session, x: Array) -> Ways:
    yield _elementwise(gpu, "gelu", x)


def softmax(gpu: Session, x: Array) -> Ways:
    yield from _by_rows(gpu, "softmax", x.shape, x)


def layer_norm(gpu: Session, x: Array, weight: Array, bias: Array) -> Ways:
    yield from _by_rows(gpu, "layer_norm", x.shape, x, weight, bias)


def stencil(gpu: Session, grid: Array) -> Ways:
    rows, columns = grid.shape
    even, odd = gpu.empty(grid.size), gpu.empty(grid.size)
    first, *turns = (
        gpu.bind("stencil", (columns // 16, rows // 16), *pair, ROWS=rows, COLUMNS=columns)
        for pair in ((even, gpu.upload(grid)), (odd, even), (even, odd))
    )
    steps = [first] + [turns[step % 2] for step in range(programs.STENCIL_STEPS - 1)]
    last = even if len(steps) % 2 else odd
    yield _way(gpu, steps, last, grid.shape, "two buffers in turns, one submit")


def preprocess(gpu: Session, image: Array, mean: Array, deviation: Array) -> Ways:
    side = programs.CROP_SIDE
    way = _kernels(gpu, (3, side, side), image, mean, deviation, COLUMNS=image.shape[1])
    yield way("4 pixels a thread", "preprocess", side // 4 // GROUP, side)


def nbody(gpu: Session, position: Array, velocity: Array, mass: Array) -> Ways:
    way = _kernels(gpu, (2, *position.shape), position, velocity, mass, ROWS=mass.size)
    for note, kernel in (("a body a thread", "nbody"), ("shared tiles", "nbody_tiles")):
        run, read, _ = way(note, kernel, mass.size // 64, GROUP=64)
        yield Way(run, lambda done, read=read: list(read(done)), note)
