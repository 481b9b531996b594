"""Inspection, as the Array API standard defines it."""

from __future__ import annotations

from .._dtypes import (
    DOUBLES,
    INTEGERS,
    DType,
    as_dtype,
    bool_,
    complex64,
    default_complex,
    default_float,
    float32,
    int64,
)
from .._layout.geometry import MAX_RANK
from .._vulkan.device import Device, DeviceLike, devices
from .._vulkan.device import device as find_device
from .data_types import Kind, isdtype
from .registry import export


class Info:
    """What portable code may ask about the namespace. `__array_namespace_info__` returns one.

    Examples:
        >>> vkt.__array_namespace_info__().capabilities()["boolean indexing"]
        True
    """

    def capabilities(self) -> dict[str, bool | int]:
        """Return which of the standard's optional parts there are.

        Returns:
            The standard's three keys, and their values.

        Examples:
            >>> vkt.__array_namespace_info__().capabilities()["max dimensions"]
            32
        """
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        """Return the default device.

        Returns:
            The current device.

        Examples:
            >>> vkt.__array_namespace_info__().default_device() is vkt.device()
            True
        """
        return find_device()

    def devices(self) -> tuple[Device, ...]:
        """Return the devices.

        Returns:
            Every Vulkan device, and then the current one if it has tags.

        Examples:
            >>> vkt.device() in vkt.__array_namespace_info__().devices()
            True
        """
        return tuple(dict.fromkeys([*devices(), find_device()]))

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        """Return the default dtypes, which follow the precision mode on every device.

        Args:
            device: The device; by default the current one.

        Returns:
            A dtype for each of the standard's four purposes.

        Examples:
            >>> print(vkt.__array_namespace_info__().default_dtypes()["real floating"])
            float32
        """
        find_device(device)
        return {
            "real floating": default_float(),
            "complex floating": default_complex(),
            "integral": int64,
            "indexing": int64,
        }

    def dtypes(self, *, device: DeviceLike = None, kind: Kind | None = None) -> dict[str, DType]:
        """Return the standard's dtypes that a device has. It has none for half precision.

        Args:
            device: The device; by default the current one.
            kind: Only those of this kind, as `isdtype` takes it.

        Returns:
            The dtypes, by name.

        Examples:
            >>> list(vkt.__array_namespace_info__().dtypes(kind="unsigned integer"))
            ['uint8', 'uint16', 'uint32', 'uint64']
        """
        doubles = map(as_dtype, DOUBLES) if find_device(device).features.float64 else ()
        present = bool_, *INTEGERS, float32, complex64, *doubles
        return {dtype.name: dtype for dtype in present if kind is None or isdtype(dtype, kind)}


@export
def __array_namespace_info__() -> Info:
    """Return the standard's inspection object.

    Returns:
        An object that tells the namespace's capabilities, devices and dtypes.

    Examples:
        >>> vkt.__array_namespace_info__().capabilities()["data-dependent shapes"]
        True
    """
    return Info()
