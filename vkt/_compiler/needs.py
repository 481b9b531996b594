"""The features that a module needs beyond what its capabilities tell.

One capability stands for float atomics on buffers, shared memory and images, for example, and a
device may have any of the three.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from .._vulkan.feature_names import FLOAT_MODES
from .constants import Number
from .declarations import Declarations
from .opcodes import Decoration, Op, StorageClass
from .spirv import Module, text_of
from .types import needs_scalar_layout

_LOCAL_SIZE_ID, _FIRST_FLOAT_MODE = 38, 4459  # of the execution modes
_EXPLICIT_LAYOUT = 4428  # the capability
_ROTATE, _READ_CLOCK = 4431, 5056  # opcodes
_CLOCKS = {1: "Device", 3: "Subgroup"}  # by scope
_FLOAT_ATOMICS = {6035: "AtomicAdd", 5614: "AtomicMinMax", 5615: "AtomicMinMax"}
_ATOMICS = dict.fromkeys(range(Op.AtomicLoad, Op.AtomicXor + 1), "Atomics") | _FLOAT_ATOMICS
_ATOMIC_WORDS = {"Atomics": "atomics", "AtomicAdd": "atomicAdd", "AtomicMinMax": "atomicMin or Max"}
_PLACES = {4: ("Shared", "shared memory"), 11: ("Image", "an image")}  # by storage class
_ENCODINGS = {0: "bfloat16", 4214: "float8_e4m3fn", 4215: "float8_e5m2"}


class Need(NamedTuple):
    what: str  # the shader uses
    features: tuple[str, ...]  # any one of these will do


def needs_of(module: Module, spec: Mapping[int, Number]) -> Iterator[Need]:
    """Call it within `reading`."""
    yield from _atomics(module)
    for mode, bits in float_modes(module):
        yield Need(f"{mode} for float{bits}", (f"shader{mode}Float{bits}",))
    for op, args in module.code:
        if op == Op.ExecutionModeId and args[1] == _LOCAL_SIZE_ID:
            yield Need("LocalSizeId", ("maintenance4",))
        elif op == Op.Variable and args[2] == StorageClass.Workgroup and args[3:]:
            yield Need("zero-initialised shared memory", ("shaderZeroInitializeWorkgroupMemory",))
        elif op == _ROTATE and args[5:]:
            yield Need("a rotation in clusters", ("shaderSubgroupRotateClustered",))
    if scopes := {args[2] for op, args in module.code if op == _READ_CLOCK}:
        declared = Declarations(module, spec)
        for clock in sorted(_CLOCKS[declared.integer(scope)] for scope in scopes):
            yield Need(f"the {clock.lower()}'s clock", (f"shader{clock}Clock",))
    if (_EXPLICIT_LAYOUT,) in module.all(Op.Capability):
        declared = Declarations(module, spec)
        for storage, type_ in declared.variables.values():
            is_block = Decoration.Block in module.decorations(type_)
            is_packed = is_block and needs_scalar_layout(declared.known(type_))
            if storage == StorageClass.Workgroup and is_packed:
                feature = "workgroupMemoryExplicitLayoutScalarBlockLayout"
                yield Need("a shared block with the scalar layout", (feature,))


def float_modes(module: Module, entry: str | None = None) -> list[tuple[str, int]]:
    """Return the float controls of one entry point, or of all, each with a width in bits."""
    functions = {a[1] for a in module.all(Op.EntryPoint) if entry in (None, text_of(a[2:]))}
    names = dict(enumerate(FLOAT_MODES, _FIRST_FLOAT_MODE))
    modes = [args for args in module.all(Op.ExecutionMode) if args[0] in functions]
    return [(names[args[1]], args[2]) for args in modes if args[1] in names]


def number_types(module: Module) -> dict[int, str]:
    """Return the dtype's name for each type of integer or float."""
    names = {args[0]: f"{'u' * (not args[2])}int{args[1]}" for args in module.all(Op.TypeInt)}
    for id_, bits, *encoding in module.all(Op.TypeFloat):
        names[id_] = _ENCODINGS.get(encoding[0], "unknown") if encoding else f"float{bits}"
    return names


def values_of(module: Module, types: Collection[int]) -> dict[int, int]:
    """Return the type of each value that has one of these types.

    A name or a decoration may add a stray entry, but a value's own instruction comes after those.
    """
    return {args[1]: args[0] for _, args in module.code if args[1:] and args[0] in types}


def _atomics(module: Module) -> Iterator[Need]:
    atomics = [each for each in module.code if each.op in _ATOMICS]
    if not atomics:
        return
    pointers = {args[0]: args[1:] for args in module.all(Op.TypePointer)}
    numbers, type_of = number_types(module), values_of(module, pointers)
    for op, args in atomics:
        storage, pointee = pointers.get(
            type_of.get(args[0 if op == Op.AtomicStore else 2], 0), (0, 0)
        )
        number = numbers.get(pointee, "").removeprefix("u")
        if number == "int64" or number.startswith("float"):
            place, where = _PLACES.get(storage, ("Buffer", "a buffer"))
            feature = f"shader{place}{number.capitalize()}{_ATOMICS[op]}"
            yield Need(f"{number} {_ATOMIC_WORDS[_ATOMICS[op]]} on {where}", (feature,))
