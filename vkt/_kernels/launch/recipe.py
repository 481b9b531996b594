"""From a built-in kernel's source and constants to its pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._compiler.glslang import compile_glsl
from ..._errors import CompileError
from ..._vulkan.pipelines import Pipeline
from ..._vulkan.runtime import Runtime


class Recipe(NamedTuple):
    runtime: Runtime
    name: str
    source: str
    constants: tuple[int, ...]  # by id; see prelude.glsl for the first two
    images: int
    checked: bool
    cooperative: bool

    def build(self) -> Pipeline:
        runtime, name, source, constants, images, checked, cooperative = self
        runtime.start_new_pipelines()
        spirv, compiled = compile_glsl(source) if checked or cooperative else _quickly(source)
        runtime.shaders_compiled += compiled
        if checked:
            _check(runtime, name, spirv, constants)
        if cooperative:
            from ..._compiler.cooperative import to_khronos

            spirv = to_khronos(spirv)
        return runtime.pipelines.get(
            name, source, spirv, constants, images, full_subgroups=cooperative
        )

    def linked(self, params: int, links: int) -> Recipe:
        """Return the variant that finds its first `links` slots in a table."""
        workgroup, _, *others = self.constants
        return self._replace(constants=(workgroup, params | links << 16, *others))


def _quickly(source: str) -> tuple[bytes, bool]:
    """glslang takes half the time for GLSL 4.40, where it sets up no ray and mesh stages."""
    older = "#version 440\n#extension GL_EXT_shader_integer_mix : require"
    try:
        return compile_glsl(source.replace("#version 450", older, 1))
    except CompileError:  # the extensions are specified for 4.50, and a glslang may insist
        return compile_glsl(source)


def _check(runtime: Runtime, name: str, spirv: bytes, constants: Sequence[int]) -> None:
    from ..._compiler.reflection import reflect  # built-in kernels never import these
    from ..._compiler.requirements import require

    shader = reflect(spirv, dict(enumerate(constants)))
    # `head` asks for this one only where the device has it.
    needed = tuple(each for each in shader.capabilities if each != "SignedZeroInfNanPreserve")
    shader = replace(shader, capabilities=needed)
    require(shader, runtime.limits, runtime.features, name=name, where="this device")
