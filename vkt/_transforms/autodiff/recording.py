"""One call of a differentiated function: its arguments and results as trees, and its tape."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._layout.overlap import overlaps_itself
from ..._precision import current_mode, precision
from ..._tensor.tensor import vTensor
from ..._tracing.tape import recorded_by
from ..._tracing.trees import mapped
from . import rules  # noqa: F401 - registers them
from .arguments import as_tensor_if_inexact, check_transparent, has_cotangent, path_to
from .slots import Slot, paired, slots_of
from .steps import BackwardPass
from .tape import Tape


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
            self._steps, self._has_doubles = tape.steps, tape.variables.has_doubles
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
        check_transparent(result, "the result")
        self._results = slots_of(result, tape)
        self.result, self.aux = mapped(tape.variables.outside, (result, aux))

    def pull_back(self, cotangent: Any, *, is_last: bool) -> tuple[Any, ...]:
        """Return the chosen arguments' cotangents. The last call frees the tape as it goes."""
        if self._has_doubles and current_mode() == "single":  # which would narrow some cotangents
            with precision("mixed"):
                return self.pull_back(cotangent, is_last=is_last)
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
    check_transparent(argument, f"argument {number}")
    slots: list[Slot | None] = []

    def variable(leaf: Any) -> Any:
        tensor = as_tensor_if_inexact(leaf)
        if not has_cotangent(tensor):
            if leaf is not None and not allow_int:
                kind = getattr(leaf, "dtype", type(leaf).__name__)
                raise TypeError(
                    f"a gradient is by floats or complex numbers, and argument {number}"
                    f"{path_to(leaf, argument)} has {kind}; convert it, pass it as another "
                    "argument, or give grad allow_int=True"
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
