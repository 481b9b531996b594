"""Gives Slang's SPIR-V the names that users wrote, and a binding for each of HLSL's registers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable

from .as_written import MARK, WRAPPERS
from .declarations import TYPES, Declarations
from .opcodes import Decoration, Op
from .reflection import BOUND, Binding, binding_of
from .slang_images import with_plain_images
from .sources import unescaped
from .spirv import Instruction, Module, words_of

_ADDED_TO_TYPES = re.compile(r"^SLANG_ParameterGroup_|_(std140|std430|natural|c|logical)$")
_ADDED_TO_VARIABLES = re.compile(r"^entryPointParams\.|\.elements$")
_LOCATION = Decoration.DescriptorSet, Decoration.Binding


def tidied(module: Module, shown: Callable[[str], str]) -> bytes:
    """`shown` gives a file its name in messages. Call it within `reading`."""
    declared = Declarations(module, {})
    locations = _locations(module, declared)
    files = {args[0] for args in module.all(Op.Line)}
    code = []
    for op, args in module.code:
        if op == Op.String:
            text = (shown if args[0] in files else unescaped)(module.strings[args[0]])
            args = (args[0], *words_of(text))
        elif op == Op.Name:
            args = (args[0], *words_of(_name(module.name(args[0]), args[0] in declared.types)))
        elif op == Op.MemberName and module.name(*args[:2]) == "__member0":
            continue
        if not (op == Op.Decorate and args[0] in locations and args[1] in _LOCATION):
            code.append(Instruction(op, args))
    ops = [op for op, _ in code]
    types = next(at for at, op in enumerate(ops) if op in TYPES)
    code[types:types] = [
        Instruction(Op.Decorate, (id_, decoration, number))
        for id_, location in locations.items()
        for decoration, number in zip(_LOCATION, location, strict=True)
    ]
    modes = max(at for at, op in enumerate(ops) if op in (Op.ExecutionMode, Op.ExecutionModeId))
    code.insert(modes + 1, MARK)
    return module.with_code(with_plain_images(code))


def _name(name: str, is_type: bool) -> str:
    if name.startswith(WRAPPERS):
        return name
    return (_ADDED_TO_TYPES if is_type else _ADDED_TO_VARIABLES).sub("", name)


def _locations(module: Module, declared: Declarations) -> dict[int, tuple[int, int]]:
    """Return the set and binding of each resource.

    Slang takes a register's number for the binding, so `t0` and `u0` collide. A set where that
    happens is numbered afresh: b, t, u and then s, each in the order of its numbers.
    """
    bound = (id_ for id_, variable in declared.variables.items() if variable.storage in BOUND)
    bindings = {id_: binding_of(module, declared, id_) for id_ in bound}
    by_name = {module.name(id_): binding for id_, binding in bindings.items()}
    sets: dict[int, dict[int, tuple[int, int, bool]]] = defaultdict(dict)
    for id_, binding in bindings.items():
        # The counter of a buffer that has only a register gets no binding. It follows the buffer.
        is_counter = Decoration.Binding not in module.decorations(id_)
        if is_counter:
            binding = by_name.get(module.name(id_).replace(".counter", ".elements"), binding)
        sets[binding.set][id_] = _letter(binding), binding.binding, is_counter
    locations: dict[int, tuple[int, int]] = {}
    for set_, registers in sets.items():
        order = sorted(set(registers.values()))
        numbers = {register: register[1] for register in order}
        if len(set(numbers.values())) < len(order):
            if len({number for _, number, _ in order}) == len({each[:2] for each in order}):
                order.sort(key=lambda register: register[1:])  # only counters need room
            numbers = {register: number for number, register in enumerate(order)}
        locations |= {id_: (set_, numbers[register]) for id_, register in registers.items()}
    return locations


def _letter(binding: Binding) -> int:
    """Return the place of a resource's kind of register among b, t, u and s."""
    letter = {"uniform buffer": "b", "sampler": "s"}.get(binding.kind, "ut"[binding.readonly])
    return "btus".index(letter)
