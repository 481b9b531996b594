"""Reads what users pass from the host: arrays, scalars and nested lists."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.exceptions import ComplexWarning

from .._dtypes import DOUBLES, KNOWN, Array, DType, as_dtype, int32, int64
from .._errors import UnsupportedError, warn
from .._precision import current_mode
from .._storage.operand import Operand
from .bfloat16_rounding import ready_for, rounds_twice

# It wraps Python integers that are out of range, where NumPy 2 refuses them.
_NUMPY_1 = np.__version__.startswith("1.")
# On Windows NumPy 2's refusal names no number if it is past C's long, which has 32 bits there.
_CHECKS_RANGE = _NUMPY_1 or sys.platform == "win32"


class OnDevice:
    """The root class of `vTensor`, by which the layers below it tell a tensor from a host value."""

    __slots__ = ("__weakref__", "_operand")
    _operand: Operand


class HoldsTensors(TypeError):
    """What should be host values has tensors among them."""


def host_array(value: Any, dtype: DType | None) -> tuple[Array, DType]:
    """Return a numeric array, and the dtype to upload it as: `dtype`, or the one it implies."""
    if not isinstance(value, np.ndarray):
        array, implied = _from_objects(value, dtype)
    else:
        check_unmasked(value)
        array, implied = np.asarray(value), None
    if dtype is None:
        return array, implied or as_dtype(array.dtype)
    if array.dtype not in KNOWN and array.dtype.kind not in "biufc":
        if array.dtype.kind != "O" and array.dtype.type.__module__ != "ml_dtypes":
            raise UnsupportedError(f"cannot convert values of dtype {array.dtype} to {dtype}")
        # Here, so that a bad element stops it before any is written.
        array = array.astype(float if rounds_twice(dtype) else dtype)
    if warn_if_complex_is_lost(array.dtype, dtype):
        array = array.real
    return ready_for(dtype, array), dtype


def check_unmasked(value: object) -> None:
    """Refuse masked elements, since what lies under a mask would count as data."""
    # `np.ma` is slow to import, so only subclasses are shown to it.
    if type(value) is not np.ndarray and isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise TypeError(
            "a vTensor has no mask, and this array has masked elements; "
            "pass array.filled(value), or array.data to drop the mask"
        )


def warn_if_complex_is_lost(source: DType, target: DType) -> bool:
    lost = source.kind == "c" and target.kind not in "cb"
    if lost:
        warn("Casting complex values to real discards the imaginary part", ComplexWarning)
    return lost


def _from_objects(value: Any, dtype: DType | None) -> tuple[Array, DType | None]:
    containers = list(_containers(value, 0))
    if any(isinstance(container, OnDevice) for container in containers):
        raise HoldsTensors("a list of vTensors cannot be used here; join them with vkt.asarray")
    for container in containers:
        check_unmasked(container)
    try:
        array = np.asarray(value)
    except TypeError as error:  # as for PyTorch's bfloat16, or another device's memory
        if hasattr(value, "__dlpack__"):
            raise TypeError(
                f"NumPy cannot read this array ({error}); try vkt.from_dlpack"
            ) from None
        raise
    if array.dtype.kind in "SUMm" or (array.dtype.kind == "O" and not _holds_numbers(array)):
        raise UnsupportedError(f"a tensor holds numbers, and cannot be made from {value!r:.60}")
    if dtype is None:
        if array.dtype.kind == "O":  # an integer past 64 bits, which only floats beside it excuse
            if all(isinstance(item, int) for item in array.flat):
                raise OverflowError(f"{value!r:.60} does not fit any integer dtype; pass dtype=")
            array = array.astype(complex if any(map(np.iscomplexobj, array.flat)) else float)
        if _NUMPY_1 and array.dtype == int32 and _holds_int(value):  # as C's long, on Windows
            array = array.astype(int64)
        # Only an array can ask for double precision. Python's and NumPy's scalars do not.
        asked = any(np.asarray(each).dtype.newbyteorder("=") in DOUBLES for each in containers)
        return array, None if asked or current_mode() == "double" else DOUBLES.get(array.dtype)
    if isinstance(value, np.generic) or any(each is value for each in containers):
        return array, None
    if _CHECKS_RANGE and dtype.kind in "iu" and array.dtype.kind in "iu" and not containers:
        info = np.iinfo(dtype)
        for extreme in map(int, (array.min(), array.max()) if array.size else ()):
            if not info.min <= extreme <= info.max:
                raise OverflowError(f"Python integer {extreme} out of bounds for {dtype}")
    if rounds_twice(dtype) and array.dtype.kind != "c":
        return array, None
    # Again from the objects: their common dtype may have rounded them.
    return array if array.dtype == dtype else np.asarray(value, dtype), None


def tensors_in(value: Any) -> list[OnDevice]:
    return [each for each in _containers(value, 0) if isinstance(each, OnDevice)]


def _holds_numbers(array: Array) -> bool:
    return all(hasattr(item, "__float__") or hasattr(item, "__complex__") for item in array.flat)


def _holds_int(value: Any) -> bool:
    if isinstance(value, (list, tuple, deque)):
        return any(map(_holds_int, value))
    return isinstance(value, (int, range)) and not isinstance(value, bool)


def _containers(value: Any, depth: int) -> Iterator[Any]:
    """Yield whatever in a nest of lists has a dtype of its own: arrays, buffers and tensors."""
    if isinstance(value, (list, tuple, deque)):
        # The depth ends a list that contains itself; NumPy then refuses it.
        if depth <= 64 and not set(map(type, value)) <= {float, int, bool, complex}:
            for item in value:
                yield from _containers(item, depth + 1)
    elif not isinstance(value, (int, float, complex, np.generic, range)):
        yield value
