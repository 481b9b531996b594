"""Conversion to and from the host's objects."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal

import numpy as np

from .._dtypes import Array, DTypeLike, default_float
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .creation import asarray
from .registry import export


@export
def asnumpy(a: Any, order: Literal["C", "F"] = "C") -> Array:
    """Return a tensor, or anything else that NumPy can read, as a NumPy array.

    This is CuPy's name. For a tensor it waits for the device.

    Args:
        a: A tensor, an array, a number, or lists of them.
        order: "C" for row-major, or "F" for column-major.

    Returns:
        The array.

    Examples:
        >>> vkt.asnumpy(vkt.ones(2))
        array([1., 1.], dtype=float32)
    """
    return np.asarray(a, order=order)


@export
def frombuffer(
    buffer: Any,
    dtype: DTypeLike | None = float,
    count: int = -1,
    offset: int = 0,
    *,
    device: DeviceLike = None,
) -> vTensor:
    """Return a vector of the elements that some bytes on the host spell.

    Args:
        buffer: `bytes`, or another object with the buffer protocol.
        dtype: The elements' type and byte order.
        count: How many to read; by default all.
        offset: How many bytes to skip first.
        device: The device; by default the current one.

    Returns:
        The vector.

    Differences from NumPy:
        It is a copy, and does not share the buffer's memory.

    Examples:
        >>> vkt.frombuffer(b"\\x01\\x00\\x02\\x01", "<u2")
        vTensor([  1, 258], dtype=uint16)
    """
    return asarray(np.frombuffer(buffer, dtype, count, offset), device=device)


@export
def fromstring(
    string: str | bytes,
    dtype: DTypeLike | None = None,
    count: int = -1,
    *,
    sep: str,
    device: DeviceLike = None,
) -> vTensor:
    """Return a vector of the numbers in some text.

    Args:
        string: The text.
        dtype: The type of the elements; by default the default float.
        count: How many to read; by default all.
        sep: What stands between numbers, besides white space.
        device: The device; by default the current one.

    Returns:
        The vector.

    Examples:
        >>> vkt.fromstring("1, 2.5", sep=",")
        vTensor([1. , 2.5], dtype=float32)
    """
    if not sep:
        raise ValueError("fromstring reads text, and needs a separator; for bytes use frombuffer")
    dtype = default_float() if dtype is None else dtype
    return asarray(np.fromstring(string, dtype, count, sep=sep), device=device)


@export
def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, device: DeviceLike = None
) -> vTensor:
    """Return a tensor of what an iterable yields.

    Args:
        iter: Yields numbers, or 0-d tensors.
        dtype: The type of the elements. One such as `(int, 2)` takes a row from each item.
        count: How many items to take; by default all.
        device: The device; by default that of the tensors, or the current one.

    Returns:
        A tensor with a row for each item.

    Examples:
        >>> vkt.fromiter((n * n for n in range(4)), int)
        vTensor([0, 1, 4, 9], dtype=int64)
    """
    items = list(iter if count < 0 else islice(iter, count))
    if len(items) < count:
        raise ValueError(f"fromiter expected {count} items, and the iterator gave {len(items)}")
    item = np.dtype(dtype)
    result = asarray(items, item.base if item.shape else dtype, device=device)
    if items and result.shape[1:] != item.shape:
        raise ValueError(f"fromiter needs items of shape {item.shape}, not {result.shape[1:]}")
    return result.reshape(len(items), *item.shape)
