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
        BufferError: vkt lacks the dtype, or the capsule is consumed or not on the host. Or `copy`
            is False, and the device cannot import host memory, the address is no multiple of the
            item size, the driver refuses the memory, or PyTorch negates the view lazily.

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
        """Wait for the values, and return a DLPack capsule of them on the CPU.

        Args:
            stream: Must be None.
            max_version: From (1, 0) on the capsule is versioned, except under NumPy before 2.1.
            dl_device: None, or (1, 0) for the CPU.
            copy: With False the capsule has the tensor's own memory, and else a row-major copy.

        Returns:
            The capsule. Its deleter may be called from any thread.

        Raises:
            BufferError: `copy` is False, and the host cannot see the memory, the tensor is a
                texture or has a negative stride, or it is read-only and the capsule unversioned.

        Examples:
            >>> np.from_dlpack(vkt.arange(3)).tolist()
            [0, 1, 2]
        """
        return exported(self._operand, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[DeviceType, int]:
        """Return DLPack's number for Vulkan, and the device's index."""
        return DeviceType.VULKAN, self.device.index
