"""A shader's interface in public, and as text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from .._compiler import declarations, reflection
from .._compiler.types import Array, Image, Struct, Type
from .._results import in_types
from .bindings import TENSOR, tensor_declaration


@in_types
@dataclass(frozen=True, kw_only=True)
class ShaderMember:
    """One member of a block or a struct.

    Attributes:
        name: Empty if the module has no names.
        type: As GLSL spells it, such as `vec3` or `Particle[]`.
        offset: In bytes, from the start of the block or the struct.
        stride: The bytes between an array's elements; None for other types.
        members: Those of a struct, or of the structs in an array.

    Examples:
        >>> source = "layout(push_constant) uniform P { float a; vec2 b; }; void main() {}"
        >>> vkt.Kernel(source).reflection.push[1].offset
        8
    """

    name: str
    type: str
    offset: int
    stride: int | None
    members: tuple[ShaderMember, ...]


@in_types
@dataclass(frozen=True, kw_only=True)
class ShaderBinding:
    """One variable that a call binds. Several may share a set and a binding, and so an argument.

    Attributes:
        set: Its descriptor set.
        binding: Its number there.
        name: That of the variable, or else of the block's only member, or else of the block.
        kind: Such as `"storage buffer"`, `"uniform buffer"`, `"storage image"` or
            `"combined sampler"`; `"tensor"` for one of `vkt.glsl`.
        type: As GLSL spells it; for a block, its name.
        format: The one that an image declares, or None.
        count: Of descriptors, which is 1 but for an array; None if that has no length.
        readonly: Whether it is declared so, or is of a kind that cannot be written.
        writeonly: Whether it is declared so.
        used: Whether the entry point can reach it.
        members: Those of a block.

    Examples:
        >>> source = "layout(binding = 2) buffer X { float x[]; }; void main() { x[0] = 1; }"
        >>> [(each.binding, each.name) for each in vkt.Kernel(source).reflection.bindings]
        [(2, 'x')]
    """

    set: int
    binding: int
    name: str
    kind: str
    type: str
    format: str | None
    count: int | None
    readonly: bool
    writeonly: bool
    used: bool
    members: tuple[ShaderMember, ...]


@in_types
@dataclass(frozen=True, kw_only=True)
class SpecConstant:
    """A specialization constant.

    Attributes:
        id: Its `constant_id`.
        name: Empty if it has none, as for `local_size_x_id`.
        type: As GLSL spells it.
        default: Its value where a call gives none.

    Examples:
        >>> source = "layout(constant_id = 3) const int TILE = 8; void main() {}"
        >>> vkt.Kernel(source).reflection.spec[0].default
        8
    """

    id: int
    name: str
    type: str
    default: bool | int | float


@in_types
@dataclass(frozen=True, kw_only=True)
class Reflection:
    """What a kernel takes, under its default specialization constants. `str` lays it out.

    Attributes:
        spirv_version: Such as `"1.5"`.
        entry: The entry point's name.
        local_size: The workgroup's invocations along x, y and z.
        local_size_ids: For each axis, the id of the specialization constant that sets it, or None.
        shared_bytes: The shared memory that it uses.
        bindings: In the order of a call's arguments.
        push_bytes: The size of the push constants.
        push: Their members.
        spec: The specialization constants, by id.
        capabilities: Those of SPIR-V that it needs, by name.
        extensions: The same for extensions.
        prints: Whether it calls `printf`.

    Examples:
        >>> vkt.Kernel("layout(local_size_x = 8) in; void main() {}").reflection.local_size
        (8, 1, 1)
    """

    spirv_version: str
    entry: str
    local_size: tuple[int, int, int]
    local_size_ids: tuple[int | None, int | None, int | None]
    shared_bytes: int
    bindings: tuple[ShaderBinding, ...]
    push_bytes: int
    push: tuple[ShaderMember, ...]
    spec: tuple[SpecConstant, ...]
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]
    prints: bool

    def __str__(self) -> str:
        return "\n".join(as_lines(asdict(self)))


def public(found: reflection.Reflection) -> Reflection:
    return Reflection(
        spirv_version=".".join(map(str, found.version)),
        entry=found.entry,
        local_size=found.local_size,
        local_size_ids=found.local_size_ids,
        shared_bytes=found.shared_bytes,
        bindings=tuple(map(_binding, found.bindings)),
        push_bytes=found.push.size if found.push else 0,
        push=_members(found.push) if found.push else (),
        spec=tuple(map(_constant, found.spec)),
        capabilities=found.capabilities,
        extensions=found.extensions,
        prints=found.prints,
    )


def _binding(binding: reflection.Binding) -> ShaderBinding:
    tensor = tensor_declaration(binding)
    type_, name = tensor or (str(binding.type), binding.name)
    return ShaderBinding(
        set=binding.set,
        binding=binding.binding,
        name=name,
        kind=TENSOR if tensor else binding.kind,
        type=type_,
        format=binding.type.format if isinstance(binding.type, Image) else None,
        count=binding.count,
        readonly=binding.readonly,
        writeonly=binding.writeonly,
        used=binding.used or bool(tensor),
        members=() if tensor else _members(binding.type),
    )


def _members(type_: Type) -> tuple[ShaderMember, ...]:
    while isinstance(type_, Array):
        type_ = type_.element
    return tuple(
        ShaderMember(
            name=member.name,
            type=str(member.type),
            offset=member.offset,
            stride=member.type.stride if isinstance(member.type, Array) else None,
            members=_members(member.type),
        )
        for member in (type_.members if isinstance(type_, Struct) else ())
    )


def _constant(constant: declarations.SpecConstant) -> SpecConstant:
    default = constant.default
    if isinstance(default, float):  # its shortest digits
        default = float(str(constant.type.dtype.type(default)))
    return SpecConstant(
        id=constant.id, name=constant.name, type=str(constant.type), default=default
    )


def layout_of(struct: Struct) -> str:
    """Return a line for each member, to go after a message."""
    return "".join(f"\n{line}" for line in _member_lines(list(map(asdict, _members(struct))), "  "))


def as_lines(report: dict[str, Any]) -> Iterator[str]:
    """Lay out the fields of a `Reflection`."""
    axes = {id_: axis for axis, id_ in zip("xyz", report["local_size_ids"], strict=True)}
    yield f"entry point    {report['entry']}"
    yield f"local size     {' x '.join(map(str, report['local_size']))}"
    yield f"shared memory  {report['shared_bytes']:,} bytes"
    yield f"capabilities   {', '.join(report['capabilities'])}"
    if report["extensions"]:
        yield f"extensions     {', '.join(report['extensions'])}"
    if report["prints"]:
        yield "printf         yes"
    if report["bindings"]:
        yield ""
    for binding in report["bindings"]:
        yield _binding_line(binding)
        yield from _member_lines(binding["members"], "  ")
    if report["push"]:
        yield from ("", f"push constants: {report['push_bytes']} bytes")
        yield from _member_lines(report["push"], "  ")
    if report["spec"]:
        yield from ("", "specialization constants")
    for constant in report["spec"]:
        id_, default = constant["id"], str(constant["default"]).lower()
        name = constant["name"] or (f"(local size {axes[id_]})" if id_ in axes else "(no name)")
        yield f"  id {id_:<8}{constant['type']} {name} = {default}"


def _binding_line(binding: dict[str, Any]) -> str:
    notes = [binding["kind"]]
    if not binding["members"]:
        notes.append(binding["type"])
    if binding["format"] and binding["format"] not in binding["type"]:
        notes.append(binding["format"])
    if binding["count"] != 1:
        notes.append(f"an array of {binding['count'] or 'any length'}")
    notes += [access for access in ("readonly", "writeonly") if binding[access]]
    if not binding["used"]:
        notes.append("unused")
    name = binding["name"] or "no name"
    return f"set {binding['set']}, binding {binding['binding']} ({name}): {', '.join(notes)}"


def _member_lines(members: list[dict[str, Any]], indent: str) -> Iterator[str]:
    for member in members:
        stride = f", stride {member['stride']}" if member["stride"] else ""
        declaration = f"{member['type']} {member['name']}".strip()
        yield f"{indent}offset {member['offset']:<3} {declaration}{stride}"
        yield from _member_lines(member["members"], indent + "  ")
