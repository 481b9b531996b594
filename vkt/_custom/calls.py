"""One form of call: its checks, done once, and the copies that its arguments need."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, cast

from .._compiler.types import Image
from .._errors import UnsupportedError
from .._kernels.elementwise.copy import copy, shares_bytes
from .._kernels.launch.plan import launch
from .._layout.geometry import Geometry, fresh, row_major
from .._layout.overlap import EXACT, QUICK, overlaps_itself
from .._storage.operand import Operand, allocate
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .ports import TENSOR, Port, check_buffer, check_image, is_whole_image
from .step import BUFFER, IMAGE, SAMPLER, VALUES, Run, Use
from .tensor_ports import TensorTable, check_tensor

if TYPE_CHECKING:
    from .signature import Signature

Modes = tuple[str, str]  # a sampler's filter and address mode
_PLAIN_MODES = "nearest", "clamp_to_edge"
# A shader's cost is unknown. An invocation counts as this many bytes moved.
_INVOCATION_WORK = 64


class Call:
    """Serves all arguments of the same forms that overlap in the same way.

    `overlaps` is from `find_overlaps`, and `modes` has an entry for each `Sampled`.
    """

    def __init__(
        self,
        signature: Signature,
        device: Device,
        operands: Sequence[Any],
        modes: dict[int, Modes],
        overlaps: Sequence[tuple[int, int]],
        groups: tuple[int, int, int],
    ) -> None:
        self._device, self._runtime = device, device._runtime
        self._copies: dict[int, Geometry] = {}  # the operands that a fresh tensor stands in for
        self._twins: dict[int, int] = {}  # the outputs that are an earlier one over again
        ports = signature.ports
        set_apart = self._settle_overlaps(ports, operands, overlaps)
        uses, tensors, work = [], [], _INVOCATION_WORK * prod(groups) * signature.invocations
        for slot, (port, operand) in enumerate(zip(ports, operands, strict=True)):
            if type(operand) is not Operand:
                uses += [Use(slot, VALUES)] * port.used
                continue
            use, stand_in, direct = _check(self._runtime, slot, port, operand, modes.get(slot))
            if not port.used:
                continue
            if use and use.how == IMAGE and not operand.geometry.size and all(groups):
                raise ValueError(f"{port.label} is an image, and Vulkan has no empty ones")
            if not direct or slot in set_apart:
                self._copies[slot] = stand_in
            if use:
                uses.append(use)
            else:
                geometry = self._copies.get(slot, operand.geometry)
                tensors.append((slot, port, geometry, operand.dtype))
            work += min(operand.geometry.size * operand.dtype.itemsize, operand.storage._span.size)
        _check_separate_filters(self._runtime, ports, operands, modes)
        self._outputs = [n for n in self._copies if ports[n].written and n not in self._twins]
        table = None
        if tensors:
            table = TensorTable(self._runtime, tensors, signature.free_binding, signature.free_id)
        program, reporter = signature.program(device, table)
        self._plan = (Run(program, uses, table, reporter, groups, work),) if all(groups) else ()

    def _settle_overlaps(
        self, ports: Sequence[Port], operands: Sequence[Any], overlaps: Sequence[tuple[int, int]]
    ) -> set[int]:
        """Return the inputs to copy first. Two outputs may only be the very same view."""
        inputs = set()
        for first, second in overlaps:
            one, other = ports[first], ports[second]
            if not (one.written and other.written):
                inputs.add(second if one.written else first)
            elif operands[first] == operands[second] and one.kind == other.kind:
                self._twins.setdefault(second, first)
            else:
                raise ValueError(
                    f"{one.label} and {other.label} overlap, and the shader may write both; "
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
            if slot in self._twins:
                bound[slot] = bound[self._twins[slot]]
            else:
                # An output is copied in too, since the shader need not write all of it.
                bound[slot] = allocate(self._device, geometry, operands[slot].dtype)
                copy(bound[slot], operands[slot])
        launch(self._runtime, self._plan, bound)
        for slot in self._outputs:
            copy(operands[slot], bound[slot])


def find_overlaps(ports: Sequence[Port], operands: Sequence[Any]) -> tuple[tuple[int, int], ...]:
    """Return the pairs of operands that share a byte and of which one is written."""
    pairs = []
    for second, b in enumerate(operands):
        for first, a in enumerate(operands[:second]):
            writers = ports[first].written + ports[second].written
            if not writers or not type(a) is type(b) is Operand:
                continue
            # A copy is enough for an input. Two outputs would be refused, so be sure.
            if a == b or shares_bytes(a, b, EXACT if writers == 2 else QUICK):
                pairs.append((first, second))
    return tuple(pairs)


def _check(
    runtime: Runtime, slot: int, port: Port, operand: Operand, modes: Modes | None
) -> tuple[Use | None, Geometry, bool]:
    """Return an operand's descriptor, the geometry of a copy, and whether it can do without one."""
    _, geometry, dtype = operand
    if modes and port.kind not in ("combined sampler", "texture", "sampler"):
        raise TypeError(f"{port.label} is a {port.kind}, not a sampler; pass the tensor itself")
    if port.written and overlaps_itself(geometry):
        raise ValueError(
            f"{port.label} may be written, but several indices of its view share an element, as "
            "in a broadcast; declare it `readonly`, or pass a copy"
        )
    dense = row_major(geometry.sizes)
    if port.kind == TENSOR:
        return None, dense, check_tensor(port, operand)
    if port.kind.endswith("buffer"):
        # Vulkan has no empty range. One byte holds no element of a wider type.
        nbytes = max(geometry.size * dtype.itemsize, 1)
        return Use(slot, BUFFER, port.written, nbytes), dense, check_buffer(runtime, port, operand)
    modes = modes or _PLAIN_MODES
    if port.kind == "sampler":
        # Only the border's type depends on this. Narrow integers mostly read as floats.
        integers = dtype.kind != "f" and dtype.itemsize > 2
        return Use(slot, SAMPLER, False, _sampler(runtime, modes, integers)), dense, True
    view = check_image(runtime, port, operand, modes[0])
    integers = cast(Image, port.binding.type).scalar.dtype.kind != "f"
    sampler = _sampler(runtime, modes, integers) if port.kind == "combined sampler" else 0
    packing: Any = geometry.packing
    whole = fresh(geometry.sizes, packing.storage_type, packing.layout)
    return Use(slot, IMAGE, port.written, (sampler, *view)), whole, is_whole_image(operand)


def _check_separate_filters(
    runtime: Runtime, ports: Sequence[Port], operands: Sequence[Any], modes: dict[int, Modes]
) -> None:
    """A linear sampler needs a texture that it can filter. Only the shader knows which."""
    samplers = [slot for slot in modes if ports[slot].kind == "sampler" and ports[slot].used]
    if all(modes[slot][0] != "linear" for slot in samplers):
        return
    refusals = []
    for port, operand in zip(ports, operands, strict=True):
        if port.kind == "texture" and port.used:
            try:
                check_image(runtime, port, operand, "linear")
            except UnsupportedError as error:
                refusals.append(error)
            else:
                return
    if refusals:
        raise refusals[0]


def _sampler(runtime: Runtime, modes: Modes, integers: bool) -> int:
    with runtime.stream.lock:
        return runtime.samplers.get(*modes, integers=integers)
