"""Which shaders Kompute can run, and the form that it takes them in.

It asks for Vulkan 1.1, enables no feature, and binds its tensors as the storage buffers 0, 1, … of
set 0. It checks none of that: a shader that needs more may run, give nonsense or crash.
"""

from __future__ import annotations

from collections.abc import Iterator

from .._compiler.capability_names import NEEDS
from .._compiler.glslang import compile_glsl
from .._compiler.instrument import without_printf
from .._compiler.reflection import reflect
from .._compiler.requirements import problems, refuse
from .._custom.bindings import TENSOR
from .._custom.constants import pack_spec
from .._custom.specialization import Specialization
from .._errors import CompileError, NoDeviceError, UnsupportedError
from .._vulkan.capabilities import features_of
from .._vulkan.device import Device, devices
from .._vulkan.feature_names import SUBGROUP_OPERATIONS

_NEWEST_SPIRV = (1, 3)
_NEWER = "PhysicalStorageBufferAddresses", "ShaderNonUniform"  # vkt always has these, from 1.2
_NO_FEATURE = "Kompute enables no device feature"


def device_named(name: str) -> Device:
    """Return vkt's view of a manager's device, since Kompute tells few of its limits."""
    for device in devices():
        if device.name == name:
            return device
    raise NoDeviceError(f"the manager's device, {name}, is not among vkt.devices()")


def checked_spirv(specialization: Specialization, device: Device) -> bytes:
    name, shader = specialization.compiled.name, specialization.compiled.shader
    refusal = f"kernel {name!r} cannot run on Kompute"
    if obstacles := list(_obstacles(specialization, device)):
        raise UnsupportedError(f"{refusal}: {'; '.join(obstacles)}")
    # Subgroup operations need no enabling.
    features = features_of({*SUBGROUP_OPERATIONS} & {*device.features.vulkan})
    found = problems(
        specialization.reflection,
        device.limits,
        features,
        spirv=shader.spirv,
        blame=lambda names: (
            "the device lacks that" if names[0] in SUBGROUP_OPERATIONS else _NO_FEATURE
        ),
    )
    refuse(found, name=name, where=f"Kompute ({device.name})")
    try:
        spirv = compile_glsl(shader.listing, "1.1")[0] if shader.source else shader.spirv
    except CompileError as error:
        raise UnsupportedError(f"{refusal}, which has Vulkan 1.1: {error}") from None
    if (version := reflect(spirv).version) > _NEWEST_SPIRV:
        raise UnsupportedError(
            f"{refusal}: it is SPIR-V {version[0]}.{version[1]}; "
            "pass its GLSL, or compile it with --target-env vulkan1.1"
        )
    return without_printf(spirv)


def _obstacles(specialization: Specialization, device: Device) -> Iterator[str]:
    for binding in specialization.bindings:
        variable, label = binding.variable, binding.label
        if binding.kind != "storage buffer":
            kind = "tensor of vkt.glsl" if binding.kind == TENSOR else binding.kind
            yield f"{label} is a {kind}, and Kompute binds only storage buffers"
        elif variable.count != 1:
            yield f"{label} is an array of descriptors"
        elif variable.set:
            yield f"{label} is not in set 0"
        elif variable.binding >= (most := device.limits.max_storage_buffers):
            yield f"{label} and all below it would be past the max_storage_buffers of {most}"
    reflection = specialization.reflection
    if reflection.entry != "main":
        yield f"its entry point is {reflection.entry!r}, not 'main'"
    for capability in reflection.capabilities:
        if {*NEEDS.get(capability, [capability])} - {*SUBGROUP_OPERATIONS} or capability in _NEWER:
            yield f"it uses the capability {capability}, and {_NO_FEATURE}"
    size = specialization.compiled.options.subgroup_size
    if size and (size != device.subgroup_size or device._physical.subgroups.vary):
        yield f"it asks for subgroup_size={size}, and Kompute cannot require one"


def spec_bytes(specialization: Specialization) -> bytes:
    """Return a word for each id from 0 to the last one given. Those left out keep their default."""
    declared, given = specialization.compiled.reflection.spec, specialization.constants
    words = dict(pack_spec(declared, {c.id: c.default for c in declared})) | dict(given)
    return b"".join(words.get(id_, bytes(4)) for id_ in range(max(given, default=-1) + 1))
