"""`vkt.custom_vjp`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import update_wrapper
from inspect import signature
from typing import Any

from ..._errors import UnsupportedError
from ..._layout.geometry import as_integers
from ..._tracing.tape import recorder
from ..._tracing.trees import leaves


class custom_vjp:
    """A function with a derivative that you write, such as one that calls a `Kernel`.

    Use it as a decorator, and then call `defvjp`. Where no argument is being differentiated, a call
    is a call of `fun`.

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
        if not callable(fun):
            raise TypeError(f"custom_vjp takes a function, not {type(fun).__name__}")
        update_wrapper(self, fun, updated=())
        self._function, self._fixed = fun, as_integers(nondiff_argnums, "nondiff_argnums")
        self._rule: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """Give the function its derivative.

        Args:
            fwd: Runs in place of the function, on the same arguments, and returns `(result,
                residuals)`. It must not write to the arguments.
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

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        tape: Any = recorder()
        while tape and not any(map(tape.source, leaves((args, kwargs)))):
            tape = tape.outer
        if not tape:
            return self._function(*args, **kwargs)
        from .recording import call_with_rule, positions

        name = getattr(self, "__name__", "a custom_vjp function")
        if self._rule is None:
            raise UnsupportedError(f"{name} has no derivative yet; call its defvjp(fwd, bwd)")
        args = self._by_position(name, args, kwargs)
        fixed = positions(self._fixed, len(args), "nondiff_argnums")
        return call_with_rule(tape, *self._rule, args, fixed)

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
