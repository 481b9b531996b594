"""The derivative of the Fourier transform, whose matrix is its own transpose."""

from __future__ import annotations

from ...._layout.geometry import Sizes
from ...._numpy.creation import zeros
from ...._primitives.fourier import Transform, fourier
from ...._tensor.tensor import vTensor, wrap
from ..registry import defvjp


def _of_signal(g: vTensor, axis: int, transform: Transform, x_shape: Sizes) -> vTensor:
    """In half a spectrum a term stands for two, except those that are their own mirror images."""
    kind, length, inverse, scale = transform
    before = (slice(None),) * axis
    unpaired = (*before, slice(None, None, length if length % 2 else length // 2))
    if kind == "real":
        g, kind, scale = g.copy(), "hermitian", scale / 2
        g[unpaired] *= 2
    elif kind == "hermitian":
        kind, scale = "real", scale * 2
    result = wrap(fourier(g._operand, axis, Transform(kind, length, inverse, scale)))
    if kind == "real":
        result[unpaired] *= 0.5
    if result.shape[axis] >= x_shape[axis]:
        return result[(*before, slice(x_shape[axis]))]
    padded = zeros(x_shape, result.dtype, device=result.device)
    padded[(*before, slice(result.shape[axis]))] = result
    return padded


defvjp(fourier, x=_of_signal)
