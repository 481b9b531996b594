"""Host arrays that a trace takes in. Traces that saw the same elements share one copy of them."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..._dtypes import Array, DType
from ..._layout.geometry import row_major
from ..._storage import host
from ..._storage.operand import allocate
from ..._storage.storage import vTensorStorage
from ..._tracing import traced_by
from ..._vulkan.device import Device


class Snapshot:
    """A copy of an array on the host, to compare it with."""

    def __init__(self, array: Array) -> None:
        self._form, self._data = (array.shape, array.dtype), bytes(_bytes_of(array))

    def matches(self, value: Any) -> bool:
        array = np.asarray(value)
        # `startswith` compares memory, and copies nothing.
        return (array.shape, array.dtype) == self._form and self._data.startswith(_bytes_of(array))


_snapshots: WeakValueDictionary[Hashable, Snapshot] = WeakValueDictionary()
_uploads: WeakValueDictionary[Hashable, vTensorStorage] = WeakValueDictionary()


def snapshot(array: Array) -> Snapshot:
    key = _digest(array)
    return _snapshots.get(key) or _snapshots.setdefault(key, Snapshot(array))


def uploaded(device: Device, array: Array, dtype: DType) -> vTensorStorage:
    """Return a buffer of an array's elements, which nothing may write."""
    key = device, dtype, _digest(array)
    if (storage := _uploads.get(key)) is None:
        with traced_by(None):
            storage = allocate(device, row_major((array.size,)), dtype, for_host=True).storage
            host.write(storage, 0, array, dtype)
        _uploads[key] = storage
    return storage


def _digest(array: Array) -> Hashable:
    return array.shape, array.dtype, hashlib.sha256(_bytes_of(array)).digest()


def _bytes_of(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
