"""Cuts a module down to one entry point. Call these within `reading`."""

from __future__ import annotations

from .declarations import TYPES
from .opcodes import Decoration, Op, StorageClass
from .reflection import BOUND, COMPUTE, entry_point, ids_used
from .spirv import Instruction, Module, text_of, words_of

_MODES = Op.ExecutionMode, Op.ExecutionModeId
_ANNOTATIONS = Op.Name, Op.Decorate, Op.DecorateId, Op.DecorateString


def with_entry(module: Module, wanted: str) -> bytes:
    """Drop the other entry points, with their modes and the functions that only they call."""
    name, function = entry_point(module, wanted)
    if len(module.all(Op.EntryPoint)) == 1:
        return module.with_code(module.code)
    used = ids_used(module, function)
    gone = _variables_in_the_way(module, used, keep_push=wanted == "main")
    head = module.head
    types = {args[0] for op, args in head if op in TYPES}
    body, is_used = [], True
    for op, args in module.code[len(head) :]:
        if op == Op.Function:
            is_used = args[1] in used
        if is_used:
            body.append(Instruction(op, args))
        elif op == Op.Label:
            gone.add(args[0])
        elif len(args) > 1 and args[0] in types:  # which the result follows
            gone.add(args[1])
    code = []
    for op, args in head:
        if op == Op.EntryPoint:
            if (args[0], text_of(args[2:])) != (COMPUTE, name):
                continue
            split = 2 + len(words_of(name))
            args = (*args[:split], *(id_ for id_ in args[split:] if id_ not in gone))
        elif op == Op.GroupDecorate:
            args = tuple(id_ for id_ in args if id_ not in gone)
        elif (
            (op in _MODES and args[0] != function)
            or (op in _ANNOTATIONS and args[0] in gone)
            or (op == Op.Variable and args[1] in gone)
        ):
            continue
        code.append(Instruction(op, args))
    return module.with_code(code + body)


def _variables_in_the_way(module: Module, used: set[int], *, keep_push: bool) -> set[int]:
    """Other entry points may have push constants of their own, and other uses for a binding."""

    def location(id_: int) -> tuple[int, int]:
        own = module.decorations(id_)
        return own.get(Decoration.DescriptorSet, 0), own.get(Decoration.Binding, 0)

    variables = {args[1]: args[2] for op, args in module.head if op == Op.Variable}
    bound = [id_ for id_, storage in variables.items() if storage in BOUND]
    owners = {location(id_): id_ for id_ in sorted(bound, key=used.__contains__)}
    gone = set(bound) - set(owners.values())
    if not keep_push:  # calls to a "main" have always had to give them
        gone |= {id_ for id_, storage in variables.items() if storage == StorageClass.PushConstant}
    return gone - used


def renamed(module: Module, name: str) -> bytes:
    """Give the only entry point another name."""
    code = []
    for op, args in module.code:
        if op == Op.EntryPoint:
            args = (*args[:2], *words_of(name), *args[2 + len(words_of(text_of(args[2:]))) :])
        code.append(Instruction(op, args))
    return module.with_code(code)
