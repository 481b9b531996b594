"""A user's shader as it was last loaded, and its variants for the tensors of vkt.glsl."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from .._compiler.reflection import reflect
from .._compiler.shaders import Shader, load
from .._compiler.unsized import Lengths, with_lengths
from .._vulkan.runtime import Runtime
from .options import Options
from .readonly import readonly_buffers
from .tensor_bindings import INCLUDE

_MAX_VARIANTS = 64

T = TypeVar("T")


def remember(cache: dict[Hashable, T], key: Hashable, value: T, capacity: int) -> T:
    """Add to a cache, and evict the oldest entry if it is full."""
    if len(cache) >= capacity:
        cache.pop(next(iter(cache.copy())), None)  # another thread may be doing the same
    cache[key] = value
    return value


class CompiledShader:
    def __init__(self, name: str, origin: str | Path | bytes, options: Options) -> None:
        self.name, self.options = name, options
        self._load = partial(
            load,
            origin,
            defines=options.defines,
            include_dirs=options.include_dirs,
            entry=options.entry,
            language=options.language,
        )
        self.warned: set[str] = set()  # see `KernelBinding`
        self.shader = self._load()
        self.reflection = reflect(self.shader.spirv)
        self.readonly_buffers = readonly_buffers(self.shader.spirv)
        self._uncounted = int(self.shader.compiled)  # until there is a device to count it on
        self._variants: dict[Hashable, Shader] = {"": self.shader}
        self._lengths: Lengths = {}

    def sized(self, lengths: Lengths) -> CompiledShader:
        """Return the same shader with these lengths for its runtime-sized arrays of bindings."""
        other = copy(self)
        other._lengths, other._variants, self._uncounted = lengths, {}, 0
        other.shader = other._with_lengths(self.shader)
        return other

    def _with_lengths(self, shader: Shader) -> Shader:
        if not self._lengths:
            return shader
        return replace(shader, spirv=with_lengths(shader.spirv, self._lengths))

    def variant(self, runtime: Runtime | None, operands: str) -> Shader:
        """Return the shader with this GLSL for the tensors of vkt.glsl, if it has any."""
        shader = self._variants.get(operands) if operands else self.shader
        if shader is None:
            shader = self._load(includes={INCLUDE: operands}, earlier=self.shader)
            shader = self._with_lengths(shader)
            self._uncounted += shader.compiled
            remember(self._variants, operands, shader, _MAX_VARIANTS)
        if runtime:
            runtime.shaders_compiled += self._uncounted
            self._uncounted = 0
        return shader
