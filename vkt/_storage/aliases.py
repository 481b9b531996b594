"""Second objects for one memory, by which a tape tells an argument from a tensor that shares it."""

from __future__ import annotations

from typing import Any

from .storage import vTensorStorage


def _forwarded(name: str) -> Any:
    return property(
        lambda alias: getattr(alias.root, name),
        lambda alias, value: setattr(alias.root, name, value),
    )


class Alias(vTensorStorage):
    """Stands for `parent`, which is `root` or an outer tape's alias of it.

    `depth` counts the tapes outside the one that made it.
    """

    __slots__ = ("depth", "parent", "root")
    depth: int
    parent: vTensorStorage
    root: vTensorStorage

    _span, _image, _tickets = map(_forwarded, ("_span", "_image", "_tickets"))

    def __new__(cls, parent: vTensorStorage, depth: int) -> Alias:
        alias = object.__new__(cls)
        alias.parent, alias.root, alias.depth = parent, root_of(parent), depth
        alias._device, alias._runtime = parent._device, parent._runtime
        alias._length, alias._texture = parent._length, parent._texture
        return alias

    def __del__(self) -> None:
        """The root owns the memory, so there is nothing to free."""


def root_of(storage: vTensorStorage) -> vTensorStorage:
    return storage.root if type(storage) is Alias else storage
