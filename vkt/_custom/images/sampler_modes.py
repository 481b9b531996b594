"""What a launch needs to know of a `Sampled` or a `Mipmap`, besides its tensor."""

from __future__ import annotations

from typing import NamedTuple


class Modes(NamedTuple):
    filter: str = "nearest"
    address: str = "clamp_to_edge"
    mipmap_filter: str = "nearest"
    format: str | None = None
    is_mipmap: bool = False

    @property
    def is_linear(self) -> bool:
        return "linear" in (self.filter, self.mipmap_filter)
