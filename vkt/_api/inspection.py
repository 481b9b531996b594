"""What portable code asks about the namespace."""

from __future__ import annotations

from .._dtypes import DOUBLES, INTEGERS, DType, bool_, complex64, float32, int64
from .._layout.geometry import MAX_RANK
from .._vulkan.device import Device, DeviceLike, devices
from .._vulkan.device import device as find_device
from .data_types import Kind, isdtype


class Info:
    def capabilities(self) -> dict[str, bool | int]:
        """Return which of the standard's optional parts there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        """Return the current device."""
        return find_device()

    def devices(self) -> tuple[Device, ...]:
        """Return every Vulkan device, and then the current one if it has tags."""
        return tuple(dict.fromkeys([*devices(), find_device()]))

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        """Return the default dtypes, which are the same on every device."""
        find_device(device)
        return {
            "real floating": float32,
            "complex floating": complex64,
            "integral": int64,
            "indexing": int64,
        }

    def dtypes(self, *, device: DeviceLike = None, kind: Kind | None = None) -> dict[str, DType]:
        """Return the standard's dtypes that a device has, by name. The half types are not such."""
        doubles = DOUBLES if find_device(device).features.float64 else ()
        present = bool_, *INTEGERS, float32, complex64, *doubles
        return {dtype.name: dtype for dtype in present if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> Info:
    """Return an object that tells the namespace's capabilities, devices and dtypes."""
    return Info()
