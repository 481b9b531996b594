"""From a built-in kernel's source and constants to its pipeline."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ... import _cache as disk
from ..._compiler.float_modes import FloatModes, with_float_modes
from ..._compiler.folding import without_folding
from ..._compiler.glslang import compile_glsl
from ..._compiler.metal import for_metal
from ..._errors import CompileError
from ..._vulkan.pipelines import Pipeline
from ..._vulkan.runtime import Runtime
from .loops import LoopGuard

# glslang takes half the time for GLSL 4.40, where it sets up no ray and mesh stages.
_QUICK_VERSION = "#version 440\n#extension GL_EXT_shader_integer_mix : require"
_RULES = "requirements 1"  # with a new number, the shaders that passed are checked again


class Recipe(NamedTuple):
    """All that a pipeline is made from."""

    runtime: Runtime
    name: str
    source: str
    constants: tuple[int, ...]  # by id
    sizes: Mapping[str, int | None]  # the words in each parameter, and None for each constant
    modes: FloatModes
    images: int
    checked: bool
    cooperative: bool
    composed: bool
    guard: LoopGuard | None
    in_place: bool = False  # its inputs lose their `readonly`

    def build(self) -> Pipeline:
        runtime, name, source, constants, _, _, images, _, cooperative, *_ = self
        runtime.start_new_pipelines()
        return runtime.pipelines.get(
            name, source, self.spirv(), constants, images, full_subgroups=cooperative
        )

    def spirv(self) -> bytes:
        """Return the module as the driver gets it."""
        runtime, name, _, constants, _, modes, _, checked, cooperative, *_ = self
        spirv, compiled = self._compile()
        runtime.shaders_compiled += compiled
        if runtime.debugging and not compiled:  # sizes depend on the constants
            self._check_arguments(spirv)
        if checked:
            _check_device(runtime, name, spirv, constants)
        spirv = without_folding(spirv, runtime.physical.quirks.folding, composed=self.composed)
        if runtime.via_metal:
            spirv = for_metal(spirv, precise=True, int64=runtime.features.int64)
        if cooperative:
            from ..._compiler.cooperative import to_khronos

            spirv = to_khronos(spirv)
        if self.guard:
            spirv = self.guard.guarded(spirv)
        return with_float_modes(_without_readonly(spirv) if self.in_place else spirv, modes)

    def for_in_place(self) -> Recipe:
        """Return the variant for a call that reads a storage which it writes."""
        return self._replace(in_place="#define READONLY_INPUTS" in self.source)

    def linked(self, params: int, links: int) -> Recipe:
        """Return the variant that finds its first `links` slots in a table."""
        workgroup, _, *others = self.constants
        return self._replace(constants=(workgroup, params | links << 16, *others))

    def _compile(self) -> tuple[bytes, bool]:
        """A shader is checked before it is cached, so a warm start needs no reflection."""
        if not (self.checked or self.cooperative):
            with suppress(CompileError):  # a glslang may insist on 4.50 for the extensions
                older = self.source.replace("#version 450", _QUICK_VERSION, 1)
                return compile_glsl(older, check=self._check_arguments)
        try:
            return compile_glsl(self.source, check=self._check_arguments)
        except CompileError as error:
            if found := re.search(r"'(CONSTANT|PARAMETER)_ID_(\w+)' : undeclared", str(error)):
                raise TypeError(f"{self.name} needs the {found[1].lower()} {found[2]}") from None
            raise

    def _check_arguments(self, spirv: bytes) -> None:
        from ..._compiler.reflection import named_constants

        declared = named_constants(spirv, dict(enumerate(self.constants)))
        for key, size in self.sizes.items():
            kind, marker = ("constant", key) if size is None else ("parameter", f"AT_{key}")
            if marker not in declared:
                raise TypeError(f"{self.name} has no {kind} {key}")
            if size is not None and size != (words := declared[f"END_{key}"] - declared[marker]):
                raise TypeError(f"{self.name} needs {words} words for {key}, not {size}")


@lru_cache(maxsize=64)
def _without_readonly(spirv: bytes) -> bytes:
    """`readonly` promises that nothing writes the memory, through any other name either."""
    from ..._compiler.opcodes import Decoration, Op
    from ..._compiler.spirv import Module

    module = Module(spirv)
    readonly = Op.MemberDecorate, (Decoration.NonWritable,)
    return module.with_code([each for each in module.code if (each.op, each.args[2:]) != readonly])


def _check_device(runtime: Runtime, name: str, spirv: bytes, constants: Sequence[int]) -> None:
    """Reflection takes longer than a cached pipeline does, so the disk remembers what passed."""
    limits, features = runtime.limits, runtime.features

    def check() -> bytes:
        from ..._compiler.reflection import reflect  # a warm start never imports these
        from ..._compiler.requirements import require

        shader = reflect(spirv, dict(enumerate(constants)))
        require(shader, limits, features, name=name, where="this device")
        return b"fits"

    question = _RULES, limits, features, features.vulkan, constants
    disk.made_once(repr(question).encode() + spirv, check)
