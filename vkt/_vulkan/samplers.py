"""Samplers. There are only a few, so each lives as long as its device."""

from __future__ import annotations

from .api import Handle, create, number_of

FILTERS = "nearest", "linear"  # in the order of VkFilter
ADDRESSES = "repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"  # VkSamplerAddressMode


class Samplers:
    def __init__(self, device: Handle) -> None:
        self._device = device
        self._made: dict[tuple[str, str, bool], int] = {}

    def get(self, filter_: str, address: str, *, integers: bool) -> int:
        """Return a sampler's handle, as a number. Needs the stream's lock."""
        key = filter_, address, integers
        if key not in self._made:
            mode = ADDRESSES.index(address)
            sampler = create(
                "Sampler",
                self._device,
                magFilter=FILTERS.index(filter_),
                minFilter=FILTERS.index(filter_),
                addressModeU=mode,
                addressModeV=mode,
                addressModeW=mode,
                borderColor=int(integers),  # zeros, of the image's type
            )
            self._made[key] = number_of(sampler)
        return self._made[key]
