"""A DLPack producer whose capsules can say anything, and a look into anyone's capsule."""

import ctypes as c

import numpy as np

from vkt._interop.dlpack.capsules import DLManagedTensor, DLManagedTensorVersioned, DLTensor


def _python(name, result, *arguments):
    return c.PYFUNCTYPE(result, *arguments)((name, c.pythonapi))


name_of = _python("PyCapsule_GetName", c.c_char_p, c.py_object)
_pointer = _python("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
_new = _python("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
_rename = _python("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)
Deleter = c.CFUNCTYPE(None, c.c_void_p)  # a call through it gives up the GIL

LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"
USED = {LEGACY: b"used_dltensor", VERSIONED: b"used_dltensor_versioned"}
_producers = []  # a deleter must outlive its tensor


def contents(capsule):
    name = name_of(capsule)
    structure = {LEGACY: DLManagedTensor, VERSIONED: DLManagedTensorVersioned}[name]
    return structure.from_address(_pointer(capsule, name))


def consume(capsule):
    """Takes a capsule as a consumer in C would, and returns its deleter and the argument."""
    managed = contents(capsule)
    _rename(capsule, USED[name_of(capsule)])
    return Deleter(managed.deleter), c.addressof(managed)


def _int64s(values):
    return None if values is None else (c.c_int64 * len(values))(*values)


class Producer:
    """One capsule of int32 over `array`'s memory, unless `fields` of the DLTensor say otherwise."""

    def __init__(self, array, shape, strides=None, *, version=(1, 0), flags=0, **fields):
        self.array, self.deleted, self.on_delete = array, 0, lambda: None
        self.device = 1, 0
        plain = {"data": array.ctypes.data, "device_type": 1, "bits": 32, "lanes": 1}
        self.tensor = DLTensor(
            shape=_int64s(shape),
            strides=_int64s(strides),
            **plain | {"ndim": len(shape or ())} | fields,
        )
        self.deleter = Deleter(self._delete)
        deleter = c.cast(self.deleter, c.c_void_p)
        self.managed = (
            DLManagedTensorVersioned(*version, None, deleter, flags, self.tensor)
            if version
            else DLManagedTensor(self.tensor, None, deleter)
        )
        self.capsule = _new(c.addressof(self.managed), VERSIONED if version else LEGACY, None)
        _producers.append(self)

    def _delete(self, _):
        self.deleted += 1
        self.on_delete()

    def __dlpack__(self, **options):
        self.options = options
        return self.capsule

    def __dlpack_device__(self):
        return self.device


class Asking:
    """Passes options to `__dlpack__` that a consumer, such as NumPy 1.26, has no keywords for."""

    def __init__(self, tensor, **options):
        self.tensor, self.options = tensor, options

    def __dlpack__(self, **_):
        return self.tensor.__dlpack__(**self.options)

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()


def shared(tensor):
    return np.from_dlpack(Asking(tensor, copy=False, max_version=(1, 0)))
