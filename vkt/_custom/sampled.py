"""The public `Sampled`."""

from __future__ import annotations

from .._layout.kinds import StorageType
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor
from .._vulkan.samplers import ADDRESSES, FILTERS
from .wrapped import WrappedTensor

_SHORT = {"clamp": "clamp_to_edge", "border": "clamp_to_border", "mirror": "mirrored_repeat"}


class Sampled(WrappedTensor):
    """A texture, and how a `Kernel`'s sampler reads it.

    Coordinates run from 0 to 1. A tensor of shape (4, H, W) in a `texture_2d` is a W × H picture
    of four channels.

    Args:
        tensor: A tensor whose storage is a texture.
        filter: `"nearest"` or `"linear"`. Every device filters float16 and 8-bit textures through
            a float sampler. Not all filter float32, and none an integer sampler: the kernel's
            call then raises an `UnsupportedError`.
        address: What lies past the edge: `"clamp_to_edge"` (or `"clamp"`), `"repeat"`,
            `"mirrored_repeat"` (`"mirror"`) or `"clamp_to_border"` (`"border"`), which is zeros.

    Examples:
        >>> middle = vkt.Kernel('''
        ...     layout(binding = 0) uniform sampler2D picture;
        ...     layout(binding = 1) writeonly buffer Y { vec4 color; };
        ...     void main() { color = textureLod(picture, vec2(0.5), 0); }
        ... ''')
        >>> pixels = np.arange(8, dtype=np.float16).reshape(4, 1, 2)
        >>> picture, color = vkt.asarray(pixels, storage_type="texture_2d"), vkt.empty(4)
        >>> middle(vkt.Sampled(picture, filter="linear"), color, groups=1)
        >>> [round(channel, 1) for channel in color.tolist()]
        [0.5, 2.5, 4.5, 6.5]
    """

    __slots__ = ()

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
