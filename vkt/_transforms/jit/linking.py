"""Records dispatches so that they find each call's addresses and scalars in a table.

Push constants are fixed once recorded. So each 64-bit slot of a dispatch's parameters holds the
number of a cell of the table and what to add to that cell, and prelude.glsl looks it up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.launch.plan import slot_of
from ..._storage import host
from ..._storage.operand import Operand, Scalar
from ..._storage.storage import vTensorStorage
from ..._tracing.scalars import Varying
from ..._vulkan.device import Device
from ..._vulkan.pipelines import PUSH_BYTES
from ..._vulkan.recording import RECORDED_WORK, Command, Recording, update
from ..._vulkan.stream import BATCH_WORK
from .graph import Node, Value, value_of

_CELL = Struct("<Q")
_ADDEND_BITS = 40  # signed; the cell's number has the other 24


class Use(NamedTuple):
    """One step of a launch's plan."""

    step: Any
    node: Node


class Replay(NamedTuple):
    """A recording, with the numbers of the storages that it writes, and that it only reads."""

    recording: Recording
    writes: list[int]
    reads: list[int]


class Table:
    """Its cells are the storages' addresses, then the scalars that vary, then those that do not."""

    def __init__(self, device: Device, numbers: dict[Value, int], uses: Sequence[Use]) -> None:
        self._device, self._numbers = device, numbers
        self._addresses = Struct(f"<{len(numbers)}Q").pack
        given = {
            _bits(operand, shift): None
            for step, node in uses
            for operand, shift in zip(node.operands, step.shifts, strict=True)
            if type(operand) is not Operand
        }
        self._varying = [bits for bits in given if type(bits) is Varying]
        self._cells: dict[bytes, int] = {}
        data = bytearray(_CELL.size * len(numbers))
        for bits in sorted(given, key=lambda bits: type(bits) is not Varying):
            self._cells[bits] = len(data) // _CELL.size
            data += bits.ljust(_CELL.size, b"\0")
        self._storage = _uploaded(device, data)
        self._blocks: list[vTensorStorage] = []

    def link(self, uses: Sequence[Use]) -> Iterator[Replay]:
        """Yield recordings, each short enough for one submit."""
        start = work = 0
        for end, use in enumerate(uses, 1):
            work += use.step.work + RECORDED_WORK
            if work >= BATCH_WORK or end == len(uses):
                yield self._replay(uses[start:end])
                start, work = end, 0

    def fill(self, addresses: Sequence[int], entries: Sequence[Any]) -> list[Any]:
        """Set a call's cells, and return the spans that its recordings read besides."""
        scalars = [entries[bits.entry[0]].ljust(_CELL.size, b"\0") for bits in self._varying]
        span = self._storage._span
        update(self._device._runtime, span, b"".join([self._addresses(*addresses), *scalars]))
        return [span, *[block._span for block in self._blocks]]

    def _replay(self, uses: Sequence[Use]) -> Replay:
        runtime = self._device._runtime
        params = [self._params(use) for use in uses]
        commands = []
        for (step, _), words, push, waits in zip(
            uses, params, self._as_pushes(params), _barriers(uses), strict=True
        ):
            pipeline = step.recipe.linked(len(words) // 4, step.slot_bytes // _CELL.size).build()
            commands.append(Command(pipeline, push, step.groups, step.work, waits))
        written = {self._numbers[value_of(out)] for _, node in uses for out in node.outputs}
        used = {self._numbers[value] for _, node in uses for value in node.values}
        with runtime.stream.lock:
            return Replay(Recording(runtime, commands), sorted(written), sorted(used - written))

    def _params(self, use: Use) -> bytes:
        step, node = use
        links = []
        for operand, shift in zip(node.operands, step.shifts, strict=True):
            if type(operand) is Operand:
                addend = slot_of(operand, shift) % 2**_ADDEND_BITS
                links.append(self._numbers[value_of(operand)] << _ADDEND_BITS | addend)
            else:
                first, wide = self._cells[_bits(operand, shift)], operand.dtype.itemsize > 8
                links += [cell << _ADDEND_BITS for cell in range(first, first + 1 + wide)]
        table = _CELL.pack(self._storage._span.address)
        return b"".join([*map(_CELL.pack, links), step.fixed_params, table])

    def _as_pushes(self, params: Sequence[bytes]) -> Iterator[bytes]:
        """Yield each dispatch's parameters, or their address if they are too long to push."""
        long = b"".join(words for words in params if len(words) > PUSH_BYTES)
        address = 0
        if long:
            self._blocks.append(_uploaded(self._device, long))
            address = self._blocks[-1]._span.address
        for words in params:
            yield words if len(words) <= PUSH_BYTES else _CELL.pack(address)
            address += len(words) * (len(words) > PUSH_BYTES)


def _bits(operand: Any, shift: int) -> bytes:
    if type(operand) is not Scalar:
        return _CELL.pack(slot_of(operand, shift))
    return operand.bits or bytes(operand.dtype.itemsize)


def _uploaded(device: Device, data: bytes | bytearray) -> vTensorStorage:
    return host.new_buffer_of(device, np.frombuffer(data, np.uint8))


def _barriers(uses: Sequence[Use]) -> Iterator[bool]:
    """Yield whether each dispatch conflicts with one since the last barrier."""
    written: set[Value] = set()
    used: set[Value] = set()
    for _, node in uses:
        writes, uses_ = set(map(value_of, node.outputs)), set(node.values)
        waits = bool(writes & used or uses_ & written)
        written, used = (writes, uses_) if waits else (written | writes, used | uses_)
        yield waits
