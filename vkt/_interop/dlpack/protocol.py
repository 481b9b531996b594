"""DLPack."""

from __future__ import annotations

from typing import Any

from ..._numpy.registry import export
from ..._tensor.base import TensorBase
from ..._tensor.copies import converted
from ..._tensor.tensor import extends_tensor, vTensor, wrap
from ..._vulkan.device import DeviceLike
from ..._vulkan.device import device as find_device
from .capsules import DeviceType
from .exchange import check_copy, exported, imported


@export
def from_dlpack(x: object, /, *, device: DeviceLike = None, copy: bool | None = None) -> vTensor:
    """Return a tensor of any array that has `__dlpack__`.

    Args:
        x: Another library's array, or a tensor.
        device: The device; by default a tensor's own, or else the current one.
        copy: By default another library's array is copied, and a tensor gives a view. With False
            the memory is shared, and synchronising is up to you.

    Returns:
        A tensor of the same shape, dtype and values.

    Raises:
        BufferError: `copy` is False, and the memory cannot be shared.

    Examples:
        >>> vkt.from_dlpack(np.arange(3, dtype="i4"))
        vTensor([0, 1, 2], dtype=int32)
    """
    copy = check_copy(copy)
    if not isinstance(x, vTensor):
        return wrap(imported(x, find_device(device), copy))
    if copy is False and device is not None and find_device(device) is not x.device:
        raise BufferError(f"copy=False, but from {x.device} to {find_device(device)} is a copy")
    return wrap(converted(x._operand, device=device, copy=copy))


@extends_tensor
class DLPack(TensorBase):
    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[Any, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Return a DLPack capsule on the CPU: a copy, or with `copy=False` the memory itself."""
        return exported(self._operand, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[DeviceType, int]:
        """Return DLPack's number for Vulkan, and the device's index."""
        return DeviceType.VULKAN, self.device.index
