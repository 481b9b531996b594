"""The deferred deletion queue: Vulkan objects outlive their owner until no command can use them."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import TypeAlias

from .api import Handle, create, destroy
from .leaks import unreferenced
from .stream import Stream

Objects: TypeAlias = "list[tuple[str, Handle]]"  # each with its kind


class DeletionQueue:
    def __init__(self, device: Handle, stream: Stream) -> None:
        self.device, self.stream = device, stream
        self.released: list[Objects] = []  # finalisers append, which takes no lock
        self.waiting: deque[tuple[int, Objects]] = deque()  # with the epoch to wait for

    def collect(self) -> None:
        """Destroy the released objects that the device is done with. Needs the stream's lock."""
        # The collector finalises a whole cycle first, and a finaliser may still use the owner.
        for objects in unreferenced(self.released) if self.released else ():
            self.waiting.append((self.stream.newest, objects))
            self.released.remove(objects)
        while self.waiting and self.stream.finished(self.waiting[0][0]):
            _destroy_all(self.device, self.waiting.popleft()[1])


def _destroy_all(device: Handle, objects: Objects) -> None:
    while objects:
        kind, handle = objects.pop()
        destroy(kind, device, handle)


class Finalizer(partial[None]):
    """A call that is made when this is freed. It runs no Python code, which could lose a Ctrl-C."""

    __del__ = partial.__call__


class OwnedHandles:
    """Vulkan objects that enter the deletion queue when this is freed."""

    def __init__(self, deletion_queue: DeletionQueue) -> None:
        with deletion_queue.stream.lock:
            deletion_queue.collect()  # so that released objects never pile up
        self._device = deletion_queue.device
        self._objects: Objects = []
        self._finalizer = Finalizer(deletion_queue.released.append, self._objects)

    def create(self, kind: str, **fields: object) -> Handle:
        return self.adopt(kind, create(kind, self._device, **fields))

    def adopt(self, kind: str, handle: Handle) -> Handle:
        self._objects.append((kind, handle))
        return handle

    def destroy(self) -> None:
        """Destroy them at once. No pending command may use them."""
        _destroy_all(self._device, self._objects)
