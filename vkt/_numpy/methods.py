"""The methods of `vTensor` that are functions of the namespace, with the tensor first."""

from __future__ import annotations

import sys
from typing import Any

from .._dtypes import DTypeLike, as_dtype, part_of
from .._tensor.tensor import extends_tensor, vTensor
from . import (
    arithmetic,
    creation,
    data_types,
    extrema,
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
from .arguments import Axis, Out, Value
from .indexing import Mode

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
    clip = extrema.clip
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
    resize = manipulation.resize_in_place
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

    # These three import their functions when they are called, to keep `import vkt` quick.

    def choose(self: Any, choices: Any, out: Out = None, mode: Mode = "raise") -> vTensor:
        """Take each element from the choice that this tensor names, as `vkt.choose` does.

        Args:
            choices: Tensors, arrays or numbers, or one tensor whose first axis lists them.
            out: A tensor of the result's shape to write it into.
            mode: For an index that is out of range, "raise" an error, "wrap" around, or "clip".

        Returns:
            The chosen values, or `out`.

        Examples:
            >>> vkt.asarray([1, 0]).choose([10, 20])
            vTensor([20, 10], dtype=int64)
        """
        from .choosing import choose

        return choose(self, choices, out, mode)

    def compress(self: Any, condition: Value, axis: Axis = None, out: Out = None) -> vTensor:
        """Keep the indices along an axis at which a condition holds, as `vkt.compress` does.

        Args:
            condition: A vector. A tensor makes the call wait for its count.
            axis: The axis to choose along. By default the tensor is flattened.
            out: A tensor of the result's shape to write it into.

        Returns:
            A new tensor, or `out`.

        Examples:
            >>> vkt.arange(3).compress([True, False, True])
            vTensor([0, 2], dtype=int64)
        """
        from .choosing import compress

        return compress(condition, self, axis, out)

    def put(self: Any, indices: Value, values: Value, mode: Mode = "raise") -> None:
        """Write values at flat indices, as `vkt.put` does.

        Args:
            indices: The indices. Among duplicates the last wins.
            values: The values, which are repeated or cut to fit.
            mode: For an index that is out of range, "raise" an error, "wrap" around, or "clip".

        Examples:
            >>> t = vkt.arange(3)
            >>> t.put([0, 2], 9)
            >>> t
            vTensor([9, 1, 9], dtype=int64)
        """
        from .inserting import put

        put(self, indices, values, mode)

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

    def byteswap(self: Any, inplace: bool = False) -> vTensor:
        """Reverse the bytes of each element; of a complex one, those of each part.

        Args:
            inplace: Change this tensor, and return it.

        Returns:
            The result.

        Examples:
            >>> vkt.asarray([1, 256], vkt.uint16).byteswap()
            vTensor([256,   1], dtype=uint16)
        """
        parts = self.flatten().contiguous().view("u1").reshape(-1, part_of(self.dtype).itemsize)
        result: vTensor = parts[:, ::-1].flatten().view(self.dtype).reshape(self.shape)
        return self.copyfrom(result) if inplace else result

    def getfield(self: Any, dtype: DTypeLike, offset: int = 0) -> vTensor:
        """Return a view of some bytes of each element, as a dtype that is no wider.

        Args:
            dtype: The view's dtype.
            offset: Where it starts in an element, in bytes. It must be aligned for the dtype.

        Returns:
            A view of the same shape.

        Examples:
            >>> vkt.asarray([1 + 2j]).getfield(vkt.float32, 4)
            vTensor([2.], dtype=float32)
        """
        size = as_dtype(dtype).itemsize
        if not 0 <= offset <= self.itemsize - size or offset % size:
            raise ValueError(f"{self.dtype} has no aligned field of {size} bytes at byte {offset}")
        field: vTensor = self[..., None].view(dtype)[..., offset // size]
        return field

    def setfield(self, val: Any, /, dtype: DTypeLike, offset: int = 0) -> None:
        """Assign to the view that `getfield` gives.

        Args:
            val: The values, which broadcast.
            dtype: The view's dtype.
            offset: Where it starts in an element, in bytes.

        Examples:
            >>> t = vkt.zeros(2, vkt.uint16)
            >>> t.setfield(1, vkt.uint8, 1)
            >>> t
            vTensor([256, 256], dtype=uint16)
        """
        self.getfield(dtype, offset)[...] = val

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        """Return the `vkt` module."""
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"version {api_version!r} of the Array API standard is not supported; "
                f"these are: {', '.join(_API_VERSIONS)}"
            )
        return sys.modules["vkt"]
