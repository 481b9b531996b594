"""Bit packing."""

from __future__ import annotations

from operator import index
from typing import Literal, SupportsIndex

from .._dtypes import bool_, uint8
from .._layout.geometry import as_axis
from .._tensor.tensor import vTensor
from .arguments import Axis, Value, as_tensor, cast
from .creation import asarray, zeros
from .manipulation import expand_dims, moveaxis
from .registry import export

_SHIFTS = {"big": range(7, -1, -1), "little": range(8)}


@export
def packbits(a: Value, /, axis: Axis = None, bitorder: Literal["big", "little"] = "big") -> vTensor:
    """Pack each eight elements along an axis into the bits of a byte. Zeros fill up the last.

    Args:
        a: Bools or integers. Any number but zero sets its bit.
        axis: The axis to pack. By default the tensor is flattened.
        bitorder: Whether the first element is the highest bit, "big", or the lowest, "little".

    Returns:
        A uint8 tensor.

    Examples:
        >>> vkt.packbits([1, 0, 1])
        vTensor([160], dtype=uint8)
    """
    x, axis = _along(as_tensor(a, "packbits"), axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits takes bools or integers, not {x.dtype}")
    count = -(-x.shape[axis] // 8)
    bits = _with_length(cast(x, bool_), axis, 8 * count)
    groups = bits.reshape(*x.shape[:axis], count, 8, *x.shape[axis + 1 :])
    return (groups << _shifts(bitorder, x, axis)).sum(axis + 1, uint8)


@export
def unpackbits(
    a: Value,
    /,
    axis: Axis = None,
    count: SupportsIndex | None = None,
    bitorder: Literal["big", "little"] = "big",
) -> vTensor:
    """Unpack each byte into eight elements along an axis.

    Args:
        a: A uint8 tensor.
        axis: The axis to unpack. By default the tensor is flattened.
        count: The length of that axis in the result, which zeros fill up. A negative count is the
            number of bits to leave off its end.
        bitorder: Whether the highest bit comes first, "big", or the lowest, "little".

    Returns:
        A uint8 tensor of zeros and ones.

    Examples:
        >>> vkt.unpackbits(vkt.asarray([160], vkt.uint8), count=3)
        vTensor([1, 0, 1], dtype=uint8)
    """
    x, axis = _along(as_tensor(a, "unpackbits"), axis)
    if x.dtype != uint8:
        raise TypeError(f"unpackbits takes uint8, not {x.dtype}")
    total = 8 * x.shape[axis]
    length = total if count is None else index(count)
    if length < -total:
        raise ValueError(f"count={length} leaves off more than the {total} bits that there are")
    groups = (expand_dims(x, axis + 1) >> _shifts(bitorder, x, axis)) & 1
    bits = groups.reshape(*x.shape[:axis], total, *x.shape[axis + 1 :])
    return _with_length(bits, axis, length + total * (length < 0))


def _along(x: vTensor, axis: Axis) -> tuple[vTensor, int]:
    x = x.reshape(-1) if axis is None or not x.ndim else x
    return x, as_axis(0 if axis is None else axis, x.ndim)


def _shifts(bitorder: str, x: vTensor, axis: int) -> vTensor:
    """Return the position of each bit, along the axis that follows `axis`."""
    if bitorder not in _SHIFTS:
        raise ValueError(f"bitorder is 'big' or 'little', not {bitorder!r}")
    return asarray(_SHIFTS[bitorder], uint8, device=x.device).reshape(8, *[1] * (x.ndim - 1 - axis))


def _with_length(x: vTensor, axis: int, length: int) -> vTensor:
    """Cut an axis short, or fill it up with zeros."""
    if length == x.shape[axis]:
        return x
    result = zeros((*x.shape[:axis], length, *x.shape[axis + 1 :]), x.dtype, device=x.device)
    moveaxis(result, axis, 0)[: x.shape[axis]] = moveaxis(x, axis, 0)[:length]
    return result
