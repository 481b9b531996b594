"""Shaders for drivers that fold floats, rewritten once and then cached. `opaque.py` says how."""

from __future__ import annotations

from functools import lru_cache

from .. import _cache as disk
from .._vulkan.quirks import Folding

# Raise it when the rewriting changes.
_FORMAT = "vkt without folding 2"


@lru_cache(maxsize=256)
def without_folding(spirv: bytes, folding: Folding, *, composed: bool) -> bytes:
    """Return a module whose NaNs, infinities and signed zeros survive such a driver.

    Args:
        spirv: The module. Every dispatch of it must have one workgroup along z.
        folding: What the driver would fold.
        composed: It is fused or has a user's code. Else its operands come from memory, and a
            driver that has SignedZeroInfNanPreserve finds nothing to fold.
    """
    if folding < (Folding.IMPRECISE if composed else Folding.ANYTHING):
        return spirv

    def rewrite() -> bytes:
        from .opaque import with_opaque_operands  # a warm start never imports it

        return with_opaque_operands(spirv, folding, composed=composed)

    return disk.made_once(repr((_FORMAT, int(folding), composed)).encode() + spirv, rewrite)
