"""Sums, products of matrices, and programs built on sums."""

# Taichi reads annotations as its own types.
# ruff: noqa: ANN001, ANN202

import taichi as ti

from benchmarks.peers.taichi.session import Array, Ways, empty, field, way
from benchmarks.programs import EPSILON, SOFTENING, TIME_STEP

GROUP = 64  # threads; these kernels have few, each with much work
SLICES = 256  # into which a column is cut


def _row_sums(x: ti.Field, result: ti.Field) -> ti.kernel:
    @ti.kernel
    def kernel():
        ti.loop_config(block_dim=GROUP)
        for row in result:
            total = ti.Vector.zero(ti.f32, 4)
            for i in range(x.shape[1] // 4):
                total += _four(x, row, i)
            result[row] = total.sum()

    return kernel


@ti.func
def _four(x: ti.template(), row, i):
    return ti.Vector([x[row, 4 * i + k] for k in ti.static(range(4))])


def sum_all(_: str, a: Array) -> Ways:
    x = field(a.reshape(-1, 1024))
    parts, total = empty(x.shape[0]), empty(1)
    first_pass = _row_sums(x, parts)

    @ti.kernel
    def second_pass():
        total[0] = 0
        for i in parts:
            total[0] += parts[i]

    yield way(lambda: (first_pass(), second_pass()), total, "two passes", lambda t: t.reshape(()))


def sum_rows(_: str, a: Array) -> Ways:
    result = empty(len(a))
    yield way(_row_sums(field(a), result), result, "a row a thread")


def sum_columns(_: str, a: Array) -> Ways:
    x, result = field(a), empty(a.shape[1])
    height, width = len(a) // SLICES, a.shape[1] // 4

    @ti.kernel
    def kernel():
        result.fill(0)
        ti.loop_config(block_dim=GROUP)
        for part, i in ti.ndrange(SLICES, width):
            total = ti.Vector.zero(ti.f32, 4)
            for row in range(height):
                total += _four(x, part * height + row, i)
            for k in ti.static(range(4)):
                result[4 * i + k] += total[k]

    yield way(kernel, result, f"{SLICES} slices, added atomically")


def matmul(_: str, a: Array, b: Array) -> Ways:
    (rows, inner), columns = a.shape, b.shape[1]
    left, right = field(a), field(b)

    def blocked(height: int, width: int) -> Ways:
        result = empty(rows, columns)

        @ti.kernel
        def kernel():
            ti.loop_config(block_dim=GROUP)
            for y, x in ti.ndrange(rows // height, columns // width):
                block = ti.Matrix.zero(ti.f32, height, width)
                for k in range(inner):
                    column = ti.Vector([left[height * y + i, k] for i in ti.static(range(height))])
                    row = ti.Vector([right[k, width * x + j] for j in ti.static(range(width))])
                    block += column.outer_product(row)
                for i, j in ti.static(ti.ndrange(height, width)):
                    result[height * y + i, width * x + j] = block[i, j]

        yield way(kernel, result, f"{height}×{width} a thread")

    yield from blocked(4, 4)
    yield from blocked(8, 4)


def matmul_vector(_: str, a: Array, v: Array) -> Ways:
    matrix, vector, result = field(a), field(v[None]), empty(len(a))

    @ti.kernel
    def kernel():
        ti.loop_config(block_dim=GROUP)
        for row in result:
            total = ti.Vector.zero(ti.f32, 4)
            for i in range(v.size // 4):
                total += _four(matrix, row, i) * _four(vector, 0, i)
            result[row] = total.sum()

    yield way(kernel, result, "a row a thread")


def softmax(_: str, a: Array) -> Ways:
    x, result = field(a), empty(*a.shape)
    rows, width = len(a), a.shape[1] // 4

    @ti.kernel
    def kernel():
        ti.loop_config(block_dim=GROUP)
        for row in range(rows):
            top, total = -3e38, 0.0
            for i in range(width):  # the sum is rescaled as the maximum grows
                values = _four(x, row, i)
                higher = ti.max(top, values.max())
                total = total * ti.exp(top - higher) + ti.exp(values - higher).sum()
                top = higher
            for i in range(width):
                values = ti.exp(_four(x, row, i) - top) * (1 / total)
                for k in ti.static(range(4)):
                    result[row, 4 * i + k] = values[k]

    yield way(kernel, result, "a row a thread")


def layer_norm(_: str, a: Array, w: Array, b: Array) -> Ways:
    x, weight, bias, result = field(a), field(w), field(b), empty(*a.shape)
    rows, columns = a.shape

    @ti.kernel
    def kernel():
        ti.loop_config(block_dim=GROUP)
        for row in range(rows):
            total, squares = 0.0, 0.0
            for i in range(columns // 4):
                values = _four(x, row, i)
                total += values.sum()
                squares += values.norm_sqr()
            mean = total / columns
            scale = ti.rsqrt(squares / columns - mean * mean + EPSILON)
            for i in range(columns // 4):
                for k in ti.static(range(4)):
                    j = 4 * i + k
                    result[row, j] = (x[row, j] - mean) * scale * weight[j] + bias[j]

    yield way(kernel, result, "a row a thread")


def nbody(_: str, *inputs: Array) -> Ways:
    position, velocity, mass = map(field, inputs)
    result = empty(2, *position.shape)

    @ti.kernel
    def kernel():
        ti.loop_config(block_dim=GROUP)
        for i in mass:
            here = ti.Vector([position[i, k] for k in ti.static(range(3))])
            acceleration = ti.Vector.zero(ti.f32, 3)
            for j in range(mass.shape[0]):
                offset = ti.Vector([position[j, k] for k in ti.static(range(3))]) - here
                acceleration += offset * (mass[j] * ti.rsqrt(offset.norm_sqr() + SOFTENING) ** 3)
            for k in ti.static(range(3)):
                speed = velocity[i, k] + TIME_STEP * acceleration[k]
                result[0, i, k] = here[k] + TIME_STEP * speed
                result[1, i, k] = speed

    yield way(kernel, result, "a body a thread", list)
