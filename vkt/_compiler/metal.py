"""Shaders for MoltenVK, rewritten once and then cached. `optnone.py` says how and why."""

from __future__ import annotations

from functools import lru_cache

from .. import _cache as disk

# Raise it when the rewriting changes.
_FORMAT = "vkt for Metal 1"


@lru_cache(maxsize=256)
def for_metal(spirv: bytes, *, precise: bool, int64: bool) -> bytes:
    """Return a module with the same results, for which SPIRV-Cross makes no unoptimised helper.

    Args:
        spirv: The module.
        precise: Rewrite `precise` arithmetic. Every dispatch must then have one workgroup along z.
        int64: The device has 64-bit integers, so rewrite `umulExtended`.
    """

    def rewrite() -> bytes:
        from .optnone import without_helpers  # a warm start never imports it

        return without_helpers(spirv, precise=precise, int64=int64)

    return disk.made_once(repr((_FORMAT, precise, int64)).encode() + spirv, rewrite)
