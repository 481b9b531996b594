"""The host's side of the race checker: the shadow memory of each dispatch."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Hashable, Mapping, Sequence
from itertools import count

from .._compiler.constants import Number
from .._compiler.races.parameters import BY_ADDRESS, REGION_WORDS
from .._compiler.races.rewriter import Descriptors, with_race_checks
from .._compiler.reflection import reflect
from .._compiler.report_buffer import PARAMETERS
from .._compiler.spirv import Module
from .._storage.storage import new_buffer, vTensorStorage
from .._tracing import traced_by
from .._vulkan.api import vk
from .._vulkan.device import Device
from .._vulkan.memory import Span
from .bindings import TENSOR, kernel_bindings
from .checks import Output

# The most bytes for the workgroups that run at once, and for the outputs.
_SLOT_BYTES, _REGION_BYTES = 256 << 20, 512 << 20
_MOST_SLOTS = 8192  # more workgroups than any GPU runs at once
_OF_VKT_GLSL = re.compile(r"vkt_Parameters|image_vkt\d+")

_serials = count(1)


class RaceChecker:
    """A shader under one specialization, with the checks written into it."""

    def __init__(
        self,
        device: Device,
        original: bytes,
        bounded: bytes,
        spec: Mapping[int, Number],
        address: int,
        site: int,
    ) -> None:
        self.spirv, self.legend, self._sizes = with_race_checks(
            bounded,
            spec,
            _descriptors(original, spec),
            address=address,
            site=site,
            first_added=Module(original, functions=False).bound,
            # A CPU needs none, and lavapipe 22 takes each for a barrier.
            fences=device.kind != "software",
        )

    def prepare(
        self,
        device: Device,
        reports: Span,
        groups: int | None,
        descriptors: Mapping[int, Output],
        references: Sequence[Output],
    ) -> vTensorStorage:
        """Record what comes before a dispatch. Keep the result until that is recorded too.

        `groups` is None for an indirect dispatch, and `descriptors` are by their number.
        """
        sizes, stream = self._sizes, device._runtime.stream
        # Under a memory limit, the checker takes at most a quarter for each purpose.
        share = (device.memory_limit or 4 * _REGION_BYTES) // 4
        slots = self._slots(device, groups, min(_SLOT_BYTES, share))
        first = slots + (slots + 1) * sizes.slot_words
        by_address = list({each.key: each for each in references}.values())[:BY_ADDRESS]
        table = dict(enumerate(by_address if sizes.by_address else ()))
        table |= {BY_ADDRESS + n: each for n, each in descriptors.items() if n < sizes.descriptors}
        regions, end = self._regions([*table.values()], first, min(_REGION_BYTES, share))
        with traced_by(None):
            storage = new_buffer(device, 4 * (end + sizes.cell_words + 1))
        shadow = storage._span
        words = [0] * REGION_WORDS * (BY_ADDRESS + sizes.descriptors + 1)
        for number, (key, _, _) in table.items():
            high, low = divmod(key, 2**32) if isinstance(key, int) else (0, 0)
            words[REGION_WORDS * number : REGION_WORDS * (number + 1)] = low, high, *regions[key]
        data = struct.pack(
            f"<QII16x{len(words)}I", shadow.address, next(_serials) % 2**32, slots, *words
        )
        with stream.uncounted(shadow) as commands:
            at = reports.offset + 4 * PARAMETERS
            vk.vkCmdUpdateBuffer(commands, reports.block.buffer, at, len(data), data)
            for start, stop in (0, slots), (first, end):  # a workgroup clears its own slot
                if stop > start:
                    at, size = shadow.offset + 4 * start, 4 * (stop - start)
                    vk.vkCmdFillBuffer(commands, shadow.block.buffer, at, size, 0)
        return storage

    def _slots(self, device: Device, groups: int | None, most_bytes: int) -> int:
        if not self._sizes.slot_words:
            return 0
        # A software driver runs one workgroup on each thread.
        at_once = max(32, 2 * (os.cpu_count() or 1)) if device.kind == "software" else _MOST_SLOTS
        return max(min(groups or at_once, at_once, most_bytes // (4 * self._sizes.slot_words)), 1)

    def _regions(
        self, outputs: Sequence[Output], first: int, most_bytes: int
    ) -> tuple[dict[Hashable, tuple[int, int]], int]:
        """Return each output's first word and number of cells, and the word after them all.

        Where they do not fit, the smaller ones are whole, and the others get equal shares.
        """
        cell_words, cell_bytes = self._sizes.cell_words, self._sizes.cell_bytes
        wanted: dict[Hashable, int] = {}
        for key, size, is_image in outputs:
            wanted[key] = max(wanted.get(key, 0), size if is_image else -(-size // cell_bytes))
        left, regions = most_bytes // (4 * cell_words) if cell_words else 0, {}
        for done, key in enumerate(sorted(wanted, key=wanted.__getitem__)):
            cells = min(wanted[key], left // (len(wanted) - done))
            regions[key] = first, cells
            first, left = first + cells * cell_words, left - cells
        return regions, first


def _descriptors(spirv: bytes, spec: Mapping[int, Number]) -> Descriptors:
    """Number the descriptors as a dispatch lists them, without those that vkt.glsl adds."""
    first, total = {}, 0
    for binding in kernel_bindings(reflect(spirv, spec).bindings, (), set()):
        is_own = binding.kind == TENSOR or any(map(_OF_VKT_GLSL.fullmatch, binding.names))
        if binding.used and not is_own:
            first[binding.layout.set, binding.layout.binding] = total
            total += binding.layout.length
    return Descriptors(first, total)
