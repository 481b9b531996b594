"""Random sampling: each element is a function of its own block of a Philox stream."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._dtypes import uint64
from .._kernels.elementwise.evaluation import evaluate
from .._kernels.elementwise.planner import Expression
from .._kernels.random import distributions as distributions
from .._layout.geometry import row_major
from .._storage.operand import Counter, Operand, Scalar

_BLOCK = np.dtype("V16")


class Request(NamedTuple):
    """What to sample, and where to write it."""

    distribution: Expression
    out: Operand
    parameters: tuple[Operand | Scalar, ...] = ()


def sample(request: Request, key: bytes, first_block: bytes) -> None:
    """Fill the request's output in row-major order, from a 128-bit block number onwards."""
    distribution, out, parameters = request
    index = Counter(row_major(out.geometry.sizes))
    evaluate(
        distribution, out, index, Scalar(first_block, _BLOCK), Scalar(key, uint64), *parameters
    )


def word(value: int) -> Scalar:
    return Scalar((value % 2**64).to_bytes(8, "little"), uint64)
