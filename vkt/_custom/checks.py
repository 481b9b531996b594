"""Which checks are written into a user's shader."""

from __future__ import annotations

from .._vulkan.instance import debugging

LEVELS = "none", "bounds", "all"

# What `checks=None` means while the pytest plugin runs a test. A call reads it each time.
default: str | None = None


def level(chosen: str | None) -> str:
    return chosen or ("bounds" if debugging() else "none")
