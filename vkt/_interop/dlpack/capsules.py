"""DLPack's structures, and capsules of them to and from NumPy arrays."""

from __future__ import annotations

import ctypes as c
from enum import IntEnum
from typing import Any

import numpy as np

from ..._dtypes import KNOWN, Array, DType, bfloat16
from ..._layout.geometry import MAX_RANK, row_major
from ..._vulkan.deletion import Finalizer

VERSION = (1, 0)
READ_ONLY, IS_COPIED = 1, 2
# Older releases of NumPy make only the legacy capsule, which a producer may always give.
MAKES_VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"

_BFLOAT = 4
_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_LEGACY, _VERSIONED = b"dltensor", b"dltensor_versioned"


class DeviceType(IntEnum):
    CPU = 1
    CUDA_HOST = 3
    VULKAN = 7
    ROCM_HOST = 11

    def __reduce_ex__(self, protocol: object) -> tuple[type[int], tuple[int]]:
        return int, (self.value,)  # since this class has no public path


ON_HOST = DeviceType.CPU, DeviceType.CUDA_HOST, DeviceType.ROCM_HOST


class DLTensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class DLManagedTensor(c.Structure):
    _fields_ = (("tensor", DLTensor), ("context", c.c_void_p), ("deleter", c.c_void_p))


class DLManagedTensorVersioned(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("context", c.c_void_p),
        ("deleter", c.c_void_p),
        ("flags", c.c_uint64),
        ("tensor", DLTensor),
    )


def _python(name: str, result: Any, *arguments: Any) -> Any:
    """Return a function of Python's C API. Those of `pythonapi` share their types with everyone."""
    return c.PYFUNCTYPE(result, *arguments)((name, c.pythonapi))


_is_named = _python("PyCapsule_IsValid", c.c_int, c.py_object, c.c_char_p)
_pointer = _python("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
_rename = _python("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)
_Deleter = c.PYFUNCTYPE(None, c.c_void_p)

# A capsule does not own its name, and may outlive this module, so these are never freed.
_USED = {name: b"used_" + name for name in (_LEGACY, _VERSIONED)}
_python("Py_IncRef", None, c.py_object)(tuple(_USED.values()))


def to_capsule(array: Array, *, versioned: bool, flags: int) -> Any:
    """Return a capsule that keeps an array alive until its consumer is done.

    A deleter is called on any thread, with or without the GIL, while an exception is on its way and
    after Python has shut down. No callback into Python survives all that, so NumPy makes the
    capsule, with its deleter and destructor in C, and this fills in what NumPy cannot say.
    """
    is_bfloat = array.dtype.name == "bfloat16"
    plain: Any = array.view(np.uint16) if is_bfloat else array
    capsule = plain.__dlpack__(max_version=VERSION) if versioned else plain.__dlpack__()
    _, managed = _contents(capsule)
    if is_bfloat:
        managed.tensor.code = _BFLOAT
    if versioned:
        managed.flags |= flags
    return capsule


def from_capsule(capsule: Any) -> tuple[Array, int]:
    """Consume a capsule, and return an array over its memory, and its flags.

    The deleter runs when the array dies. A capsule that is refused stays its producer's to delete.
    """
    name, managed = _contents(capsule)
    if name == _VERSIONED and managed.major != VERSION[0]:
        raise BufferError(
            f"the capsule is of DLPack {managed.major}.{managed.minor}, and vkt reads 1.x"
        )
    flags = managed.flags if name == _VERSIONED else 0
    dtype = _dtype_of(managed.tensor)
    memory = _Memory(managed.tensor, dtype.itemsize, read_only=bool(flags & READ_ONLY))
    array = np.asarray(memory).view(dtype)
    deleter, address = managed.deleter and _Deleter(managed.deleter), c.addressof(managed)
    renamed = False
    try:
        _rename(capsule, _USED[name])
        renamed = True
    finally:  # after a Ctrl-C too, it is either the capsule's to call or ours
        if deleter and (renamed or _is_named(capsule, _USED[name])):
            memory.deleter = Finalizer(deleter, address)
    return array, flags


def _contents(capsule: Any) -> tuple[bytes, Any]:
    for name, structure in (_VERSIONED, DLManagedTensorVersioned), (_LEGACY, DLManagedTensor):
        if _is_named(capsule, name):
            return name, structure.from_address(_pointer(capsule, name))
        if _is_named(capsule, _USED[name]):
            raise BufferError("this DLPack capsule was consumed already; each can be used once")
    raise TypeError(f"__dlpack__ returned {capsule!r:.80}, which is no DLPack capsule")


def _dtype_of(tensor: DLTensor) -> DType:
    code, bits = tensor.code, tensor.bits
    if tensor.lanes == 1:
        if (code, bits) == (_BFLOAT, 16):
            return bfloat16()
        name = "bool" if (code, bits) == (6, 8) else f"{_KINDS.get(code)}{bits}"
        if name in KNOWN:
            return KNOWN[name]
    raise BufferError(
        f"vkt has no dtype for DLPack's type code {code} with {bits} bits and {tensor.lanes} "
        "lanes; convert the array first"
    )


class _Memory:
    """Describes a DLTensor to NumPy, and is the base of every array over it."""

    deleter: Finalizer

    def __init__(self, tensor: DLTensor, itemsize: int, *, read_only: bool) -> None:
        rank = tensor.ndim
        if tensor.device_type not in ON_HOST:
            raise BufferError(
                f"the capsule's memory is on DLPack's device type {tensor.device_type}, and vkt "
                "reads only the host's; move the array to the CPU first"
            )
        if not 0 <= rank <= MAX_RANK:
            raise BufferError(f"a tensor has 0 to {MAX_RANK} dimensions, and the capsule {rank}")
        if rank and not tensor.shape:
            raise BufferError("the capsule has dimensions, but no shape")
        sizes = tuple(tensor.shape[:rank])
        if min(sizes, default=0) < 0:
            raise BufferError(f"the capsule's shape {sizes} has a negative size")
        strides, address = row_major(sizes).strides, c.addressof(tensor)  # any, while it is empty
        if 0 not in sizes:
            if not tensor.data:
                raise BufferError(f"the capsule has the shape {sizes}, but no data")
            address = tensor.data + tensor.byte_offset
            if tensor.strides:  # along an axis of size 1, a stride may be anything
                given = zip(sizes, tensor.strides[:rank], strides, strict=True)
                strides = tuple(step if n > 1 else dense for n, step, dense in given)
        self.__array_interface__ = {
            "version": 3,
            "data": (address, read_only),
            "typestr": f"|V{itemsize}",
            "shape": sizes,
            "strides": tuple(step * itemsize for step in strides),
        }
