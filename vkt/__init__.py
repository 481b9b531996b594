"""NumPy for every Vulkan GPU. Importing it opens no device."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _dtypes
from ._api.creation import asarray, empty, full, ones, zeros
from ._api.manipulation import broadcast_to, permute_dims, reshape, shares_memory
from ._dtypes import bool_ as bool
from ._dtypes import (
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._errors import (
    CompileError,
    DeviceLostError,
    Error,
    LimitError,
    NoDeviceError,
    OutOfMemoryError,
    UnsupportedError,
)
from ._layout.kinds import MemoryLayout, StorageType
from ._storage.storage import vTensorStorage
from ._tensor.tensor import vTensor
from ._vulkan.device import Device, device, devices, synchronize
from ._vulkan.target import Target

__version__ = "0.1.0"

bfloat16: _dtypes.DType

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "bfloat16":
            return _dtypes.bfloat16()
        raise AttributeError(f"module 'vkt' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), "bfloat16"]


__all__ = [
    "CompileError",
    "Device",
    "DeviceLostError",
    "Error",
    "LimitError",
    "MemoryLayout",
    "NoDeviceError",
    "OutOfMemoryError",
    "StorageType",
    "Target",
    "UnsupportedError",
    "asarray",
    "bfloat16",
    "bool",
    "broadcast_to",
    "complex64",
    "complex128",
    "device",
    "devices",
    "empty",
    "float16",
    "float32",
    "float64",
    "full",
    "int8",
    "int16",
    "int32",
    "int64",
    "ones",
    "permute_dims",
    "reshape",
    "shares_memory",
    "synchronize",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "vTensor",
    "vTensorStorage",
    "zeros",
]
