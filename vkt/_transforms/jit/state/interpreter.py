"""Follows one frame's bytecode, with a copy of the top of its value stack.

Python does not show a frame's stack. So loads of variables, attributes and items are repeated here,
just before the frame makes them. Any instruction that is not known here uses everything on the
stack, so that a new version of Python can only make the guards stricter.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import resolve_name
from inspect import CO_VARARGS, CO_VARKEYWORDS
from operator import attrgetter, methodcaller
from random import Random
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from . import objects
from .accesses import (
    BY_NAME,
    EVERY,
    INSIDE,
    REFLECTIVE,
    UNKNOWN,
    Accesses,
    NativeMethod,
    is_index,
)
from .classes import is_native_code
from .identities import Identities
from .libraries import OPAQUE, package
from .objects import MISSING
from .reads import Problem

Handler: TypeAlias = "Callable[[Interpreter, dis.Instruction], None]"

# The NULL below or above a callable is left out here, and a method is one entry with its owner.
_IGNORED = "NOP", "NOT_TAKEN", "RESUME", "PUSH_NULL", "PRECALL", "KW_NAMES", "EXTENDED_ARG"
_IGNORED_JUMPS = "JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE"
_ONE_RESULT = "BINARY_", "INPLACE_", "UNARY_", "BUILD_", "COMPARE_OP", "CONVERT_VALUE"
# Python 3.10's moves: the new top entries, by their old depths.
_MOVES = {
    "DUP_TOP": (1, 1),
    "DUP_TOP_TWO": (2, 1, 2, 1),
    "ROT_TWO": (1, 2),
    "ROT_THREE": (1, 3, 2),
}


class Interpreter:
    def __init__(self, frame: FrameType, accesses: Accesses, identities: Identities) -> None:
        self._frame, self._accesses, self._log = frame, accesses, accesses.log
        self._identities = identities
        self._steps = _steps_of(frame.f_code)
        self._stack: list[Any] = []
        self._extended: dis.Instruction | None = None
        self._imported = ""

    def step(self) -> None:
        """Take the instruction that the frame is about to run."""
        handler, instruction = self._steps[self._frame.f_lasti]
        # Python reports an instruction with a long argument at its prefix, and may again at itself.
        is_prefix = instruction.offset != self._frame.f_lasti
        if instruction is not self._extended:
            handler(self, instruction)
        self._extended = instruction if is_prefix and sys.version_info >= (3, 12) else None

    def spill(self, _: object = None) -> None:
        self._use(*self._pop(len(self._stack)))

    def _pop(self, count: int) -> list[Any]:
        kept = max(len(self._stack) - count, 0)
        values, self._stack[kept:] = self._stack[kept:], []
        return [UNKNOWN] * (count - len(values)) + values

    def _use(self, *values: Any) -> None:
        for value in values:
            self._accesses.use(value)

    def _ignore(self, _: dis.Instruction) -> None:
        """It changes nothing that is followed."""

    def _drop(self, _: dis.Instruction) -> None:
        self._pop(1)

    def _test(self, instruction: dis.Instruction) -> None:
        self._accesses.use_length(*self._pop(1))
        self._stack += [UNKNOWN] * (not instruction.opname.startswith("POP"))

    def _compute(self, instruction: dis.Instruction) -> None:
        self._use(*self._pop(1 - dis.stack_effect(instruction.opcode, instruction.arg)))
        self._stack.append(INSIDE if instruction.opname.startswith("BUILD_") else UNKNOWN)

    def _key(self, instruction: dis.Instruction) -> None:
        """Build a tuple or a slice, which may be a key."""
        name = instruction.opname
        parts = self._pop(2 if name == "BINARY_SLICE" else instruction.argval)
        self._use(*parts)
        key = tuple(parts) if name == "BUILD_TUPLE" else slice(*parts)
        is_known = is_index(key) or objects.is_immutable(key)
        self._stack.append(key if is_known else INSIDE)
        if name == "BINARY_SLICE":
            self._item(instruction)

    def _move(self, instruction: dis.Instruction) -> None:
        n = instruction.arg or 0
        if instruction.opname == "COPY":
            depths: Any = (*range(n, 0, -1), n)
        else:
            depths = _MOVES.get(instruction.opname) or (1, *range(n - 1, 1, -1), n)
        values = self._pop(max(depths))
        self._stack += [values[-depth] for depth in depths]

    def _constant(self, instruction: dis.Instruction) -> None:
        self._stack.append(instruction.argval)

    def _format(self, instruction: dis.Instruction) -> None:
        """Work out simple f-strings, which often name one entry of many."""
        if instruction.opname == "BUILD_STRING":
            values = self._pop(instruction.argval)
        elif not instruction.arg:
            values = self._pop(1)
        else:
            self._compute(instruction)
            return
        self._use(*values)
        is_known = all(type(each) in (str, int) for each in values)
        self._stack.append("".join(map(str, values)) if is_known else UNKNOWN)

    def _local(self, instruction: dis.Instruction) -> None:
        """A load or a store, or two in one, as in STORE_FAST_LOAD_FAST."""
        names = instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)
        verbs = [word for word in instruction.opname.split("_") if word in ("LOAD", "STORE")]
        code, stored = self._frame.f_code, {}
        for verb, name in zip(verbs, names, strict=True):
            if verb == "STORE":
                (stored[name],) = self._pop(1)
            elif name in code.co_cellvars or name in code.co_freevars:
                self._stack.append(UNKNOWN)  # the cell itself, for a closure
            else:
                self._stack.append((stored if name in stored else self._locals).get(name, UNKNOWN))

    @property
    def _locals(self) -> Any:
        return self._frame.f_locals

    def _cell(self, instruction: dis.Instruction) -> None:
        name, is_load = instruction.argval, instruction.opname.startswith("LOAD")
        value = self._locals.get(name, MISSING)
        if name in self._frame.f_code.co_freevars:
            for read in self._accesses.free_variable(name, value):
                read.site = read.site if is_load else self._log.site
        if is_load:
            self._stack.append(UNKNOWN if value is MISSING else value)
        elif instruction.opname == "STORE_DEREF":
            self._pop(1)

    def _global(self, instruction: dis.Instruction) -> None:
        frame, name = self._frame, instruction.argval
        if instruction.opname == "LOAD_NAME" and self._locals is not frame.f_globals:
            value = self._accesses.item(self._locals, name)
            if value is not UNKNOWN:
                self._stack.append(value)
                return
        is_store = not instruction.opname.startswith("LOAD")
        value = self._accesses.item(self._log.anchor(frame.f_globals), name, is_store=is_store)
        if is_store:
            self.spill()
        else:
            if value is UNKNOWN:
                value = self._accesses.item(self._log.anchor(frame.f_builtins), name)
            self._stack.append(value)

    def _import(self, instruction: dis.Instruction) -> None:
        if instruction.opname == "IMPORT_NAME":
            level, _ = self._pop(2)
            name = "." * level + instruction.argval
            self._imported = resolve_name(name, self._frame.f_globals.get("__package__"))
        else:
            module = sys.modules.get(self._imported)
            self._accesses.attribute(module, instruction.argval)
        self._stack.append(UNKNOWN)

    def _attribute(self, instruction: dis.Instruction) -> None:
        (owner,), name = self._pop(1), instruction.argval
        if owner is UNKNOWN and name in REFLECTIVE:  # as in `super().__setattr__`
            self._stack.append(NativeMethod(self._first_argument(), name))
        elif instruction.opname.startswith("LOAD"):
            self._stack.append(self._accesses.attribute(owner, name))
        else:
            self._accesses.attribute(owner, name, is_store=True)
            self._use(*self._pop(instruction.opname == "STORE_ATTR"))

    def _super_attribute(self, instruction: dis.Instruction) -> None:
        self._use(*self._pop(3))
        self._stack.append(UNKNOWN)
        self._attribute(instruction)

    def _first_argument(self) -> Any:
        return self._locals.get((*self._frame.f_code.co_varnames, "")[0])

    def _item(self, instruction: dis.Instruction) -> None:
        is_store = instruction.opname in ("STORE_SUBSCR", "DELETE_SUBSCR")
        owner, key = self._pop(2)
        if instruction.opname == "DELETE_SUBSCR" and not issubclass(type(owner), dict):
            self._use(owner)  # later items move
        value = self._accesses.item(owner, key, is_store=is_store)
        if is_store:
            self._use(*self._pop(instruction.opname == "STORE_SUBSCR"))
        else:
            self._stack.append(value)

    def _contains(self, _: dis.Instruction) -> None:
        key, owner = self._pop(2)
        if type(owner) is dict:
            self._accesses.item(owner, key)
        else:
            self._use(key, owner)
        self._stack.append(UNKNOWN)

    def _is(self, _: dis.Instruction) -> None:
        values = self._pop(2)
        if all(each is not None for each in values):
            self._identities.compared(*values)
        self._stack.append(UNKNOWN)

    def _match_class(self, _: dis.Instruction) -> None:
        subject, kind, names = self._pop(3)
        for name in (*names, *getattr(kind, "__match_args__", ())):
            self._use(self._accesses.attribute(subject, name))
        self._use(subject, kind)
        self.spill()

    def _call(self, instruction: dis.Instruction) -> None:
        self._pop(instruction.opname.endswith("_KW"))  # the keywords' names
        function, *arguments = self._pop(instruction.argval + 1)
        self._stack.append(self._result(function, arguments))

    def _result(self, function: Any, arguments: list[Any]) -> Any:
        accesses = self._accesses
        if is_followed(function):
            return UNKNOWN  # its own frame shows what it reads of its arguments
        if function is globals:
            return self._log.anchor(self._frame.f_globals)
        if function is len and len(arguments) == 1:
            if type(arguments[0]) is np.ndarray:
                accesses.attribute(arguments[0], "shape")
            else:
                accesses.use_length(arguments[0])
            return UNKNOWN
        if function is isinstance and len(arguments) == 2:  # every object's class has a guard
            arguments = [arguments[1]]
        if function is import_module and type(arguments[0]) is str:
            return self._log.anchor(sys.modules.get(arguments[0], UNKNOWN))
        name = None
        if type(function) is NativeMethod:
            name, arguments = function.name, [function.owner, *arguments]
        elif is_native_code(function):
            name = getattr(function, "__name__", None)
        if name == "get" and len(arguments) > 1 and type(arguments[0]) is dict:
            self._use(*arguments[2:])
            return accesses.item(*arguments[:2])
        if name in REFLECTIVE and arguments:
            return self._reflect(name, *arguments)
        if function is attrgetter or function is methodcaller:
            accesses.named_attributes(arguments[: 1 if function is methodcaller else None])
        elif function is locals or (function is vars and not arguments):
            arguments = list(self._locals.values())
        elif function is id:
            self._identities.asked_for_id(arguments[0])
            return UNKNOWN
        elif function is Random and all(each is None for each in arguments):
            self._log.report(Problem.VOLATILE, "a generator with no seed")
        self._use(*arguments, *[function] * (function is not vars))
        return UNKNOWN

    def _reflect(self, function: str, owner: Any, name: Any = None, *values: Any) -> Any:
        self._use(*values)
        if function == "vars":
            return self._accesses.attribute(owner, "__dict__")
        if function not in BY_NAME or type(name) is not str:
            self._use(owner)
            return self._accesses.attribute(owner, EVERY)
        is_store = "set" in function or "del" in function
        value = self._accesses.attribute(owner, name, is_store=is_store)
        return value if "get" in function else UNKNOWN


def is_followed(function: Any) -> bool:
    """Tell whether a call will bind each argument to a variable of a frame that is followed."""
    if type(function) is MethodType:
        function = function.__func__
    return (
        type(function) is FunctionType
        and not function.__code__.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
        and package(function.__globals__.get("__name__")) not in OPAQUE
    )


_HANDLERS: list[tuple[tuple[str, ...], Handler]] = [  # by prefix; the first that fits counts
    ((*_IGNORED, *_IGNORED_JUMPS), Interpreter._ignore),
    (("LOAD_FAST", "STORE_FAST"), Interpreter._local),
    (("LOAD_CONST", "LOAD_SMALL_INT"), Interpreter._constant),
    (("LOAD_DEREF", "STORE_DEREF", "DELETE_DEREF"), Interpreter._cell),
    (("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL"), Interpreter._global),
    (("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR", "DELETE_ATTR"), Interpreter._attribute),
    (("LOAD_SUPER_ATTR",), Interpreter._super_attribute),
    (("BINARY_SUBSCR", "STORE_SUBSCR", "DELETE_SUBSCR"), Interpreter._item),
    (("IMPORT_NAME", "IMPORT_FROM"), Interpreter._import),
    (("FORMAT_VALUE", "FORMAT_SIMPLE", "BUILD_STRING"), Interpreter._format),
    (("BUILD_TUPLE", "BUILD_SLICE", "BINARY_SLICE"), Interpreter._key),
    (("CONTAINS_OP",), Interpreter._contains),
    (("TO_BOOL", "UNARY_NOT"), Interpreter._test),
    (("IS_OP",), Interpreter._is),
    (("MATCH_CLASS",), Interpreter._match_class),
    (_ONE_RESULT, Interpreter._compute),
]
_CALLS = "CALL", "CALL_KW", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_METHOD"


def _handler(instruction: dis.Instruction) -> Handler:
    name = instruction.opname
    if name in _CALLS:
        return Interpreter._call
    if name in ("COPY", "SWAP", *_MOVES):
        return Interpreter._move
    if name == "POP_TOP" or name.startswith("POP_JUMP"):
        return Interpreter._drop if name.endswith(("TOP", "NONE")) else Interpreter._test
    if name == "BINARY_OP" and instruction.argrepr == "[]":
        return Interpreter._item
    return next((f for prefixes, f in _HANDLERS if name.startswith(prefixes)), Interpreter.spill)


_steps: WeakKeyDictionary[CodeType, dict[int, tuple[Handler, dis.Instruction]]]
_steps = WeakKeyDictionary()


def _steps_of(code: CodeType) -> dict[int, tuple[Handler, dis.Instruction]]:
    if code not in _steps:
        steps = {}
        for instruction in reversed(list(dis.get_instructions(code))):
            if instruction.opname != "EXTENDED_ARG":
                step = _handler(instruction), instruction
            steps[instruction.offset] = step
        _steps[code] = steps
    return _steps[code]
