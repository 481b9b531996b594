"""A shader's interface, as JSON and as text."""

from __future__ import annotations

from collections.abc import Iterator
from math import isfinite

from .._compiler.declarations import SpecConstant
from .._compiler.reflection import Binding, Reflection
from .._compiler.types import Array, Image, Struct, Type
from .command import Report


def describe(reflection: Reflection) -> Report:
    push = reflection.push
    return {
        "spirv_version": ".".join(map(str, reflection.version)),
        "entry": reflection.entry,
        "local_size": list(reflection.local_size),
        "local_size_ids": list(reflection.local_size_ids),
        "shared_bytes": reflection.shared_bytes,
        "bindings": [_binding(binding) for binding in reflection.bindings],
        "push_bytes": push.size if push else 0,
        "push": _members(push) if push else [],
        "spec": [_constant(constant) for constant in reflection.spec],
        "capabilities": list(reflection.capabilities),
        "extensions": list(reflection.extensions),
        "prints": reflection.prints,
    }


def _binding(binding: Binding) -> Report:
    return {
        "set": binding.set,
        "binding": binding.binding,
        "name": binding.name,
        "kind": binding.kind,
        "type": str(binding.type),
        "format": binding.type.format if isinstance(binding.type, Image) else None,
        "count": binding.count,
        "readonly": binding.readonly,
        "writeonly": binding.writeonly,
        "used": binding.used,
        "members": _members(binding.type),
    }


def _members(type_: Type) -> list[Report]:
    while isinstance(type_, Array):
        type_ = type_.element
    return [
        {
            "name": member.name,
            "type": str(member.type),
            "offset": member.offset,
            "stride": member.type.stride if isinstance(member.type, Array) else None,
            "members": _members(member.type),
        }
        for member in (type_.members if isinstance(type_, Struct) else ())
    ]


def _constant(constant: SpecConstant) -> Report:
    default: object = constant.default
    if isinstance(default, float):  # its shortest digits; JSON has no infinity or NaN
        digits = str(constant.type.dtype.type(default))
        default = float(digits) if isfinite(default) else digits
    return {
        "id": constant.id,
        "name": constant.name,
        "type": str(constant.type),
        "default": default,
    }


def as_lines(report: Report) -> Iterator[str]:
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


def _binding_line(binding: Report) -> str:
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


def _member_lines(members: list[Report], indent: str) -> Iterator[str]:
    for member in members:
        stride = f", stride {member['stride']}" if member["stride"] else ""
        declaration = f"{member['type']} {member['name']}".strip()
        yield f"{indent}offset {member['offset']:<3} {declaration}{stride}"
        yield from _member_lines(member["members"], indent + "  ")
