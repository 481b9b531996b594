"""A user's shader as a call with no checks would give it to a driver. It needs no device."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .._compiler.constants import Number
from .._compiler.reflection import reflect
from .._compiler.requirements import Problem
from .._compiler.shaders import without_debug_info
from .._compiler.spirv import Module
from .._dtypes import bool_, uint32
from .._layout.geometry import row_major
from .._vulkan.device import Device
from .._vulkan.pipelines import LayoutBinding
from .._vulkan.programs import Program
from .bindings import TENSOR, KernelBinding
from .constants import unpack_spec
from .fitness import problems_of, subgroups_for
from .images.format_fitness import missing_formats
from .specialization import Specialization
from .tensor_bindings import BoundTensor, TensorTable, declared_dtype


class PlainShader(NamedTuple):
    """It names no file, so another process builds just what this one loaded."""

    name: str
    spirv: bytes
    constants: Mapping[int, bytes]
    spec: Mapping[int, Number]  # the values of the user's constants
    layout: list[LayoutBinding]
    push_bytes: int
    subgroup_size: int | None

    @classmethod
    def of(cls, specialization: Specialization) -> PlainShader:
        """Each tensor of vkt.glsl counts as a dense buffer of the type that it is declared as."""
        compiled, bindings = specialization.compiled, specialization.bindings
        shader, constants = compiled.shader, dict(specialization.constants)
        spec = unpack_spec(compiled.reflection.spec, constants)
        layout = [each.layout for each in bindings if each.used and each.kind != TENSOR]
        if tensors := [_dense(n, each) for n, each in enumerate(bindings) if each.kind == TENSOR]:
            table = TensorTable(None, tensors, specialization.reflection)
            shader = compiled.variant(None, table.glsl)
            constants |= table.constants
            layout += table.layout
        push_bytes, subgroup_size = specialization.push.size, compiled.options.subgroup_size
        return cls(compiled.name, shader.spirv, constants, spec, layout, push_bytes, subgroup_size)

    def problems_on(self, device: Device) -> list[Problem]:
        formats = missing_formats(device._physical, reflect(self.spirv, self.spec))
        return [*problems_of(device, self.spirv, self.spec, self.subgroup_size), *formats]

    def program(self, device: Device) -> Program:
        """Build its pipeline, less any `printf`, on a device that can run it."""
        runtime, shader = device._runtime, reflect(self.spirv, self.spec)
        subgroup_size, full_subgroups = subgroups_for(device, shader, self.subgroup_size)
        with runtime.stream.lock:
            return Program(
                runtime,
                self.name,
                "",
                without_debug_info(Module(self.spirv)),
                entry=shader.entry,
                constants=self.constants,
                bindings=self.layout,
                push_bytes=self.push_bytes,
                subgroup_size=subgroup_size,
                full_subgroups=full_subgroups,
            )


def _dense(slot: int, binding: KernelBinding) -> BoundTensor:
    dtype = declared_dtype(binding)
    # How bytes are stored depends on the device.
    return slot, binding, row_major((2,)), uint32 if dtype == bool_ else dtype
