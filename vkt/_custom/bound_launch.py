"""A kernel bound to its arguments' shapes and dtypes: checked once, and launched many times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from .._compiler.types import Image
from .._errors import UnsupportedError
from .._kernels.elementwise.copy import copy
from .._kernels.launch.plan import launch
from .._layout.geometry import Geometry, fresh, row_major
from .._layout.overlap import EXACT, QUICK, overlaps_itself
from .._storage.operand import Operand, allocate, shares_bytes
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .bindings import TENSOR, KernelBinding, check_buffer, check_image, is_whole_image
from .dispatch import BUFFER, IMAGE, SAMPLER, VALUES, Descriptor, DispatchStep
from .tensor_bindings import BoundTensor, check_tensor

Modes = tuple[str, str]  # a sampler's filter and address mode
Overlaps = tuple[tuple[int, int], ...]  # pairs of slots
_DEFAULT_MODES = "nearest", "clamp_to_edge"


class BoundLaunch:
    """Serves all arguments of the same geometries and dtypes that overlap in the same way.

    `overlaps` is from `find_overlaps`, and `modes` has an entry for each `Sampled`. `plan` makes
    the dispatch from the descriptors, the tensors of vkt.glsl and the bytes that it may move.
    """

    def __init__(
        self,
        device: Device,
        bindings: Sequence[KernelBinding],
        operands: Sequence[Any],
        modes: dict[int, Modes],
        overlaps: Overlaps,
        groups: tuple[int, int, int],
        plan: Callable[[list[Descriptor], list[BoundTensor], int], DispatchStep],
    ) -> None:
        self._device = device
        self._runtime = runtime = device._runtime
        self._copies: dict[int, Geometry] = {}  # by slot, the operands that need a temporary copy
        self._aliases: dict[int, int] = {}  # outputs that are the same view as an earlier one
        overlapping = self._resolve_overlaps(bindings, operands, overlaps)
        descriptors, tensors, nbytes = [], [], 0
        for slot, (binding, operand) in enumerate(zip(bindings, operands, strict=True)):
            if type(operand) is not Operand:
                descriptors += [Descriptor(slot, VALUES)] * binding.used
                continue
            descriptor, dense, direct = _check(runtime, slot, binding, operand, modes.get(slot))
            if not binding.used:
                continue
            size = operand.geometry.size * operand.dtype.itemsize
            if descriptor and descriptor.kind == IMAGE and not size and all(groups):
                raise ValueError(f"{binding} is an image, and Vulkan has no empty ones")
            if not direct or slot in overlapping:
                self._copies[slot] = dense
            if descriptor:
                descriptors.append(descriptor)
            else:
                geometry = self._copies.get(slot, operand.geometry)
                tensors.append((slot, binding, geometry, operand.dtype))
            nbytes += min(size, operand.storage._length or size)
        _check_separate_filters(self._runtime, bindings, operands, modes)
        self._outputs = [n for n in self._copies if bindings[n].written and n not in self._aliases]
        step = plan(descriptors, tensors, nbytes)
        self._plan = (step,) if all(groups) else ()

    def _resolve_overlaps(
        self, bindings: Sequence[KernelBinding], operands: Sequence[Any], overlaps: Overlaps
    ) -> set[int]:
        """Return the inputs to copy first. Two outputs may only be the very same view."""
        inputs = set()
        for first, second in overlaps:
            one, other = bindings[first], bindings[second]
            if not (one.written and other.written):
                inputs.add(second if one.written else first)
            elif operands[first] == operands[second] and one.kind == other.kind:
                self._aliases.setdefault(second, first)
            else:
                raise ValueError(
                    f"{one} and {other} overlap, and the shader may write both; "
                    "declare one `readonly`, or pass a copy"
                )
        return inputs

    def run(self, operands: list[Any]) -> None:
        """Record the call. The operands end with the push constants."""
        if not self._plan:
            return
        if not self._copies:
            launch(self._runtime, self._plan, operands)
            return
        bound = operands.copy()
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
    runtime: Runtime, slot: int, binding: KernelBinding, operand: Operand, modes: Modes | None
) -> tuple[Descriptor | None, Geometry, bool]:
    """Return an operand's descriptor, the geometry of a copy, and whether it can do without one."""
    _, geometry, dtype = operand
    if modes and binding.kind not in ("combined sampler", "texture", "sampler"):
        raise TypeError(f"{binding} is a {binding.kind}, not a sampler; pass the tensor itself")
    if binding.written and overlaps_itself(geometry):
        raise ValueError(
            f"{binding} may be written, but several indices of its view share an element, as "
            "in a broadcast; declare it `readonly`, or pass a copy"
        )
    dense = row_major(geometry.sizes)
    if binding.kind == TENSOR:
        return None, dense, check_tensor(binding, operand)
    if binding.kind.endswith("buffer"):
        # Vulkan has no empty range. One byte holds no element of a wider type.
        nbytes = max(geometry.size * dtype.itemsize, 1)
        descriptor = Descriptor(slot, BUFFER, binding.written, nbytes)
        return descriptor, dense, check_buffer(runtime, binding, operand)
    modes = modes or _DEFAULT_MODES
    if binding.kind == "sampler":
        # Only the border's type depends on this. Narrow integers mostly read as floats.
        integers = dtype.kind != "f" and dtype.itemsize > 2
        descriptor = Descriptor(slot, SAMPLER, False, _sampler(runtime, modes, integers))
        return descriptor, dense, True
    view = check_image(runtime, binding, operand, modes[0])
    integers = cast(Image, binding.variable.type).scalar.dtype.kind != "f"
    sampler = _sampler(runtime, modes, integers) if binding.kind == "combined sampler" else 0
    packing: Any = geometry.packing
    whole = fresh(geometry.sizes, packing.storage_type, packing.layout)
    descriptor = Descriptor(slot, IMAGE, binding.written, (sampler, *view))
    return descriptor, whole, is_whole_image(operand)


def _check_separate_filters(
    runtime: Runtime,
    bindings: Sequence[KernelBinding],
    operands: Sequence[Any],
    modes: dict[int, Modes],
) -> None:
    """A linear sampler needs a texture that it can filter. Only the shader knows which."""
    separate = [slot for slot in modes if bindings[slot].kind == "sampler" and bindings[slot].used]
    if all(modes[slot][0] != "linear" for slot in separate):
        return
    refusals = []
    for binding, operand in zip(bindings, operands, strict=True):
        if binding.kind == "texture" and binding.used:
            try:
                check_image(runtime, binding, operand, "linear")
            except UnsupportedError as error:
                refusals.append(error)
            else:
                return
    if refusals:
        raise refusals[0]


def _sampler(runtime: Runtime, modes: Modes, integers: bool) -> int:
    with runtime.stream.lock:
        return runtime.sampler(*modes, integers=integers)
