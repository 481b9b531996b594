"""Transfers, copies and element-wise work. Each outermost loop of a kernel is one dispatch."""

# Taichi reads annotations as its own types.
# ruff: noqa: ANN001, ANN202

import numpy as np
import taichi as ti

from benchmarks.peers import Way
from benchmarks.peers.taichi.session import Array, Ways, empty, field, way
from benchmarks.programs import CHAIN, CROP_LEFT, CROP_SIDE, CROP_TOP, STENCIL_STEPS

BATCH = 50  # dependent adds that one call of a kernel launches


def _upload(*arrays: Array) -> list[ti.Ndarray]:
    results = [ti.ndarray(ti.f32, array.shape) for array in arrays]
    for result, array in zip(results, arrays, strict=True):
        result.from_numpy(array)
    ti.sync()
    return results


def upload(_: str, a: Array) -> Ways:
    yield Way(lambda: _upload(a), lambda results: results[0].to_numpy(), "ndarray")


def small_uploads(_: str, *arrays: Array) -> Ways:
    yield Way(lambda: _upload(*arrays), lambda results: [r.to_numpy() for r in results], "ndarray")


def download(_: str, a: Array) -> Ways:
    yield Way(field(a).to_numpy, np.asarray, "field")
    yield Way(_upload(a)[0].to_numpy, np.asarray, "ndarray")


def _mapped(shape: tuple[int, ...], element: ti.func, *runs: int) -> Ways:
    """Fill a field with `element(index)`. A thread takes a run of the last axis."""

    def fill(run: int) -> Way:
        result = empty(*shape)
        last = ti.Vector([0] * (len(shape) - 1) + [1])

        @ti.kernel
        def kernel():
            for start in ti.grouped(ti.ndrange(*shape[:-1], shape[-1] // run)):
                for k in ti.static(range(run)):
                    index = start * (1 + (run - 1) * last) + k * last
                    result[index] = element(index)

        return way(kernel, result, f"{run} a thread")

    yield from map(fill, runs)


def dense_copy(_: str, a: Array) -> Ways:
    x = field(a)

    @ti.func
    def element(i):
        return x[i]

    yield from _mapped(a.shape, element, 1, 4, 16)


def transpose(_: str, a: Array) -> Ways:
    x = field(a)

    @ti.func
    def element(i):
        return x[i[1], i[0]]

    yield from _mapped(a.T.shape, element, 1, 4, 16)


def nchw_to_nhwc(_: str, a: Array) -> Ways:
    x = field(a)

    @ti.func
    def element(i):
        return x[i[0], i[3], i[1], i[2]]

    yield from _mapped(np.moveaxis(a, 1, -1).shape, element, a.shape[1])


def add(_: str, a: Array, b: Array) -> Ways:
    x, y = field(a), field(b)

    @ti.func
    def element(i):
        return x[i] + y[i]

    yield from _mapped(a.shape, element, 1, 4, 16)


def add_transposed(_: str, a: Array, b: Array) -> Ways:
    x, y = field(a), field(b)

    @ti.func
    def element(i):
        return x[i] + y[i[1], i[0]]

    yield from _mapped(a.shape, element, 1, 4, 16)


def gelu(_: str, a: Array) -> Ways:
    source = field(a)

    @ti.func
    def element(i):
        x = source[i]
        return 0.5 * x * (1 + ti.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))

    yield from _mapped(a.shape, element, 1, 4, 16)


def preprocess(_: str, *inputs: Array) -> Ways:
    image, mean, deviation = map(field, inputs)
    result = empty(3, CROP_SIDE, CROP_SIDE)

    @ti.kernel
    def kernel():
        for y, x in ti.ndrange(CROP_SIDE, CROP_SIDE):
            for c in ti.static(range(3)):
                value = image[CROP_TOP + y, CROP_LEFT + CROP_SIDE - 1 - x, c]
                result[c, y, x] = (ti.cast(value, ti.f32) / 255 - mean[c]) / deviation[c]

    yield way(kernel, result, "a pixel a thread")


def chain(_: str, a: Array, b: Array) -> Ways:
    start, step, total = field(a), field(b), empty(a.size)

    @ti.kernel
    def adds():
        for _ in ti.static(range(BATCH)):
            for i in total:
                total[i] = total[i] + step[i]  # += would be atomic

    def work() -> None:
        total.copy_from(start)
        for _ in range(CHAIN // BATCH):
            adds()

    yield way(work, total, f"{BATCH} dispatches a call")


def stencil(_: str, a: Array) -> Ways:
    grid, even, odd = field(a), empty(*a.shape), empty(*a.shape)
    rows, columns = a.shape
    turns = [grid] + [(even, odd)[step % 2] for step in range(STENCIL_STEPS)]

    @ti.func
    def relax(u: ti.template(), result: ti.template()):
        for y, x in u:
            if 0 < y < rows - 1 and 0 < x < columns - 1:
                result[y, x] = 0.25 * (u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1])
            else:
                result[y, x] = u[y, x]

    @ti.kernel
    def kernel():
        for step in ti.static(range(STENCIL_STEPS)):
            relax(turns[step], turns[step + 1])

    yield way(kernel, turns[-1], "two fields in turns, one call")
