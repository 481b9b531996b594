"""The derivatives of products."""

from __future__ import annotations

from ...._primitives.contraction import contract
from ...._tensor.tensor import vTensor
from ..registry import defvjp


def _times(g: vTensor, other: vTensor, inner: int) -> vTensor:
    return g[(..., *[None] * inner)] * other


defvjp(
    contract,
    a=lambda g, b, inner, conjugate: (
        _times(g, b, inner).conj() if conjugate else _times(g, b, inner)
    ),
    b=lambda g, a, inner, conjugate: _times(g, a.conj() if conjugate else a, inner),
)
