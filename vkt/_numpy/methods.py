"""The methods of `vTensor` that are functions of the namespace, with the tensor first."""

from __future__ import annotations

import sys
from typing import Any

from .._tensor.tensor import extends_tensor, vTensor
from . import (
    arithmetic,
    creation,
    data_types,
    indexing,
    linear_algebra,
    logic,
    manipulation,
    matrices,
    rounding,
    searching,
    sorting,
    statistics,
    sums,
    tiling,
)
from .arguments import Out

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


@extends_tensor
class Methods:
    all = logic.all
    any = logic.any
    argmax = searching.argmax
    argmin = searching.argmin
    argpartition = sorting.argpartition
    argsort = sorting.argsort
    astype = data_types.astype
    clip = arithmetic.clip
    copy = creation.copy
    cumprod = sums.cumprod
    cumsum = sums.cumsum
    diagonal = matrices.diagonal
    dot = linear_algebra.dot
    max = statistics.max
    mean = statistics.mean
    min = statistics.min
    nonzero = searching.nonzero
    partition = sorting.partition_in_place
    prod = sums.prod
    ravel = manipulation.ravel
    repeat = tiling.repeat
    round = rounding.round
    searchsorted = sorting.searchsorted
    sort = sorting.sort_in_place
    squeeze = manipulation.squeeze
    std = statistics.std
    sum = sums.sum
    swapaxes = manipulation.swapaxes
    take = indexing.take
    trace = matrices.trace
    var = statistics.var

    def conj(self: Any, out: Out = None, **kwargs: Any) -> vTensor:
        """Return the complex conjugates. Bools stay bools, of which the function makes int8.

        Args:
            out: A tensor to write the result into. It may overlap this one.
            **kwargs: NumPy's `dtype`, `casting` and `order`, and beside `out` its `where`.

        Returns:
            The conjugates; for a real dtype, a copy.

        Examples:
            >>> vkt.asarray([1 + 2j]).conj()
            vTensor([1.-2.j], dtype=complex64)
        """
        if self.dtype.kind == "b" and kwargs.get("dtype") is None:
            return logic.logical_and(self, True, out, **kwargs)
        return arithmetic.conj(self, out, **kwargs)

    conjugate = conj

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        """Return the `vkt` module."""
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"version {api_version!r} of the Array API standard is not supported; "
                f"these are: {', '.join(_API_VERSIONS)}"
            )
        return sys.modules["vkt"]
