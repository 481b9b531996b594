"""Arrays of other libraries."""

from __future__ import annotations

from .._tensor import dlpack
from .._tensor.copies import converted
from .._tensor.tensor import vTensor, wrap
from .._vulkan.device import DeviceLike
from .._vulkan.device import device as find_device


def from_dlpack(x: object, /, *, device: DeviceLike = None, copy: bool | None = None) -> vTensor:
    """Return a tensor of any array that has `__dlpack__`.

    Another library's array is copied. With `copy=False` its memory is shared, and you synchronise;
    what cannot be shared is a `BufferError`. A vTensor gives a view, unless `copy` or `device`
    calls for a copy.
    """
    copy = dlpack.check_copy(copy)
    if not isinstance(x, vTensor):
        return wrap(dlpack.imported(x, find_device(device), copy))
    if copy is False and device is not None and find_device(device) is not x.device:
        raise BufferError(f"copy=False, but from {x.device} to {find_device(device)} is a copy")
    return wrap(converted(x._operand, device=device, copy=copy))
