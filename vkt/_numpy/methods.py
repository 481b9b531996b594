"""The methods of `vTensor` that are functions of the namespace, with the tensor first."""

from __future__ import annotations

import sys
from typing import Any

from .._tensor.tensor import extends_tensor
from . import (
    arithmetic,
    creation,
    data_types,
    indexing,
    linear_algebra,
    logic,
    manipulation,
    rounding,
    searching,
    sorting,
    statistics,
    sums,
    tiling,
)

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


@extends_tensor
class Methods:
    all = logic.all
    any = logic.any
    argmax = searching.argmax
    argmin = searching.argmin
    argsort = sorting.argsort
    astype = data_types.astype
    clip = arithmetic.clip
    conj = conjugate = arithmetic.conj
    copy = creation.copy
    cumprod = sums.cumprod
    cumsum = sums.cumsum
    dot = linear_algebra.dot
    max = statistics.max
    mean = statistics.mean
    min = statistics.min
    nonzero = searching.nonzero
    prod = sums.prod
    ravel = manipulation.ravel
    repeat = tiling.repeat
    round = rounding.round
    sort = sorting.sort_in_place
    squeeze = manipulation.squeeze
    std = statistics.std
    sum = sums.sum
    swapaxes = manipulation.swapaxes
    take = indexing.take
    var = statistics.var

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        """Return the `vkt` module."""
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"version {api_version!r} of the Array API standard is not supported; "
                f"these are: {', '.join(_API_VERSIONS)}"
            )
        return sys.modules["vkt"]
