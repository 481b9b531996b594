"""The rows, named as in benchmarks/. Their sizes follow from the side of one float32 square."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..._dtypes import Array
from . import programs

BASELINE = "dense_copy"


class Input(NamedTuple):
    """Random numbers from `low` up to `high`."""

    shape: tuple[int, ...]
    low: float = 0
    high: float = 1
    dtype: str = "float32"
    whole: bool = False  # so that sums are exact in any order

    def make(self, rng: np.random.Generator) -> Array:
        if self.whole:
            drawn: Any = "i2" if self.high < 2**15 else "i8"
            values = rng.integers(int(self.low), int(self.high), self.shape, drawn)
            return values.astype(self.dtype)
        floats = rng.random(self.shape, np.float32)
        floats *= self.high - self.low
        floats += self.low
        return floats


class Row(NamedTuple):
    program: Callable[..., Any]  # from a library and the inputs to an array or a list of them
    inputs: list[Input]
    bytes: int = 0  # the least that must be read and written
    flops: int = 0  # of a matrix product
    rtol: float = 0
    atol: float = 0
    jit: bool = False  # for vkt
    clock: str = "device"  # or "total", where the host's work or a wait is part of the operation
    transfer: str = ""  # "upload" leaves the inputs on the host, and "download" brings the result
    vkt_only: bool = False

    @property
    def work(self) -> str:
        """Describe the inputs."""
        texts = [f"{each.dtype}[{', '.join(map(str, each.shape))}]" for each in self.inputs]
        return f"{len(texts)} arrays" if len(texts) > 4 else ", ".join(texts)


def _whole(*shape: int, dtype: str = "float32") -> Input:
    return Input(shape, -1, 2, dtype, whole=True)


def _product(program: Callable[..., Any], *shape: int, dtype: str = "float32") -> Row:
    return Row(program, [_whole(*shape, dtype=dtype)] * 2, flops=2 * prod(shape) * shape[-1])


def _program(program: Callable[..., Any], inputs: list[Input], nbytes: int = 0) -> Row:
    return Row(program, inputs, nbytes, rtol=1e-4, atol=1e-5, jit=True)


def rows_for(side: int) -> dict[str, Row]:
    """`side` is a power of two, from 256 on."""
    n, half = side * side, side // 2
    size = 4 * n
    vector, square, signs = Input((n,)), Input((side, side)), _whole(side, side)
    nchw = Input((64, 4, side // 16, side // 16))
    activations, weights = Input((n // 1024, 1024), -4, 4), Input((1024,))
    small = [Input((16 << number % 7,)) for number in range(317)]
    picture = Input((half, side, 3), 0, 256, "uint8", whole=True)
    ids = Input((n // 256,), 0, n // 256, "int64", whole=True)
    bodies = [Input((half, 3)), Input((half, 3), -0.5, 0.5), Input((half,), 0, 1 / half)]
    grid = Input((side // 4, side // 4))

    def upload(xp: Any, *arrays: Array) -> list[Any]:
        return [xp.upload(array) for array in arrays]

    gelu = _program(programs.gelu, [activations], 2 * size)
    softmax = _program(programs.softmax, [activations], 2 * size)._replace(atol=0)
    chain = _program(programs.chain, [weights] * 2)._replace(clock="total")
    return {
        BASELINE: Row(lambda xp, a: xp.dense(a), [vector], 2 * size),
        "upload": Row(upload, [vector], size, clock="total", transfer="upload"),
        "download": Row(
            lambda xp, a: xp.download(a), [vector], size, clock="total", transfer="download"
        ),
        "small_uploads": Row(upload, small, clock="total", transfer="upload"),
        "transpose": Row(lambda xp, a: xp.dense(a.T), [square], 2 * size),
        "nchw_to_nhwc": Row(lambda xp, a: xp.dense(xp.moveaxis(a, 1, -1)), [nchw], 2 * size),
        "texture_round_trip": Row(
            lambda xp, a: xp.through_texture(a), [nchw], 4 * size, vkt_only=True
        ),
        "linspace": Row(lambda xp: xp.unit_range(n), [], size, atol=1e-6),
        "concatenate": Row(
            lambda xp, *parts: xp.concatenate(parts, axis=1), [Input((half, half))] * 4, 2 * size
        ),
        "add": Row(lambda xp, a, b: a + b, [vector] * 2, 3 * size),
        "add_float16": Row(lambda xp, a, b: a + b, [_whole(n, dtype="float16")] * 2, 6 * n),
        "add_transposed": Row(lambda xp, a, b: a + b.T, [square] * 2, 3 * size),
        "add_chain": chain._replace(jit=False),
        "chain": chain,
        "sum_all": Row(lambda xp, a: a.sum(), [vector], size, rtol=1e-5),
        "sum_rows": Row(lambda xp, a: a.sum(axis=1), [signs], size),
        "sum_columns": Row(lambda xp, a: a.sum(axis=0), [signs], size),
        "sum_short_rows": Row(lambda xp, a: a.sum(axis=1), [_whole(n // 4, 4)], size + n),
        "variance": Row(lambda xp, a: xp.var(a), [vector], size, rtol=1e-4),
        "matmul": _product(lambda xp, a, b: a @ b, half, half),
        "matmul_transposed": _product(lambda xp, a, b: a.T @ b, half, half),
        "matmul_batched": _product(lambda xp, a, b: a @ b, n // 2**16, 128, 128),
        "matmul_float16": _product(lambda xp, a, b: a @ b, half, half, dtype="float16"),
        "matmul_vector": Row(lambda xp, a, v: a @ v, [signs, _whole(side)], size),
        "gelu": gelu,
        "gelu_eager": gelu._replace(jit=False),
        "softmax": softmax,
        "softmax_eager": softmax._replace(jit=False),
        "layer_norm": _program(programs.layer_norm, [activations, weights, weights], 2 * size),
        "stencil": _program(lambda xp, u: programs.relax(xp.dense(u)), [grid]),
        "preprocess": _program(
            programs.preprocess, [picture, Input((3,)), Input((3,), 0.2, 0.3)], 15 * half**2
        ),
        "nbody": _program(programs.nbody, bodies),
        "row_lookup": Row(lambda xp, a, i: a[i], [Input((n // 256, 256)), ids], 2 * size),
        "mask": Row(
            lambda xp, a, chosen: a[chosen],
            [vector, Input((n,), 0, 2, "bool", whole=True)],
            size + n + size // 2,
            clock="total",
        ),
        "sort": Row(lambda xp, a: xp.sort(a), [Input((n // 4,))], size // 2),
        "sort_short_rows": Row(lambda xp, a: xp.sort(a), [Input((n // 400, 100))], size // 2),
        "scan": Row(lambda xp, a: xp.cumsum(a, 0), [_whole(n)], 2 * size),
    }
