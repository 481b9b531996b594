"""What a compute shader takes: its bindings, its constants and its workgroup."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

from .._errors import CompileError
from .as_written import as_written
from .capability_names import capability_name
from .constants import Number
from .declarations import UNDEFINED_SIZE, Declarations, SpecConstant, expect
from .opcodes import Decoration, Op, StorageClass
from .printf import is_printf
from .spirv import Module, reading, text_of
from .types import Array, Image, Opaque, Struct, Type, aligned, parts

COMPUTE = 5  # the execution model
LOCAL_SIZE, _LOCAL_SIZE_ID = 17, 38  # execution modes
WORKGROUP_SIZE = 25  # the built-in
BOUND = (StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer)
_IMAGE_KINDS = {"image": "storage image", "texture": "texture", "sampler": "combined sampler"}
_OPAQUE_KINDS = {"sampler": "sampler", "accelerationStructureEXT": "acceleration structure"}
_OPAQUE_KINDS |= {"tensorARM": "tensorARM"}
_MOST = 1 << 20  # of descriptors in an array, and of push constants: each costs the host an object
_INDEXED = {"uniform buffer": 28, "storage buffer": 30, "storage image": 31}  # capabilities
_INDEXED |= dict.fromkeys(("combined sampler", "texture", "sampler"), 29)
_DEPTH_COMPARISONS = {op for op in Op if "Dref" in op.name}

# Any operand may name a variable, except in these, whose literals could be mistaken for one.
_ID_OPERANDS: dict[int, slice] = {
    **dict.fromkeys(
        (
            *(Op.Line, Op.Function, Op.Variable, Op.LoopMerge, Op.SelectionMerge),
            *(Op.BranchConditional, Op.Switch),
            *range(Op.VectorShuffle, Op.CompositeInsert + 1),
            *range(Op.ImageSampleImplicitLod, Op.ImageWrite + 1),
            *range(Op.GroupNonUniformElect, Op.GroupNonUniformQuadSwap + 1),
        ),
        slice(0),
    ),
    Op.Load: slice(2, 3),
    Op.ArrayLength: slice(2, 3),
    Op.Store: slice(2),
    Op.CopyMemory: slice(2),
    Op.ExtInst: slice(4, None),
}


@dataclass(frozen=True)
class Binding:
    set: int
    binding: int
    kind: str
    name: str  # the best one for messages
    names: tuple[str, ...]  # of the instance, the block and the members
    type: Struct | Image | Opaque  # of one descriptor
    count: int | None  # of descriptors; None if the array is unsized
    is_array: bool
    readonly: bool
    writeonly: bool
    used: bool
    alignment: int = 0  # that the shader assumes of a `buffer_reference`

    def __str__(self) -> str:
        location = f"set {self.set}, " * bool(self.set) + f"binding {self.binding}"
        return f"{location} ({self.name!r})" if self.name else location


@dataclass(frozen=True)
class Reflection:
    """Sizes and lengths are those under the specialization that `reflect` was given."""

    entry: str
    version: tuple[int, int]
    local_size: tuple[int, int, int]
    local_size_ids: tuple[int | None, int | None, int | None]
    bindings: tuple[Binding, ...]
    push: Struct | None
    uses_push: bool
    spec: tuple[SpecConstant, ...]
    shared_bytes: int
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]
    prints: bool
    compares_depth: bool


def reflect(
    spirv: bytes, spec: Mapping[int, Number] | None = None, entry: str | None = None
) -> Reflection:
    """With no `spec`, an array's length may be undefined: a call can still give other values."""
    return _reflect(spirv, None if spec is None else tuple(spec.items()), entry)


def named_constants(spirv: bytes, spec: Mapping[int, Number]) -> dict[str, int]:
    """Return the values of the specialization constants, and of those computed from them."""
    module = Module(spirv, functions=False)
    with reading():
        values = {id_: value for id_, (_, value) in Declarations(module, spec).constants.items()}
        # One that is assigned to another has both names.
        named = ((args[1:], values.get(args[0])) for args in module.all(Op.Name))
        return {text_of(name): value for name, value in named if isinstance(value, int)}


@lru_cache(64)
def _reflect(
    spirv: bytes, spec: tuple[tuple[int, Number], ...] | None, entry: str | None
) -> Reflection:
    module = Module(spirv)
    with reading():
        name, function = entry_point(module, entry)
        declared = Declarations(module, dict(spec or ()))
        if declared.has_undefined_length and spec is not None:
            raise CompileError(UNDEFINED_SIZE)
        used = ids_used(module, function)
        bindings, push, uses_push, shared = [], None, False, 0
        for id_, (storage, type_id) in declared.variables.items():
            if storage in BOUND:
                binding = binding_of(module, declared, id_, used=id_ in used)
                bindings.append(replace(binding, type=as_written(module, binding.type)))
            elif storage == StorageClass.PushConstant and (push is None or id_ in used):
                push = as_written(module, expect(declared.types[type_id], Struct))
                uses_push = id_ in used
            elif storage == StorageClass.Workgroup and id_ in used:
                type_ = declared.known(type_id)
                is_aliased = Decoration.Block in module.decorations(type_id)  # explicit layout
                shared = max(shared, (0 if is_aliased else aligned(shared, type_)) + type_.size)
        if push and _count(push) > _MOST:
            raise CompileError(f"the shader has {_count(push):,} push constants")
        (x, x_id), (y, y_id), (z, z_id) = _local_size(module, declared, function)
        # `local_size_x_id` and a named constant may share an id.
        constants = sorted(declared.spec.values(), key=lambda one: (one.id, bool(one.name)))
        capabilities = [args[0] for args in module.all(Op.Capability)]
        capabilities += _implied_capabilities(module, declared)
        return Reflection(
            entry=name,
            version=module.version,
            local_size=(x, y, z),
            local_size_ids=(x_id, y_id, z_id),
            bindings=tuple(sorted(bindings, key=lambda one: (one.set, one.binding))),
            push=push,
            uses_push=uses_push,
            spec=tuple({constant.id: constant for constant in constants}.values()),
            shared_bytes=shared,
            capabilities=tuple(map(capability_name, dict.fromkeys(capabilities))),
            extensions=tuple(map(text_of, module.all(Op.Extension))),
            prints=any(is_printf(module, instruction) for instruction in module.code),
            compares_depth=any(op in _DEPTH_COMPARISONS for op, _ in module.code),
        )


def _count(type_: Type) -> int:
    times = max(type_.length or 0, 1) if isinstance(type_, Array) else 1
    return times * max(sum(map(_count, parts(type_))), 1)


def _implied_capabilities(module: Module, declared: Declarations) -> Iterator[int]:
    """A run-time index into an array of bindings needs one, which compilers do not declare."""
    for args in *module.all(Op.AccessChain), *module.all(Op.InBoundsAccessChain):
        variable = declared.variables.get(args[2])
        if variable and variable.storage in BOUND and set(args[3:4]) - declared.constants.keys():
            binding = binding_of(module, declared, args[2])
            if binding.is_array and binding.kind in _INDEXED:
                yield _INDEXED[binding.kind]


def entry_point(module: Module, wanted: str | None) -> tuple[str, int]:
    entries = module.all(Op.EntryPoint)
    if not entries:
        raise ValueError("it has no entry point")
    found = {text_of(args[2:]): args[1] for args in entries if args[0] == COMPUTE}
    if not found:
        raise CompileError("the SPIR-V is for another stage: vkt runs only compute shaders")
    name = "main" if wanted is None else wanted
    if name == "main" and len(found) == 1:
        [name] = found
    if name not in found:
        raise CompileError(
            f"the SPIR-V has no entry point {name!r}, only {', '.join(found)}; "
            "choose one with entry="
        )
    return name, found[name]


def id_operands(op: int, args: tuple[int, ...]) -> tuple[int, ...]:
    """Return all the operands that could name a variable, or a pointer into one."""
    return args[_ID_OPERANDS.get(op, slice(None))]


def ids_used(module: Module, entry: int) -> set[int]:
    """Return the ids in a function and in all that it calls."""
    functions: dict[int, set[int]] = {}
    calls, current = {entry}, None
    for op, args in module.code:
        if op == Op.Function:
            current = functions[args[1]] = set()
        elif op == Op.FunctionEnd:
            current = None
        elif current is not None:
            current.update(id_operands(op, args))
            if op == Op.FunctionCall:
                calls.add(args[2])
    if current is not None or not calls <= functions.keys():
        raise ValueError("a function is missing or has no end")
    used, waiting = {entry}, [entry]
    while waiting:
        new = functions[waiting.pop()] - used
        used |= new
        waiting += [id_ for id_ in new if id_ in functions]
    return used


def _local_size(module: Module, declared: Declarations, entry: int) -> list[tuple[int, int | None]]:
    """Return the size along each axis, with the id of the constant that sets it."""
    ids: tuple[int, ...] = ()
    for args in module.all(Op.ExecutionModeId):
        if args[:2] == (entry, _LOCAL_SIZE_ID):
            ids = args[2:]
    for op, args in module.code:  # the built-in overrides the modes
        is_composite = op in (Op.ConstantComposite, Op.SpecConstantComposite)
        if is_composite and module.decorations(args[1]).get(Decoration.BuiltIn) == WORKGROUP_SIZE:
            ids = args[2:]
    if ids:
        numbers = {id_: constant.id for id_, constant in declared.spec.items()}
        return [(declared.integer(id_), numbers.get(id_)) for id_ in ids]
    for args in module.all(Op.ExecutionMode):
        if args[:2] == (entry, LOCAL_SIZE):
            return [(size, None) for size in args[2:]]
    raise ValueError("it has no local size")


def binding_of(module: Module, declared: Declarations, id_: int, *, used: bool = True) -> Binding:
    storage, type_id = declared.variables[id_]
    type_, count = declared.known(type_id), cast("int | None", 1)
    is_array = isinstance(type_, Array)
    while isinstance(type_, Array):
        count = count and type_.length and count * type_.length
        type_, type_id = type_.element, declared.inner[type_id][0]
    own = module.decorations(id_)
    qualifiers, names = set(own), [module.name(id_)]
    name = names[0]
    names.append(name.rpartition(".")[2])  # Slang names a resource in a struct by its path
    if abs(count or 0) > _MOST:
        raise CompileError(f"the shader has an array of {count:,} descriptors")
    if isinstance(type_, Struct):
        old_style = Decoration.BufferBlock in module.decorations(type_id)
        is_storage = old_style or storage == StorageClass.StorageBuffer
        kind = "storage buffer" if is_storage else "uniform buffer"
        members = [member.name for member in type_.members]
        names += [type_.name, *members]
        name = name or (members[0] if len(members) == 1 else type_.name)
        if each := [set(module.decorations(type_id, number)) for number in range(len(members))]:
            qualifiers |= set.intersection(*each)
    elif isinstance(type_, Image):
        kind = _IMAGE_KINDS[type_.stem]
        if type_.dim == "Buffer":
            kind = f"{'storage' if type_.stem == 'image' else 'uniform'} texel buffer"
    else:
        type_ = expect(type_, Opaque)
        kind = _OPAQUE_KINDS.get(type_.name, "unknown resource")
    return Binding(
        set=own.get(Decoration.DescriptorSet, 0),
        binding=own.get(Decoration.Binding, 0),
        kind=kind,
        name=name,
        names=tuple(dict.fromkeys(filter(None, names))),
        type=type_,
        count=count,
        is_array=is_array,
        readonly=Decoration.NonWritable in qualifiers or not kind.startswith("storage"),
        writeonly=Decoration.NonReadable in qualifiers,
        used=used,
    )
