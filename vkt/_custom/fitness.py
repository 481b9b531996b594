"""Whether a device can run a user's shader."""

from __future__ import annotations

from collections.abc import Mapping

from .._compiler.constants import Number
from .._compiler.reflection import reflect
from .._compiler.requirements import problems, require
from .._errors import LimitError, UnsupportedError
from .._vulkan.device import Device


def problems_of(
    device: Device, spirv: bytes, spec: Mapping[int, Number], subgroup_size: int | None = None
) -> list[LimitError | UnsupportedError]:
    """Return all that keeps the device from running the shader. No device is opened for it."""
    found = reflect(spirv, spec)
    return problems(found, device.limits, device.features)


def require_of(
    device: Device, spirv: bytes, spec: Mapping[int, Number], subgroup_size: int | None, name: str
) -> None:
    """Raise one error that lists all that keeps the device from running the shader."""
    where = f"{device} ({device.name})"
    require(reflect(spirv, spec), device.limits, device.features, name=name, where=where)
