"""`vkt.custom_vjp`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, update_wrapper
from inspect import signature
from types import MethodType
from typing import Any

from ..._errors import UnsupportedError
from ..._layout.geometry import as_integers
from ..._tensor.tensor import vTensor
from ..._tracing.tape import recorder
from ..._tracing.trees import leaves, mapped
from .arguments import (
    as_tensor_if_inexact,
    check_callable,
    check_transparent,
    has_cotangent,
    positions,
)
from .residuals import private, recalled
from .slots import paired, slots_of
from .tape import Tape


class custom_vjp:
    """A function with a derivative that you write, such as one that calls a `Kernel`.

    Use it as a decorator, and then call `defvjp`. Where no argument is being differentiated, a call
    is a call of `fun`. A method's `self` is argument 0.

    Args:
        fun: The function. Its arguments and results may be nested.
        nondiff_argnums: The positions of the arguments that get no cotangent, such as options.

    Examples:
        >>> @vkt.custom_vjp
        ... def rounded(x):
        ...     return vkt.round(x)
        >>> rounded.defvjp(lambda x: (rounded(x), None), lambda _, g: (g,))
        >>> vkt.grad(lambda x: 3 * rounded(x))(0.2).item()
        3.0
    """

    def __init__(self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = ()) -> None:
        check_callable(fun, "custom_vjp")
        update_wrapper(self, fun, updated=())
        self._function, self._fixed = fun, as_integers(nondiff_argnums, "nondiff_argnums")
        self._rule: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """Give the function its derivative.

        Args:
            fwd: Runs in place of the function, on the same arguments, and returns `(result,
                residuals)`. It must not write to the arguments. It may read them on the host, and
                floats or arrays in its result become tensors.
            bwd: `bwd(*nondiff_args, residuals, cotangent)` returns a tuple with a cotangent for
                each other argument, nested and shaped as that is; None is zero. `residuals` are
                as `fwd` left them, and it must not write to them. `cotangent` is nested as the
                result is, in new tensors with the same storage types and layouts.

        Examples:
            >>> double = vkt.custom_vjp(lambda x: 2 * x)
            >>> double.defvjp(lambda x: (2 * x, None), lambda _, g: (2 * g,))
        """
        if not (callable(fwd) and callable(bwd)):
            kinds = f"{type(fwd).__name__} and {type(bwd).__name__}"
            raise TypeError(f"defvjp takes two functions, not {kinds}")
        self._rule = fwd, bwd

    def __get__(self, instance: Any, _: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the function, or under a gradient the `fwd` that `defvjp` was given.

        Args:
            *args: The function's arguments.
            **kwargs: Its keyword arguments.

        Returns:
            Its result.

        Examples:
            >>> vkt.custom_vjp(lambda x: 2 * x)(3)
            6
        """
        tape: Any = recorder()
        while tape and not any(map(tape.source, leaves((args, kwargs)))):
            tape = tape.outer
        if not tape:
            return self._function(*args, **kwargs)
        name = getattr(self, "__name__", "a custom_vjp function")
        if self._rule is None:
            raise UnsupportedError(f"{name} has no derivative yet; call its defvjp(fwd, bwd)")
        args = self._by_position(name, args, kwargs)
        fixed = positions(self._fixed, len(args), "nondiff_argnums")
        return _record(tape, *self._rule, args, fixed)

    def _by_position(self, name: str, args: tuple[Any, ...], kwargs: Any) -> tuple[Any, ...]:
        """Return all the arguments, with the defaults, since `bwd` answers for each."""
        try:
            parameters = signature(self._function)
        except ValueError:  # as for some built-in functions
            parameters = signature(lambda *args: None)
        bound = parameters.bind(*args, **kwargs)
        bound.apply_defaults()
        if named := bound.kwargs.keys() & kwargs:
            raise TypeError(
                f"{name} cannot pass {min(named)} to fwd and bwd, which take their arguments by "
                "position; make it a positional parameter"
            )
        return bound.args


def _record(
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
    check_transparent(pair[0], "fwd's result")
    result = mapped(_new_tensor, pair[0])
    results = slots_of(result, tape)
    outputs = [each._operand for each in leaves(result) if has_cotangent(each)]
    inputs = [slot.place for slot in leaves(arguments) if slot and slot.place]
    pullback = partial(_pull_back, backward, held, arguments, results)
    # What `forward` captured may be differentiated too, and then gets the same cotangents.
    tape.record(outputs, inputs, pullback, overwrites=False)
    return result


def _new_tensor(leaf: Any) -> Any:
    """A result may be an argument or a captured tensor, whose other uses must not reach a rule."""
    tensor = as_tensor_if_inexact(leaf)
    return tensor.copy() if isinstance(tensor, vTensor) else tensor


def _pull_back(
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
