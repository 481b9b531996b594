"""The work that each knob is tuned on. Its elements are -1, 0 and 1, so every sum is exact."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from .._dtypes import Array
from .._numpy.creation import asarray
from .._numpy.sums import sum as total
from .._tensor.tensor import vTensor


class Workload(NamedTuple):
    call: Callable[[], vTensor]
    is_right: Callable[[Array], bool]


# Makes a workload on square matrices with sides of the given length.
WorkloadFactory: TypeAlias = "Callable[[np.random.Generator, int], Workload]"


def _square(rng: np.random.Generator, side: int, dtype: str = "f4") -> tuple[Array, vTensor]:
    host = rng.integers(-1, 2, (side, side), np.int8)
    return host, asarray(host.astype(dtype))


def _addition(rng: np.random.Generator, side: int) -> Workload:
    (a, x), (b, y) = _square(rng, side), _square(rng, side)
    return Workload(lambda: x + y, partial(np.array_equal, a + b))


def _cast(rng: np.random.Generator, side: int) -> Workload:
    a, x = _square(rng, side, "i1")
    return Workload(lambda: x.astype("f4"), partial(np.array_equal, a))


def _transpose(rng: np.random.Generator, side: int, dtype: str = "f4") -> Workload:
    a, x = _square(rng, side, dtype)
    return Workload(x.T.contiguous, partial(np.array_equal, a.T.copy()))


def _sum(rng: np.random.Generator, side: int, axis: int | None = None) -> Workload:
    a, x = _square(rng, side)
    return Workload(lambda: total(x, axis), partial(np.array_equal, a.sum(axis)))


def _product(rng: np.random.Generator, side: int, dtype: str = "f4") -> Workload:
    (a, x), (b, y) = _square(rng, side, dtype), _square(rng, side, dtype)
    probe = rng.integers(1, 1000, side).astype(np.float64)  # far cheaper than NumPy's own product
    expected = a @ (b @ probe)
    return Workload(lambda: x @ y, lambda result: np.array_equal(result @ probe, expected))


_SUMS: list[WorkloadFactory] = [_sum, partial(_sum, axis=0), partial(_sum, axis=1)]

WORKLOADS: dict[str, list[WorkloadFactory]] = {
    "rows": [_addition, _cast],
    "transposes": [_transpose, partial(_transpose, dtype="f2")],
    "sum loads": _SUMS,
    "sum parts": _SUMS,
    "workgroups": [_cast, _transpose, _sum],
    "products": [_product],
    "float16 products": [partial(_product, dtype="f2")],
}
