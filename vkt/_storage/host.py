"""Moves host arrays into and out of a dense range of a buffer, directly or through staging."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial

import numpy as np

from .._dtypes import Array, DType
from .._layout.geometry import Geometry
from .._layout.indexing import slabs
from .._tracing import tracer, tracers
from .._tracing.tape import all_recorders, recorders
from .._vulkan.deferred import raise_deferred
from .._vulkan.device import Device
from .._vulkan.memory import Span
from .._vulkan.runtime import Runtime
from .._vulkan.staging import CHUNK, CHUNKS
from .aliases import root_of
from .operand import Operand
from .storage import new_buffer, vTensorStorage

# Staging this much would wait for the device anyway, so waiting first saves a copy.
_WORTH_A_WAIT = CHUNK * CHUNKS
# Up to here, copying an array twice costs less than describing its destination to NumPy.
SMALL_BYTES = 1 << 14

# Each returns a context manager for an "upload" or a "download". The stream's lock is held.
watchers: list[Callable[[Runtime, str, int], AbstractContextManager[object]]] = []


def _watch(runtime: Runtime, direction: str, nbytes: int, transfer: Callable[[], None]) -> None:
    with runtime.stream.lock, ExitStack() as watching:
        for watcher in tuple(watchers):
            watching.enter_context(watcher(runtime, direction, nbytes))
        transfer()


def new_buffer_of(device: Device, array: Array) -> vTensorStorage:
    """Return a buffer of a small array's bytes, row-major. Models have hundreds of such inputs."""
    data = array.tobytes()
    nbytes = len(data)
    storage = new_buffer(device, nbytes, True)
    runtime, span = storage._runtime, storage._span
    host = None if tracers or watchers else span.block.host
    if host is None or span.used > runtime.stream.completed:
        write(storage, 0, array, array.dtype)
    else:
        at = span.offset
        host[at : at + nbytes] = data
        runtime.bytes_uploaded += nbytes
    return storage


def write(storage: vTensorStorage, at: int, array: Array, dtype: DType) -> None:
    """Store `array` as row-major `dtype` from byte `at`. The array is free again on return."""
    if recorders:
        view = Operand(storage, Geometry((array.size,), (1,), at // dtype.itemsize), dtype)
        for tape in all_recorders():
            tape.launching((), (view,))
        storage = root_of(storage)
    if tracers and (tracing := tracer()):
        tracing.uploaded(storage, at, array, dtype)
        return
    if not watchers:
        _write(storage, at, array, dtype)
        return
    nbytes = array.size * dtype.itemsize
    _watch(storage._runtime, "upload", nbytes, partial(_write, storage, at, array, dtype))


def _write(storage: vTensorStorage, at: int, array: Array, dtype: DType) -> None:
    runtime, span = storage._runtime, storage._span
    stream, host = runtime.stream, span.block.host
    nbytes = array.size * dtype.itemsize
    if host is not None and nbytes > _WORTH_A_WAIT:
        stream.wait(span.used)
    with stream.lock:
        runtime.bytes_uploaded += nbytes
        # A host write is not in stream order, so it must not overtake a command that is pending.
        direct = host is not None and stream.finished(span.used)
    if direct:
        # One pass does any striding, byte swapping and conversion that the array needs.
        np.ndarray(array.shape, dtype, host, span.offset + at)[...] = array
        return
    for key in slabs(array.shape, CHUNK // dtype.itemsize):
        piece = array[key]
        size = piece.size * dtype.itemsize
        with stream.lock:
            chunk, start = runtime.uploads.reserve(size)
            np.ndarray(piece.shape, dtype, chunk.block.mapped, start)[...] = piece
            runtime.uploads.flush(chunk, start, size)
            stream.copy(span, at, chunk, start, size)
            if nbytes > CHUNK:
                stream.submit()  # the device copies this chunk while the host fills the next
        at += size


def read(storage: vTensorStorage, at: int, out: Array) -> None:
    """Wait for the bytes from `at`, and copy them into the row-major array `out`."""
    if tracing := tracer():
        tracing.read()
    if recorders:
        for tape in all_recorders():
            tape.exposing(storage, out.dtype)
    raise_deferred(storage._tickets)
    if not watchers:
        _read(storage, at, out)
        return
    stream = storage._runtime.stream
    stream.wait(stream.epoch)  # earlier work is no part of the download
    _watch(storage._runtime, "download", out.nbytes, partial(_read, storage, at, out))


def read_uncounted(storage: vTensorStorage, at: int, out: Array) -> None:
    """Read vkt's own data. No profile or statistic shows it, and no deferred error is raised."""
    runtime = storage._runtime
    stream = runtime.stream
    stream.wait(storage._span.written)  # the long wait needs no lock
    with stream.lock:
        counts = runtime.bytes_downloaded, stream.copies, stream.submits
        try:
            _read(storage, at, out)
        finally:
            runtime.bytes_downloaded, stream.copies, stream.submits = counts


def _read(storage: vTensorStorage, at: int, out: Array) -> None:
    runtime, span = storage._runtime, storage._span
    stream = runtime.stream
    if span.block.readable:
        stream.wait(span.written)
        out[...] = np.ndarray(out.shape, out.dtype, span.block.mapped, span.offset + at)
    else:
        _read_staged(storage, at, out.reshape(-1).view(np.uint8))
    with stream.lock:
        runtime.bytes_downloaded += out.nbytes


def _read_staged(storage: vTensorStorage, at: int, out: Array) -> None:
    stream, ring = storage._runtime.stream, storage._runtime.downloads
    pending: deque[tuple[Array, Span, int]] = deque()

    def collect() -> None:
        piece, chunk, start = pending.popleft()
        stream.wait(chunk.written)
        ring.invalidate(chunk, start, piece.size)
        piece[...] = np.ndarray(piece.shape, np.uint8, chunk.block.mapped, start)

    stream.wait(min(storage._span.written, stream.submitted))  # the long wait needs no lock
    with stream.lock:
        for done in range(0, out.size, CHUNK):
            piece = out[done : done + CHUNK]
            if len(pending) == CHUNKS - 1:
                collect()
            chunk, start = ring.reserve(piece.size)
            stream.copy(chunk, start, storage._span, at + done, piece.size)
            stream.submit()
            pending.append((piece, chunk, start))
        while pending:
            collect()
