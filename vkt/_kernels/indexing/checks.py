"""Checks index tensors on the device, with no wait."""

from __future__ import annotations

from struct import Struct
from typing import NamedTuple, cast

import numpy as np

from ..._dtypes import DType, int64, uint32
from ..._layout.array_keys import out_of_bounds
from ..._layout.geometry import Geometry, Sizes, row_major
from ..._layout.loops import in_order
from ..._storage import host
from ..._storage.operand import Form, Operand, Scalar, allocate, scratch
from ..._tracing import tracer
from ..._vulkan.deferred import defer, shared_ticket
from ..._vulkan.device import Device
from ..._vulkan.runtime import Runtime
from ..elementwise.copy import fill
from ..launch.plan import Plan, launch, planned
from .planner import Shader, plan_visit, wide

_CHECK = Shader("check", ("indices", "fault", "index"), outputs=2, work=16)
# Whether there is a fault, the axis, its size, the index, and whether that is signed.
_FAULT = Struct("<IIQ8sQ")


class _Fault(NamedTuple):
    """Where some calls of one thread describe the first index that is out of range."""

    record: Operand

    def error(self) -> IndexError | None:
        data = np.empty(_FAULT.size, np.uint8)
        host.read_uncounted(self.record.storage, 0, data)
        found, axis, size, bits, signed = _FAULT.unpack(data.data)
        if not found:
            return None
        index = int.from_bytes(bits, "little", signed=bool(signed))
        return IndexError(
            f"{out_of_bounds(index, axis, size)} (the index was in a tensor, so the call that "
            "used it has returned: it read zeros there, or wrote nothing)"
        )


class Bounds(NamedTuple):
    """The axis that bounds.glsl checks indices against."""

    axis: int
    size: int

    def parameters(self, index: DType) -> dict[str, object]:
        return {
            "axis_length": wide(self.size),
            "axis_number": self.axis,
            "is_signed": index.kind == "i",
        }


def checked(index: Operand, axis: int, size: int) -> Operand:
    """Return indices counted from the axis's start, as int64. One out of range becomes NO_INDEX."""
    runtime = index.storage._runtime
    indices = scratch(index, index.geometry.sizes, int64)
    if index.geometry.size:
        plan = planned(runtime, _plan_check, index.form, Bounds(axis, size))
        launch(runtime, plan, (indices, fault_record(index.storage._device), index))
    return indices


def fault_record(device: Device) -> Operand:
    """Return the operand `fault` of bounds.glsl, which this thread's next wait will read."""
    return t.provided(_pending_record, device) if (t := tracer()) else _pending_record(device)


def fault_form(sizes: Sizes) -> tuple[Geometry, DType]:
    """Return the form of that operand in a loop over some sizes."""
    return Geometry(sizes, (0,) * len(sizes)), uint32


def _pending_record(device: Device) -> Operand:
    runtime = device._runtime
    if (ticket := shared_ticket(runtime, is_cheap=True)) is None:
        record = allocate(device, row_major((_FAULT.size // 4,)), uint32)
        fill(record, Scalar(bytes(4), uint32))
        record.storage._tickets = (ticket := defer(runtime, _Fault(record)),)
    return cast("_Fault", ticket.check).record


def _plan_check(runtime: Runtime, index: Form, bounds: Bounds) -> Plan:
    geometry, dtype = cast("Geometry", index[0]), index[1]
    indices, fault = row_major(geometry.sizes), fault_form(geometry.sizes)
    forms, loop = ((indices, int64), fault, index), in_order(indices, fault[0], geometry)
    return plan_visit(runtime, _CHECK, forms, loop, bounds.parameters(dtype))
