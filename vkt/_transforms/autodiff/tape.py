"""Records a step for each operation that reads or writes differentiated data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from inspect import signature
from threading import get_ident
from typing import Any, cast

import numpy as np

from ..._dtypes import DType
from ..._errors import Error
from ..._layout.geometry import row_major
from ..._primitives.elementwise import applied
from ..._primitives.inputs import as_operand, device_of
from ..._storage.aliases import Alias, root_of
from ..._storage.operand import Operand, without_alias
from ..._storage.storage import vTensorStorage
from ..._tensor.base import TensorBase
from ..._tensor.copies import converted
from ..._tensor.tensor import wrap
from ..._tracing.tape import Rule, recorded_by, recorder
from ..._tracing.trees import children, leaves, mapped
from .refusals import Refusal, refusal, user_line
from .regions import repeats
from .registry import Pullback, rule_of
from .residuals import Residuals, recalled
from .steps import Step, is_inexact
from .variables import FROZEN, Place, Variables


class Tape:
    """The `Recorder` of one call of a differentiated function. That protocol documents the hooks.

    Integers have no cotangents. But those that may hold a float's bits are followed too, so that
    a gradient which would have to pass through them is an error, and not zero.
    """

    def __init__(self) -> None:
        self.outer = cast("Tape | None", recorder())
        self.variables: Variables = Variables(self.outer.variables.depth + 1 if self.outer else 0)
        self.residuals = Residuals(self.variables)
        self.steps: list[Step] = []
        self._thread = get_ident()

    def record(
        self,
        outputs: Sequence[Operand | None],
        inputs: Sequence[Place],
        pullback: Any,
        *,
        overwrites: bool = True,
        kept: Any = None,
    ) -> None:
        variables = self.variables
        outputs = [each if each and each.geometry.size else None for each in outputs]
        are_new = [each and not variables.is_tracked(each.storage) for each in outputs]
        places = [each and variables.written(each) for each in outputs]
        begins = [each.memory for each, new in zip(places, are_new, strict=True) if each and new]
        self.steps.append(Step(places, inputs, pullback, begins, overwrites, kept))

    def source(self, value: Any) -> Place | None:
        """Return where the cotangent of an operand or a tensor goes, if it has one."""
        operand = value._operand if isinstance(value, TensorBase) else value
        if type(operand) is not Operand or not is_inexact(operand.dtype):
            return None
        return self.variables.read(operand)

    def call(
        self,
        function: Callable[..., Any],
        rule: Rule,
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        sources = [self.source(each) for each in args]
        given = _operands_in([*args, options])
        strays = [each for each in given if self.source(each)]
        if self.outer:
            result = recorded_by(self.outer, self.outer.call, function, rule, args, options)
        else:
            result = recorded_by(None, function, *_plain(args), **_plain(options))
        if not strays:
            return result
        result = self._apart(result, given)
        inputs = [each for each in sources if each]
        if len(strays) > len(inputs):
            pullback: Any = refusal(function.__name__, "for a tensor among its options")
        else:
            held = self.residuals.hold((result if rule.needs_result else None, args, options))
            wanted, is_tuple = tuple(map(bool, sources)), isinstance(result, (tuple, list))
            pullback = partial(_pull_back_call, rule.pullback, wanted, is_tuple, held)
        self.record(_results(result), inputs, pullback)
        return result

    def primitive(
        self,
        function: Callable[..., Any],
        writes: str | None,
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        names, defaults = _parameters(function)
        named = {**defaults, **dict(zip(names, args, strict=False)), **options}
        target: Operand | None = named[writes] if writes else None
        rule = rule_of(function, named.get("op"))
        inputs, pullbacks, is_refused, has_bits = self._inputs(named, rule, writes)
        is_replacing = target is not None and self.variables.is_tracked(target.storage)
        kept = rule.get("kept") if rule and is_replacing else None
        needs = {name for each in (*pullbacks, kept) if each for name in each.needs}
        held = {name: self._needed(function, named, name) for name in needs - {"result"}}

        if target:
            recorded_by(self.outer, self.residuals.protect, target)
        if not self.outer:
            args, options = _plain(args), options and _plain(options)
        result = recorded_by(self.outer, function, *args, **options)
        if target and result is not None:
            result = target
        if not (inputs or is_refused or has_bits or is_replacing):
            return result

        if not target:
            result = self._apart(result, [x for x in named.values() if type(x) is Operand])
        outputs = _results(target or result)
        if "result" in needs:
            held["result"] = self.residuals.hold(target or result)
        step: Any = partial(_pull_back_primitive, pullbacks, held, len(outputs) > 1)
        keep = kept and partial(_pull_back_primitive, [kept], held, False)
        if is_refused and (is_replacing or any(outputs)):
            step = refusal(getattr(named.get("op"), "name", function.__name__))
        if target and is_replacing:
            self.record([target], inputs, self._if_unfrozen(target, step), kept=keep)
        elif (inputs or is_refused) and any(outputs):
            self.record(outputs, inputs, step)
        elif has_bits and (bits := [x for x in _operands_in(target or result) if _has_bits(x)]):
            self.record(bits, (), None)
        return result

    def _inputs(
        self, named: Mapping[str, Any], rule: Mapping[str, Any] | None, writes: str | None
    ) -> tuple[list[Place], list[Pullback], bool, bool]:
        """Return the inputs and their pullbacks, and whether any other lacks one, or is bits."""
        inputs, pullbacks, is_refused, has_bits = [], [], False, False
        for name, value in named.items():
            if type(value) in (list, tuple):  # no rule can name an operand in one
                is_refused |= any(map(self.source, _operands_in(value)))
            if type(value) is not Operand or (name == writes and _replaces(rule, name)):
                continue
            if (place := self.variables.read(value)) is None:
                continue
            if not is_inexact(place.dtype):
                has_bits = True
            elif rule is None or name not in rule:
                is_refused = True
            elif pullback := rule[name]:
                inputs.append(place)
                pullbacks.append(pullback)
        return inputs, pullbacks, is_refused, has_bits

    def _needed(self, function: Any, named: Mapping[str, Any], name: str) -> Any:
        if name not in named:
            parameter, _, attribute = name.rpartition("_")
            return getattr(wrap(named[parameter]), attribute)
        value = named[name]
        if function is applied and type(value) in (np.ndarray, list, tuple):
            beside = list(named.values())
            value = recorded_by(None, as_operand, value, device_of(*beside), *beside)
        return self.residuals.hold(value)

    def _if_unfrozen(self, target: Operand, pullback: Any) -> Any:
        if self.variables.alias_of(target.storage) != FROZEN:
            return pullback
        return Refusal(
            "a custom_vjp function wrote to an argument, whose gradient is lost; copy it"
        )

    def _apart(self, result: Any, given: Sequence[Operand]) -> Any:
        """Copy each result that is a view of what was given, or that repeats its elements."""
        roots = [root_of(each.storage) for each in given]

        def apart(value: Any) -> Any:
            operand = getattr(value, "_operand", value)
            if type(operand) is not Operand:
                return value
            if root_of(operand.storage) not in roots and not repeats(operand.geometry):
                return value
            copy = recorded_by(self.outer, converted, operand, copy=True)
            return copy if value is operand else wrap(copy)

        return mapped(apart, result, Operand)

    def launching(self, operands: Sequence[Operand], written: Sequence[Operand]) -> None:
        is_ours = get_ident() == self._thread
        if is_ours:
            for target in written:
                recorded_by(self.outer, self.residuals.protect, target)
        if any(map(self.variables.read, operands)):
            outputs = [each for each in written if each.dtype.kind != "b"]
            self.record(outputs, (), refusal(None, "" if is_ours else "on another thread"))
        elif is_ours:
            for target in written:
                if self.variables.is_tracked(target.storage):
                    pullback = refusal(None) if operands else None  # else it is an upload
                    self.record([target], (), self._if_unfrozen(target, pullback))

    def exposing(self, storage: vTensorStorage, dtype: DType | None) -> None:
        if dtype is not None and not is_inexact(dtype):
            return
        place = self.variables.read(Operand(storage, row_major(()), dtype or np.dtype("f4")))
        if place and any(is_inexact(real) for _, real in place.memory.frames):
            raise Error(
                f"{user_line()}: the host read a tensor that is being differentiated, and no "
                "gradient can follow its values there. Keep to vkt's functions, or return it with "
                "has_aux, or read vkt.stop_gradient(x) to treat it as a constant"
            )


def _pull_back_call(
    pullback: Any, wanted: tuple[bool, ...], is_tuple: bool, held: Any, cotangents: list[Any]
) -> list[Any]:
    result, args, options = recalled(held)
    cotangent = tuple(cotangents) if is_tuple else cotangents[0]
    found = pullback(cotangent, result, wanted, *args, **options)
    return [each for each, is_wanted in zip(found, wanted, strict=False) if is_wanted]


def _pull_back_primitive(
    pullbacks: Sequence[Pullback], held: dict[str, Any], is_tuple: bool, cotangents: list[Any]
) -> Iterator[Any]:
    cotangent, values = tuple(cotangents) if is_tuple else cotangents[0], recalled(held)
    for function, needs in pullbacks:
        yield function(cotangent, **{name: values[name] for name in needs})


@cache
def _parameters(function: Callable[..., Any]) -> tuple[tuple[str, ...], dict[str, Any]]:
    found = signature(function).parameters
    return tuple(found), {k: it.default for k, it in found.items() if it.default is not it.empty}


def _operands_in(tree: Any) -> list[Operand]:
    operands = (x._operand if isinstance(x, TensorBase) else x for x in leaves(tree, Operand))
    return [each for each in operands if type(each) is Operand]


def _results(result: Any) -> list[Operand | None]:
    """Return each result's operand, or None if it can have no cotangent."""
    is_several = isinstance(result, (tuple, list)) and type(result) is not Operand
    operands = (getattr(each, "_operand", each) for each in (result if is_several else [result]))
    return [x if type(x) is Operand and is_inexact(x.dtype) else None for x in operands]


def _has_bits(operand: Operand) -> bool:
    return operand.dtype.kind in "iu"


def _plain(value: Any) -> Any:
    """Return operands and tensors with no aliases, for code that runs under no tape."""
    if type(value) is Operand:
        return without_alias(value)
    if isinstance(value, TensorBase):
        return wrap(without_alias(value._operand)) if type(value.storage) is Alias else value
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return value if children(value) is None else mapped(_plain, value, Operand)


def _replaces(rule: Mapping[str, Any] | None, written: str) -> bool:
    """Tell whether a primitive is known to leave nothing of the view that it writes."""
    return rule is not None and written not in rule
