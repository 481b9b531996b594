"""The public `Sampled`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from ..._layout.kinds import StorageType
from ..._tensor.base import operand_of
from ..._tensor.tensor import vTensor
from ..._vulkan.samplers import ADDRESSES, FILTERS
from ..wrapped import WrappedTensor
from .sampler_modes import Modes

if TYPE_CHECKING:
    from .mipmaps import Mipmap

_SHORT = {"clamp": "clamp_to_edge", "border": "clamp_to_border", "mirror": "mirrored_repeat"}
_PACKED = "r11f_g11f_b10f", "rgb10_a2", "rgb10_a2ui"


class Sampled(WrappedTensor):
    """A texture, and how a `Kernel`'s sampler reads it.

    Coordinates run from 0 to 1. A tensor of shape (4, H, W) in a `texture_2d` is a W × H picture
    of four channels.

    Args:
        tensor: A tensor whose storage is a texture, or a `Mipmap`. A `sampler` that is declared
            apart from its texture needs none.
        filter: `"nearest"` or `"linear"`. Every device filters float16 and 8-bit textures through
            a float sampler. Not all filter float32, and none an integer sampler: the kernel's
            call then raises an `UnsupportedError`.
        address: What lies past the edge: `"clamp_to_edge"` (or `"clamp"`), `"repeat"`,
            `"mirrored_repeat"` (`"mirror"`) or `"clamp_to_border"` (`"border"`), which is zeros.
        mipmap_filter: How to read between two mip levels; by default as `filter`.
        format: For a uint32 texture with `texel_components=1`, the packed format to read it in,
            since a sampler declares none: `"r11f_g11f_b10f"`, `"rgb10_a2"` or `"rgb10_a2ui"`.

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

    __slots__ = ("_source",)

    def __init__(
        self,
        tensor: vTensor | Mipmap | None = None,
        /,
        filter: str = "nearest",
        address: str = "clamp_to_edge",
        *,
        mipmap_filter: str | None = None,
        format: str | None = None,
    ) -> None:
        if isinstance(tensor, (str, Sampled)):
            raise TypeError(
                f"Sampled takes a texture or a Mipmap, not {tensor!r}; a sampler alone is "
                "Sampled(filter=..., address=...)"
            )
        is_mipmap = isinstance(tensor, WrappedTensor) and isinstance(tensor._modes, Modes)
        is_tensor = tensor is not None and not is_mipmap
        if is_tensor and operand_of(tensor, "Sampled").storage.storage_type is StorageType.BUFFER:
            raise TypeError(
                "Sampled takes a texture, not a buffer; use .to(storage_type='texture_2d')"
            )
        if format is not None and tensor is None:
            raise TypeError("format= describes a texture, so give it to that texture's Sampled")
        filter = _choice("filter", filter, FILTERS)
        self._hold(tensor)
        self._modes = Modes(
            filter,
            _choice("address", address, ADDRESSES),
            filter if mipmap_filter is None else _choice("mipmap_filter", mipmap_filter, FILTERS),
            None if format is None else _choice("format", format, _PACKED),
            is_mipmap,
        )

    def _hold(self, source: Any) -> None:
        self._source = source
        self._tensor = source._tensor if isinstance(source, WrappedTensor) else source

    def _mip_levels(self) -> tuple[vTensor, ...]:
        return cast(WrappedTensor, self._source)._mip_levels() if self._modes.is_mipmap else ()

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        # The modes that only say what is implied are left out, for older releases to open.
        modes = tuple(self._modes)
        is_implied = self._modes == Modes(modes[0], modes[1], modes[0])
        return None, {"_modes": modes[:2] if is_implied else modes, "_tensor": self._source}

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        filter_, address, *rest = state[1]["_modes"]
        self._hold(state[1]["_tensor"])
        self._modes = Modes(filter_, address, *(rest or [filter_]))

    def __repr__(self) -> str:
        tensor, (filter_, address, mipmap_filter, format_, is_mipmap) = self._tensor, self._modes
        notes = [] if tensor is None else [f"{tensor.dtype} {tensor.shape}"]
        notes += filter(None, [format_, filter_, address])
        if is_mipmap or mipmap_filter != filter_:
            notes.append(f"{mipmap_filter} between levels")
        return f"<vkt.Sampled {', '.join(notes)}>"


def _choice(what: str, given: object, known: tuple[str, ...]) -> str:
    name = _SHORT.get(given.lower(), given.lower()) if isinstance(given, str) else None
    if name is None or name not in known:
        raise ValueError(f"unknown {what} {given!r}; the known ones are {', '.join(known)}")
    return name
