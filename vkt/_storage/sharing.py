"""Zero-copy sharing between a buffer and a NumPy array, in either direction."""

from __future__ import annotations

from weakref import WeakSet

import numpy as np

from .._dtypes import Array
from .._tracing.tape import all_recorders
from .._vulkan.deferred import raise_deferred
from .._vulkan.device import Device
from .aliases import root_of
from .storage import storage_over, vTensorStorage


class _Loan:
    """The base of arrays over a storage, which it keeps out of the pool."""

    def __init__(self, storage: vTensorStorage) -> None:
        span = storage._span
        self.storage = storage
        self.__array_interface__ = np.ndarray(
            storage._length, np.uint8, span.block.mapped, span.offset
        ).__array_interface__
        self.address, self.read_only = self.__array_interface__["data"]


def lend(storage: vTensorStorage) -> Array:
    """Wait until no command uses a host-visible buffer, and return an array over its bytes."""
    for tape in all_recorders():
        tape.exposing(storage, None)
    storage = root_of(storage)
    runtime = storage._runtime
    raise_deferred(storage._tickets)
    runtime.stream.wait(storage._span.used)
    loan = _Loan(storage)
    with runtime.stream.lock:
        _loans.setdefault(storage._device, WeakSet()).add(loan)
    return np.asarray(loan)


def borrow(device: Device, start: int, end: int, array: Array) -> tuple[vTensorStorage, int]:
    """Return a buffer over this range of an array's addresses, and the offset of `start` in it."""
    runtime, read_only = device._runtime, not array.flags.writeable
    with runtime.stream.lock:
        # An array over one of our buffers gets that storage back, so that overlaps are seen.
        for loan in _loans.get(device, ()):
            at = start - loan.address
            inside = loan.storage._first_byte <= at and end - loan.address <= loan.storage._length
            if inside and loan.read_only == read_only:
                return loan.storage, at
        span = runtime.imports.take(start, end, array, read_only=read_only)
        return storage_over(device, span, span.first_byte + end - start), span.first_byte


_loans: dict[Device, WeakSet[_Loan]] = {}  # each under its stream's lock
