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
from ..._vulkan.budget import reclaimers
from ..._vulkan.device import Device


class Snapshot:
    """A copy of an array. Its uploads are kept until a device runs out of memory."""

    def __init__(self, array: Array) -> None:
        self._shape, self._dtype, self._data = array.shape, array.dtype, bytes(_bytes_of(array))
        self.uploads: dict[tuple[Device, DType], vTensorStorage] = {}

    def matches(self, array: Array) -> bool:
        is_alike = array.shape == self._shape and array.dtype == self._dtype
        return is_alike and self._data.startswith(_bytes_of(array))  # compares, and copies nothing

    def on(self, device: Device, dtype: DType) -> vTensorStorage:
        """Return a buffer of the elements, which nothing may write."""
        if (storage := self.uploads.get((device, dtype))) is None:
            array = np.frombuffer(self._data, np.uint8).view(self._dtype)
            storage = allocate(device, row_major(array.shape), dtype, for_host=True).storage
            host.write(storage, 0, array, dtype)
            self.uploads[device, dtype] = storage
        return storage


_snapshots: WeakValueDictionary[Hashable, Snapshot] = WeakValueDictionary()


def snapshot(array: Array) -> Snapshot:
    key = array.shape, array.dtype, hashlib.sha256(_bytes_of(array)).digest()
    return _snapshots.get(key) or _snapshots.setdefault(key, Snapshot(array))


def as_array(value: Any) -> Array:
    """PyTorch shows NumPy a parameter only once it is detached."""
    return np.asarray(value.detach() if hasattr(type(value), "detach") else value)


def _bytes_of(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _drop_uploads() -> None:
    for each in list(_snapshots.values()):
        each.uploads.clear()


reclaimers.append(_drop_uploads)
