"""Whether a device can run a user's shader, and with which subgroups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from math import prod

from .._compiler.constants import Number
from .._compiler.needs import float_modes
from .._compiler.reflection import Reflection, reflect
from .._compiler.requirements import Problem, problems, refuse
from .._compiler.spirv import Module, reading
from .._errors import LimitError, UnsupportedError
from .._vulkan.capabilities import PROFILES
from .._vulkan.device import Device
from .._vulkan.feature_names import EXTENSIONS, FLOAT_MODES
from .._vulkan.instance import layers_know

_MATRICES = "CooperativeMatrixKHR"


def problems_of(
    device: Device, spirv: bytes, spec: Mapping[int, Number], subgroup_size: int | None = None
) -> list[Problem]:
    """Return all that keeps the device from running the shader. No device is opened for it."""
    shader, limits, features = reflect(spirv, spec), device.limits, device.features
    blame = partial(_blame, device)
    found = problems(shader, limits, features, spirv=spirv, spec=spec, blame=blame)
    if subgroup_size:
        found += _subgroup_problems(device, shader, subgroup_size)
    with reading():
        if len({*shader.capabilities} & {*FLOAT_MODES}) > 1:
            found += _clashing_modes(device, float_modes(Module(spirv), shader.entry))
        if _MATRICES in shader.capabilities and features.cooperative_matrix:
            from .._compiler.matrices import misfits

            size, shared = subgroup_size or device.subgroup_size, limits.max_shared_memory_size
            wrong = misfits(Module(spirv), spec, shader, device._matrices, size, shared)
            found += map(UnsupportedError, wrong)
    return found


def require_of(
    device: Device, spirv: bytes, spec: Mapping[int, Number], subgroup_size: int | None, name: str
) -> None:
    """Raise one error that lists all that keeps the device from running the shader."""
    found = problems_of(device, spirv, spec, subgroup_size)
    refuse(found, name=name, where=f"{device} ({device.name})")


def subgroups_for(device: Device, shader: Reflection, size: int | None) -> tuple[int | None, bool]:
    """Return the size that a fit shader's pipeline requires, and whether it asks for full ones."""
    if size is None:  # SPIR-V 1.6 has full subgroups without asking, if its width allows
        return None, _MATRICES in shader.capabilities and shader.version < (1, 6)
    full = shader.local_size[0] % size == 0 and "computeFullSubgroups" in device.features.vulkan
    # A device with one size needs no telling, so its limit on a required size does not bind.
    return None if _has_too_many_subgroups(device, shader, size) else size, full


def _has_too_many_subgroups(device: Device, shader: Reflection, size: int) -> bool:
    return prod(shader.local_size) > size * device._physical.subgroups.most


def _subgroup_problems(device: Device, shader: Reflection, size: int) -> Iterator[Problem]:
    subgroups, sizes = device._physical.subgroups, device.subgroup_sizes
    asked, control = f"it asks for subgroup_size={size}", "subgroupSizeControl"
    needs_control = f"needs the feature {control}, and {_blame(device, (control,))}"
    if size not in sizes:
        if subgroups.smallest <= size <= subgroups.largest:
            yield UnsupportedError(f"{asked}, which {needs_control}")
        else:
            yield UnsupportedError(f"{asked}, and the device's subgroup_sizes are {sizes}")
    elif not subgroups.vary:
        return
    elif control in device.features.vulkan:
        if _has_too_many_subgroups(device, shader, size):
            yield LimitError(
                f"{asked} in a workgroup of {shader.local_size}, which is more subgroups than "
                f"the maxComputeWorkgroupSubgroups of {subgroups.most:,}"
            )
    elif shader.version >= (1, 6):
        yield UnsupportedError(f"{asked}, which in SPIR-V 1.6, where sizes vary, {needs_control}")
    elif shader.local_size[0] % size:
        yield UnsupportedError(f"{asked}, which does not divide local_size_x; that {needs_control}")


def _clashing_modes(device: Device, modes: list[tuple[str, int]]) -> Iterator[Problem]:
    controls = device._physical.float_controls
    for kind, groups, limit in (
        ("Denorm", controls.subnormal_groups, "denormBehaviorIndependence"),
        ("Rounding", controls.rounding_groups, "roundingModeIndependence"),
    ):
        for group in groups:
            alike = [(mode, bits) for mode, bits in modes if bits in group and kind in mode]
            if len({mode for mode, _ in alike}) > 1:
                asked = " and ".join(f"{mode} for float{bits}" for mode, bits in alike)
                yield UnsupportedError(f"it uses {asked}, which the device's {limit} forbids")


def _blame(device: Device, features: tuple[str, ...]) -> str:
    """Say why a device has none of some features that vkt can enable."""
    physical = device._physical
    if offered := {*features} & {*physical.features.vulkan}:
        for tag in device._tags:
            allowed = PROFILES[tag].features
            if allowed and not offered.issubset(allowed.vulkan):
                return f"the tag {tag} hides that"
    for extension in EXTENSIONS:
        is_offered = extension.name in physical.extensions and {*features} & {*extension.features}
        if is_offered and not layers_know(extension.header):
            return "VKT_DEBUG hides that, since the validation layers are older than it"
    return "the device lacks that"
