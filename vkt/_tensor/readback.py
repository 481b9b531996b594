"""A tensor's values on the host. Each of these waits for the work that writes the tensor."""

from __future__ import annotations

from operator import index
from typing import Any, Literal, SupportsIndex

import numpy as np

from .._dtypes import Array
from .._layout.indexing import select
from .._primitives.copying import download
from .._storage.operand import without_alias
from .._tracing.tape import recorded_by
from . import printing
from .base import TensorBase, Unusable
from .options import Order, as_order, check_option


class Readback(TensorBase):
    __slots__ = ()

    def numpy(self) -> Array:
        """Download the values. This waits for the device.

        Returns:
            A new row-major NumPy array.

        Examples:
            >>> vkt.ones(2).numpy()
            array([1., 1.], dtype=float32)
        """
        return download(self._operand)

    to_numpy = numpy  # matplotlib and xarray look for this name

    def get(
        self, stream: None = None, order: Literal["C", "F"] = "C", out: Array | None = None
    ) -> Array:
        """Download the values, by CuPy's name. This waits for the device.

        Args:
            stream: Must be None, since a device has only one stream.
            order: "C" for row-major, or "F" for column-major.
            out: A NumPy array of the same shape and dtype to write them into.

        Returns:
            A new NumPy array, or `out`.

        Examples:
            >>> vkt.ones(2).get()
            array([1., 1.], dtype=float32)
        """
        check_option("get", "stream", stream)
        if out is None:
            return np.asarray(self.numpy(), order=order)
        if (out.shape, out.dtype) != (self.shape, self.dtype):
            raise ValueError(
                f"get gives {self.dtype} of shape {self.shape}, and out has {out.dtype} of shape "
                f"{out.shape}"
            )
        out[...] = self.numpy()
        return out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("copy=False, but a vTensor reaches NumPy only as a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def item(self, *args: SupportsIndex | tuple[SupportsIndex, ...]) -> Any:
        """Download one element. This waits for the device.

        Args:
            *args: A flat index, or an index for each axis. A tensor of size 1 needs none.

        Returns:
            A Python number.

        Examples:
            >>> vkt.arange(4).sum().item()
            6
            >>> vkt.eye(2).item(1, 1)
            1.0
        """
        key: Any = args[0] if len(args) == 1 and isinstance(args[0], tuple) else args
        if not key:
            if self.size != 1:
                raise ValueError(f"item() needs a tensor of size 1, and the shape is {self.shape}")
            return self.numpy().item()
        key = tuple(map(index, key))
        if len(key) == 1:
            if not -self.size <= key[0] < self.size:
                raise IndexError(f"index {key[0]} is out of bounds for size {self.size}")
            key = np.unravel_index(key[0] % self.size, self.shape)
        elif len(key) != self.ndim:
            raise ValueError(f"item() got {len(key)} indices for shape {self.shape}")
        element = select(self._operand.geometry, key)
        assert element is not None
        return download(self._operand.seen_as(element)).item()

    def tolist(self) -> Any:
        """Download the values. This waits for the device.

        Returns:
            Nested lists of Python numbers, or one number for a 0-d tensor.

        Examples:
            >>> vkt.eye(2).tolist()
            [[1.0, 0.0], [0.0, 1.0]]
        """
        return self.numpy().tolist()

    def tobytes(self, order: Order = "C") -> bytes:
        """Download the elements' bytes, as `bytes(t)` does. This waits for the device.

        Args:
            order: "C" for row-major order, "F" for column-major, or "A", as in `vkt.reshape`.

        Returns:
            The bytes in that order, whatever the view and its storage.

        Examples:
            >>> vkt.asarray([1, 2], "i2").tobytes().hex(" ")
            '01 00 02 00'
        """
        letter = as_order(order, "C")
        is_as_stored = letter == "A" and self.flags.f_contiguous
        return self.numpy().tobytes("F" if letter == "F" or is_as_stored else "C")

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements alone, in row-major order. This waits for the device.

        Args:
            fid: A path, or an open file.
            sep: What to put between numbers in a text file. By default the file is binary.
            format: How to write a number in a text file.

        Examples:
            >>> vkt.arange(3).tofile("numbers.txt", sep=",")
            >>> open("numbers.txt").read()
            '0,1,2'
        """
        self.numpy().tofile(fid, sep, format)

    def __bytes__(self) -> bytes:
        if not self.shape and self.dtype.kind in "iu":
            return bytes(int(self))  # a length, as Python's and NumPy's integers are
        return self.tobytes()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of a tensor of shape {self.shape} is ambiguous; use any() or "
                "all(), and `is` in place of `==` or `in` to test for None"
            )
        return bool(recorded_by(None, self._detached().item))

    def _scalar(self) -> Any:
        if self.shape:
            raise TypeError(
                f"only a 0-d tensor converts to a number, not one of shape {self.shape}"
            )
        return self.item()

    def _detached(self) -> Readback:
        """Return this view for a read that needs no gradient: a branch, an integer or text."""
        return self._wrap(without_alias(self._operand))

    def _shown(self) -> Any:
        return recorded_by(None, self._detached()._scalar)

    def __int__(self) -> int:
        return int(self._shown())

    __trunc__ = __int__

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer tensor can be an index, not one of {self.dtype}")
        return int(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._shown(), ndigits)

    def __format__(self, spec: str) -> str:
        return format(self._shown(), spec) if spec else str(self)

    def __repr__(self) -> str:
        if isinstance(self._operand, Unusable):
            return f"<{self._operand.state} vTensor>"
        return recorded_by(None, printing.as_repr, without_alias(self._operand))

    def __str__(self) -> str:
        return recorded_by(None, printing.as_str, without_alias(self._operand))
