"""Checks index tensors on the device, with no wait."""

from __future__ import annotations

from struct import Struct
from typing import NamedTuple, cast

import numpy as np

from ..._dtypes import int64, uint32
from ..._layout.array_keys import out_of_bounds
from ..._layout.geometry import Geometry, row_major
from ..._layout.loops import in_order
from ..._storage import host
from ..._storage.operand import Form, Operand, Scalar, allocate, scratch
from ..._tracing import tracer
from ..._vulkan.deferred import pending
from ..._vulkan.device import Device
from ..._vulkan.runtime import Runtime
from ..elementwise.copy import fill
from ..launch.plan import Plan, launch, planned
from .planner import Shader, plan_visit, wide

_CHECK = Shader("check", ("indices", "fault", "index"), outputs=2, work=16)
# Whether there is a fault, the axis, its size, the index, and whether that is signed.
_FAULT = Struct("<IIQ8sQ")


class _Fault(NamedTuple):
    """Where one thread's calls on one device describe the first index that is out of range."""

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


def checked(index: Operand, axis: int, size: int) -> Operand:
    """Return indices counted from the axis's start, as int64. One out of range becomes NO_INDEX."""
    runtime = index.storage._runtime
    indices = scratch(index, index.geometry.sizes, int64)
    if index.geometry.size:
        plan = planned(runtime, _plan_check, index.form, axis, size)
        device = index.storage._device
        record = t.provided(_fault_record, device) if (t := tracer()) else _fault_record(device)
        launch(runtime, plan, (indices, record, index))
    return indices


def _fault_record(device: Device) -> Operand:
    runtime = device._runtime
    if runtime not in pending.checks:
        record = allocate(device, row_major((_FAULT.size // 4,)), uint32)
        fill(record, Scalar(bytes(4), uint32))
        pending.checks[runtime] = _Fault(record)
    return cast("_Fault", pending.checks[runtime]).record


def _plan_check(runtime: Runtime, index: Form, axis: int, size: int) -> Plan:
    geometry, dtype = cast("Geometry", index[0]), index[1]
    indices, fault = row_major(geometry.sizes), Geometry(geometry.sizes, (0,) * len(geometry.sizes))
    forms = (indices, int64), (fault, uint32), index
    own = {
        "axis_length": wide(size),
        "axis_number": axis,
        "is_signed": dtype.kind == "i",
    }
    return plan_visit(runtime, _CHECK, forms, in_order(indices, fault, geometry), own)
