"""Which checks are written into a user's shader."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .._vulkan.instance import debugging

LEVELS = "none", "bounds", "all"

# What `checks=None` means while the pytest plugin runs a test. A call reads it each time.
default: str | None = None


class Output(NamedTuple):
    """Memory that a dispatch may write, for the race checker. Equal keys mean the same memory."""

    key: Hashable  # a buffer's is its address
    size: int  # in bytes, or in texels
    is_image: bool = False


def level(chosen: str | None) -> str:
    return chosen or ("bounds" if debugging() else "none")
