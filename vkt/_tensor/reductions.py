"""Reductions and scans as methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

from .._dtypes import DTypeLike
from .._kernels.elementwise import ops
from . import scans, statistics
from .base import TensorBase

if TYPE_CHECKING:
    from typing_extensions import Self

Axes: TypeAlias = "SupportsIndex | tuple[SupportsIndex, ...] | None"


class Reductions(TensorBase):
    __slots__ = ()

    def sum(
        self, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Self:
        """The same as `vkt.sum`."""
        return self._wrap(statistics.total(self._operand, axis, dtype, keepdims))

    def prod(
        self, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Self:
        """The same as `vkt.prod`."""
        return self._wrap(statistics.product(self._operand, axis, dtype, keepdims))

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.max`."""
        return self._wrap(statistics.extreme(ops.maximum, self._operand, axis, keepdims))

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.min`."""
        return self._wrap(statistics.extreme(ops.minimum, self._operand, axis, keepdims))

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.mean`."""
        return self._wrap(statistics.mean(self._operand, axis, keepdims))

    def var(
        self,
        axis: Axes = None,
        *,
        correction: float = 0.0,
        ddof: float | None = None,
        keepdims: bool = False,
    ) -> Self:
        """The same as `vkt.var`."""
        return self._wrap(
            statistics.variance(self._operand, axis, correction, ddof, keepdims, root=False)
        )

    def std(
        self,
        axis: Axes = None,
        *,
        correction: float = 0.0,
        ddof: float | None = None,
        keepdims: bool = False,
    ) -> Self:
        """The same as `vkt.std`."""
        return self._wrap(
            statistics.variance(self._operand, axis, correction, ddof, keepdims, root=True)
        )

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.all`."""
        return self._wrap(statistics.truth(ops.logical_and, self._operand, axis, keepdims))

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.any`."""
        return self._wrap(statistics.truth(ops.logical_or, self._operand, axis, keepdims))

    def argmax(self, axis: SupportsIndex | None = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.argmax`."""
        return self._wrap(statistics.extreme_place(ops.maximum, self._operand, axis, keepdims))

    def argmin(self, axis: SupportsIndex | None = None, *, keepdims: bool = False) -> Self:
        """The same as `vkt.argmin`."""
        return self._wrap(statistics.extreme_place(ops.minimum, self._operand, axis, keepdims))

    def cumsum(self, axis: SupportsIndex | None = None, *, dtype: DTypeLike | None = None) -> Self:
        """As `vkt.cumulative_sum`, but without an axis the tensor is flattened first."""
        return self._wrap(scans.cumsum(self._operand, axis, dtype))

    def cumprod(self, axis: SupportsIndex | None = None, *, dtype: DTypeLike | None = None) -> Self:
        """As `vkt.cumulative_prod`, but without an axis the tensor is flattened first."""
        return self._wrap(scans.cumprod(self._operand, axis, dtype))
