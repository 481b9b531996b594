"""Gives a trace's symbolic operands the storages and scalars of one call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..._storage.operand import Operand, Scalar
from ..._storage.storage import new_buffer, new_texture
from ..._tracing.scalars import Varying
from ..._vulkan.memory import Span
from .graph import Node, Origin, Value, value_of

_new = tuple.__new__


def shifted(storages: list[Any], shifts: Sequence[int]) -> list[Any]:
    arguments = zip(storages, shifts, strict=False)
    moved = [_OffsetBuffer(storage, by) if by else storage for storage, by in arguments]
    return moved + storages[len(shifts) :]


def storage_for(value: Value, scalars: Sequence[Any]) -> Any:
    """Return a call's storage for a value that is neither an argument nor captured."""
    if value.origin is Origin.CONSTANT:
        snapshot, dtype = value.source
        return snapshot.on(value._device, dtype)
    if value.origin is Origin.PROVIDED:
        return scalars[value.source[0]].storage
    if value.source:
        together, number = value.source
        return scalars[together.position][number]
    if value.texture:
        return new_texture(value._device, *value.texture)
    return new_buffer(value._device, value.nbytes)


def bound(node: Node, storage_of: Callable[[Value], Any], scalars: Sequence[Any]) -> list[Any]:
    """Return a launch's operands with a call's storages and scalars."""
    operands = []
    for each in node.operands:
        if type(each) is Operand:
            each = _new(Operand, (storage_of(value_of(each)), each.geometry, each.dtype))
        elif type(each) is Scalar and type(each.bits) is Varying:
            each = _new(Scalar, (scalars[each.bits.reference[0]], each.dtype))
        operands.append(each)
    return operands


class _OffsetBuffer:
    """A buffer seen from a byte offset. It is its own span, and shares the real span's epochs."""

    _image = None

    def __init__(self, storage: Any, by: int) -> None:
        self._storage = storage
        self._real: Span = storage._span
        self._device, self._runtime = storage._device, storage._runtime
        self.block = self._real.block
        self.address, self.offset = self._real.address + by, self._real.offset + by

    @property
    def _span(self) -> _OffsetBuffer:
        return self

    @property
    def _tickets(self) -> Any:
        return self._storage._tickets

    @_tickets.setter
    def _tickets(self, tickets: Any) -> None:
        self._storage._tickets = tickets

    @property
    def used(self) -> int:
        return self._real.used

    @used.setter
    def used(self, epoch: int) -> None:
        self._real.used = epoch

    @property
    def written(self) -> int:
        return self._real.written

    @written.setter
    def written(self, epoch: int) -> None:
        self._real.written = epoch
