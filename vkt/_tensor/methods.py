"""NumPy's methods for shapes and for element-wise work, and the Array API's own."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, SupportsIndex

from .._kernels.elementwise import ops
from .._layout import axes
from .._layout.geometry import SizesLike, is_row_major
from .._vulkan.device import DeviceLike
from .base import TensorBase
from .copies import assign, converted
from .elementwise import apply, clipped
from .rounding import rounded
from .views import reshaped

if TYPE_CHECKING:
    from typing_extensions import Self

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Methods(TensorBase):
    __slots__ = ()

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        """Return the `vkt` module."""
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"version {api_version!r} of the Array API standard is not supported; "
                f"these are: {', '.join(_API_VERSIONS)}"
            )
        return sys.modules["vkt"]

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Self:
        """Return a copy on a device, or this tensor if it is there."""
        if stream is not None:
            raise ValueError(f"a device has only one stream, so stream must be None: {stream!r}")
        result = converted(self._operand, device=device)
        return self if result is self._operand else self._wrap(result)

    def ravel(self) -> Self:
        """Return the elements in one row: a view if they are in row-major order, else a copy."""
        operand = self._operand
        return self._wrap(reshaped(operand, -1, not is_row_major(operand.geometry)))

    def flatten(self) -> Self:
        """Return a copy of the elements in one row."""
        return self._wrap(reshaped(self._operand, -1, True))

    def squeeze(self, axis: SizesLike | None = None) -> Self:
        """Return a view without these axes of size 1, by default without any."""
        return self._wrap(self._operand.seen_as(axes.squeeze(self._operand.geometry, axis)))

    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex, /) -> Self:
        """Return the view with two axes swapped."""
        return self._wrap(self._operand.seen_as(axes.swap(self._operand.geometry, axis1, axis2)))

    def fill(self, value: Any, /) -> None:
        """Set every element to one value."""
        if isinstance(value, (list, tuple, range)) or getattr(value, "ndim", 0) > 0:
            raise ValueError("fill takes one number; assign a sequence with t[...] = values")
        assign(self._operand, value, across_devices=False)

    def clip(self, min: Any = None, max: Any = None, *, out: Self | None = None) -> Self:
        """Return the values limited to a range. A bound of None is no bound."""
        result = clipped(self, min, max, out)
        return self._wrap(result) if out is None else out

    def round(self, decimals: SupportsIndex = 0, *, out: Self | None = None) -> Self:
        """Return the values rounded to a number of decimals, as `vkt.round` does."""
        result = rounded(self, decimals, out)
        return self._wrap(result) if out is None else out

    def conj(self) -> Self:
        """Return the complex conjugates."""
        return self._wrap(apply(ops.conj, (self,)))

    conjugate = conj
