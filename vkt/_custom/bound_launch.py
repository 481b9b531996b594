"""A kernel bound to its arguments' shapes and dtypes: checked once, and launched many times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .._kernels.elementwise.copy import copy
from .._kernels.launch.plan import launch
from .._layout.geometry import Geometry, row_major
from .._layout.overlap import EXACT, QUICK, overlaps_itself
from .._storage.operand import Operand, allocate, shares_bytes
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .bindings import GROUPS, REFERENCE, TENSOR, KernelBinding
from .buffer_bindings import check_buffer
from .dispatch import BUFFER, OPAQUE, VALUES, Descriptor, DispatchStep, describe_values
from .images.descriptors import bind_bare_sampler, bind_opaque, check_separate_filters
from .indirect import within_limit
from .struct_layout import StructLayout
from .tensor_bindings import BoundTensor, check_tensor

Overlaps = tuple[tuple[int, int], ...]  # pairs of slots
_BLOCKS = "storage buffer", "uniform buffer", REFERENCE


class BoundLaunch:
    """Serves all arguments of the same geometries and dtypes that overlap in the same way.

    `overlaps` is from `find_overlaps`, and `modes` has an entry for each argument that wraps its
    tensor, such as a `Sampled`. `threads` is None for an indirect dispatch, whose counts are the
    last operand. `plan` makes the dispatch from the descriptors, the tensors of vkt.glsl and the
    bytes that it may move.
    """

    def __init__(
        self,
        name: str,
        device: Device,
        bindings: Sequence[KernelBinding],
        operands: Sequence[Any],
        modes: dict[int, Any],
        overlaps: Overlaps,
        threads: tuple[int, ...] | None,
        plan: Callable[[list[Descriptor], list[BoundTensor], int], DispatchStep],
    ) -> None:
        self._name, self._device, self._is_indirect = name, device, threads is None
        self._runtime = runtime = device._runtime
        self.mipmaps = [n for n, each in modes.items() if getattr(each, "is_mipmap", False)]
        self._last = len(operands) - 1  # mip levels may follow it
        self._copies: dict[int, Geometry] = {}  # by slot, the operands that need a temporary copy
        self._aliases: dict[int, int] = {}  # outputs that are the same view as an earlier one
        overlapping = self._resolve_overlaps(bindings, operands, overlaps)
        descriptors, tensors, nbytes = [], [], 0
        for slot, (binding, operand) in enumerate(zip(bindings, operands, strict=True)):
            if type(operand) is not Operand or binding.kind == GROUPS:
                if slot in modes:
                    sampler = bind_bare_sampler(runtime, slot, bindings, modes[slot])
                    descriptors += [sampler] * binding.used
                elif binding.used and binding.kind == "uniform buffer":
                    descriptors.append(Descriptor(slot, VALUES))
                elif binding.used and binding.kind == "storage buffer":
                    descriptors.append(Descriptor(slot, OPAQUE, False, describe_values))
                continue
            descriptor, dense, direct = _check(
                runtime, slot, binding, operand, modes.get(slot), threads
            )
            if not binding.used:
                continue
            if not direct or slot in overlapping:
                self._copies[slot] = dense
            if descriptor:
                descriptors.append(descriptor)
            elif binding.kind == TENSOR:
                geometry = self._copies.get(slot, operand.geometry)
                tensors.append((slot, binding, geometry, operand.dtype))
            size = operand.geometry.size * operand.dtype.itemsize
            nbytes += min(size, operand.storage._length or size)
        check_separate_filters(self._runtime, bindings, operands, modes)
        self._outputs = [n for n in self._copies if bindings[n].written and n not in self._aliases]
        step = plan(descriptors, tensors, nbytes)
        self._plan = (step,) if threads is None or all(threads) else ()
        self._is_plain = bool(self._plan) and not (self._copies or self._is_indirect)

    def _resolve_overlaps(
        self, bindings: Sequence[KernelBinding], operands: Sequence[Any], overlaps: Overlaps
    ) -> set[int]:
        """Return the inputs to copy first. Two outputs may only be the very same view."""
        inputs = set()
        for first, second in overlaps:
            one, other = bindings[first], bindings[second]
            if not (one.written and other.written):
                inputs.add(second if one.written else first)
            elif operands[first] == operands[second] and _can_alias(one, other):
                self._aliases.setdefault(second, first)
            else:
                raise ValueError(
                    f"{one} and {other} overlap, and the shader may write both; "
                    "declare one `readonly`, or pass a copy"
                )
        return inputs

    def run(self, operands: list[Any]) -> None:
        """Record the call. The operands end with the push constants."""
        if self._is_plain:
            launch(self._runtime, self._plan, operands)
            return
        if not self._plan:
            return
        bound = operands.copy()
        if self._is_indirect:
            bound[self._last] = within_limit(operands[self._last], self._name)
        for slot, geometry in self._copies.items():
            if slot in self._aliases:
                bound[slot] = bound[self._aliases[slot]]
            else:
                # An output is copied in too, since the shader need not write all of it.
                bound[slot] = allocate(self._device, geometry, operands[slot].dtype)
                copy(bound[slot], operands[slot])
        launch(self._runtime, self._plan, bound)
        for slot in self._outputs:
            copy(operands[slot], bound[slot])


def _can_alias(one: KernelBinding, other: KernelBinding) -> bool:
    return one.kind == other.kind or (one.kind in _BLOCKS and other.kind in _BLOCKS)


def find_overlaps(bindings: Sequence[KernelBinding], operands: Sequence[Any]) -> Overlaps:
    """Return the pairs of operands that share a byte and of which one is written."""
    pairs = []
    for second, b in enumerate(operands):
        for first, a in enumerate(operands[:second]):
            writers = bindings[first].written + bindings[second].written
            if not writers or not type(a) is type(b) is Operand:
                continue
            # A copy is enough for an input. Two outputs would be refused, so be sure.
            if a == b or shares_bytes(a, b, EXACT if writers == 2 else QUICK):
                pairs.append((first, second))
    return tuple(pairs)


def _check(
    runtime: Runtime,
    slot: int,
    binding: KernelBinding,
    operand: Operand,
    modes: Any,
    threads: tuple[int, ...] | None,
) -> tuple[Descriptor | None, Geometry, bool]:
    """Return an operand's descriptor, the geometry of a copy, and whether it can do without one."""
    _, geometry, dtype = operand
    if binding.written and overlaps_itself(geometry):
        raise ValueError(
            f"{binding} may be written, but several indices of its view share an element, as "
            "in a broadcast; declare it `readonly`, or pass a copy"
        )
    structs = modes if isinstance(modes, StructLayout) else None
    if structs and binding.kind not in _BLOCKS:
        raise TypeError(f"{binding} is a {binding.kind}, and takes no structs; pass one field")
    if binding.kind not in (TENSOR, *_BLOCKS):
        return bind_opaque(runtime, slot, binding, operand, modes, threads)
    if modes and not structs:
        raise TypeError(f"{binding} is a {binding.kind}, not a sampler; pass the tensor itself")
    dense = row_major(geometry.sizes)
    if binding.kind == TENSOR:
        return None, dense, check_tensor(binding, operand)
    direct = check_buffer(runtime, binding, operand, structs)
    if binding.kind == REFERENCE:
        return None, dense, direct
    # Vulkan has no empty range. One byte holds no element of a wider type.
    nbytes = max(geometry.size * dtype.itemsize, 1)
    return Descriptor(slot, BUFFER, binding.written, nbytes), dense, direct
