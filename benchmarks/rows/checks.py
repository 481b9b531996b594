"""What the race checker adds to the time of a user's shader."""

from typing import Any

import numpy as np

import vkt
from benchmarks.harness import VKT, Bench, Measurement, at_most, row

PLAIN = "checks off"
TARGET = at_most(30, PLAIN)
SIZE, SIDE = 1 << 20, 256

_BUFFERS = """
    layout(binding = 0) readonly buffer X { float x[]; };
    layout(binding = 1) buffer Y { TYPE y[]; };
"""
_MATMUL = """
    layout(local_size_x = 16, local_size_y = 16) in;
    shared float left[16][16], right[16][16];
    void main() {
        uvec2 own = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
        float sum = 0;
        for (uint start = 0; start < SIDE; start += 16) {
            left[own.y][own.x] = x[at.y * SIDE + start + own.x];
            right[own.y][own.x] = x[(start + own.y) * SIDE + at.x];
            barrier();
            for (uint k = 0; k < 16; k++) sum += left[own.y][k] * right[k][own.x];
            barrier();
        }
        y[at.y * SIDE + at.x] = sum;
    }
"""
_SUMS = """
    layout(local_size_x = 256) in;
    shared float sums[256];
    void main() {
        uint own = gl_LocalInvocationID.x;
        sums[own] = x[gl_GlobalInvocationID.x];
        barrier();
        for (uint step = 128; step > 0; step /= 2) {
            if (own < step) sums[own] += sums[own + step];
            barrier();
        }
        if (own == 0) y[gl_WorkGroupID.x] = sums[0];
    }
"""
_SCALE = """
    layout(local_size_x = 256) in;
    void main() { y[gl_GlobalInvocationID.x] = 2 * x[gl_GlobalInvocationID.x]; }
"""
_HISTOGRAM = """
    layout(local_size_x = 256) in;
    shared uint counts[256];
    void main() {
        uint own = gl_LocalInvocationID.x;
        counts[own] = 0;
        barrier();
        atomicAdd(counts[uint(x[gl_GlobalInvocationID.x])], 1);
        barrier();
        atomicAdd(y[own], counts[own]);
    }
"""


def _values(*shape: int) -> np.ndarray:
    """Whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(0).integers(256, size=shape).astype(np.float32)


def _measure(bench: Bench, body: str, host: np.ndarray, expected: np.ndarray) -> Measurement:
    x = vkt.asarray(host)
    defines = {"SIDE": SIDE, "TYPE": "float" if expected.dtype.kind == "f" else "uint"}

    def job(checks: str) -> Any:
        kernel = vkt.Kernel(_BUFFERS + body, defines=defines, checks=checks)

        def run() -> vkt.vTensor:
            y = vkt.zeros(expected.shape, dtype=expected.dtype)
            kernel(x, y, threads=x.shape)
            return y

        return bench.on_device(run, expected)

    return bench.race({VKT: job("all"), PLAIN: job("none")})


@row("race checks, tiled matmul", TARGET)
def checked_matmul(bench: Bench) -> Measurement:
    """A 256² matrix times itself, through tiles of 16 × 16 in shared memory."""
    x = _values(SIDE, SIDE)
    return _measure(bench, _MATMUL, x, x @ x)


@row("race checks, tree reduction", TARGET)
def checked_sums(bench: Bench) -> Measurement:
    """Each workgroup sums 256 of 2²⁰ floats, with a barrier for each halving."""
    x = _values(SIZE)
    return _measure(bench, _SUMS, x, x.reshape(-1, 256).sum(1))


@row("race checks, element-wise", TARGET)
def checked_scale(bench: Bench) -> Measurement:
    """2²⁰ floats are doubled, with no shared memory."""
    x = _values(SIZE)
    return _measure(bench, _SCALE, x, 2 * x)


@row("race checks, histogram", TARGET)
def checked_histogram(bench: Bench) -> Measurement:
    """2²⁰ values go into 256 bins, by atomics in shared memory and then in a buffer."""
    x = _values(SIZE)
    return _measure(bench, _HISTOGRAM, x, np.bincount(x.astype(int)).astype(np.uint32))
