"""The step that runs a user's shader. It names operands by slot, and holds no tensor."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .._vulkan.api import number_of
from .._vulkan.memory import Span
from .._vulkan.programs import Program
from .._vulkan.runtime import Runtime
from .debug_output import InstrumentedShader
from .tensor_bindings import TensorTable

BUFFER, IMAGE, VALUES, SAMPLER = range(4)
_GENERAL = 1  # VkImageLayout


class Descriptor(NamedTuple):
    """How one operand becomes a descriptor."""

    slot: int
    kind: int
    written: bool = False
    detail: Any = None  # a buffer's range; an image's sampler, format and usage; a sampler


class DispatchStep:
    """Its operands are a call's arguments, then its push constants; host values are `Scalar`s.

    Operands that replace the planned ones have their geometries and dtypes. A buffer's offset may
    differ by a multiple of 256.
    """

    def __init__(
        self,
        program: Program,
        descriptors: Sequence[Descriptor],
        tensors: TensorTable | None,
        instrumented: InstrumentedShader | None,
        groups: tuple[int, int, int],
        work: int,
    ) -> None:
        self.pipeline = program.pipeline
        written = [each.slot for each in descriptors if each.written]
        written += [slot for slot, is_written, _ in (tensors.uses if tensors else ()) if is_written]
        self.written = tuple(sorted(written))
        self._program, self._tensors, self._instrumented = program, tensors, instrumented
        # Plain tuples are quicker to unpack.
        self._descriptors: list[tuple[Any, ...]] = [tuple(each) for each in descriptors]
        self._groups, self._work = groups, work

    @property
    def key(self) -> Hashable:
        """Equal for steps that do the same with the same operands."""
        return self._program.key, self._groups

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        words: list[int] = []
        writes: list[Span] = []
        reads: list[Span] = []
        for slot, kind, written, detail in self._descriptors:
            operand = operands[slot]
            if kind == BUFFER:
                span = operand.storage._span
                at = span.offset + operand.geometry.offset * operand.dtype.itemsize
                words += span.block.buffer_number, at, detail
            elif kind == IMAGE:
                image = operand.storage._image
                span = image.span
                words += detail[0], runtime.images.view(image, detail[1], detail[2]), _GENERAL
            elif kind == VALUES:
                span = _uniform(runtime, operand.bits, words)
            else:
                words += detail, 0, 0
                continue
            (writes if written else reads).append(span)
        if self._tensors is not None:
            words += _describe_tensors(runtime, self._tensors, operands, writes, reads)
        if self._instrumented is not None:
            reports = self._instrumented.buffer
            reports.before_dispatch(self._instrumented, [operands[k] for k in self.written])
            if self._instrumented.prints:  # lines come in the calls' order; faults need no barrier
                writes.append(reports.span)
        self._program.run(words, operands[-1].bits, self._groups, writes, reads, self._work)


def _uniform(runtime: Runtime, data: bytes, words: list[int]) -> Span:
    """Put bytes where the device can read them, and add their descriptor."""
    size = len(data) + -len(data) % 16
    chunk, at = runtime.parameters.reserve(size, runtime.limits.uniform_buffer_alignment)
    chunk.block.mapped[at : at + len(data)] = data
    runtime.parameters.flush(chunk, at, size)
    words += chunk.block.buffer_number, at, size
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
