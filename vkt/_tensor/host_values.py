"""Reads what users pass from the host: arrays, scalars and nested lists."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.exceptions import ComplexWarning

from .._dtypes import DOUBLES, KNOWN, Array, DType, as_dtype
from .._errors import UnsupportedError, warn
from .base import Described


def host_array(value: Any, dtype: DType | None) -> tuple[Array, DType]:
    """Return a numeric array, and the dtype to upload it as: `dtype`, or the one it implies."""
    if not isinstance(value, np.ndarray):
        array, implied = _from_objects(value, dtype)
    else:
        array, implied = np.asarray(value), None
    if dtype is None:
        return array, implied or as_dtype(array.dtype)
    if array.dtype not in KNOWN and array.dtype.kind not in "biufc":
        if array.dtype.kind != "O" and array.dtype.type.__module__ != "ml_dtypes":
            raise UnsupportedError(f"cannot convert values of dtype {array.dtype} to {dtype}")
        array = array.astype(dtype)  # here, so that a bad element stops it before any is written
    if warn_if_complex_is_lost(array.dtype, dtype):
        array = array.real
    return array, dtype


def warn_if_complex_is_lost(source: DType, target: DType) -> bool:
    lost = source.kind == "c" and target.kind not in "cb"
    if lost:
        warn("Casting complex values to real discards the imaginary part", ComplexWarning)
    return lost


def _from_objects(value: Any, dtype: DType | None) -> tuple[Array, DType | None]:
    containers = list(_containers(value, 0))
    if any(isinstance(container, Described) for container in containers):
        raise TypeError("a list of vTensors cannot be converted; assign each into vkt.empty(...)")
    array = np.asarray(value)
    if array.dtype.kind in "SUMm" or (array.dtype.kind == "O" and not _holds_numbers(array)):
        raise UnsupportedError(f"a tensor holds numbers, and cannot be made from {value!r:.60}")
    if dtype is None:
        if array.dtype.kind == "O":
            raise OverflowError(f"{value!r:.60} does not fit any integer dtype; pass dtype=")
        # Only an array can ask for double precision. Python's and NumPy's scalars do not.
        asked = any(np.asarray(container).dtype in DOUBLES for container in containers)
        return array, None if asked else DOUBLES.get(array.dtype)
    if containers or isinstance(value, np.generic) or dtype.kind not in "iu":
        if array.dtype.kind == "c" and dtype.kind not in "cb" and type(value) is complex:
            raise TypeError(f"cannot convert the complex number {value} to {dtype}")
        return array, None
    return _as_integers(value, array, dtype), None


def _as_integers(value: Any, array: Array, dtype: DType) -> Array:
    """Convert Python's numbers, refusing those that do not fit, as NumPy does from version 2."""
    if array.dtype.kind not in "biu":
        array = np.asarray(value, dtype=object)  # float64 would round large integers
        array = np.array([int(item) for item in array.flat], dtype=object).reshape(array.shape)
    if array.size:
        info = np.iinfo(dtype)
        for extreme in int(array.min()), int(array.max()):
            if not info.min <= extreme <= info.max:
                raise OverflowError(f"Python integer {extreme} out of bounds for {dtype}")
    return array.astype(dtype)


def _holds_numbers(array: Array) -> bool:
    return all(hasattr(item, "__float__") or hasattr(item, "__complex__") for item in array.flat)


def _containers(value: Any, depth: int) -> Iterator[Any]:
    """Yield whatever in a nest of lists has a dtype of its own: arrays, buffers and tensors."""
    if isinstance(value, (list, tuple)):
        # The depth ends a list that contains itself; NumPy then refuses it.
        if depth <= 64 and not set(map(type, value)) <= {float, int, bool, complex}:
            for item in value:
                yield from _containers(item, depth + 1)
    elif not isinstance(value, (int, float, complex, np.generic, range)):
        yield value
