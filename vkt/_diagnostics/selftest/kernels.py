"""Users' kernels: each kind of binding, vkt.glsl, printf, races, and the generated kernels."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import redirect_stdout

import numpy as np

import vkt

from ..comparison import MismatchError, assert_same, assert_within
from .check import Check, Rng, plain
from .samples import whole_numbers


def buffers_and_constants(rng: Rng) -> None:
    kernel = vkt.Kernel("""
        layout(local_size_x = 64) in;
        layout(constant_id = 0) const int STEP = 0;
        layout(binding = 0) readonly buffer X { int x[]; };
        layout(binding = 1) writeonly buffer Y { int y[]; };
        layout(binding = 2) uniform U { int bias; };
        layout(push_constant) uniform Push { int factor; };
        shared int tile[64];
        void main() {
            uint i = gl_GlobalInvocationID.x, k = gl_LocalInvocationID.x;
            tile[k] = x[i];
            barrier();
            y[i] = factor * tile[63u - k] + STEP * x.length() + bias;
        }""")
    a, y = whole_numbers(rng, (5, 64), "int32", 999), vkt.zeros((5, 64), dtype="int32")
    kernel(vkt.asarray(a), y, [7], threads=a.size, push=[3], spec=[2])
    assert_same(y, 3 * a[:, ::-1] + 2 * a.size + 7, "the kernel's output")


def images_and_samplers(rng: Rng) -> None:
    kernel = vkt.Kernel("""
        layout(local_size_x = 1) in;
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, rgba32f) writeonly uniform image2D between;
        void main() {
            vec2 at = (gl_GlobalInvocationID.xy + vec2(1, 0.5)) / textureSize(picture, 0);
            imageStore(between, ivec2(gl_GlobalInvocationID.xy), textureLod(picture, at, 0));
        }""")
    a = rng.integers(256, size=(4, 8, 16), dtype="u1")
    y = vkt.zeros((4, 8, 15), storage_type="texture_2d")
    picture = vkt.Sampled(vkt.asarray(a, storage_type="texture_2d"), filter="linear")
    kernel(picture, y, groups=(15, 8))
    assert_within(y, (a[..., 1:].astype("f4") + a[..., :-1]) / 510, "filtered texels", 0.01)


def tensors(rng: Rng) -> None:
    kernel = vkt.Kernel("""
        #include <vkt.glsl>
        layout(local_size_x = 64) in;
        TENSOR_IN(0, float, x);
        TENSOR_OUT(1, float, y);
        void main() {
            int i = int(gl_GlobalInvocationID.x);
            if (i < tensorSize(y)) tensorStore(y, i, tensorLoad(x, ivec2(i, 1)) + tensorSize(x, 1));
        }""")
    a, y = whole_numbers(rng, (3, 101), "int8", 99), vkt.zeros(101, dtype="float16")
    kernel(vkt.asarray(a, storage_type="texture_2d").T, y, threads=101)
    assert_same(y, a[1].astype("f2") + 3, "the kernel's output")


def printf(rng: Rng) -> None:
    kernel = vkt.Kernel("""
        layout(push_constant) uniform Push { int n; };
        void main() { printf("%d %.1f", n, n + 0.5); }""")
    number = int(rng.integers(1000))
    with redirect_stdout(io.StringIO()) as output:
        kernel(threads=1, push=[number])
        vkt.synchronize()
    if output.getvalue() != (expected := f"{number} {number}.5\n"):
        raise MismatchError(f"printf wrote {output.getvalue()[:80]!r}, not {expected!r}")


def race_checker(rng: Rng) -> None:
    kernel = vkt.Kernel(
        """
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer X { int x[]; };
        layout(push_constant) uniform Push { uint racy_group; };
        shared int tile[64];
        void main() {
            uint i = gl_GlobalInvocationID.x, k = gl_LocalInvocationID.x;
            tile[k] = x[i];
            if (gl_WorkGroupID.x != racy_group) barrier();
            x[i] = tile[63u - k];
        }""",
        checks="all",
    )
    a, group = whole_numbers(rng, (500, 64), "int32", 999), int(rng.integers(500))
    kernel(x := vkt.asarray(a), groups=500, push=[500])
    try:
        assert_same(x, a[:, ::-1], "the checked kernel's output")
    except vkt.RaceError as error:
        raise MismatchError(f"a correct shader was reported: {error}") from None
    try:
        kernel(x, groups=500, push=[group])
        vkt.synchronize()
    except vkt.RaceError as error:
        if "race on shared tile[" in str(error) and f"({group}, 0, 0):" in str(error):
            return
        raise MismatchError(f"a race in workgroup {group} was misreported: {error}") from None
    raise MismatchError("a missing barrier was not reported")


def elementwise_kernel(rng: Rng) -> None:
    count = vkt.ElementwiseKernel("T x, raw T w", "raw T bins", "atomicAdd(bins[x], w[i])")
    a, weights = rng.integers(16, size=(2, 1001), dtype="i4")
    result = count(vkt.asarray(a), vkt.asarray(weights), vkt.zeros(16, dtype="int32"))
    assert_same(result, np.bincount(a, weights).astype("i4"), "a histogram by atomicAdd")


def reduction_kernel(rng: Rng) -> None:
    squares = vkt.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a + 1", "0")
    a = whole_numbers(rng, (29, 37), "float32")
    assert_same(squares(vkt.asarray(a), axis=0), (a * a).sum(axis=0) + 1, "a sum of squares")


def checks() -> Iterator[Check]:
    yield from plain("kernels", buffers_and_constants, images_and_samplers, tensors, printf)
    yield from plain("kernels", race_checker, elementwise_kernel, reduction_kernel)
