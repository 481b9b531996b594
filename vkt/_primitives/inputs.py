"""Turns host arrays and numbers into inputs of a kernel, on the device of the other inputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dtypes import DOUBLES, as_dtype
from .._layout.geometry import row_major
from .._promotion import counts_as_weak
from .._storage.operand import Counter, Operand, Scalar, allocate
from .._vulkan.device import Device
from .._vulkan.device import device as current_device
from .copying import upload
from .host_values import OnDevice, host_array

# Python's numbers take their width from the other operands, as NEP 50 says.
WEAK = frozenset((bool, int, float, complex))


def device_of(*values: object) -> Device:
    """Return the device of the tensors and operands among some values; else the current one."""
    found = None
    for value in values:
        if isinstance(value, (OnDevice, Operand)):
            device = (value._operand if isinstance(value, OnDevice) else value).storage._device
            if found is not None and device is not found:
                raise ValueError(
                    f"cannot mix devices: the operands are on {found} and on {device}; "
                    "move one with .to(device=...)"
                )
            found = device
    return found or current_device()


def as_operand(value: Any, device: Device, *beside: Any) -> Operand:
    """Return an operand as it is, or upload a host value with the dtype that it implies.

    A list keeps its floats unrounded if an array `beside` it has double precision.
    """
    if type(value) is Operand:
        return value
    array, dtype = host_array(value, None)
    arrays = (each for each in beside if isinstance(each, (Operand, np.ndarray)))
    if array.dtype in DOUBLES and any(each.dtype in DOUBLES for each in arrays):
        dtype = as_dtype(array.dtype)
    operand = allocate(device, row_major(array.shape), dtype, for_host=True)
    upload(operand, array)
    return operand


def as_input(value: Any, device: Device, *beside: Any) -> Any:
    """Return an `Input`, or a Python number, whose dtype follows from the other operands."""
    if type(value) in WEAK or type(value) in (Operand, Counter):
        return value
    if isinstance(value, (np.generic, int, float, complex)):
        dtype = as_dtype(value.dtype) if isinstance(value, np.generic) else None
        if dtype is None or counts_as_weak(dtype):
            return np.asarray(value).item()
        return Scalar(np.asarray(value).tobytes(), dtype)
    return as_operand(value, device, *beside)
