"""A tensor's values on the host. Each of these waits for the work that writes the tensor."""

from __future__ import annotations

from typing import Any

from .._dtypes import Array
from .._primitives.copying import download
from . import printing
from .base import TensorBase, Unusable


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

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("copy=False, but a vTensor reaches NumPy only as a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def item(self) -> Any:
        """Download the only element of a tensor of size 1. This waits for the device.

        Returns:
            A Python number.

        Examples:
            >>> vkt.arange(4).sum().item()
            6
        """
        if self.size != 1:
            raise ValueError(f"item() needs a tensor of size 1, and the shape is {self.shape}")
        return self.numpy().item()

    def tolist(self) -> Any:
        """Download the values. This waits for the device.

        Returns:
            Nested lists of Python numbers, or one number for a 0-d tensor.

        Examples:
            >>> vkt.eye(2).tolist()
            [[1.0, 0.0], [0.0, 1.0]]
        """
        return self.numpy().tolist()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth value of a tensor of shape {self.shape} is ambiguous")
        return bool(self.item())

    def _scalar(self) -> Any:
        if self.shape:
            raise TypeError(
                f"only a 0-d tensor converts to a number, not one of shape {self.shape}"
            )
        return self.item()

    def __int__(self) -> int:
        return int(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer tensor can be an index, not one of {self.dtype}")
        return int(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        return round(self._scalar(), ndigits)

    def __format__(self, spec: str) -> str:
        return format(self._scalar(), spec) if spec else str(self)

    def __repr__(self) -> str:
        if isinstance(self._operand, Unusable):
            return f"<{self._operand.state} vTensor>"
        return printing.as_repr(self._operand)

    def __str__(self) -> str:
        return printing.as_str(self._operand)
