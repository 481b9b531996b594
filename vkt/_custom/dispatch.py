"""The step that runs a user's shader. It names operands by slot, and holds no tensor."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from math import prod
from typing import Any, NamedTuple

from .._storage.operand import Scalar
from .._vulkan.api import number_of
from .._vulkan.memory import Span
from .._vulkan.pool import ALIGNMENT
from .._vulkan.programs import Program
from .._vulkan.runtime import Runtime
from .checks import Output
from .debug_output import InstrumentedShader
from .tensor_bindings import TensorTable

BUFFER, OPAQUE, VALUES = range(3)
_GENERAL = 1  # VkImageLayout


class Descriptor(NamedTuple):
    """How one operand becomes a descriptor."""

    slot: int
    kind: int
    written: bool = False
    # A buffer's range. For an image, a texel buffer or a sampler, a function of the runtime, the
    # operand and a list, which adds the descriptor's words and returns any span that it uses.
    detail: Any = None


class Link(NamedTuple):
    """Where an operand's address goes: a `buffer_reference` among some host values."""

    slot: int
    holder: int  # the slot of those values; -1 for the push constants
    offset: int
    written: bool = False


class DispatchStep:
    """Its operands are a call's arguments, then its push constants; host values are `Scalar`s.

    Operands that replace the planned ones have their geometries and dtypes. A buffer's offset may
    differ by a multiple of 256. For an indirect dispatch, `groups` is the slot of the counts.
    """

    def __init__(
        self,
        program: Program,
        descriptors: Sequence[Descriptor],
        links: Sequence[Link],
        tensors: TensorTable | None,
        instrumented: InstrumentedShader | None,
        groups: tuple[int, int, int] | int,
        work: int,
    ) -> None:
        self.pipeline = program.pipeline
        written = [each.slot for each in descriptors if each.written]
        written += [each.slot for each in links if each.written]
        written += [slot for slot, is_written, _ in (tensors.uses if tensors else ()) if is_written]
        self.written = tuple(sorted(written))
        self._program, self._tensors, self._instrumented = program, tensors, instrumented
        # Plain tuples are quicker to unpack.
        self._descriptors: list[tuple[Any, ...]] = [tuple(each) for each in descriptors]
        self._links, self._groups, self._work = tuple(links), groups, work

    @property
    def key(self) -> Hashable:
        """Equal for steps that do the same with the same operands."""
        return self._program.key, self._links, self._groups

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        words: list[int] = []
        writes: list[Span] = []
        reads: list[Span] = []
        if self._links:
            operands = _with_addresses(runtime, self._links, operands, writes, reads)
        for slot, kind, written, detail in self._descriptors:
            operand = operands[slot]
            if kind == BUFFER:
                span = operand.storage._span
                if at := operand.geometry.offset:
                    at *= operand.dtype.itemsize
                words += span.block.buffer_number, span.offset + at, detail
            elif kind == VALUES:
                span = _uniform(runtime, operand.bits, words)
            elif (span := detail(runtime, operand, words)) is None:
                continue
            (writes if written else reads).append(span)
        if self._tensors is not None:
            words += _describe_tensors(runtime, self._tensors, operands, writes, reads)
        if self._instrumented is not None:
            reports = self._instrumented.buffer
            reports.before_dispatch(self._instrumented, [operands[k] for k in self.written])
            if self._instrumented.prints:  # lines come in the calls' order; faults need no barrier
                writes.append(reports.span)
            if races := self._instrumented.races:
                count = prod(self._groups) if isinstance(self._groups, tuple) else None
                outputs = self._outputs(operands, words)
                shadow = races.prepare(reports.device, reports.span, count, *outputs)
                writes.append(shadow._span)
        groups: Any = self._groups
        if type(groups) is int:
            reads.append(groups := operands[groups].storage._span)
        self._program.run(words, operands[-1].bits, groups, writes, reads, self._work)

    def _outputs(
        self, operands: Sequence[Any], words: Sequence[int]
    ) -> tuple[dict[int, Output], list[Output]]:
        """Return what the shader may write through each descriptor, and through addresses."""
        described = {}
        for number, (slot, kind, written, _) in enumerate(self._descriptors):
            if written and kind == BUFFER:
                described[number] = _bytes_of(operands[slot])
            elif written:
                storage, geometry, _ = operands[slot]
                texels = prod(storage._image.extents) if storage._image else geometry.size
                view = tuple(words[3 * number : 3 * number + 3])
                described[number] = Output(view, texels, is_image=True)
        slots = [each.slot for each in self._links if each.written]
        slots += [
            slot for slot, written, _ in (self._tensors.uses if self._tensors else ()) if written
        ]
        return described, [_bytes_of(operands[slot]) for slot in slots]


def _bytes_of(operand: Any) -> Output:
    storage, geometry, dtype = operand
    low, high = geometry.bounds if geometry.size else (0, -1)
    return Output(storage._span.address + low * dtype.itemsize, (high + 1 - low) * dtype.itemsize)


def _with_addresses(
    runtime: Runtime, links: Sequence[Link], given: Any, writes: list[Span], reads: list[Span]
) -> list[Any]:
    """Return the operands with the addresses in their host values, and add the spans."""
    operands = list(given)
    for slot, holder, offset, written in links:
        operand, (bits, dtype) = operands[slot], operands[holder]
        if type(operand) is Scalar:
            span, at = _upload(runtime, operand.bits, ALIGNMENT)
        else:
            span, at = operand.storage._span, operand.geometry.offset * operand.dtype.itemsize
        (writes if written else reads).append(span)
        address = (span.address + at).to_bytes(8, "little")
        operands[holder] = Scalar(bits[:offset] + address + bits[offset + 8 :], dtype)
    return operands


def _upload(runtime: Runtime, data: bytes, alignment: int) -> tuple[Span, int]:
    """Put bytes where the device can read them, and return where that is."""
    size = len(data) + -len(data) % 16
    chunk, at = runtime.parameters.reserve(size, alignment)
    chunk.block.mapped[at : at + len(data)] = data
    runtime.parameters.flush(chunk, at, size)
    return chunk, at


def _uniform(runtime: Runtime, data: bytes, words: list[int]) -> Span:
    """Upload a uniform block, and add its descriptor."""
    chunk, at = _upload(runtime, data, runtime.limits.uniform_buffer_alignment)
    words += chunk.block.buffer_number, at, len(data) + -len(data) % 16
    return chunk


def describe_values(runtime: Runtime, operand: Scalar, words: list[int]) -> Span:
    """Upload the host values of a storage block, and add its descriptor."""
    chunk, at = _upload(runtime, operand.bits, runtime.limits.storage_buffer_alignment)
    words += chunk.block.buffer_number, at, len(operand.bits)
    return chunk


def _describe_tensors(
    runtime: Runtime, table: TensorTable, operands: Any, writes: list[Span], reads: list[Span]
) -> list[int]:
    """Return the descriptors for the tensors of vkt.glsl, and add their spans to the lists."""
    words: list[int] = []
    addresses: list[int] = []
    images: list[int] = []
    for slot, written, shift in table.uses:
        storage, geometry, dtype = operands[slot]
        (writes if written else reads).append(storage._span)
        if storage._image is None:
            addresses.append(storage._span.address + (geometry.offset + shift) * dtype.itemsize)
        else:
            images += 0, number_of(storage._image.view), _GENERAL
    reads.append(_uniform(runtime, table.pack_addresses(*addresses) + table.words, words))
    return words + images
