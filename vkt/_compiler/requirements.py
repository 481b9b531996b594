"""Whether a shader fits a device's limits and features, or a tag's. It needs no device.

The disk cache remembers which fused kernels passed, so a new rule needs a new `_RULES` in
_kernels/launch/recipe.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import TypeAlias

from .._errors import LimitError, UnsupportedError
from .._vulkan.capabilities import Features, Limits
from .._vulkan.feature_names import EXTENSION_OF, FIELDS, KNOWN, VULKAN_1_3
from .capability_names import NEEDS, NOT_VULKAN
from .constants import Number
from .needs import Need, needs_of
from .reflection import Reflection
from .spirv import Module, reading
from .types import needs_scalar_layout

Problem: TypeAlias = "LimitError | UnsupportedError"
# Given some features, of which any one would do, it says who lacks them.
Blame: TypeAlias = "Callable[[tuple[str, ...]], str]"

_FIELD_OF = {name: field for field, names in FIELDS.items() for name in names}

# Each limit on descriptors: a word for what it counts, and then the kinds of those.
_DESCRIPTORS = {
    "max_storage_buffers": ("storage buffers", "storage buffer"),
    "max_uniform_buffers": ("uniform buffers", "uniform buffer"),
    "max_storage_images": ("storage images", "storage image", "storage texel buffer"),
    "max_sampled_images": ("textures", "combined sampler", "texture", "uniform texel buffer"),
    "max_samplers": ("samplers", "combined sampler", "sampler"),
}


def problems(
    shader: Reflection,
    limits: Limits,
    features: Features,
    *,
    spirv: bytes | None = None,
    spec: Mapping[int, Number] | None = None,
    blame: Blame = lambda _: "the target lacks that",
) -> list[Problem]:
    """With the `spirv`, its instructions are checked too, and not only its capabilities."""
    needs = []
    if spirv is not None:
        with reading():
            needs = list(needs_of(Module(spirv), spec or {}))
    return [
        *map(LimitError, _past_limits(shader, limits)),
        *map(UnsupportedError, _unsupported(shader, features, blame)),
        *map(UnsupportedError, _unmet([*needs, *_declared(shader)], features, blame)),
    ]


def require(
    shader: Reflection, limits: Limits, features: Features, *, name: str, where: str
) -> None:
    refuse(problems(shader, limits, features), name=name, where=where)


def refuse(found: Sequence[Problem], *, name: str, where: str) -> None:
    """If there are problems, raise one error, of the first one's class, that lists them all."""
    if found:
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


def _declared(shader: Reflection) -> Iterator[Need]:
    """What vkt has never heard of needs itself."""
    for kind, names in ("capability", shader.capabilities), ("extension", shader.extensions):
        for name in names:
            if features := NEEDS.get(name, (name,)):
                yield Need(f"the {kind} {name}", features)


def _unmet(needs: Iterable[Need], features: Features, blame: Blame) -> Iterator[str]:
    """Give a line for each missing feature. A need that it would also meet joins that line."""
    missing: dict[tuple[str, ...], list[str]] = {}
    for what, names in dict.fromkeys(needs):
        if not {*names} & {*features.vulkan}:
            key = next((known for known in missing if {*known} <= {*names}), names)
            missing.setdefault(key, []).append(what)
    for names, uses in missing.items():
        used = f"it uses {', '.join(uses[:-1])}{' and ' * (len(uses) > 1)}{uses[-1]}, which"
        needing = f"{used} need{'s' * (len(uses) == 1)} {_spelled(names)}"
        if names == (NOT_VULKAN,):
            yield f"{used} Vulkan does not allow"
        elif KNOWN.intersection(names):
            yield f"{needing}; {blame(names)}"
        elif uses[0].endswith(names):
            yield f"{used} vkt does not enable"
        else:
            yield f"{needing}; vkt does not enable that"


def _spelled(names: Sequence[str]) -> str:
    def one(name: str) -> str:
        if name in _FIELD_OF:
            return f"{_FIELD_OF[name]} ({name})"
        return name if EXTENSION_OF.get(name, name) == name else f"{name} ({EXTENSION_OF[name]})"

    is_extension = names[0].startswith("VK_") and names[0] not in _FIELD_OF
    return f"the {'extension' if is_extension else 'feature'} {' or '.join(map(one, names))}"


def _unsupported(shader: Reflection, features: Features, blame: Blame) -> Iterator[str]:
    if shader.version > (1, 6):
        yield "it is SPIR-V {}.{}, past the 1.6 that vkt knows".format(*shader.version)
    elif shader.version == (1, 6) and not features.spirv_1_6:
        yield (
            "it is SPIR-V 1.6, past the 1.5 of Vulkan 1.2. It needs Vulkan 1.3, and "
            f"{blame((VULKAN_1_3,))}; compile it with --target-env vulkan1.2"
        )
    if shader.compares_depth:
        yield "it uses a shadow sampler, and no texture has a depth format"
    if not features.scalar_block_layout:
        who = blame(FIELDS["scalar_block_layout"])
        blocks = {str(binding): binding.type for binding in shader.bindings if binding.used}
        for name, block in (*blocks.items(), ("the push constant block", shader.push)):
            if block and needs_scalar_layout(block):
                yield f"the layout of {name} needs the feature scalar_block_layout; {who}"
