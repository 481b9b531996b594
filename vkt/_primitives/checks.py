"""Errors that depend on values, found with no wait."""

from __future__ import annotations

from typing import NamedTuple, cast

import numpy as np

from .._dtypes import bool_
from .._kernels.elementwise import ops
from .._kernels.elementwise.copy import fill
from .._layout.geometry import row_major
from .._storage import host
from .._storage.operand import Operand, Scalar, allocate
from .._tracing import tracer
from .._vulkan.deferred import defer, shared_ticket
from .._vulkan.device import Device
from .elementwise import apply
from .reduction import reduce_logical


class _Flag(NamedTuple):
    """Whether some calls of one thread met a condition."""

    found: Operand
    kind: type[Exception]
    message: str

    def error(self) -> Exception | None:
        found = np.empty(1, np.uint8)
        host.read_uncounted(self.found.storage, 0, found)
        return self.kind(self.message) if found[0] else None


def raise_later_if(condition: Operand, kind: type[Exception], message: str) -> None:
    """Have this thread's next wait raise `kind(message)` if any element is true."""
    arguments, tracing = (condition.storage._device, kind, message), tracer()
    flag = tracing.provided(_pending_flag, *arguments) if tracing else _pending_flag(*arguments)
    apply(ops.logical_or, (flag, reduce_logical(ops.logical_or, condition, None, False)), flag)


def _pending_flag(device: Device, kind: type[Exception], message: str) -> Operand:
    key = device._runtime, kind.__name__, message
    if (ticket := shared_ticket(key, is_cheap=True)) is None:
        found = allocate(device, row_major(()), bool_)
        fill(found, Scalar(bytes(1), bool_))
        found.storage._tickets = (ticket := defer(key, _Flag(found, kind, message)),)
    return cast("_Flag", ticket.check).found
