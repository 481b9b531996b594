"""Whether a shader fits a device's limits and features, or a tag's. It needs no device."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from .._errors import LimitError, UnsupportedError
from .._vulkan.capabilities import Features, Limits
from .capability_names import ALWAYS, FEATURES, NEVER
from .reflection import Reflection
from .types import needs_scalar_layout

_NEWEST_SPIRV = (1, 5)  # that Vulkan 1.2 takes

# Those that vkt can enable. What they add is checked as capabilities.
_EXTENSIONS = {
    "SPV_EXT_descriptor_indexing",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_physical_storage_buffer",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_float_controls",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",  # vkt takes these instructions out
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
}

# Each limit on descriptors: a word for what it counts, and then the kinds of those.
_DESCRIPTORS = {
    "max_storage_buffers": ("storage buffers", "storage buffer"),
    "max_uniform_buffers": ("uniform buffers", "uniform buffer"),
    "max_storage_images": ("storage images", "storage image", "storage texel buffer"),
    "max_sampled_images": ("textures", "combined sampler", "texture", "uniform texel buffer"),
    "max_samplers": ("samplers", "combined sampler", "sampler"),
}


def problems(
    shader: Reflection, limits: Limits, features: Features
) -> list[LimitError | UnsupportedError]:
    return [
        *map(LimitError, _past_limits(shader, limits)),
        *map(UnsupportedError, _unsupported(shader, features)),
    ]


def require(
    shader: Reflection, limits: Limits, features: Features, *, name: str, where: str
) -> None:
    """Raise one error, of the first problem's class, that lists them all."""
    if found := problems(shader, limits, features):
        lead = "\n  " if len(found) > 1 else " "
        listed = "".join(f"{lead}{problem}" for problem in found)
        raise type(found[0])(f"kernel {name!r} cannot run on {where}:{listed}")


def _past_limits(shader: Reflection, limits: Limits) -> Iterator[str]:
    size = shader.local_size
    for axis, count, most in zip("xyz", size, limits.max_workgroup_size, strict=True):
        if count < 1:
            yield f"local_size_{axis} is {count}, and must be at least 1"
        elif count > most:
            yield f"local_size_{axis} is {count:,}, past the max_workgroup_size of {most:,}"
    used = [binding for binding in shader.bindings if binding.used]
    sets = max((binding.set + 1 for binding in used), default=0)
    push = shader.push.size if shader.push else 0
    needs = [
        (prod(size), f"invocations in a workgroup of {size}", "max_workgroup_invocations"),
        (shader.shared_bytes, "bytes of shared memory", "max_shared_memory_size"),
        (push, "bytes of push constants", "max_push_constants_size"),
        (sets, "descriptor sets", "max_bound_descriptor_sets"),
    ]
    for limit, (what, *kinds) in _DESCRIPTORS.items():
        counts = {(b.set, b.binding): b.count or 1 for b in used if b.kind in kinds}
        needs.append((sum(counts.values()), what, limit))
    for binding in used:
        if binding.kind in ("storage buffer", "uniform buffer"):
            limit = f"max_{binding.kind.replace(' ', '_')}_range"
            needs.append((binding.type.size, f"bytes in {binding}", limit))
    for count, what, limit in needs:
        if count > (most := getattr(limits, limit)):
            yield f"it has {count:,} {what}, past the {limit} of {most:,}"


def _unsupported(shader: Reflection, features: Features) -> Iterator[str]:
    if shader.version > _NEWEST_SPIRV:
        yield (
            "it is SPIR-V {}.{}, past the {}.{} of Vulkan 1.2; "
            "compile it with --target-env vulkan1.2"
        ).format(*shader.version, *_NEWEST_SPIRV)
    for capability in shader.capabilities:
        feature = FEATURES.get(capability, NEVER)
        if feature == NEVER:
            yield f"it uses the capability {capability}, which vkt does not enable"
        elif feature != ALWAYS and not getattr(features, feature):
            yield f"it uses the capability {capability}, which needs the feature {feature}"
    for extension in shader.extensions:
        if extension not in _EXTENSIONS:
            yield f"it uses the extension {extension}, which vkt does not enable"
    if shader.compares_depth:
        yield "it uses a shadow sampler, and no texture has a depth format"
    if not features.scalar_block_layout:
        blocks = {str(binding): binding.type for binding in shader.bindings if binding.used}
        for name, block in (*blocks.items(), ("the push constant block", shader.push)):
            if block and needs_scalar_layout(block):
                yield f"the layout of {name} needs the feature scalar_block_layout"
