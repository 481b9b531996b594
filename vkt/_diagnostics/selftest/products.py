"""Matrix products, of small integers, so that every sum is exact in any order."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import vkt

from ..._kernels.launch.variants import CPU, LINES
from ..comparison import assert_close
from .check import Check, Rng, plain
from .samples import whole_numbers


def matmul(rng: Rng, dtype: str, rows: int = 7, inner: int = 13, columns: int = 11) -> None:
    a, b = whole_numbers(rng, (2, rows, inner), dtype), whole_numbers(rng, (inner, columns), dtype)
    wide = "c16" if a.dtype.kind == "c" else "i8"
    expected = (a.astype(wide) @ b.astype(wide)).astype(a.dtype)
    what = f"{a.shape} @ {b.shape}"
    assert_close(vkt.asarray(a) @ vkt.asarray(b), expected, what, signed_zeros=False)


def long_inner_axis(rng: Rng) -> None:
    """Its slabs run side by side, and a second pass adds them."""
    matmul(rng, "float32", inner=2100)


def special_values(rng: Rng) -> None:
    """They must reach their own rows and columns, and no others through a block's padding."""
    a, b = whole_numbers(rng, (2, 37, 37), "float32")
    a[36, 36], a[3, 0], b[36, 5] = np.nan, np.inf, -np.inf
    expected = (a.T[:, :, None] * b).sum(axis=1)
    assert_close(vkt.asarray(a).T @ vkt.asarray(b), expected, "a.T @ b", signed_zeros=False)


def with_a_vector(rng: Rng) -> None:
    a, v = whole_numbers(rng, (29, 37), "float32"), whole_numbers(rng, (37,), "float32")
    assert_close(vkt.asarray(a) @ vkt.asarray(v), a @ v, "a @ v", signed_zeros=False)


def few_rows(rng: Rng) -> None:
    """A GPU takes low tiles, and splits the inner axis to have enough of them."""
    a, b = whole_numbers(rng, (12, 520), "float32"), whole_numbers(rng, (72, 520), "float32")
    assert_close(vkt.asarray(a) @ vkt.asarray(b).T, a @ b.T, "a @ b.T", signed_zeros=False)


def row_times_matrix(rng: Rng, dtype: str, inner: int, columns: int) -> None:
    v, b = whole_numbers(rng, (inner,), dtype), whole_numbers(rng, (inner, columns), dtype)
    expected = (v.astype("f4") @ b.astype("f4")).astype(v.dtype)
    assert_close(vkt.asarray(v) @ vkt.asarray(b), expected, "v @ b", signed_zeros=False)


def half_weights(rng: Rng, dtype: str, rows: int) -> None:
    """They are read as they are beside float32, and float16's subnormals are not flushed."""
    x, w = whole_numbers(rng, (rows, 140), "float32"), whole_numbers(rng, (75, 140), dtype)
    w[::2] *= w.dtype.type(2**-20)
    expected = x @ w.astype("f4").T
    assert_close(vkt.asarray(x) @ vkt.asarray(w).T, expected, "x @ w.T", signed_zeros=False)


def epilogue(rng: Rng) -> None:
    x, w, b = (whole_numbers(rng, shape, "float32") for shape in ((20, 13), (13, 72), (72,)))
    result = vkt.jit(lambda x, w, b: vkt.maximum(x @ w + b, 0))(*map(vkt.asarray, (x, w, b)))
    assert_close(result, np.maximum(x @ w + b, 0), "maximum(x @ w + b, 0)", signed_zeros=False)


def of_textures(rng: Rng) -> None:
    a = whole_numbers(rng, (13, 13), "float32")
    x = vkt.asarray(a, storage_type="texture_2d")
    assert_close(x @ x.T, a @ a.T, "x @ x.T", signed_zeros=False)


def checks() -> Iterator[Check]:
    dtypes = "int8", "int64", "float16", "bfloat16", "float32", "float64", "complex64"
    yield from (Check("products", matmul, (dtype,)) for dtype in dtypes)
    yield from plain("products", long_inner_axis, special_values, with_a_vector, of_textures)
    yield Check("products", half_weights, ("float16", 20))
    for dtype in "float16", "bfloat16":
        yield Check("variants/lines", half_weights, (dtype, 1), tuning=CPU._replace(lines=LINES))
    yield Check("jit", epilogue)
