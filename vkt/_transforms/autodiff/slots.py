"""Trees that say where the cotangents of a function's arguments or results go."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._numpy.creation import asarray
from ..._storage.operand import allocate
from ..._tensor.copies import geometry_like
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.trees import children, mapped
from .arguments import has_cotangent
from .residuals import private
from .tape import Tape
from .variables import Place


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


def slots_of(tree: Any, tape: Tape) -> Any:
    return mapped(lambda x: Slot(x, tape.source(x)) if has_cotangent(x) else None, tree)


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
