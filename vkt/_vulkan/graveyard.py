"""Vulkan objects that go with their owner, once no command can be using them."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from .api import Handle, create, destroy
from .orphans import orphans

if TYPE_CHECKING:
    from .stream import Stream

_Objects: TypeAlias = "list[tuple[str, Handle]]"  # each with its kind


class Graveyard:
    def __init__(self, device: Handle, stream: Stream) -> None:
        self.device, self.stream = device, stream
        self.dead: list[_Objects] = []  # finalisers append, which takes no lock
        self._waiting: deque[tuple[int, _Objects]] = deque()  # each for an epoch

    def reap(self) -> None:
        """Needs the stream's lock."""
        # The collector finalises a whole cycle first, and a finaliser may still use the owner.
        for objects in orphans(self.dead) if self.dead else ():
            self._waiting.append((self.stream.newest, objects))
            self.dead.remove(objects)
        while self._waiting and self.stream.finished(self._waiting[0][0]):
            _destroy_all(self.device, self._waiting.popleft()[1])


def _destroy_all(device: Handle, objects: _Objects) -> None:
    while objects:
        kind, handle = objects.pop()
        destroy(kind, device, handle)


class AtDeath(partial[None]):
    """A call that is made when this is freed. No Python code runs, so no Ctrl-C is lost in it."""

    __del__ = partial.__call__


class Owned:
    """Objects that are destroyed after this is freed."""

    def __init__(self, graveyard: Graveyard) -> None:
        with graveyard.stream.lock:
            graveyard.reap()  # so the dead never pile up
        self._device = graveyard.device
        self._objects: _Objects = []
        self._burial = AtDeath(graveyard.dead.append, self._objects)

    def create(self, kind: str, **fields: object) -> Handle:
        return self.adopt(kind, create(kind, self._device, **fields))

    def adopt(self, kind: str, handle: Handle) -> Handle:
        self._objects.append((kind, handle))
        return handle

    def destroy(self) -> None:
        """Do it now. No pending command may use them."""
        _destroy_all(self._device, self._objects)
