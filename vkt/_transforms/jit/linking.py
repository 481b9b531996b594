"""Records dispatches once, so that each replay only updates a table of addresses and scalars.

Push constants are fixed once recorded. So each 64-bit slot of a dispatch's parameters holds the
index of an 8-byte cell of the table and an offset to add to it. prelude.glsl does the lookup.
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
_ADDEND_BITS = 40  # signed; the cell's index has the other 24


class LaunchStep(NamedTuple):
    """One step of a launch's plan."""

    step: Any
    node: Node


class Replay(NamedTuple):
    """A recording, with the indices of the storages that it writes, and of those it only reads."""

    recording: Recording
    writes: list[int]
    reads: list[int]


class AddressTable:
    """A buffer with the storages' addresses, then the scalars that vary, then the constant ones."""

    def __init__(
        self, device: Device, numbers: dict[Value, int], steps: Sequence[LaunchStep]
    ) -> None:
        self._device, self._numbers = device, numbers
        self._addresses = Struct(f"<{len(numbers)}Q").pack
        given = {
            _bits(operand, shift): None
            for step, node in steps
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

    def link(self, steps: Sequence[LaunchStep]) -> Iterator[Replay]:
        """Yield recordings, each short enough for one submit."""
        start = work = 0
        for end, each in enumerate(steps, 1):
            work += each.step.work + RECORDED_WORK
            if work >= BATCH_WORK or end == len(steps):
                yield self._replay(steps[start:end])
                start, work = end, 0

    def fill(self, addresses: Sequence[int], scalars: Sequence[Any]) -> list[Any]:
        """Write a call's addresses and scalars. Return the other spans that recordings read."""
        cells = [scalars[bits.reference[0]].ljust(_CELL.size, b"\0") for bits in self._varying]
        span = self._storage._span
        update(self._device._runtime, span, b"".join([self._addresses(*addresses), *cells]))
        return [span, *[block._span for block in self._blocks]]

    def _replay(self, steps: Sequence[LaunchStep]) -> Replay:
        runtime = self._device._runtime
        params = [self._params(step, node) for step, node in steps]
        commands = []
        for (step, node), words, push, waits in zip(
            steps, params, self._as_pushes(params), _barriers(steps), strict=True
        ):
            recipe = step.recipe.linked(len(words) // 4, step.slot_bytes // _CELL.size)
            pipeline = (recipe.for_in_place() if node.is_in_place else recipe).build()
            commands.append(
                Command(pipeline, push, step.groups, step.work, waits, step.unestimated)
            )
        written = {self._numbers[value_of(out)] for _, node in steps for out in node.outputs}
        used = {self._numbers[value] for _, node in steps for value in node.values}
        with runtime.stream.lock:
            return Replay(Recording(runtime, commands), sorted(written), sorted(used - written))

    def _params(self, step: Any, node: Node) -> bytes:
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


def _barriers(steps: Sequence[LaunchStep]) -> Iterator[bool]:
    """Yield whether each dispatch conflicts with one since the last barrier."""
    written: set[Value] = set()
    used: set[Value] = set()
    for _, node in steps:
        writes, touches = set(map(value_of, node.outputs)), set(node.values)
        waits = bool(writes & used or touches & written)
        written, used = (writes, touches) if waits else (written | writes, used | touches)
        yield waits
