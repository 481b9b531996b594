"""The two sides of `vkt.compare`: runs them on the same copies, and finds their outputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Number
from typing import Any

import numpy as np

from ..._custom import checks
from ..._custom.kernel import Kernel
from ..._dtypes import Array
from ..._interop.differences import Differences
from ..._tensor.tensor import vTensor
from ..._vulkan.deferred import raise_deferred
from ..benchmarking import name_of
from .interleaving import Contender
from .kernel_runs import KernelRun, poisoned
from .results import TunedKernel
from .sandbox import Sandbox, label_of, on_host, tensors_in
from .tolerances import Tolerance

_Function = Callable[..., object]


class Rivals:
    def __init__(
        self, a: _Function, b: _Function, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> None:
        sides = [_unwrapped(function, arguments, keywords) for function in (a, b)]
        self._sandbox = Sandbox([side[1:] for side in sides])
        self._names = [name_of(function) for function, _, _ in sides]
        self._calls: list[Callable[[], object]] = []
        for function, *given in sides:
            args, kwargs = self._sandbox.inside(given)
            if isinstance(function, Kernel):
                self._calls.append(KernelRun(function, args, kwargs))
            else:
                self._calls.append(partial(function, *args, **kwargs))
        self._runs = [call for call in self._calls if isinstance(call, KernelRun)]
        self.are_kernels = len(self._runs) == 2
        self._changed: set[Any] = set()  # storages, and None for NumPy's arrays

    def _watched(self) -> dict[str, Any]:
        """Return what may be an output, by name: all that a function gets, or a kernel writes."""
        found: dict[Any, tuple[str, Any]] = {}
        for run in self._runs:
            for label, tensor, is_written, _ in run.tensors.values():
                if is_written:
                    found.setdefault(tensor._operand, (label, tensor))
        for call in self._calls:
            for name, value in _by_name(call).items() if isinstance(call, partial) else ():
                for path, leaf in tensors_in(value):
                    if isinstance(leaf, vTensor):
                        found.setdefault(leaf._operand, (label_of(name, path), leaf))
                    elif isinstance(leaf, np.ndarray) and leaf.dtype.kind in "biufc":
                        found.setdefault(id(leaf), (label_of(name, path), leaf))
        watched: dict[str, Any] = {}
        for label, value in found.values():
            while label in watched:  # each side's own tensor, under one name
                label += "'"
            watched[label] = value
        return watched

    def differences(self, tolerance: Tolerance) -> dict[str, Differences]:
        watched = self._watched()
        self._sandbox.reset()
        initial = on_host(watched)
        (a, returned_a), (b, returned_b) = (self._run(call, watched, {}) for call in self._calls)
        written = {
            x.tensor._operand for run in self._runs for x in run.tensors.values() if x.is_written
        }
        by_a, by_b = (
            {name for name in watched if x[name].tobytes() != initial[name].tobytes()}
            for x in (a, b)
        )
        self._changed = {getattr(watched[name], "storage", None) for name in by_a | by_b}
        outputs = [
            name
            for name, value in watched.items()
            if name in by_a | by_b or getattr(value, "_operand", None) in written
        ]
        if outputs and returned_a and not (by_a or returned_b):
            a = _in_place_of({name: b[name] for name in outputs}, returned_a)
        elif outputs and returned_b and not (by_b or returned_a):
            b = _in_place_of({name: a[name] for name in outputs}, returned_b)
        found = {name: tolerance.differences(b[name], a[name]) for name in outputs}
        if returned_a and returned_b:
            shapes = [
                {name: x.shape for name, x in each.items()} for each in (returned_a, returned_b)
            ]
            if shapes[0] != shapes[1]:
                raise ValueError(f"a returns the shapes {shapes[0]}, but b returns {shapes[1]}")
            for name, value in returned_a.items():
                found[name + "'" * (name in found)] = tolerance.differences(returned_b[name], value)
        if not found:
            raise ValueError(
                "there is nothing to compare: neither changed an argument, and they do not both "
                "return numbers; pass their tensors as arguments, with outputs that do not hold "
                "the result already"
            )
        if self.are_kernels and not any(found.values()):
            found |= self._unwritten(watched, initial, tolerance)
        return found

    def _unwritten(
        self, watched: dict[str, Any], initial: dict[str, Array], tolerance: Tolerance
    ) -> dict[str, Differences]:
        """An output may have held the result already, so run again on other values."""
        read = {x.tensor._operand for run in self._runs for x in run.tensors.values() if x.is_read}
        blank = {name: x for name, x in watched.items() if x._operand not in read}
        if not blank:
            return {}
        poison = {name: poisoned(initial[name]) for name in blank}
        a, b = (self._run(call, blank, poison)[0] for call in self._calls)
        found = {f"{x} (filled beforehand)": tolerance.differences(b[x], a[x]) for x in blank}
        return {name: each for name, each in found.items() if each}

    def _run(
        self, call: Callable[[], object], watched: dict[str, Any], values: dict[str, Array]
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """Return the values that it leaves, and those that it returns."""
        self._sandbox.reset()
        for name, value in values.items():
            watched[name][...] = value
        returned = None
        if isinstance(call, KernelRun):
            call.checked(checks.level(call.kernel._options.checks or checks.default))
        else:
            returned = call()
        raise_deferred()
        numbers = {
            label_of("result", path): np.asarray(on_host(leaf))
            for path, leaf in tensors_in(returned)
            if isinstance(leaf, (vTensor, np.ndarray, np.generic, Number))
        }
        return on_host(watched), numbers

    def contenders(self) -> list[Contender]:
        """Call after `differences`. To be fair, both are reset before each call, or neither."""
        in_place = {storage for run in self._runs for storage in run.in_place}
        stale = in_place if self.are_kernels else self._changed
        reset = partial(self._sandbox.reset, stale) if stale else None
        self._sandbox.reset()
        return [Contender(*each, reset) for each in zip(self._names, self._calls, strict=True)]


def _in_place_of(outputs: dict[str, Array], returned: dict[str, Array]) -> dict[str, Array]:
    """Pair what one side only returns with what the other writes, in order."""
    written, given = ([x.shape for x in each.values()] for each in (outputs, returned))
    if written != given:
        raise ValueError(
            f"one side writes {', '.join(outputs)}, of the shapes {written}, but the other "
            f"changes no argument and returns the shapes {given}"
        )
    return dict(zip(outputs, returned.values(), strict=True))


def _unwrapped(
    function: _Function, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[_Function, Sequence[Any], Mapping[str, Any]]:
    """Return the function that would be called, with all that it would get."""
    if isinstance(function, partial):
        given = (*function.args, *arguments), {**function.keywords, **keywords}
        return _unwrapped(function.func, *given)
    if isinstance(function, TunedKernel):
        return function.kernel, arguments, function._completed(arguments, keywords)
    if isinstance(function, Kernel) and function._watching:
        function.reload()
    return function, arguments, keywords


def _by_name(call: partial[object]) -> dict[str, Any]:
    try:
        parameters = inspect.signature(call.func).parameters.values()
    except (TypeError, ValueError):  # a function in C may have none
        parameters = {}.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    names += [f"argument {number}" for number in range(len(names), len(call.args))]
    return dict(zip(names, call.args, strict=False)) | call.keywords
