"""The base of the arguments that are a tensor and a way to bind it."""

from __future__ import annotations

from typing import Any

from .._tensor.tensor import vTensor


class WrappedTensor:
    __slots__ = ("_modes", "_tensor")
    _tensor: vTensor
    _modes: Any  # all else that its binding depends on, as part of a launch's key

    def _mip_levels(self) -> tuple[vTensor, ...]:
        """Return the other tensors whose memory a shader reads through it."""
        return ()
