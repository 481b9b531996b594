"""One call of a differentiated function: its arguments and results as trees, and its tape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._layout.overlap import overlaps_itself
from ..._numpy.creation import asarray
from ..._storage.operand import allocate
from ..._tensor.copies import geometry_like
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.floats import TracedFloat
from ..._tracing.tape import recorded_by
from ..._tracing.trees import children, leaves, mapped
from . import rules  # noqa: F401 - registers them
from .residuals import private, recalled
from .steps import BackwardPass, is_inexact
from .tape import Tape
from .variables import Place

_HOST_VALUES = float, complex, np.ndarray, np.generic, TracedFloat


class Slot:
    """Stands in a tree for a tensor whose cotangent is given or wanted."""

    def __init__(self, tensor: vTensor, place: Place | None) -> None:
        self.place = place
        self.dtype, self.device = tensor.dtype, tensor.device
        self.geometry = geometry_like(tensor._operand, self.dtype, self.device)

    def checked(self, given: Any, path: str) -> vTensor:
        """Return a cotangent that a user gave as a tensor."""
        is_tensor = isinstance(given, vTensor)
        cotangent: vTensor = given if is_tensor else asarray(given, self.dtype, device=self.device)
        if cotangent.shape != self.geometry.sizes:
            raise ValueError(
                f"{path} has shape {cotangent.shape}, and it is for a tensor of shape "
                f"{self.geometry.sizes}"
            )
        return cotangent

    def own(self, cotangents: list[Any]) -> vTensor:
        """Take the last cotangent off a list, and return it as a new tensor like the slot's."""
        if cotangents[-1] is not None:
            return private(cotangents, self.geometry)
        del cotangents[-1]
        return wrap(allocate(self.device, self.geometry, self.dtype)).copyfrom(0)


class Recording:
    """Calls a function under a new tape. If it `is_kept`, later writes cannot affect it."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        chosen: Sequence[int],
        *,
        has_aux: bool,
        allow_int: bool = False,
        is_kept: bool = False,
    ) -> None:
        tape = Tape()
        try:
            self._record(tape, function, list(args), kwargs, chosen, has_aux, allow_int)
            tape.variables.close()
            if is_kept:
                tape.residuals.protect_shared()
            self._steps = tape.steps
        finally:
            tape.steps = []  # a traceback must not hold the residuals
            tape.residuals.close()
            tape.variables.close()

    def _record(
        self,
        tape: Tape,
        function: Callable[..., Any],
        args: list[Any],
        kwargs: Mapping[str, Any],
        chosen: Sequence[int],
        has_aux: bool,
        allow_int: bool,
    ) -> None:
        self._arguments = []
        for number in chosen:
            args[number], slots = _variables_in(args[number], number, tape, allow_int)
            self._arguments.append(slots)
        result, aux = recorded_by(tape, function, *args, **kwargs), None
        if has_aux:
            if not isinstance(result, (tuple, list)) or len(result) != 2:
                raise TypeError(
                    f"with has_aux, the function must return a pair, not {type(result).__name__}"
                )
            result, aux = result
        self._results = slots_of(result, tape)
        self.result, self.aux = mapped(tape.variables.outside, (result, aux))

    def pull_back(self, cotangent: Any, *, is_last: bool) -> tuple[Any, ...]:
        """Return the chosen arguments' cotangents. The last call frees the tape as it goes."""
        backward = BackwardPass()
        for slot, given in paired(self._results, cotangent, "the cotangent"):
            if slot.place:
                backward.add(slot.place, given)
        backward.run(self._steps if is_last else list(self._steps))

        def gradient(slot: Slot | None) -> vTensor | None:
            return slot.own([slot.place and backward.take(slot.place)]) if slot else None

        return tuple(mapped(gradient, each) for each in self._arguments)


def _variables_in(argument: Any, number: int, tape: Tape, allow_int: bool) -> tuple[Any, Any]:
    """Return an argument as the function gets it, and the tree of its slots."""
    slots: list[Slot | None] = []

    def variable(leaf: Any) -> Any:
        tensor = asarray(leaf) if isinstance(leaf, _HOST_VALUES) else leaf
        if not isinstance(tensor, vTensor) or not is_inexact(tensor.dtype):
            if leaf is not None and not allow_int:
                kind = tensor.dtype if isinstance(tensor, vTensor) else type(leaf).__name__
                raise TypeError(
                    f"a gradient is by floats or complex numbers, and argument {number} has "
                    f"{kind}; convert it, pass it as another argument, or give grad allow_int=True"
                )
            slots.append(None)
            return leaf
        if overlaps_itself(tensor._operand.geometry):  # each index is a variable of its own
            tensor = tensor.copy()
        stand_in, place = tape.variables.argument(tensor)
        slots.append(Slot(tensor, place if tensor.size else None))
        return stand_in

    given, remaining = mapped(variable, argument), iter(slots)
    return given, mapped(lambda _: next(remaining), argument)


def slots_of(tree: Any, tape: Tape) -> Any:
    return mapped(lambda x: Slot(x, tape.source(x)) if _has_cotangent(x) else None, tree)


def _has_cotangent(leaf: Any) -> bool:
    return isinstance(leaf, vTensor) and is_inexact(leaf.dtype)


def paired(slots: Any, cotangents: Any, path: str) -> Iterator[tuple[Slot, vTensor]]:
    """Match a user's tree of cotangents to a tree of slots. None stands for zeros."""
    if slots is None or cotangents is None:
        return
    if type(slots) is Slot:
        yield slots, slots.checked(cotangents, path)
        return
    wanted, given = children(slots) or {}, children(cotangents)
    if given is None or wanted.keys() != given.keys():
        found = type(cotangents).__name__ + (f" with {list(given)}" if given else "")
        raise TypeError(f"{path} must be a {type(slots).__name__} with {list(wanted)}, not {found}")
    for key, child in wanted.items():
        yield from paired(child, given[key], f"{path}[{key!r}]")


def positions(numbers: Sequence[int], count: int, name: str) -> list[int]:
    """Count some of a call's positional arguments from the left."""
    if not all(-count <= number < count for number in numbers):
        raise TypeError(
            f"{name} is {tuple(numbers)}, and the call has {count} positional arguments"
        )
    found = [number % count for number in numbers]
    if len(set(found)) < len(found):
        raise ValueError(f"{name} names an argument twice: {tuple(numbers)}")
    return found


def check_callable(function: object, name: str) -> None:
    if not callable(function):
        raise TypeError(f"{name} takes a function, not {type(function).__name__}")


def call_with_rule(
    tape: Tape,
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    args: Sequence[Any],
    fixed: Sequence[int],
) -> Any:
    """Record a call of a `custom_vjp` function as one step. `fixed` are its `nondiff_argnums`."""
    arguments = slots_of(tuple(each for k, each in enumerate(args) if k not in fixed), tape)

    def frozen(leaf: Any) -> Any:
        return tape.variables.frozen(leaf) if tape.source(leaf) else leaf

    pair = forward(*(each if k in fixed else mapped(frozen, each) for k, each in enumerate(args)))
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise TypeError(f"fwd must return a pair (result, residuals), not {type(pair).__name__}")
    held = tape.residuals.hold((*(args[k] for k in sorted(fixed)), pair[1]))
    # A result may be an argument or a captured tensor, whose other uses must not reach this rule.
    result = mapped(lambda leaf: leaf.copy() if isinstance(leaf, vTensor) else leaf, pair[0])
    results = slots_of(result, tape)
    outputs = [each._operand for each in leaves(result) if _has_cotangent(each)]
    inputs = [slot.place for slot in leaves(arguments) if slot and slot.place]
    pullback = partial(_pull_back_custom, backward, held, arguments, results)
    # What `forward` captured may be differentiated too, and then gets the same cotangents.
    tape.record(outputs, inputs, pullback, overwrites=False)
    return result


def _pull_back_custom(
    backward: Callable[..., Any], held: Any, arguments: Any, results: Any, cotangents: list[Any]
) -> Iterator[vTensor | None]:
    """The user's code may write to what it gets, and reuse what it returns."""
    cotangents.reverse()
    found = backward(*recalled(held), mapped(lambda slot: slot and slot.own(cotangents), results))
    if not isinstance(found, (tuple, list)) or len(found) != len(arguments):
        kind = f"{len(found)}" if isinstance(found, (tuple, list)) else f"a {type(found).__name__}"
        raise TypeError(
            f"bwd must return a tuple with a cotangent for each of the {len(arguments)} arguments "
            f"that are not in nondiff_argnums, not {kind}"
        )
    given = {slot: [each] for slot, each in paired(arguments, found, "bwd's result")}
    del found
    for slot in leaves(arguments):
        if slot and slot.place:
            yield private(given[slot]) if slot in given else None
