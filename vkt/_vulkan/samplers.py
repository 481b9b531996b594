"""Samplers. There are only a few, so each lives as long as its device."""

from __future__ import annotations

from .api import Handle, create, number_of

FILTERS = "nearest", "linear"  # in the order of VkFilter
ADDRESSES = "repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"  # VkSamplerAddressMode


def create_sampler(device: Handle, filter_: str, address: str, *, integers: bool) -> int:
    """Return a sampler's handle, as a number."""
    filters = dict.fromkeys(("magFilter", "minFilter"), FILTERS.index(filter_))
    modes = {f"addressMode{axis}": ADDRESSES.index(address) for axis in "UVW"}
    border = int(integers)  # zeros, of the image's type
    return number_of(create("Sampler", device, borderColor=border, **filters, **modes))
