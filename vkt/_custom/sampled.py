"""The public `Sampled`."""

from __future__ import annotations

from .._layout.kinds import StorageType
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor
from .._vulkan.samplers import ADDRESSES, FILTERS

_SHORT = {"clamp": "clamp_to_edge", "border": "clamp_to_border", "mirror": "mirrored_repeat"}


class Sampled:
    """A texture, and how a `Kernel`'s sampler reads it.

    `filter` is `"nearest"` or `"linear"`. `address` says what lies past the edge:
    `"clamp_to_edge"` (or `"clamp"`), `"repeat"`, `"mirrored_repeat"` (`"mirror"`) or
    `"clamp_to_border"` (`"border"`), which is zeros.
    """

    __module__ = "vkt"
    __slots__ = ("_modes", "_tensor")

    def __init__(
        self, tensor: vTensor, /, filter: str = "nearest", address: str = "clamp_to_edge"
    ) -> None:
        if operand_of(tensor, "Sampled").storage.storage_type is StorageType.BUFFER:
            raise TypeError(
                "Sampled takes a texture, not a buffer; use .to(storage_type='texture_2d')"
            )
        self._tensor = tensor
        self._modes = _choice("filter", filter, FILTERS), _choice("address", address, ADDRESSES)

    def __repr__(self) -> str:
        tensor, (filter_, address) = self._tensor, self._modes
        return f"<vkt.Sampled {tensor.dtype} {tensor.shape}, {filter_}, {address}>"


def _choice(what: str, given: object, known: tuple[str, ...]) -> str:
    name = _SHORT.get(given.lower(), given.lower()) if isinstance(given, str) else None
    if name is None or name not in known:
        raise ValueError(f"unknown {what} {given!r}; the known ones are {', '.join(known)}")
    return name
