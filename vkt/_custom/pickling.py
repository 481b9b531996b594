"""Pickles an `ElementwiseKernel` or a `ReductionKernel` as its constructor's arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .bodies.parameters import Parameter

# What the constructors derive from their arguments, besides what `_plain_state` reads.
_DERIVED = "_has_identity", "_words", "_reads"


class PickledAsArguments:
    """The pickle holds strings and flags, and whatever attributes a user or a subclass added."""

    _construct: Callable[..., None]  # the kernel's own `__init__`, since a subclass's may differ

    def __getstate__(self) -> dict[str, Any]:
        return _plain_state(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_parameters" in state:  # release 0.1 stored the instance's attributes
            state = _plain_state(state)
        self._construct(**state["arguments"])
        vars(self).update(state["attributes"])


def _plain_state(attributes: dict[str, Any]) -> dict[str, Any]:
    rest = {name: value for name, value in attributes.items() if name not in _DERIVED}
    parameters = rest.pop("_parameters")
    arguments = {snippet.name: snippet.text for snippet in rest.pop("_snippets")}
    arguments["name"] = parameters.kernel
    arguments["in_params"] = _declaration(parameters.inputs)
    arguments["out_params"] = _declaration(parameters.outputs)
    if "_no_return" in rest:
        arguments.update(no_return=rest.pop("_no_return"), return_tuple=rest.pop("_returns_tuple"))
    return {"arguments": arguments, "attributes": rest}


def _declaration(parameters: Iterable[Parameter]) -> str:
    return ", ".join(f"{'raw ' * each.raw}{each.type} {each.name}" for each in parameters)
