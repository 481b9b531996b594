"""Samplers. There are only a few, so each lives as long as its device."""

from __future__ import annotations

from .api import Handle, create, number_of

FILTERS = "nearest", "linear"  # in the order of VkFilter, and of VkSamplerMipmapMode
ADDRESSES = "repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"  # VkSamplerAddressMode
_ALL_LEVELS = 1000.0  # VK_LOD_CLAMP_NONE


def create_sampler(
    device: Handle, filter_: str, address: str, mipmap_filter: str, *, integers: bool
) -> int:
    """Return a sampler's handle, as a number."""
    fields: dict[str, float] = dict.fromkeys(("magFilter", "minFilter"), FILTERS.index(filter_))
    fields |= {f"addressMode{axis}": ADDRESSES.index(address) for axis in "UVW"}
    fields |= {"mipmapMode": FILTERS.index(mipmap_filter), "maxLod": _ALL_LEVELS}
    border = int(integers)  # zeros, of the image's type
    return number_of(create("Sampler", device, borderColor=border, **fields))
